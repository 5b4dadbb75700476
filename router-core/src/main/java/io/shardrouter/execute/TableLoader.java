package io.shardrouter.execute;

import io.shardrouter.backend.Link;
import io.shardrouter.backend.Rows;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.read.TempTable;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Creates a temporary table and fills it in multi-row statements, writing the next while MySQL runs the last. */
final class TableLoader {
    private static final int BATCH_CHARACTERS = 256 * 1024;

    private final Link link;
    private final TempTable table;
    private final Scope scope;
    private final Transfer[] transfers;
    private final int[] enumColumns;
    private final StringBuilder values = new StringBuilder();
    private boolean created;
    private boolean holdsInvalidEnum;
    private long rows;
    private @Nullable Rows running;

    TableLoader(Link link, TempTable table, Scope scope) {
        this.link = link;
        this.table = table;
        this.scope = scope;
        List<TableColumn> columns = table.columns();
        transfers = columns.stream().map(Transfer::of).toArray(Transfer[]::new);
        enumColumns = IntStream.range(0, columns.size())
                .filter(i -> columns.get(i).dataType().equals("enum"))
                .toArray();
    }

    /** Does nothing the second time. */
    void create() throws SQLException {
        if (!created) {
            created = true;
            link.apply(Transfer.settings(scope.settings()));
            link.execute(table.createSql());
        }
    }

    void add(byte[][] row) throws SQLException {
        values.append(values.isEmpty() ? "(" : ",(");
        for (int i = 0; i < transfers.length; i++) {
            transfers[i].appendLiteral(i == 0 ? values : values.append(','), row[i]);
        }
        rows++;
        if (table.numbered()) {
            values.append(',').append(rows);
        }
        values.append(')');
        for (int column : enumColumns) {
            holdsInvalidEnum |= row[column] != null && row[column][0] == '0';
        }
        if (values.length() >= BATCH_CHARACTERS) {
            flush();
        }
    }

    /** Gives the number of rows. The link is busy until {@link #finish}. */
    long sendRest() throws SQLException {
        create();
        flush();
        return rows;
    }

    void finish() throws SQLException {
        await();
        String name = Quote.name(table.name());
        for (String copy : table.copies()) {
            link.execute("CREATE TEMPORARY TABLE %s LIKE %s".formatted(Quote.name(copy), name));
            link.execute("INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s"
                    .formatted(Quote.name(copy), table.columnList(), name));
        }
    }

    private void flush() throws SQLException {
        await();
        scope.checkCancelled();
        if (!values.isEmpty()) {
            // The member 0 is what an invalid value became without strict mode, and only IGNORE stores it again.
            running = link.send((holdsInvalidEnum ? "INSERT IGNORE INTO " : "INSERT INTO ") + Quote.name(table.name())
                    + " (" + table.columnList() + ") VALUES " + values);
            values.setLength(0);
            holdsInvalidEnum = false;
        }
    }

    private void await() throws SQLException {
        Rows insert = running;
        running = null;
        if (insert != null) {
            var unused = scope.quietly(insert::toList);
        }
    }
}

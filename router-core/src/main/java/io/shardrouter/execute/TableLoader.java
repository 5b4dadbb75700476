package io.shardrouter.execute;

import io.shardrouter.backend.Link;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.read.TempTable;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** Creates a temporary table and fills it in multi-row statements. The link has {@link Transfer#settings}. */
final class TableLoader {
    private static final int BATCH_CHARACTERS = 512 * 1024;

    private final Link link;
    private final TempTable table;
    private final Transfer[] transfers;
    private final int[] enumColumns;
    private final StringBuilder values = new StringBuilder();
    private boolean holdsInvalidEnum;

    TableLoader(Link link, TempTable table) throws SQLException {
        this.link = link;
        this.table = table;
        List<TableColumn> columns = table.columns();
        transfers = columns.stream().map(Transfer::of).toArray(Transfer[]::new);
        enumColumns = IntStream.range(0, columns.size())
                .filter(i -> columns.get(i).dataType().equals("enum"))
                .toArray();
        link.execute(table.createSql());
    }

    void add(byte[][] row) throws SQLException {
        values.append(values.isEmpty() ? "(" : ",(");
        for (int i = 0; i < transfers.length; i++) {
            transfers[i].appendLiteral(values, row[i]);
            values.append(i + 1 < transfers.length ? ',' : ')');
        }
        for (int column : enumColumns) {
            holdsInvalidEnum |= row[column] != null && row[column][0] == '0';
        }
        if (values.length() >= BATCH_CHARACTERS) {
            flush();
        }
    }

    void finish() throws SQLException {
        flush();
        String name = Quote.name(table.name());
        for (String copy : table.copies()) {
            link.execute("CREATE TEMPORARY TABLE %s LIKE %s".formatted(Quote.name(copy), name));
            link.execute("INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s"
                    .formatted(Quote.name(copy), table.columnList(), name));
        }
    }

    private void flush() throws SQLException {
        if (!values.isEmpty()) {
            // The member 0 is what an invalid value became without strict mode, and only IGNORE stores it again.
            link.execute((holdsInvalidEnum ? "INSERT IGNORE INTO " : "INSERT INTO ") + Quote.name(table.name()) + " ("
                    + table.columnList() + ") VALUES " + values);
            values.setLength(0);
            holdsInvalidEnum = false;
        }
    }
}

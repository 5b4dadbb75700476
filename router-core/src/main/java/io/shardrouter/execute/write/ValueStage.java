package io.shardrouter.execute.write;

import io.shardrouter.analyze.InsertShape;
import io.shardrouter.execute.Scope;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.plan.write.StageTable;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Has MySQL work out, in a {@link StageTable} on the scratch link, the values that a write would store. */
final class ValueStage {
    private static final String DROP = "DROP TEMPORARY TABLE IF EXISTS " + StageTable.NAME;

    private final Scope scope;
    private final ClientWarnings warnings;
    private @Nullable StageTable current;

    /** A {@link StoredRows} row, and the hash of its shard key if that is among its columns. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Staged(byte[][] row, long hash) {}

    ValueStage(Scope scope, ClientWarnings warnings) {
        this.scope = scope;
        this.warnings = warnings;
    }

    /**
     * Evaluates and converts these columns in every row, and fixes them in the statement, so that nothing is evaluated
     * twice. An id that is still to be generated stays as it is.
     */
    List<Staged> settle(InsertText text, Collection<TableColumn> wanted) throws SQLException {
        return settle(text, wanted, 0);
    }

    /** The same for the rows from this one on. */
    List<Staged> settle(InsertText text, Collection<TableColumn> wanted, int from) throws SQLException {
        List<TableColumn> columns = text.withColumnsRead(wanted);
        List<TableColumn> listed = columns.stream().filter(text::lists).toList();
        StringBuilder sql = new StringBuilder(text.shape().insert().ignore() ? "INSERT IGNORE INTO " : "INSERT INTO ");
        sql.append(StageTable.NAME)
                .append(' ')
                .append(InsertShape.listOf(listed))
                .append(" VALUES ");
        for (int row = from; row < text.size(); row++) {
            StringJoiner values = new StringJoiner(",", row == from ? "(" : ",(", ")");
            for (TableColumn column : listed) {
                values.add(text.value(row, column));
            }
            sql.append(values);
        }
        prepare(new StageTable(columns, true, true));
        evaluate(sql.toString());
        List<Staged> staged = readBack(text.table(), columns);
        if (staged.size() != text.size() - from) {
            throw Refusal.of("IGNORE would skip a row whose key cannot be evaluated. Correct the key's value.");
        }
        for (TableColumn column : columns) {
            for (int row = from; row < text.size(); row++) {
                if (column.autoIncrement() && !listed.contains(column)) {
                    staged.get(row - from).row[column.position()] = null;
                } else {
                    text.fix(row, column, StoredRows.literal(column, staged.get(row - from).row));
                }
            }
        }
        return staged;
    }

    /** Loads whole rows, numbered from 1, for {@link #evaluate} to change. */
    void load(Table table, boolean withDefaults, List<byte[][]> rows) throws SQLException {
        load(table, new StageTable(table.columns(), withDefaults, false), rows);
    }

    /** Selects items from each row, of which it needs these columns. Those that are generated are generated anew. */
    List<byte[][]> compute(Table table, List<TableColumn> columns, List<byte[][]> rows, List<String> items)
            throws SQLException {
        loadAndGenerate(table, columns, rows);
        return run(
                "SELECT " + String.join(", ", items) + " FROM " + StageTable.NAME + " ORDER BY " + StageTable.ORDER,
                StoredRows.settings(scope.settings()));
    }

    /** The same for a whole query of the stage, which runs with the client's settings. */
    List<byte[][]> select(Table table, List<TableColumn> columns, List<byte[][]> rows, String query)
            throws SQLException {
        loadAndGenerate(table, columns, rows);
        return run(query, scope.settings());
    }

    private void loadAndGenerate(Table table, List<TableColumn> columns, List<byte[][]> rows) throws SQLException {
        load(table, new StageTable(columns, false, true), rows);
        SessionSettings settings = StoredRows.settings(scope.settings());
        String generated = columns.stream()
                .filter(TableColumn::generated)
                .map(column ->
                        Quote.name(column.name()) + " = (" + table.expressions().of(column) + ")")
                .collect(Collectors.joining(", "));
        if (!generated.isEmpty()) {
            // Whether a value that does not fit is an error is for the real table to say.
            run("UPDATE IGNORE " + StageTable.NAME + " SET " + generated, settings);
        }
    }

    private void load(Table table, StageTable stage, List<byte[][]> rows) throws SQLException {
        prepare(stage);
        StringJoiner sql = new StringJoiner(",", "INSERT INTO " + StageTable.NAME + " VALUES ", "");
        for (int i = 0; i < rows.size(); i++) {
            sql.add("(" + (i + 1) + "," + StoredRows.literals(stage.columns(), rows.get(i)) + ")");
        }
        SessionSettings settings = StoredRows.settings(scope.settings(), table, rows);
        if (sql.length() <= Link.MOST_DEFERRED_CHARACTERS) {
            defer(sql.toString(), settings);
        } else {
            run(sql.toString(), settings);
        }
    }

    /** Runs the client's expressions, with the client's settings and warnings. */
    Outcome evaluate(String sql) throws SQLException {
        Link scratch = scope.scratch();
        scratch.apply(scope.settings());
        return warnings.of(() -> {
            try (Rows rows = scratch.query(sql)) {
                return rows.drain();
            }
        });
    }

    List<Staged> readBack(Table table, List<TableColumn> columns) throws SQLException {
        boolean keyed = columns.stream().anyMatch(table::isShardKey);
        String key = keyed
                ? ", " + table.hasher().storedForm(Quote.name(table.shardKey().name()))
                : "";
        String sql = "SELECT " + StoredRows.select(columns) + key + " FROM " + StageTable.NAME + " ORDER BY "
                + StageTable.ORDER;
        return run(sql, StoredRows.settings(scope.settings())).stream()
                .map(row -> new Staged(
                        StoredRows.row(table, columns, row),
                        keyed ? table.hasher().ofStored(row[columns.size()]) : 0))
                .toList();
    }

    private void prepare(StageTable table) throws SQLException {
        SessionSettings settings = StoredRows.settings(scope.settings());
        if (table.equals(current)) {
            defer("DELETE FROM " + StageTable.NAME, settings);
            return;
        }
        if (current == null) {
            scope.cleanUpScratch(DROP);
        } else {
            defer(DROP, settings);
        }
        current = table;
        defer(table.createSql(), settings);
    }

    private void defer(String sql, SessionSettings settings) throws SQLException {
        Link scratch = scope.scratch();
        scratch.apply(settings);
        scratch.defer(sql);
    }

    private List<byte[][]> run(String sql, SessionSettings settings) throws SQLException {
        Link scratch = scope.scratch();
        scratch.apply(settings);
        return scope.quietly(() -> scratch.query(sql).toList());
    }
}

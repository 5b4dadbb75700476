package io.shardrouter.copy;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Notices when a source's tables are not those that the targets were made for. */
final class SourceDefinitions {
    private static final String TABLES = """
            SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_type = 'BASE TABLE'
            ORDER BY CAST(table_name AS BINARY)""";

    private SourceDefinitions() {}

    /** Changes with any table's columns, keys or existence. Throws if a table does not fit the one that it feeds. */
    static String digest(CopyRun run) throws SQLException {
        TableChange change = run.targets.change;
        return change == null ? digestOfSchemas(run) : digestOfTable(run, change);
    }

    /** The same wherever the table lies, since its shards may be split between two runs. */
    private static String digestOfTable(CopyRun run, TableChange change) throws SQLException {
        List<List<?>> expected = rowsOf(change.before().definition());
        for (RowMapping.SourceSchema source : run.plan.watched().keySet()) {
            try (Connection connection = connect(run, source)) {
                TableDefinition found = new TableReader(connection, source.schema())
                        .read(change.before().name());
                if (found == null || !rowsOf(found).equals(expected)) {
                    throw changed("Table %s in %s no longer has its columns and primary key"
                            .formatted(change.before(), source.schema()));
                }
            }
        }
        if (!ancestry(run, change).signature().equals(run.plan.ancestry())) {
            throw new CopyStopped(
                    Reason.UNAVAILABLE,
                    "A table from which cascades reach %s has been altered. Resume the job."
                            .formatted(change.before()));
        }
        return TargetState.digest(expected.toString());
    }

    /** As it is on the first source. */
    static Ancestry ancestry(CopyRun run, TableChange change) throws SQLException {
        RowMapping.SourceSchema first = run.targets.sources.get(0);
        try (Connection connection = connect(run, first)) {
            return Ancestry.of(
                    new TableReader(connection, first.schema()),
                    first.schema(),
                    change.before().name());
        }
    }

    private static Connection connect(CopyRun run, RowMapping.SourceSchema source) throws SQLException {
        return run.sourceServers.topology().control(run.sourceServers.primary(source.replicaSet()));
    }

    private static String digestOfSchemas(CopyRun run) throws SQLException {
        StringBuilder all = new StringBuilder();
        for (RowMapping.SourceSchema source : run.spec.mapping().sources) {
            try (Connection connection = connect(run, source)) {
                all.append(TargetState.digest(String.join("/", Sql.strings(connection, TABLES, source.schema()))));
                TableReader reader = new TableReader(connection, source.schema());
                for (RowMapping.Feed feed : source.feeds()) {
                    TableDefinition found = reader.read(feed.sourceTable());
                    if (found == null
                            || !rowsOf(found).equals(rowsOf(feed.table().definition()))) {
                        throw changed("Table %s in %s does not have the columns and primary key of %s"
                                .formatted(feed.sourceTable(), source.schema(), feed.table()));
                    }
                    all.append(TargetState.digest(found.toString()));
                }
            }
        }
        return TargetState.digest(all.toString());
    }

    static void requireSame(String first, String now) throws CopyStopped {
        if (!first.equals(now)) {
            throw changed("A table on a source was created, altered or dropped since the job began");
        }
    }

    private static List<List<?>> rowsOf(TableDefinition table) {
        List<?> columns = table.columns().stream()
                .map(column -> List.of(column.name(), column.typeSql(), column.nullable(), column.generated()))
                .toList();
        return List.of(columns, table.indexes().stream().filter(Index::primary).toList());
    }

    private static CopyStopped changed(String what) {
        return new CopyStopped(
                Reason.NEEDS_REPAIR,
                what
                        + ": DDL ran that did not come through the router. Undo it and resume the job, or cancel the job.");
    }
}

package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.workflow.importing.StoredProgram;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads what one server's schemas are made of, as they are now. */
final class DefinitionReader {
    private static final Pattern ON_REPLICA = Pattern.compile("DISABLE ON (SLAVE|REPLICA)");

    private final Connection server;
    private final Sources sources;
    private final Definitions into;

    /**
     * A table whose rows are yet to be copied.
     *
     * @param key the columns in whose order it can be read a part at a time; none if it cannot
     */
    record Source(Definitions.TableCopy copy, List<TableColumn> key, boolean transactional, long bytes) {}

    DefinitionReader(Connection server, Sources sources, Definitions into) throws SQLException {
        this.server = server;
        this.sources = sources;
        this.into = into;
        Sql.execute(server, TableReader.PLAIN_SESSION + ", information_schema_stats_expiry = 0");
    }

    List<Source> read(String schema, boolean readOnly) throws SQLException {
        String options =
                "SELECT default_collation_name, default_encryption FROM information_schema.schemata WHERE schema_name = ?";
        into.schemas.addAll(Sql.list(
                server,
                options,
                row -> new Definitions.SchemaCopy(schema, row.getString(1), row.getString(2), readOnly),
                schema));
        server.setCatalog(schema);
        for (StoredProgram program : StoredProgram.readAll(server)) {
            if (program.create().isEmpty()) {
                throw new SQLException("The router's account may not read the %s in %s. GRANT it SHOW_ROUTINE ON *.*."
                        .formatted(program, schema));
            }
            into.programs.add(new Definitions.ProgramCopy(schema, asOnPrimary(schema, program)));
        }
        Map<String, Long> sizes = new HashMap<>();
        Sql.list(
                        server,
                        "SELECT table_name, data_length FROM information_schema.tables WHERE table_schema = ?",
                        row -> Map.entry(row.getString(1), row.getLong(2)),
                        schema)
                .forEach(size -> sizes.put(size.getKey(), size.getValue()));
        List<String> descending = Sql.strings(
                server,
                "SELECT table_name FROM information_schema.statistics WHERE table_schema = ? AND index_name = 'PRIMARY' AND collation = 'D'",
                schema);
        TableReader reader = new TableReader(server, schema);
        List<Source> tables = new ArrayList<>();
        for (TableDefinition table : reader.readTables()) {
            String shown = reader.createStatement(table.name());
            if (shown == null) {
                throw new Disturbed("the table " + table.name() + " was dropped");
            }
            String create = new ExactDefinition(server, sources.settings().database(), schema, table)
                    .from(shown, into.warnings);
            tables.add(new Source(
                    new Definitions.TableCopy(
                            schema, table.name(), create, GtidSet.EMPTY, RowLayout.of(table), List.of()),
                    descending.contains(table.name()) ? List.of() : key(table),
                    "InnoDB".equals(table.engine()),
                    sizes.getOrDefault(table.name(), 0L)));
        }
        return tables;
    }

    private static List<TableColumn> key(TableDefinition table) {
        List<TableColumn> key = new ArrayList<>();
        for (Index.Part part : table.indexes().stream()
                .filter(Index::primary)
                .flatMap(index -> index.parts().stream())
                .toList()) {
            TableColumn column = Objects.requireNonNull(table.column(Objects.requireNonNull(part.column())));
            if (part.prefix() != 0 || !new RowLayout.Column(column.name(), column.dataType()).isOrdered()) {
                return List.of();
            }
            key.add(column);
        }
        return key;
    }

    /** A replica disables the events that are enabled on its primary. */
    private StoredProgram asOnPrimary(String schema, StoredProgram program) throws SQLException {
        if (program.kind() != StoredProgram.Kind.EVENT || !isDisabledOnReplica(server, schema, program)) {
            return program;
        }
        try (Connection primary = sources.crew().topology().control(sources.primary())) {
            String status = status(primary, schema, program);
            // A promoted primary has them disabled too, but they were meant to run.
            String create = ON_REPLICA
                    .matcher(program.create())
                    .replaceFirst(status == null || status.equals("DISABLED") ? "DISABLE" : "ENABLE");
            return new StoredProgram(
                    program.kind(),
                    program.name(),
                    create,
                    program.sqlMode(),
                    program.timeZone(),
                    program.collation(),
                    false);
        }
    }

    private static boolean isDisabledOnReplica(Connection server, String schema, StoredProgram event)
            throws SQLException {
        return String.valueOf(status(server, schema, event)).endsWith("SIDE_DISABLED");
    }

    private static @Nullable String status(Connection server, String schema, StoredProgram event) throws SQLException {
        return Sql.string(
                server,
                "SELECT status FROM information_schema.events WHERE event_schema = ? AND event_name = ?",
                schema,
                event.name());
    }
}

package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What a job's targets must look like, read from its sources.
 *
 * @param options the end of a {@code CREATE SCHEMA}
 * @param problems all that would make copying these tables lose something
 */
record ShardDefinitions(String options, List<Entry> tables, ShardPrograms programs, List<String> problems) {
    /** Whatever a server's defaults are, a definition is then shown whole. */
    static final String SESSION = TableReader.PLAIN_SESSION + ", show_gipk_in_create_table_and_information_schema = ON";

    /**
     * One sharded, broadcast or hidden table.
     *
     * @param shown by {@code SHOW CREATE TABLE}
     * @param exact the same, with what that leaves out
     */
    record Entry(Table table, String shown, String exact) {}

    static ShardDefinitions read(JobDatabase database, Layout layout, List<Shard> sources) throws SQLException {
        List<String> problems = new ArrayList<>();
        List<Table> tables = spreadTables(layout.schema(), problems);
        Map<String, String> inHome = definitions(database, layout.home(), tables);
        Map<String, String> losses = new HashMap<>();
        for (GlobalIndex index : globalIndexes(database, layout)) {
            tables.add(index.table());
            losses.put(
                    index.name(),
                    "the global index %s of %s. OPTIMIZE TABLE %s rebuilds it."
                            .formatted(index.index(), index.baseTable(), Quote.name(index.baseTable())));
        }
        Shard first = sources.get(0);
        Map<String, String> model = definitions(database, first, tables);
        for (Shard source : sources) {
            Map<String, String> found = source.equals(first) ? model : definitions(database, source, tables);
            for (Table table : tables) {
                String name = table.name();
                String text = found.get(name);
                if (text == null) {
                    problems.add("Shard " + source.name() + " lacks "
                            + losses.getOrDefault(name, "table " + name + ". Restore it."));
                } else if (!LogicalNames.isHidden(name)
                        && !columns(text).equals(columns(inHome.getOrDefault(name, "")))) {
                    problems.add("Table %s has other columns on %s than in home. Make them alike."
                            .formatted(name, source.name()));
                } else if (!CreateText.of(text).equals(CreateText.of(model.getOrDefault(name, text)))) {
                    problems.add("Table %s differs between %s and %s. Make them alike."
                            .formatted(name, first.name(), source.name()));
                }
            }
            problems.addAll(strangers(database, layout.schema(), source, tables));
        }
        try (Connection primary = connect(database, first)) {
            List<Entry> entries = new ArrayList<>();
            for (Table table : tables) {
                String shown = model.get(table.name());
                if (shown != null) {
                    ExactDefinition exact =
                            new ExactDefinition(primary, layout.home().schema(), first.schema(), table.definition());
                    entries.add(new Entry(
                            asOn(primary, first, table, layout.schema()), shown, exact.from(shown, problems)));
                }
            }
            return new ShardDefinitions(
                    schemaOptions(primary, first), entries, ShardPrograms.of(layout.schema()), problems);
        }
    }

    /** With only the foreign keys that the shard has. The router runs the others' cascades, so the binlog shows them. */
    private static Table asOn(Connection primary, Shard source, Table table, Schema schema) throws SQLException {
        TableDefinition found =
                table.foreignKeys().isEmpty() ? null : new TableReader(primary, source.schema()).read(table.name());
        return found == null
                ? table
                : new Table(
                        found,
                        schema.rule(table.name()),
                        table.placement() == Placement.SHARDED ? table.hasher() : null);
    }

    private static List<String> columns(String definition) {
        return CreateText.of(definition).columns();
    }

    /** The sharded and broadcast tables that exist. */
    static List<Table> spreadTables(Schema schema, List<String> problems) throws SQLException {
        List<Table> tables = new ArrayList<>();
        for (String name : new TreeSet<>(schema.rules().keySet())) {
            try {
                Table table = schema.loadTable(name);
                if (table != null) {
                    tables.add(table);
                }
            } catch (Refusal refusal) {
                problems.add(String.valueOf(refusal.getMessage()));
            }
        }
        return tables;
    }

    /** In any state. Home has no copy of their tables. */
    static List<GlobalIndex> globalIndexes(JobDatabase database, Layout layout) throws SQLException {
        try (Connection home = database.control(layout.home().replicaSet())) {
            return new GlobalIndexStore(home, database.catalog().names()).all();
        }
    }

    private static Map<String, String> definitions(JobDatabase database, Location location, List<Table> tables)
            throws SQLException {
        Map<String, String> definitions = new HashMap<>();
        try (Connection primary = connect(database, location)) {
            TableReader reader = new TableReader(primary, location.schema());
            for (Table table : tables) {
                String definition = reader.createStatement(table.name());
                if (definition != null) {
                    definitions.put(table.name(), definition);
                }
            }
        }
        return definitions;
    }

    /** What was made in a shard behind the routers' backs, and would be dropped with it. */
    private static List<String> strangers(JobDatabase database, Schema schema, Shard source, List<Table> tables)
            throws SQLException {
        Set<String> known = tables.stream()
                .map(table -> "table " + schema.defaults().fold(table.name()))
                .collect(Collectors.toSet());
        String sql = """
                SELECT CONCAT('table ', table_name), '' FROM information_schema.tables WHERE table_schema = ?
                UNION ALL SELECT CONCAT('trigger ', trigger_name), LEFT(action_statement, 20)
                FROM information_schema.triggers WHERE trigger_schema = ?
                UNION ALL SELECT CONCAT('routine ', routine_name), LEFT(routine_definition, 20)
                FROM information_schema.routines WHERE routine_schema = ?
                UNION ALL SELECT CONCAT('event ', event_name), '' FROM information_schema.events WHERE event_schema = ?""";
        String name = source.schema();
        try (Connection primary = database.control(source.replicaSet())) {
            return Sql.list(
                            primary,
                            sql,
                            row -> ShardPrograms.isCopy(row.getString(2)) ? "" : row.getString(1),
                            name,
                            name,
                            name,
                            name)
                    .stream()
                    .filter(object -> !object.isEmpty())
                    .filter(object -> !known.contains(schema.defaults().fold(object)))
                    // One that the catalog has given up is about to be dropped.
                    .filter(object -> !LogicalNames.isHidden(object.replaceFirst("^table ", "")))
                    .map(object -> "The %s in %s is unknown to the router, and would not be copied. Move or drop it."
                            .formatted(object, name))
                    .toList();
        }
    }

    private static String schemaOptions(Connection primary, Shard source) throws SQLException {
        return Sql.list(
                        primary,
                        "SELECT default_collation_name, default_encryption FROM information_schema.schemata WHERE schema_name = ?",
                        row -> " COLLATE " + Quote.name(row.getString(1))
                                + (row.getString(2).equals("YES") ? " ENCRYPTION 'Y'" : ""),
                        source.schema())
                .get(0);
    }

    private static Connection connect(JobDatabase database, Location location) throws SQLException {
        Connection primary = JobDatabase.setUp(database.connect(location), SESSION);
        primary.setNetworkTimeout(Runnable::run, 60_000);
        return primary;
    }
}

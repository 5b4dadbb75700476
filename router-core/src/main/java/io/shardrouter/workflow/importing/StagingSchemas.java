package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.ExpressionReader;
import io.shardrouter.catalog.ImportSupport;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.schema.Expressions;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The schemas that an import fills, one beside home and one beside each shard. Their names hold the epoch of the runner
 * that made them, so a runner that wakes late can spoil only its own.
 */
final class StagingSchemas {
    private final JobDatabase target;
    private final Layout layout;
    private final String prefix;

    StagingSchemas(JobDatabase target, long job, long epoch) throws SQLException {
        this.target = target;
        this.layout = target.catalog().reload();
        this.prefix = prefix(target, job) + epoch + "_";
    }

    private static String prefix(JobDatabase target, long job) {
        return target.catalog().names().prefix() + "i" + job + "_";
    }

    Location.Home home() {
        return new Location.Home(layout.home().replicaSet(), prefix + "h");
    }

    List<Shard> shards() {
        return layout.shards().shards().stream()
                .map(shard -> new Shard(shard.name(), shard.range(), shard.replicaSet(), prefix + shard.name()))
                .toList();
    }

    /** In the order of {@link Layout#locations}. */
    private List<Location> locations() {
        List<Location> all = new ArrayList<>(shards());
        all.add(0, home());
        return all;
    }

    private static List<ImportedTable> tablesAt(Location location, ImportSurvey survey) {
        return survey.tables.stream()
                .filter(table -> location instanceof Location.Home || table.rule() != null)
                .toList();
    }

    void create(ImportSurvey survey) throws SQLException {
        for (Location location : locations()) {
            try (Connection primary = target.connect(location.replicaSet())) {
                Sql.execute(primary, "CREATE SCHEMA " + Quote.name(location.schema()));
                Sql.execute(primary, "USE " + Quote.name(location.schema()));
                for (ImportedTable table : tablesAt(location, survey)) {
                    create(primary, table);
                }
            }
        }
        rehearse(survey.programs);
    }

    private static void create(Connection primary, ImportedTable table) throws SQLException {
        try {
            Sql.execute(primary, table.create());
        } catch (SQLException e) {
            throw new SQLException("Cannot create the table %s: %s".formatted(table.name(), e.getMessage()), e);
        }
    }

    /** So that they fail now, and not while writes are stopped. A trigger that stayed would run. */
    private void rehearse(List<StoredProgram> programs) throws SQLException {
        List<StoredProgram> harmless =
                programs.stream().filter(StoredProgram::isRehearsed).toList();
        try (Connection primary = target.connect(home())) {
            StoredProgram.createAll(primary, harmless);
            for (StoredProgram program : harmless) {
                Sql.execute(primary, "DROP " + program.kind() + " " + Quote.name(program.name()));
            }
        }
    }

    /** By name, as the copy needs them. */
    Map<String, Table> tables(ImportSurvey survey) throws SQLException {
        ShardKeys.Collations collations = ImportSupport.collations(target.catalog(), target.topology());
        Map<String, Table> tables = new HashMap<>();
        try (Connection primary = target.connect(home())) {
            TableReader reader = new TableReader(primary, home().schema());
            for (ImportedTable table : survey.tables) {
                TableDefinition definition = reader.read(table.name());
                if (definition == null) {
                    throw JobErrors.failure(
                            "The import's copy of " + table.name() + " is gone. Cancel the job, and import again.");
                }
                tables.put(table.name(), withKeys(table, definition, primary, collations));
            }
        }
        return tables;
    }

    private Table withKeys(
            ImportedTable imported, TableDefinition definition, Connection home, ShardKeys.Collations collations)
            throws SQLException {
        Table table = imported.as(definition, collations);
        TableRule rule = imported.rule();
        if (rule == null || !imported.isSharded()) {
            return table;
        }
        Expressions expressions = ExpressionReader.read(home, home().schema(), definition);
        return new Table(
                definition,
                rule,
                table.hasher(),
                expressions,
                new GlobalKeys(definition, rule, expressions).with(List.of(), collations));
    }

    /**
     * Moves what is still staged to its place, with one statement for each replica set. Home's set is last, because a table
     * exists for routers once home has it.
     */
    void moveIntoPlace() throws SQLException {
        List<Location> from = locations();
        List<Location> to = layout.locations();
        Map<String, Map<String, String>> schemasBySet = new LinkedHashMap<>();
        for (int i = 0; i < from.size(); i++) {
            schemasBySet
                    .computeIfAbsent(from.get(i).replicaSet(), set -> new LinkedHashMap<>())
                    .put(from.get(i).schema(), to.get(i).schema());
        }
        List<String> sets = new ArrayList<>(schemasBySet.keySet());
        Collections.reverse(sets);
        for (String set : sets) {
            move(set, schemasBySet.getOrDefault(set, Map.of()));
        }
    }

    private void move(String set, Map<String, String> schemas) throws SQLException {
        try (Connection primary = target.connect(set)) {
            List<String> moves = new ArrayList<>();
            for (Map.Entry<String, String> schema : schemas.entrySet()) {
                String listing = "SELECT table_name FROM information_schema.tables WHERE table_schema = ?";
                for (String table : Sql.strings(primary, listing, schema.getKey())) {
                    moves.add(Quote.name(schema.getKey(), table) + " TO " + Quote.name(schema.getValue(), table));
                }
            }
            if (!moves.isEmpty()) {
                Sql.execute(primary, "RENAME TABLE " + String.join(", ", moves));
            }
        }
    }

    /** Shuts out every runner of a job that has been cancelled or moved into place, and drops the schemas of them all. */
    static void remove(JobDatabase target, long job) throws SQLException {
        List<Location> locations = target.catalog().layout().locations();
        String prefix = target.catalog().layout().schema().defaults().fold(prefix(target, job));
        new LiveCopies(target).seal(target.copyName(job), locations);
        for (String set :
                locations.stream().map(Location::replicaSet).distinct().toList()) {
            try (Connection primary = target.connect(set)) {
                for (String schema : Sql.strings(primary, "SHOW SCHEMAS")) {
                    if (schema.startsWith(prefix)) {
                        Sql.execute(primary, "DROP SCHEMA IF EXISTS " + Quote.name(schema));
                    }
                }
            }
        }
    }
}

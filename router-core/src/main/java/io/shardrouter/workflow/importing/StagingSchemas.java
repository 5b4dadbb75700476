package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.PlannedTables;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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

    void create(ImportSurvey survey) throws SQLException {
        Map<String, String> statements = new LinkedHashMap<>();
        survey.tables.forEach(table -> statements.put(table.name(), table.create()));
        create(home(), statements);

        Map<String, TableRule> rules = foldedRules(survey);
        Map<String, Table> staged = tables(survey);
        statements.keySet().retainAll(survey.rules().keySet());
        statements.replaceAll((table, statement) -> ShardText.of(
                statement,
                Objects.requireNonNull(staged.get(table)).definition(),
                name -> rules.get(layout.schema().defaults().fold(name))));
        for (Shard shard : shards()) {
            create(shard, statements);
        }
        rehearse(survey.programs, rules);
    }

    /** A router's connections to any replica set begin in a schema of the database's name. */
    void nameHomeOnAllSets() throws SQLException {
        for (String set : shards().stream().map(Shard::replicaSet).distinct().toList()) {
            try (Connection primary = target.connect(set)) {
                Sql.execute(primary, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(home().schema()));
            }
        }
    }

    /** The statements are by table. */
    private void create(Location location, Map<String, String> statements) throws SQLException {
        try (Connection primary = target.connect(location.replicaSet())) {
            Sql.execute(primary, "CREATE SCHEMA " + Quote.name(location.schema()));
            Sql.execute(primary, "USE " + Quote.name(location.schema()));
            for (Map.Entry<String, String> table : statements.entrySet()) {
                try {
                    Sql.execute(primary, table.getValue());
                } catch (SQLException e) {
                    throw new SQLException(
                            "Cannot create the table %s: %s".formatted(table.getKey(), e.getMessage()), e);
                }
            }
        }
    }

    /** So that they fail now, and not while writes are stopped. All but triggers stay, for reads that are compared. */
    private void rehearse(List<StoredProgram> programs, Map<String, TableRule> rules) throws SQLException {
        List<StoredProgram> harmless =
                programs.stream().filter(StoredProgram::isRehearsed).toList();
        try (Connection primary = target.connect(home())) {
            StoredProgram.createAll(primary, harmless);
            for (String trigger : StoredProgram.Kind.TRIGGER.names(primary)) {
                Sql.execute(primary, "DROP TRIGGER " + Quote.name(trigger));
            }
        }
        if (harmless.stream().anyMatch(program -> program.kind() == StoredProgram.Kind.FUNCTION)) {
            ShardPrograms routines = ShardPrograms.of(asLayout(rules).schema());
            for (Shard shard : shards()) {
                try (Connection primary = target.connect(shard)) {
                    routines.putOn(primary, shard.schema());
                }
            }
        }
    }

    /** As a database of its own, which has the name of the staged home. The rules are by folded name. */
    Layout asLayout(Map<String, TableRule> rules) throws SQLException {
        ServerDefaults defaults = layout.schema().defaults();
        PlannedTables planned = new PlannedTables(target.catalog(), rules);
        String name = home().schema();
        Schema.Source tables = table -> {
            try (Connection primary = target.control(home().replicaSet())) {
                return planned.read(primary, name, table);
            }
        };
        try (Connection primary = target.connect(home())) {
            Schema schema = new Schema(name, layout.schema().version(), defaults, rules, tables)
                    .with(new ProgramReader(primary, name).all(defaults));
            return new Layout(schema, new ShardMap(layout.shards().version(), shards()), home());
        }
    }

    /** By name, as the copy needs them. */
    Map<String, Table> tables(ImportSurvey survey) throws SQLException {
        PlannedTables planned = new PlannedTables(target.catalog(), foldedRules(survey));
        Map<String, Table> tables = new HashMap<>();
        try (Connection primary = target.connect(home())) {
            for (ImportedTable table : survey.tables) {
                Table staged = planned.read(primary, home().schema(), table.name());
                if (staged == null) {
                    throw JobErrors.failure(
                            "The import's copy of " + table.name() + " is gone. Cancel the job, and import again.");
                }
                tables.put(table.name(), staged);
            }
        }
        return tables;
    }

    private Map<String, TableRule> foldedRules(ImportSurvey survey) {
        Map<String, TableRule> rules = new HashMap<>();
        survey.rules()
                .forEach((table, rule) -> rules.put(layout.schema().defaults().fold(table), rule));
        return rules;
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
                String listing = "SELECT table_name FROM information_schema.tables WHERE table_schema = ?"
                        + " AND table_type = 'BASE TABLE'";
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

package io.shardrouter.catalog;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Constraints;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Brings new table rules into force. A table that home has already is created on the shards, with its rows if it is broadcast. */
final class NewTables {
    private static final int LOCK_WAIT_SECONDS = 5;
    private static final int MOST_READ_SINGLY = 20;

    private final Connection home;
    private final PhysicalNames names;
    private final ServerDefaults defaults;
    private final RuleChanges rules;
    private final Function<String, @Nullable TableRule> newRules;
    private final TableReader reader;
    private final List<String> existing;

    NewTables(Connection home, PhysicalNames names, ServerDefaults defaults, RuleChanges rules) throws SQLException {
        this.home = home;
        this.names = names;
        this.defaults = defaults;
        this.rules = rules;
        Map<String, TableRule> merged = rules.merged();
        this.newRules = table -> merged.get(defaults.fold(table));
        this.reader = new TableReader(home, names.database());
        this.existing = reader.names().stream()
                .map(defaults::fold)
                .filter(rules.added()::containsKey)
                .toList();
    }

    List<String> problems(ShardKeys.Collations collations) throws SQLException {
        List<String> problems = new ArrayList<>(new StrayRows(home, names).problems(rules.added(), defaults));
        // A name under global-indexes that cannot have effect is for status to report.
        Constraints constraints = new Constraints(
                newRules.andThen(rule -> rule == null ? null : new TableRule(rule.shardKey(), rule.uniquePerShard())));
        for (TableDefinition definition : definitions().values()) {
            try {
                constraints.check(
                        definition, ExpressionReader.read(home, names.database(), definition), names.database());
            } catch (Refusal refusal) {
                problems.add(String.valueOf(refusal.getMessage()));
            }
        }

        if (problems.isEmpty() && !rules.isEmpty()) {
            Programs programs = new ProgramReader(home, names.database()).all(defaults);
            problems.addAll(bypasses(programs, rules.merged(), collations));
            problems.removeAll(bypasses(programs, rules.stored(), collations));
        }
        return problems;
    }

    /** Of the tables that exist, by folded name. Reading one takes five queries, and so does reading all. */
    private Map<String, TableDefinition> definitions() throws SQLException {
        Map<String, TableDefinition> all = new HashMap<>();
        if (existing.size() > MOST_READ_SINGLY) {
            reader.readTables().forEach(table -> all.put(defaults.fold(table.name()), table));
        }
        Map<String, TableDefinition> found = new LinkedHashMap<>();
        for (String table : existing) {
            TableDefinition definition = all.containsKey(table) ? all.get(table) : reader.read(table);
            if (definition != null) {
                found.put(table, definition);
            }
        }
        return found;
    }

    /** The programs that cannot run under these rules. */
    private Set<String> bypasses(Programs programs, Map<String, TableRule> under, ShardKeys.Collations collations)
            throws SQLException {
        return NotLoaded.loading(ProgramJudge.of(planned(programs, under, collations))::problems);
    }

    private Schema planned(Programs programs, Map<String, TableRule> under, ShardKeys.Collations collations) {
        PlannedTables tables = new PlannedTables(defaults, under, collations);
        return tables.schema(names.database(), name -> tables.read(home, names.database(), name))
                .with(programs);
    }

    boolean anyExists() {
        return !existing.isEmpty();
    }

    /** A job would leave out a table that reached its sources after it began. */
    void requireNoJob() throws SQLException {
        if (!existing.isEmpty()) {
            JobTables.requireNoneOpen(home, names, "The settings spread " + String.join(", ", existing) + ", which");
        }
    }

    /** Rows that a running router put into home just before it learnt of the rules. */
    List<String> lateRows() throws SQLException {
        return new StrayRows(home, names)
                .problems(rules.added(), defaults).stream()
                        .map(problem -> problem + " They arrived during this start, and routers no longer see them.")
                        .toList();
    }

    /** Before routers learn the rules, so that no row arrives where its table's triggers are missing. */
    void copyPrograms(List<Shard> shards, Topology topology, ShardKeys.Collations collations) throws SQLException {
        Programs programs = new ProgramReader(home, names.database()).all(defaults);
        ShardPrograms wanted = ShardPrograms.of(planned(programs, rules.merged(), collations));
        boolean asBefore = wanted.matches(ShardPrograms.of(planned(programs, rules.stored(), collations)));
        if (!wanted.copies().isEmpty() && (rules.isEmpty() || !asBefore)) {
            onEach(shards, topology, (primary, shard) -> wanted.putOn(primary, shard.schema()));
        }
    }

    void copyTo(List<Shard> shards, Topology topology, Consumer<CrashPoint> crashPoints) throws SQLException {
        if (existing.isEmpty()) {
            return;
        }
        Sql.execute(home, TableReader.PLAIN_SESSION);
        Sql.execute(home, "USE " + Quote.name(names.database()));
        Map<String, String> definitions = exactDefinitions();
        onEach(shards, topology, (primary, shard) -> {
            Sql.execute(primary, TableReader.PLAIN_SESSION);
            create(primary, shard, definitions);
            crashPoints.accept(CrashPoint.TABLE_COPIED);
        });
        copyBroadcastRows(shards, topology);
        List<ForeignKey> keys = keysThatStopSpanning();
        if (!keys.isEmpty()) {
            onEach(shards, topology, (primary, shard) -> add(primary, shard, keys));
        }
    }

    /** Those from tables that the shards have already. Routers leave them to MySQL as soon as they learn the rules. */
    private List<ForeignKey> keysThatStopSpanning() throws SQLException {
        List<ForeignKey> keys = new ArrayList<>();
        for (TableDefinition parent : definitions().values()) {
            for (ForeignKey key : parent.referencedBy()) {
                if (rules.stored().containsKey(defaults.fold(key.table())) && !ForeignKeys.spans(key, newRules)) {
                    keys.add(key);
                }
            }
        }
        return keys;
    }

    /** The router has kept them so far, so no row is read. The child's traffic queues behind the wait for its lock. */
    private static void add(Connection primary, Shard shard, List<ForeignKey> keys) throws SQLException {
        Sql.execute(primary, TableReader.PLAIN_SESSION + ", lock_wait_timeout = " + LOCK_WAIT_SECONDS);
        Sql.execute(primary, "USE " + Quote.name(shard.schema()));
        for (ForeignKey key : keys) {
            TableDefinition child = new TableReader(primary, shard.schema()).read(key.table());
            if (child == null
                    || child.foreignKeys().stream().noneMatch(it -> it.name().equals(key.name()))) {
                Sql.execute(primary, "ALTER TABLE " + Quote.name(key.table()) + " ADD " + ShardText.clauseOf(key));
            }
        }
    }

    private Map<String, String> exactDefinitions() throws SQLException {
        Map<String, String> definitions = new LinkedHashMap<>();
        List<String> problems = new ArrayList<>();
        for (Map.Entry<String, TableDefinition> each : definitions().entrySet()) {
            String table = each.getKey();
            TableDefinition definition = each.getValue();
            String shown = reader.createStatement(table);
            if (shown != null) {
                ExactDefinition exact = new ExactDefinition(home, names.database(), names.database(), definition);
                definitions.put(table, ShardText.of(exact.from(shown, problems), definition, newRules));
            }
        }
        if (!problems.isEmpty()) {
            throw new SQLException(String.join("\n", problems));
        }
        return definitions;
    }

    /** Can be repeated, for what running routers wrote to home alone before they learnt of the rules. */
    void copyBroadcastRows(List<Shard> shards, Topology topology) throws SQLException {
        for (String table : existing) {
            TableDefinition definition = isBroadcast(table) ? reader.read(table) : null;
            if (definition != null) {
                Sql.execute(home, BroadcastCopy.SESSION);
                onEach(shards, topology, (primary, shard) -> {
                    Sql.execute(primary, BroadcastCopy.SESSION);
                    new BroadcastCopy(home, names.database(), definition).to(primary, shard);
                });
            }
        }
    }

    private boolean isBroadcast(String table) {
        return Placement.of(rules.added().get(table)) == Placement.BROADCAST;
    }

    private interface ShardTask {
        void run(Connection primary, Shard shard) throws SQLException;
    }

    private static void onEach(List<Shard> shards, Topology topology, ShardTask task) throws SQLException {
        Map<String, List<Shard>> bySet = shards.stream().collect(Collectors.groupingBy(Shard::replicaSet));
        for (Map.Entry<String, List<Shard>> set : bySet.entrySet()) {
            try (Connection primary = topology.dedicated(topology.primary(set.getKey()))) {
                for (Shard shard : set.getValue()) {
                    task.run(primary, shard);
                }
            }
        }
    }

    private void create(Connection primary, Shard shard, Map<String, String> definitions) throws SQLException {
        Sql.execute(primary, "USE " + Quote.name(shard.schema()));
        TableReader onShard = new TableReader(primary, shard.schema());
        Set<String> present = onShard.names().stream().map(defaults::fold).collect(Collectors.toSet());
        for (Map.Entry<String, String> table : definitions.entrySet()) {
            // A start that died may have left a copy, and home's table may have changed since.
            if (present.contains(table.getKey())) {
                boolean copied = isBroadcast(table.getKey()) && reader.hasRow(table.getKey(), "TRUE");
                if (!copied && onShard.hasRow(table.getKey(), "TRUE")) {
                    throw new SQLException(
                            "Shard %s holds rows of %s, for which the catalog has no rule. Restore the rule."
                                    .formatted(shard.name(), table.getKey()));
                }
                Sql.execute(primary, "DROP TABLE " + Quote.name(table.getKey()));
            }
            Sql.execute(primary, table.getValue());
        }
    }

    void record() throws SQLException {
        CatalogStore store = new CatalogStore(home, names);
        Sql.transaction(home, () -> {
            store.raise("schema_version");
            for (Map.Entry<String, TableRule> rule : rules.changed().entrySet()) {
                new RuleStore(home, names).put(rule.getKey(), rule.getValue());
            }
            // CREATE TABLE will see to those.
            return new GlobalIndexStore(home, names)
                    .setDue(
                            rules.added().keySet().stream()
                                    .filter(table -> !existing.contains(table))
                                    .toList(),
                            false);
        });
    }
}

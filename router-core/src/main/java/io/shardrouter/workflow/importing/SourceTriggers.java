package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Keeps a source's own triggers in the catalog while rows are carried back, since their work has been done here already and
 * MySQL cannot turn them off. Every step can be repeated. The source must be guarded.
 *
 * @param job the import
 */
record SourceTriggers(JobDatabase target, long job, Connection source) {
    private static final String VALUE = "trigger ";
    private static final String TRIAL = "shard_router_trial";

    /** The definer is as {@code information_schema} has it. */
    record Trigger(String name, String table, String definer) {
        String definerSql() {
            int at = definer.lastIndexOf('@');
            return Quote.name(definer.substring(0, at)) + "@" + Quote.name(definer.substring(at + 1));
        }
    }

    /** Those of these tables, in the order in which they fire. */
    static List<Trigger> on(Connection source, Collection<String> tables) throws SQLException {
        String sql = "SELECT trigger_name, event_object_table, definer FROM information_schema.triggers"
                + " WHERE trigger_schema = DATABASE() ORDER BY action_order, 1";
        return Sql.list(source, sql, row -> new Trigger(row.getString(1), row.getString(2), row.getString(3))).stream()
                .filter(trigger -> tables.contains(trigger.table())
                        && !trigger.name().startsWith(SourceGuards.PREFIX)
                        && !trigger.name().equals(TRIAL))
                .toList();
    }

    /** Drops none before all are stored, and known to be ours to create again. */
    void putAway(Collection<String> tables) throws SQLException {
        Sql.execute(source, "DROP TRIGGER IF EXISTS " + TRIAL);
        List<Trigger> triggers = new ArrayList<>(on(source, tables));
        if (triggers.isEmpty()) {
            return;
        }
        List<String> stored = new ArrayList<>(stored().values());
        for (Trigger trigger : triggers) {
            tryDefiner(trigger);
            String text = read(trigger);
            int known = stored.stream().map(it -> fields(it)[0]).toList().indexOf(trigger.name());
            int number = known < 0 ? stored.size() : known;
            if (known < 0) {
                stored.add(text);
            }
            target.storePatiently(store -> store.put(job, VALUE + "%06d".formatted(number), text));
        }
        try (Connection home = target.control(target.catalog().layout().home().replicaSet())) {
            String obstacle = target.catalog().replicas().awaitIfShared(home, Duration.ofSeconds(10), () -> {});
            if (obstacle != null) {
                throw JobErrors.failure("The source's triggers are not stored safely: " + obstacle + ".");
            }
        }
        // From the last, so that creating the missing ones always restores their order.
        Collections.reverse(triggers);
        for (Trigger trigger : triggers) {
            Sql.execute(source, "DROP TRIGGER " + Quote.name(trigger.name()));
        }
    }

    void restore() throws SQLException {
        Sql.execute(source, "DROP TRIGGER IF EXISTS " + TRIAL);
        List<String> present = StoredProgram.Kind.TRIGGER.names(source);
        List<String> tables = Origin.tablesOn(source);
        Map<String, String> stored = stored();
        for (String text : stored.values()) {
            String[] fields = fields(text);
            if (!present.contains(fields[0]) && tables.contains(fields[1])) {
                Sql.update(source, "SET sql_mode = ?, collation_connection = ?", fields[2], fields[3]);
                try {
                    Sql.execute(source, fields[4]);
                } finally {
                    StoredProgram.resetSettings(source);
                }
            }
        }
        // From the last, so that the numbers have no gaps.
        for (String name : new TreeSet<>(stored.keySet()).descendingSet()) {
            target.storePatiently(store -> store.remove(job, name));
        }
    }

    private void tryDefiner(Trigger trigger) throws SQLException {
        try {
            Sql.execute(
                    source,
                    "CREATE DEFINER = %s TRIGGER %s AFTER DELETE ON %s FOR EACH ROW BEGIN END"
                            .formatted(trigger.definerSql(), TRIAL, Quote.name(trigger.table())));
        } catch (SQLException e) {
            throw new SQLException(
                    "The account could not create the source's trigger %s again for %s: %s."
                            .formatted(trigger.name(), trigger.definer(), e.getMessage()),
                    e);
        }
        Sql.execute(source, "DROP TRIGGER " + TRIAL);
    }

    /** No name and no setting holds the separator. */
    private String read(Trigger trigger) throws SQLException {
        return Sql.list(
                        source,
                        "SHOW CREATE TRIGGER " + Quote.name(trigger.name()),
                        row -> String.join(
                                "\0",
                                trigger.name(),
                                trigger.table(),
                                row.getString("sql_mode"),
                                row.getString("collation_connection"),
                                row.getString("SQL Original Statement")))
                .get(0);
    }

    private static String[] fields(String text) {
        return text.split("\0", 5);
    }

    private Map<String, String> stored() throws SQLException {
        Map<String, String> stored =
                new TreeMap<>(ImportValues.read(target, job).all());
        stored.keySet().removeIf(name -> !name.startsWith(VALUE));
        return stored;
    }
}

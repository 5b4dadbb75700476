package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.ImportSupport;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The way to the source of an import that has cut over.
 *
 * @param job the import, whose values say what has been done to the source
 */
record FormerSource(JobDatabase target, long job, Origin origin, OriginConnections connections) {
    private static final Duration LOCK_WAIT = Duration.ofSeconds(4L * SourceFence.SILENCE_SECONDS);

    /** The sole right to change its fence, guards and triggers. */
    SourceFence acquire() throws SQLException {
        SourceFence right = SourceFence.acquire(target, job, connections, List.of(origin));
        // Only the source's readers can be in the way now.
        JobDatabase.setUp(right.on(origin), "SET lock_wait_timeout = " + SourceFence.SILENCE_SECONDS);
        return right;
    }

    SourceGuards guards(SourceFence right) {
        return new SourceGuards(target, job, origin, right.on(origin));
    }

    SourceTriggers triggers(SourceFence right) {
        return new SourceTriggers(target, job, right.on(origin));
    }

    /** Take it before any fence. */
    CatalogLock lockCatalog() throws SQLException {
        return target.lock(LOCK_WAIT, LOCK_WAIT.dividedBy(2));
    }

    ReturnPlan plan() throws SQLException {
        try (Connection source = connections.connect(origin)) {
            return ReturnPlan.read(target, ImportValues.read(target, job), origin, source);
        }
    }

    /** On the source's server, for the copier's epoch. */
    String stateSchema() {
        return target.catalog().names().prefix() + "undo";
    }

    /** No runner of the copier can commit from then on. */
    void dropState(SourceFence right) throws SQLException {
        Sql.execute(right.on(origin), "DROP SCHEMA IF EXISTS " + Quote.name(stateSchema()));
    }

    /** Sentences about all that would keep these tables from being carried back. */
    List<String> obstacles(Collection<String> tables) throws SQLException {
        Set<String> problems = new LinkedHashSet<>();
        try (Connection source = connections.connect(origin)) {
            List<String> onServer = new ArrayList<>(List.of("REPLICATION CLIENT", "REPLICATION SLAVE"));
            List<String> onSchema =
                    new ArrayList<>(List.of("SELECT", "INSERT", "UPDATE", "DELETE", "ALTER", "TRIGGER"));
            boolean guarded = new SourceGuards(target, job, origin, source).areComplete();
            if (!guarded) {
                onSchema.add("LOCK TABLES");
            }
            if (!guarded && !ImportSupport.holdsOnServer(source, "RELOAD")) {
                onServer.add("FLUSH_TABLES");
            }
            String definers = Sql.strings(source, "SHOW PRIVILEGES").contains("SET_ANY_DEFINER")
                    ? "SET_ANY_DEFINER"
                    : "SET_USER_ID";
            boolean mayAll =
                    ImportSupport.holdsOnServer(source, "SUPER") || ImportSupport.holdsOnServer(source, "SET_USER_ID");
            if (!mayAll && hasTriggersOfOthers(source, tables)) {
                onServer.add(definers);
            }
            if (!mayAll && !"1".equals(Sql.string(source, "SELECT @@GLOBAL.log_bin_trust_function_creators"))) {
                problems.add(("%s does not trust the account to create the triggers that keep it closed meanwhile. SET"
                                + " GLOBAL log_bin_trust_function_creators = ON there, or GRANT it SUPER ON *.*.")
                        .formatted(origin.server()));
            }
            problems.addAll(ImportSupport.serverProblems(source, origin.server(), onServer, origin.schema(), onSchema));
            problems.addAll(ImportSupport.serverProblems(
                    source,
                    origin.server(),
                    List.of(),
                    stateSchema(),
                    List.of("CREATE", "DROP", "SELECT", "INSERT", "UPDATE", "DELETE")));
        }
        Layout layout = target.catalog().layout();
        for (String set :
                layout.locations().stream().map(Location::replicaSet).distinct().toList()) {
            Settings.ReplicaSet primary =
                    new Settings.ReplicaSet(set, List.of(target.topology().primary(set)));
            problems.addAll(target.catalog().serverProblems(primary, List.of("REPLICATION SLAVE")));
        }
        return List.copyOf(problems);
    }

    private static boolean hasTriggersOfOthers(Connection source, Collection<String> tables) throws SQLException {
        String account = Sql.string(source, "SELECT CURRENT_USER()");
        return SourceTriggers.on(source, tables).stream()
                .anyMatch(trigger -> !trigger.definer().equals(account));
    }
}

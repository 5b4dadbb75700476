package io.shardrouter.workflow.promotion;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.Grants;
import io.shardrouter.catalog.ServerChanges;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.topology.Loss;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.loss.LostWrites;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Changes the primary of one replica set. It needs no catalog, whose own primary may be the dead one. Every method blocks. */
public final class PrimaryChange {
    /** Longer than a router's upkeep keeps the servers. */
    private static final Duration LOCK_WAIT = Duration.ofSeconds(3);

    private static final List<String> PRIVILEGES =
            List.of("SYSTEM_VARIABLES_ADMIN", "REPLICATION_SLAVE_ADMIN", "CONNECTION_ADMIN", "RELOAD", "PROCESS");

    private static final String UNPRIVILEGED = "Nothing was changed, because the account lacks privileges";

    private final Settings settings;
    private final String setName;
    private final Consumer<Step> steps;

    private interface Change {
        NewPrimary apply(ManagedSet set) throws SQLException;
    }

    public PrimaryChange(Settings settings, String setName, Consumer<Step> steps) {
        this.settings = settings;
        this.setName = setName;
        this.steps = steps;
    }

    /** Gives up, and changes nothing, if no moment for it comes within {@code patience}. An attempt holds transactions back for {@code longestHold}, and the handover for a moment more. */
    public NewPrimary switchOver(String address, Duration patience, Duration longestHold) throws SQLException {
        return run(set -> {
            JobErrors.stopOn(UNPRIVILEGED, missingPrivileges(set));
            return new Switchover(set, serverAt(set, address), patience, longestHold, steps).run();
        });
    }

    /** Without {@code acceptLoss}, it fails and changes nothing unless it can show that no acknowledged write is lost. */
    public NewPrimary promote(boolean acceptLoss) throws SQLException {
        NewPrimary result = run(set -> {
            List<String> missing = missingPrivileges(set);
            Loss loss = set.watched().loss();
            Member writable = loss != null ? loss.server() : set.watched().primary();
            if (acceptLoss && writable != null && !missing.isEmpty()) {
                // As on a managed service, which promotes by itself and grants nobody these.
                String warning = "The servers' roles are left as they are, because the account may not change them.";
                return new NewPrimary(
                        setName,
                        writable.server().address(),
                        false,
                        set.term().number(),
                        null,
                        List.of(),
                        List.of(warning),
                        null);
            }
            JobErrors.stopOn(UNPRIVILEGED, missing);
            return set.watched().isGroup()
                    ? new GroupChange(set).promote(acceptLoss)
                    : new Promotion(set, acceptLoss, steps).run();
        });
        return acceptLoss ? result.withLoss(LostWrites.accept(settings, setName)) : result;
    }

    private NewPrimary run(Change change) throws SQLException {
        try (Topology topology = new Topology(settings)) {
            new ServerChanges(settings, topology).discover();
            boolean homeAnswers = CatalogView.bestInformed(
                            topology.status(), settings.replicaSets().get(0).name())
                    .isPresent();
            if (homeAnswers) {
                // For the sets that only the catalog lists.
                var unused = CatalogView.read(settings, topology);
            }
            if (!topology.replicaSets().contains(setName)) {
                throw JobErrors.failure("There is no replica set %s. These exist: %s."
                        .formatted(setName, String.join(", ", topology.replicaSets())));
            }
            var unused = topology.status();
            try (ManagedSet set = ManagedSet.lock(settings, topology, topology.set(setName), LOCK_WAIT)) {
                if (set.servers().isEmpty()) {
                    throw JobErrors.failure(
                            "No server of replica set %s answers. Start one, or restore the set from a backup. %s"
                                    .formatted(setName, set.watched().problem()));
                }
                return change.apply(set);
            }
        }
    }

    /** To be asked first, since a step that is denied halfway would leave the set without a primary. */
    private static List<String> missingPrivileges(ManagedSet set) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (ManagedServer server : set.servers()) {
            Grants grants = new Grants(Sql.strings(server.connection(), "SHOW GRANTS"));
            List<String> missing = new ArrayList<>(grants.missingOnServer(PRIVILEGES));
            missing.addAll(grants.missingOn("performance_schema", List.of("SELECT")));
            try {
                Sql.execute(server.connection(), "SELECT User_password FROM mysql.slave_master_info LIMIT 0");
            } catch (SQLException e) {
                if (!ErrorKind.DENIED.covers(e)) {
                    throw e;
                }
                missing.add("SELECT ON mysql.slave_master_info");
            }
            missing.forEach(grant -> problems.add("On %s, GRANT it %s.".formatted(server, grant)));
        }
        return problems;
    }

    private static ManagedServer serverAt(ManagedSet set, String address) throws SQLException {
        for (ManagedServer server : set.servers()) {
            if (server.server().address().equalsIgnoreCase(address)) {
                return server;
            }
        }
        List<String> all = set.watched().members().stream()
                .map(member -> member.server().address())
                .toList();
        throw JobErrors.failure(
                all.stream().anyMatch(address::equalsIgnoreCase)
                        ? "%s does not answer. Start it, or name another server.".formatted(address)
                        : "%s is not in replica set %s, which has %s."
                                .formatted(address, set.name(), String.join(", ", all)));
    }
}

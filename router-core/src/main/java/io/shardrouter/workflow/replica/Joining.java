package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.ServerChanges;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.Waits;
import io.shardrouter.replication.ServerState;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of {@code add-replica}. Each step can be repeated, and the servers alone say which are left. */
final class Joining {
    private static final Duration LONGEST_STANDSTILL = Duration.ofMinutes(10);
    private static final Duration RECHECK = Duration.ofMillis(100);

    private final Settings settings;
    private final Topology topology;
    private final ServerChanges changes;
    private final ReplicaRequest request;
    private final ReplicaListener listener;
    private final Recipient recipient;
    private final Cloning cloning;
    private final String set;
    private final Server server;

    Joining(Settings settings, Topology topology, ReplicaRequest request, ReplicaListener listener) {
        this.settings = settings;
        this.topology = topology;
        this.changes = new ServerChanges(settings, topology);
        this.request = request;
        this.listener = listener;
        this.recipient = new Recipient(settings, request);
        this.cloning = new Cloning(recipient, listener);
        this.set = request.replicaSet();
        this.server = request.server();
    }

    /** False if there was nothing to do. */
    boolean run() throws SQLException {
        try (Connection connection = recipient.connect()) {
            if (Cloning.Status.read(connection).isRunning()) {
                listener.began("%s is being cloned already.".formatted(server));
                cloning.awaitEnd();
            }
        }
        try (Connection connection = locked()) {
            ServerSurvey own = ServerSurvey.read(server, connection);
            boolean following = SetSurvey.follows(connection);
            SetSurvey peers = SetSurvey.read(topology, set, server);
            Member member = Replicas.memberAt(topology.set(set), server);
            Cloning.Status last = Cloning.Status.read(connection);
            boolean fits =
                    !last.hasFailed() && own.schemas().contains(settings.database()) && own.canFollow(peers.primary());
            if (member != null && fits && following && !request.discardData()) {
                if (server.zone() != null
                        && !server.zone().equals(member.server().zone())) {
                    changes.record(set, server, true);
                }
                return false;
            }
            if (mustClone(own, peers, member != null, fits, last)) {
                copy(peers, own, member != null, connection);
            }
        }
        try (Connection connection = locked()) {
            follow(connection);
            awaitCurrent(connection);
        }
        if (!topology.set(set).isGroup()) {
            new Following(topology, settings, set).finish();
        }
        return true;
    }

    private Connection locked() throws SQLException {
        Connection connection = recipient.connect();
        if (!"1".equals(Sql.string(connection, "SELECT GET_LOCK(?, 2)", ServerState.ADDING_LOCK))) {
            connection.close();
            throw JobErrors.failure("Another add-replica is working on %s. Let it finish.".formatted(server));
        }
        return connection;
    }

    private boolean mustClone(ServerSurvey own, SetSurvey peers, boolean isMember, boolean fits, Cloning.Status last)
            throws SQLException {
        RecipientChecks checks = new RecipientChecks(own, peers);
        List<String> problems = new ArrayList<>(checks.ofSettings());
        boolean ours = isMember || changes.wasRemoved(set, server) || (fits && isFromSet(last));
        boolean clone = !ours || !fits || request.discardData();
        if (!ours) {
            problems.addAll(checks.ofStranger());
        } else if (!fits && !request.discardData()) {
            problems.addAll(
                    checks.ofData("It cannot follow the primary as it is: to clone it anew, add --discard-data"));
        }
        if (peers.isGroup() && GroupJoin.addressOf(own, peers).isEmpty()) {
            problems.add("It needs a port for its group. Set its group_replication_local_address.");
        }
        if (peers.wouldHang() && (clone || !isMember)) {
            problems.add(
                    ("Commits on %s wait for a replica, and so would this command. Start a replica, or give up the lost"
                                    + " one first, with remove-replica --stop-waiting.")
                            .formatted(peers.primary()));
        }
        JobErrors.stopOn("%s cannot join replica set %s".formatted(server, set), problems);
        return clone;
    }

    private boolean isFromSet(Cloning.Status last) {
        return last.isCompleted()
                && topology.set(set).members().stream()
                        .anyMatch(member -> last.donor()
                                .equals(member.server().host() + ":"
                                        + member.server().port()));
    }

    private void copy(SetSurvey peers, ServerSurvey own, boolean isMember, Connection connection) throws SQLException {
        Server donor = peers.model().server();
        try (Connection toDonor = topology.dedicated(donor)) {
            cloning.prepare(peers.model(), toDonor, connection);
        }
        Reconfiguration reconfiguration = new Reconfiguration(server, connection);
        reconfiguration.isolate();
        if (own.variable("report_host").isEmpty()
                && !peers.model().variable("report_host").isEmpty()) {
            reconfiguration.set("PERSIST_ONLY", "report_host", server.host());
        }
        if (isMember) {
            // Its GTIDs would still vouch for the rows that are being dropped.
            changes.record(set, server, false);
        }
        listener.began("Cloning %s onto %s.".formatted(donor, server));
        cloning.run(donor, connection);
    }

    private void follow(Connection connection) throws SQLException {
        Reconfiguration own = new Reconfiguration(server, connection);
        own.isolate();
        SetSurvey peers = SetSurvey.read(topology, set, server);
        ServerSurvey copy = ServerSurvey.read(server, connection);
        if (!copy.schemas().contains(settings.database()) || !copy.canFollow(peers.primary())) {
            throw JobErrors.failure("The copy on %s cannot follow %s. Run this command again with --discard-data."
                    .formatted(server, peers.primary()));
        }
        // The clone has replaced its list of installed plug-ins.
        own.install(peers.model().plugins());
        // Before it acknowledges a commit, so that a promotion knows to ask it.
        if (Replicas.memberAt(topology.set(set), server) == null) {
            changes.record(set, server, true);
        }
        listener.began("%s is in replica set %s, and catches up.".formatted(server, set));
        if (peers.isGroup()) {
            new GroupJoin(topology, settings, peers, own).run();
        } else {
            new Following(topology, settings, set).begin(peers, own);
        }
        for (String name : List.of("skip_replica_start", "relay_log_recovery")) {
            own.set("PERSIST_ONLY", name, peers.model().variable(name));
        }
    }

    private void awaitCurrent(Connection connection) throws SQLException {
        GtidSet wanted;
        try (Connection primary = topology.control(topology.primary(set))) {
            wanted = Sql.executed(primary);
        }
        GtidSet before = GtidSet.EMPTY;
        for (long movedAt = System.nanoTime(); ; Waits.pause(RECHECK)) {
            GtidSet has = Sql.executed(connection);
            if (has.containsAll(wanted) && SetSurvey.follows(connection)) {
                return;
            }
            movedAt = has.equals(before) ? movedAt : System.nanoTime();
            before = has;
            String error = replicationError(connection);
            if (error != null || System.nanoTime() - movedAt > LONGEST_STANDSTILL.toNanos()) {
                throw JobErrors.failure(
                        "%s is in replica set %s, but does not catch up: %s. Mend that, and run this command again."
                                .formatted(server, set, Objects.requireNonNullElse(error, "see its error log")));
            }
        }
    }

    private static @Nullable String replicationError(Connection connection) throws SQLException {
        if (ServerSurvey.groupState(connection).equals("ERROR")) {
            return "it has left its group; see its error log";
        }
        return Sql.list(
                        connection,
                        "SHOW REPLICA STATUS",
                        row -> row.getString("Last_IO_Error") + row.getString("Last_SQL_Error"))
                .stream()
                .filter(error -> !error.isEmpty())
                .findFirst()
                .orElse(null);
    }
}

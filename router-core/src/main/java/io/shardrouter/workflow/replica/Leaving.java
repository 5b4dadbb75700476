package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.ServerChanges;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** One run of {@code remove-replica}. It can be repeated. */
record Leaving(Settings settings, Topology topology, String set, Server server) {
    private static final int SMALLEST_SAFE_GROUP = 3;

    /** Gives sentences on what follows from it. */
    List<String> run(boolean stopWaiting) throws SQLException {
        ServerChanges changes = new ServerChanges(settings, topology);
        Member member = Replicas.memberAt(topology.set(set), server);
        if (member == null && !changes.wasRemoved(set, server)) {
            throw JobErrors.failure("%s is not in replica set %s. See shard-router status.".formatted(server, set));
        } else if (member == null) {
            return List.of();
        }
        List<String> remarks = new ArrayList<>();
        SetSurvey peers = SetSurvey.read(topology, set, server);
        if (!peers.isGroup() && !peers.primary().state().waitsForReplicas()) {
            // In this order, since routers refuse commits across sets while the only replica that they know is stopped.
            changes.record(set, member.server(), false);
            stop(member, remarks);
            return remarks;
        } else if (!peers.wouldHang()) {
            stop(member, remarks);
        } else if (stopWaiting) {
            // Under the lock, so that no router has the primary wait for it again.
            try (ManagedSet servers = new Following(topology, settings, set).lock()) {
                stop(member, remarks);
                Following.find(servers, peers.primary().server()).waitForAtMost(peers.acknowledging());
            }
            remarks.add("%s waits only for the replicas that are left, until one is added.".formatted(peers.primary()));
        } else {
            throw JobErrors.failure(
                    ("Without %s, commits on %s would wait for a replica. Add another first, or accept with"
                                    + " --stop-waiting that fewer servers have each write.")
                            .formatted(server, peers.primary()));
        }
        changes.record(set, member.server(), false);
        if (peers.isGroup()
                && peers.all().stream().filter(ServerSurvey::isInGroup).count() < SMALLEST_SAFE_GROUP) {
            remarks.add("The group now stops if another server is lost. Add one with add-replica.");
        }
        return remarks;
    }

    /** Where commits wait for replicas this comes first, since none may count on a server that a promotion would not ask. */
    private void stop(Member member, List<String> remarks) throws SQLException {
        if (!member.isHealthy()) {
            remarks.add("It does not answer. If it comes back, stop its replication.");
            return;
        }
        try (Connection connection = topology.dedicated(member.server())) {
            new Reconfiguration(server, connection).isolate();
        }
    }
}

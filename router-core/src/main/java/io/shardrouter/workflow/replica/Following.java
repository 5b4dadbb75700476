package io.shardrouter.workflow.replica;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.replication.ReplicationUpkeep;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;

/** Makes a server that has a set's data a replica of its primary, with the settings of the others. */
record Following(Topology topology, Settings settings, String set) {
    private static final Duration LOCK_WAIT = Duration.ofSeconds(30);
    private static final String SEMI_SYNC = "rpl_semi_sync_";

    /** The server must be {@linkplain Reconfiguration#isolate isolated}, and in the set. */
    void begin(SetSurvey peers, Reconfiguration own) throws SQLException {
        Map<String, String> variables = new TreeMap<>(peers.model().variables());
        variables.keySet().removeIf(name -> !name.startsWith(SEMI_SYNC));
        boolean waited = peers.primary().variables().entrySet().stream()
                .anyMatch(it -> isWaitSwitch(it.getKey()) && it.getValue().equals("ON"));
        // A replica that waits would do so for replicas of its own.
        variables.replaceAll(
                (name, value) -> isWaitSwitch(name) ? "OFF" : waited && name.endsWith("_enabled") ? "ON" : value);
        own.persist(variables);
        try (ManagedSet servers = lock()) {
            ManagedServer joining = find(servers, own.server());
            // A clone has its donor's place in relay logs that it lacks. The login stays.
            joining.onChannel("STOP REPLICA");
            joining.onChannel("RESET REPLICA");
            ManagedServer primary = find(servers, topology.primary(set));
            joining.look();
            joining.follow(primary.server(), () -> servers.login(primary));
        }
    }

    private static boolean isWaitSwitch(String variable) {
        return variable.equals(SEMI_SYNC + "source_enabled") || variable.equals(SEMI_SYNC + "master_enabled");
    }

    /** A primary that had too few replicas to wait for does so again. */
    void finish() throws SQLException {
        try (ManagedSet servers = lock()) {
            var unused = ReplicationUpkeep.tend(servers, find(servers, topology.primary(set)));
        }
    }

    ManagedSet lock() throws SQLException {
        topology.set(set).awaitFirstProbes();
        return ManagedSet.lock(settings, topology, topology.set(set), LOCK_WAIT);
    }

    static ManagedServer find(ManagedSet servers, Server server) throws SQLException {
        return servers.servers().stream()
                .filter(it -> it.server().place().equals(server.place()))
                .findAny()
                .orElseThrow(() -> JobErrors.failure(
                        server + " does not answer the router's account. Mend that, and run this command again."));
    }
}

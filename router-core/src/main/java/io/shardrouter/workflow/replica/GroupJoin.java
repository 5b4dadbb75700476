package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.replication.ReplicationLogin;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Makes a server that has a group's data a member like the others. */
record GroupJoin(Topology topology, Settings settings, SetSurvey peers, Reconfiguration own) {
    private static final String PREFIX = "group_replication_";
    private static final String ADDRESS = PREFIX + "local_address";
    private static final String SEEDS = PREFIX + "group_seeds";
    private static final String ON_BOOT = PREFIX + "start_on_boot";
    private static final Set<String> NOT_COPIED =
            Set.of(ADDRESS, SEEDS, ON_BOOT, PREFIX + "bootstrap_group", PREFIX + "force_members");
    private static final String RECOVERY = "group_replication_recovery";

    /** Where the other members are to reach it; empty if it must be told. */
    static String addressOf(ServerSurvey recipient, SetSurvey peers) {
        Server server = recipient.server();
        if (!recipient.variable(ADDRESS).isEmpty()) {
            return recipient.variable(ADDRESS);
        } else if (peers.model().variable(PREFIX + "communication_stack").equals("MYSQL")) {
            return server.address();
        }
        // As far from its own port as the model's is.
        String model = peers.model().variable(ADDRESS);
        int port = server.port()
                - peers.model().server().port()
                + Integer.parseInt(model.substring(model.lastIndexOf(':') + 1));
        return port > 0 && port <= 65_535 ? new Server(server.host(), port, null).address() : "";
    }

    void run() throws SQLException {
        Connection connection = own.connection();
        Map<String, String> variables = new TreeMap<>(peers.model().variables());
        variables.keySet().removeIf(name -> !name.startsWith(PREFIX) || NOT_COPIED.contains(name));
        String address = addressOf(ServerSurvey.read(own.server(), connection), peers);
        Set<String> seeds = seedsOf(peers.model());
        peers.all().stream().filter(ServerSurvey::isInGroup).forEach(peer -> seeds.add(peer.variable(ADDRESS)));
        variables.put(ADDRESS, address);
        variables.put(SEEDS, String.join(",", seeds));
        own.persist(variables);
        String user = "SELECT user FROM performance_schema.replication_connection_configuration WHERE channel_name = ?";
        if (Objects.toString(Sql.string(connection, user, RECOVERY), "").isEmpty()) {
            ReplicationLogin.giveRoutersForRecovery(settings, connection, RECOVERY);
        }
        try {
            Sql.execute(connection, "START GROUP_REPLICATION");
        } catch (SQLException e) {
            throw JobErrors.failure("%s cannot join its group as %s: %s Mend that, and run this command again."
                    .formatted(own.server(), address, e.getMessage()));
        }
        own.set("PERSIST", ON_BOOT, peers.model().variable(ON_BOOT));
        for (ServerSurvey peer : peers.all()) {
            Set<String> known = seedsOf(peer);
            // So that it can rejoin when its other seeds have been replaced.
            if (peer.isInGroup() && known.add(address)) {
                try (Connection other = topology.control(peer.server())) {
                    new Reconfiguration(peer.server(), other).set("PERSIST", SEEDS, String.join(",", known));
                }
            }
        }
    }

    private static Set<String> seedsOf(ServerSurvey member) {
        Set<String> seeds = new TreeSet<>(List.of(member.variable(SEEDS).split("\\s*,\\s*", -1)));
        seeds.remove("");
        return seeds;
    }
}

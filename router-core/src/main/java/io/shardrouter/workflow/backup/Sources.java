package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Term;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** Which servers of a replica set a backup may read. */
record Sources(Crew crew, Settings settings, String set) {
    Server primary() throws SQLException {
        return crew.topology().primary(set);
    }

    /**
     * The replicas that have caught up with the position, the nearest first, and then the primary. A replica does not count
     * if it keeps no binlog of what it applies, or has transactions of its own.
     */
    List<Server> having(GtidSet position) throws SQLException {
        Server primary = primary();
        List<Server> servers = new ArrayList<>();
        List<Topology.ServerStatus> replicas = crew.topology().status().stream()
                .filter(it -> it.replicaSet().equals(set) && it.role().equals("replica"))
                .sorted(Comparator.comparing((Topology.ServerStatus it) ->
                                !Objects.equals(it.server().zone(), settings.zone()))
                        .thenComparing(Topology.ServerStatus::roundTrip))
                .toList();
        ReplicaSetState state = crew.topology().set(set);
        Duration patience = settings.reads().maxLag();
        var unused = state.awaitCopy(position, server -> replicas.isEmpty() || !server.equals(primary), patience);
        for (Topology.ServerStatus replica : replicas) {
            GtidSet executed = crew.topology().member(replica.server()).executed();
            if (executed.containsAll(position)
                    && executed(primary).containsAll(Term.without(executed))
                    && logsUpdates(replica.server())) {
                servers.add(replica.server());
            }
        }
        servers.add(primary);
        return servers;
    }

    GtidSet executed(Server server) throws SQLException {
        return GtidSet.parse(variable(server, "gtid_executed"));
    }

    GtidSet purged(Server server) throws SQLException {
        return Term.without(GtidSet.parse(variable(server, "gtid_purged")));
    }

    private boolean logsUpdates(Server server) throws SQLException {
        return variable(server, "log_replica_updates").equals("1");
    }

    private String variable(Server server, String name) throws SQLException {
        try (Connection connection = crew.topology().control(server)) {
            return Objects.requireNonNull(Sql.string(connection, "SELECT @@GLOBAL." + name));
        }
    }
}

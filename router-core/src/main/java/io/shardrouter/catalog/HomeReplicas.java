package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Waits until a replica of home has what the catalog holds, so that a promotion does not lose it. Servers that are down
 * are not waited for, or nothing could be changed after a failover; should one be promoted, the {@link Evidence} tells.
 */
public final class HomeReplicas {
    private static final Duration RECHECK = Duration.ofMillis(250);
    /** Longer than the monitors take to notice that replication has been started again. */
    private static final Duration STOPPED_FOR = Duration.ofSeconds(1);

    private final Topology topology;
    private final String homeSet;

    /** Runs between two looks, and may end the wait by throwing. */
    public interface Meanwhile {
        void run() throws SQLException;
    }

    HomeReplicas(Topology topology, String homeSet) {
        this.topology = topology;
        this.homeSet = homeSet;
    }

    /** Returns once no promotion of a replica that has caught up can lose what {@code home} has now; or error 1205. */
    public void require(Connection home, Duration most, Meanwhile meanwhile) throws SQLException {
        String obstacle = awaitIfShared(home, most, meanwhile);
        if (obstacle != null) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error("The change was not begun: " + obstacle + ".");
        }
    }

    /** Does not wait where there is one replica set only: a promotion then keeps each record together with its effects. */
    public @Nullable String awaitIfShared(Connection home, Duration most, Meanwhile meanwhile) throws SQLException {
        return topology.replicaSets().size() == 1 ? null : await(home, most, meanwhile);
    }

    /** Null once a replica has all that {@code home} has now, or if none answers; otherwise what is in the way. */
    @Nullable
    String await(Connection home, Duration most, Meanwhile meanwhile) throws SQLException {
        ReplicaSetState set = topology.set(homeSet);
        if (set.members().size() == 1) {
            return null;
        }
        GtidSet position = Sql.executed(home);
        long start = System.nanoTime();
        while (true) {
            List<Topology.ServerStatus> replicas = answering();
            List<Server> servers =
                    replicas.stream().map(Topology.ServerStatus::server).toList();
            Duration left = most.minusNanos(System.nanoTime() - start);
            if (servers.isEmpty()
                    || set.awaitCopy(position, servers::contains, left.compareTo(RECHECK) < 0 ? left : RECHECK)) {
                return null;
            }
            long waited = System.nanoTime() - start;
            if (waited > STOPPED_FOR.toNanos()
                    && replicas.stream().allMatch(it -> it.role().equals("stopped"))) {
                return "replication is stopped on %s, so a promotion of home's replica would lose it. Start replication, or shut that server down"
                        .formatted(servers.get(0));
            }
            if (waited >= most.toNanos()) {
                return "no replica of %s has received it in time, so a promotion would lose it. Let %s catch up"
                        .formatted(homeSet, servers.get(0));
            }
            meanwhile.run();
        }
    }

    /** Returns when each replica of the sets with shards has all that its primary has now, or is {@code most} behind. */
    public void awaitEach(ShardMap shards, Duration most, Meanwhile meanwhile) throws SQLException {
        Map<ReplicaSetState, GtidSet> positions = new LinkedHashMap<>();
        for (String name :
                shards.shards().stream().map(Shard::replicaSet).distinct().toList()) {
            if (topology.set(name).members().size() > 1) {
                try (Connection primary = topology.control(topology.primary(name))) {
                    positions.put(topology.set(name), Sql.executed(primary));
                }
            }
        }
        long start = System.nanoTime();
        for (Map.Entry<ReplicaSetState, GtidSet> set : positions.entrySet()) {
            for (Member member : set.getKey().members()) {
                while (member.isHealthy()
                        && !member.equals(set.getKey().primary())
                        && System.nanoTime() - start < most.toNanos()
                        && !set.getKey().awaitCopy(set.getValue(), member.server()::equals, RECHECK)) {
                    meanwhile.run();
                }
            }
        }
    }

    boolean anyRunning() throws SQLException {
        return topology.set(homeSet).members().size() > 1
                && answering().stream().anyMatch(server -> server.role().equals("replica"));
    }

    private List<Topology.ServerStatus> answering() throws SQLException {
        return topology.status().stream()
                .filter(server -> server.replicaSet().equals(homeSet))
                .filter(server ->
                        server.role().equals("replica") || server.role().equals("stopped"))
                .toList();
    }
}

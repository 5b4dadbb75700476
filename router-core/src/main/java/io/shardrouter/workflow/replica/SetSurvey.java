package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.replication.SemiSync;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * The servers of a set that answer, apart from the one that is to join or leave.
 *
 * @param followers those that replicate without delay and have not diverged, the best to copy from first
 */
record SetSurvey(ServerSurvey primary, List<ServerSurvey> followers, List<ServerSurvey> all) {
    static SetSurvey read(Topology topology, String set, Server without) throws SQLException {
        Server leading = topology.primary(set);
        List<ServerSurvey> all = new ArrayList<>();
        List<ServerSurvey> followers = new ArrayList<>();
        for (Member member : topology.set(set).members()) {
            Server server = member.server();
            if (member.isHealthy() && !server.equals(leading) && !server.place().equals(without.place())) {
                try (Connection connection = topology.control(server)) {
                    ServerSurvey survey = ServerSurvey.read(server, connection);
                    all.add(survey);
                    if (follows(connection)) {
                        followers.add(survey);
                    }
                }
            }
        }
        // Last, so that it has whatever the others had from it.
        ServerSurvey primary;
        try (Connection connection = topology.control(leading)) {
            primary = ServerSurvey.read(leading, connection);
        }
        all.add(primary);
        followers.removeIf(follower -> !follower.canFollow(primary));
        followers.sort(Comparator.comparing(
                        (ServerSurvey it) -> !Objects.equals(it.server().zone(), without.zone()))
                .thenComparingLong(it -> primary.executed().minus(it.executed()).count()));
        return new SetSurvey(primary, followers, all);
    }

    static boolean follows(Connection connection) throws SQLException {
        return ServerSurvey.groupState(connection).equals("ONLINE")
                || Sql.list(
                                connection,
                                "SHOW REPLICA STATUS",
                                row -> row.getString("Replica_IO_Running").equals("Yes")
                                        && row.getString("Replica_SQL_Running").equals("Yes")
                                        && row.getInt("SQL_Delay") == 0)
                        .equals(List.of(true));
    }

    /** To copy data and settings from. A replica spares the primary. */
    ServerSurvey model() {
        return followers.isEmpty() ? primary : followers.get(0);
    }

    /** How many replicas tell the primary that they have a commit. */
    int acknowledging() {
        return (int) all.stream()
                .filter(it -> it.state().acknowledges()
                        && it.state().follows(primary.state())
                        && Objects.requireNonNull(it.state().channel()).receiving())
                .count();
    }

    /** Whether the primary's commits wait for more replicas than these. */
    boolean wouldHang() {
        SemiSync waits = primary.state().semiSync();
        return primary.state().waitsForReplicas() && waits.waitsAlone() && acknowledging() < waits.count();
    }

    boolean isGroup() {
        return primary.isInGroup();
    }
}

package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.topology.GtidSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Makes a set's other servers read-only replicas of its primary, unless they have transactions that it lacks. */
public final class Rejoining {
    private Rejoining() {}

    /** {@code replicas} follow the primary now, or have been told to; {@code problems} are sentences on the others. */
    public record Result(List<ManagedServer> replicas, List<String> problems) {}

    /** All at once. With {@code waits}, the primary is to wait for acknowledgements, so that a former one gives them. */
    public static Result all(ManagedSet set, ManagedServer primary, boolean waits) throws SQLException {
        set.look();
        // After the others, so that it has all that they have from it.
        ServerState source = primary.look();
        List<ManagedServer> replicas = new ArrayList<>();
        List<ManagedServer> due = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        for (ManagedServer server : set.others(primary)) {
            if (server.state().beingAdded()) {
                problems.add("%s is left to add-replica, which is at work on it.".formatted(server));
            } else if (isEmpty(server.state())) {
                problems.add(
                        "%s is empty. Fill it with: shard-router add-replica %s %1$s".formatted(server, set.name()));
            } else {
                (isInPlace(server.state(), source) ? replicas : due).add(server);
            }
        }
        boolean needsLogin = due.stream().map(it -> it.state().channel()).anyMatch(it -> it == null || !it.hasLogin());
        ReplicationLogin login = needsLogin ? set.login(primary) : null;
        List<Pending<Optional<String>>> running = due.stream()
                .map(server -> Pending.start(
                        "rejoin", () -> rejoin(set, server, source, () -> Objects.requireNonNull(login), waits)))
                .toList();
        for (int i = 0; i < due.size(); i++) {
            ManagedServer server = due.get(i);
            running.get(i).get().ifPresentOrElse(problems::add, () -> replicas.add(server));
        }
        return new Result(replicas, problems);
    }

    /** Call it after {@link #all}, once the primary takes writes. Gives sentences on what failed. */
    public static List<String> endWaiting(ManagedSet set, ManagedServer primary) throws SQLException {
        long timeout = primary.lookAtVariables().semiSync().timeoutMillis();
        List<String> problems = new ArrayList<>();
        for (ManagedServer server : set.others(primary)) {
            ServerState state = server.state();
            try {
                if (state.semiSync().enabled() && !state.writable() && !state.beingAdded()) {
                    Fencing.endWaiting(server, timeout);
                }
            } catch (SQLException e) {
                problems.add("%s may still wait for replicas of its own: %s".formatted(server, e.getMessage()));
            }
        }
        return problems;
    }

    /** Whether {@link #all} would do anything to a server that a promotion has left behind. */
    static boolean isDue(ServerState server, ServerState primary) {
        Channel channel = server.channel();
        boolean putAside = !server.writable()
                && (channel == null || !channel.receiving())
                && !(extra(server, primary).isEmpty() && canCatchUp(server, primary));
        return !server.beingAdded() && !isEmpty(server) && !putAside && !isInPlace(server, primary);
    }

    /** It may be about to be cloned or restored. */
    private static boolean isEmpty(ServerState server) {
        return server.executed().isEmpty() && server.channel() == null;
    }

    /** A replica of this term that somebody has stopped stays so. */
    private static boolean isInPlace(ServerState server, ServerState primary) {
        Channel channel = server.channel();
        return !server.writable()
                && channel != null
                && channel.leadsTo(primary)
                && (channel.receiving() || server.term().equals(primary.term()));
    }

    private static boolean canCatchUp(ServerState server, ServerState primary) {
        return server.data().union(server.executed()).containsAll(primary.purged());
    }

    /** What was run on a replica directly did not keep it from replicating before, either. */
    private static GtidSet extra(ServerState server, ServerState primary) {
        GtidSet extra = server.data().minus(primary.executed());
        return server.channel() == null ? extra : extra.from(source -> !source.startsWith(server.uuid()));
    }

    private static Optional<String> rejoin(
            ManagedSet set,
            ManagedServer server,
            ServerState primary,
            Sql.Work<ReplicationLogin> login,
            boolean waits) {
        try {
            server.onChannel("STOP REPLICA IO_THREAD");
            Fencing.fence(set.topology(), server);
            GtidSet extra = extra(server.look(), primary);
            if (!extra.isEmpty()) {
                return Optional.of(set.watched().cloneAdvice(server.server(), extra));
            }
            if (!canCatchUp(server.state(), primary)) {
                return Optional.of(
                        "%s lacks transactions that are no longer in the binlogs of %s. Clone it anew: shard-router add-replica %s %1$s --discard-data"
                                .formatted(server, primary.server(), set.name()));
            }
            if (waits && server.state().channel() == null) {
                server.acknowledge();
            }
            server.follow(primary.server(), login);
            return Optional.empty();
        } catch (SQLException e) {
            return Optional.of(
                    "%s could not be made a replica of %s: %s".formatted(server, primary.server(), e.getMessage()));
        }
    }
}

package io.shardrouter.replication;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Term;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The servers of a replica set that answer, each locked, so that one process at a time changes their roles. */
public final class ManagedSet implements AutoCloseable {
    private final Settings settings;
    private final Topology topology;
    private final ReplicaSetState set;
    private final List<ManagedServer> servers = new ArrayList<>();
    private final List<Server> absent = new ArrayList<>();

    private ManagedSet(Settings settings, Topology topology, ReplicaSetState set) {
        this.settings = settings;
        this.topology = topology;
        this.set = set;
    }

    /** Error 1205 if another keeps a server for so long. */
    public static ManagedSet lock(Settings settings, Topology topology, ReplicaSetState set, Duration wait)
            throws SQLException {
        ManagedSet locked = new ManagedSet(settings, topology, set);
        try {
            // In one order for all, whatever their settings list first.
            for (Member member : set.members().stream()
                    .sorted(Comparator.comparing(it -> it.server().address()))
                    .toList()) {
                locked.add(member, wait);
            }
            // One that was locked early may have been changed until the last was.
            locked.look();
            return locked;
        } catch (SQLException | RuntimeException e) {
            locked.close();
            throw e;
        }
    }

    private void add(Member member, Duration wait) throws SQLException {
        if (!member.isHealthy()) {
            absent.add(member.server());
            return;
        }
        try {
            ManagedServer server = ManagedServer.lock(topology, member.server(), settings.database(), wait);
            if (server == null) {
                throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                        "Another switchover or promote of replica set %s is running. Try again when it has ended."
                                .formatted(name()));
            }
            servers.add(server);
        } catch (SQLException e) {
            if (!ErrorKind.OUTAGE.covers(e)) {
                throw e;
            }
            absent.add(member.server());
        }
    }

    public Settings settings() {
        return settings;
    }

    public Topology topology() {
        return topology;
    }

    /** As the routers see it. */
    public ReplicaSetState watched() {
        return set;
    }

    public String name() {
        return set.name();
    }

    public List<ManagedServer> servers() {
        return servers;
    }

    public List<ManagedServer> others(ManagedServer one) {
        return servers.stream().filter(server -> !server.equals(one)).toList();
    }

    /** Those that do not answer. */
    public List<Server> absent() {
        return absent;
    }

    public void look() throws SQLException {
        for (ManagedServer server : servers) {
            server.look();
        }
    }

    /** The highest among those that answer. */
    public Term term() {
        return servers.stream()
                .map(server -> server.state().term())
                .max(Comparator.comparingLong(Term::number))
                .orElse(Term.NONE);
    }

    /** Those that no promotion has left behind. */
    public List<ManagedServer> inTerm() {
        long term = term().number();
        return servers.stream()
                .filter(server -> server.state().term().number() == term)
                .toList();
    }

    /** The primary, or the read-only server that was the last or is to be the next. Null if that does not answer. */
    public @Nullable ManagedServer head() throws SQLException {
        List<ManagedServer> current = inTerm();
        List<ManagedServer> writable =
                current.stream().filter(it -> it.state().writable()).toList();
        if (writable.size() > 1) {
            throw new SQLException(
                    "%s and %s are both writable, in one term. Set super_read_only on all but the primary of replica set %s."
                            .formatted(writable.get(0), writable.get(1), name()),
                    "HY000");
        } else if (writable.size() == 1) {
            return writable.get(0);
        }
        List<ManagedServer> roots = current.stream()
                .filter(it -> it.state().channel() == null || hasHalfTakenOver(it))
                .toList();
        if (current.stream().anyMatch(it -> !roots.contains(it) && sourceOf(it) == null)) {
            return null;
        }
        return roots.stream()
                .max(Comparator.comparing(this::isFollowed)
                        .thenComparing(it -> term().belongsTo(it.state().uuid())))
                .orElse(null);
    }

    /** A command that was stopped has begun its term, but has left it its old source. */
    private boolean hasHalfTakenOver(ManagedServer server) {
        ManagedServer source = sourceOf(server);
        return term().belongsTo(server.state().uuid())
                && (isFollowed(server) || (source != null && !inTerm().contains(source)));
    }

    public boolean isFollowed(ManagedServer source) {
        return others(source).stream().anyMatch(other -> other.state().follows(source.state()));
    }

    private @Nullable ManagedServer sourceOf(ManagedServer replica) {
        return others(replica).stream()
                .filter(other -> replica.state().follows(other.state()))
                .findFirst()
                .orElse(null);
    }

    /** For a server that has never been a replica: that of the primary if it still has one, or else of any other. */
    public ReplicationLogin login(ManagedServer primary) throws SQLException {
        for (ManagedServer server :
                Stream.concat(Stream.of(primary), others(primary).stream()).toList()) {
            ReplicationLogin stored = server.login();
            if (stored != null) {
                return stored;
            }
        }
        return ReplicationLogin.ofRouter(settings, primary.server());
    }

    @Override
    public void close() {
        servers.forEach(ManagedServer::close);
    }
}

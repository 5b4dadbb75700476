package io.shardrouter.topology;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.Search;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.Capacity;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** All replica sets, watched from the moment they are added until this is closed. */
public final class Topology implements AutoCloseable {
    private final Settings settings;
    private final ControlConnections connections;
    private final List<ReplicaSetState.Outages> listeners;
    private final Map<Server, Member> members;
    private final NoteReader noteReader;
    /** The topology that watches the servers: this, or the one that it {@linkplain #share shares} them with. */
    private final Topology watcher;

    private final List<ReplicaSetState> watched = new ArrayList<>();
    private final List<Meter> gauges = new ArrayList<>();
    private volatile Map<String, ReplicaSetState> sets = Map.of();
    private @Nullable MeterRegistry meters;
    private List<ServerChange> changes = List.of();
    private @Nullable NoteWriter noteWriter;
    private boolean closed;
    private @Nullable String readsWith;

    /**
     * One server as this router sees it.
     *
     * @param role primary, replica, stopped (its replication is), deposed (a promotion has left it behind) or down
     * @param lag an upper bound; null if it cannot be judged
     */
    public record ServerStatus(
            String replicaSet,
            Server server,
            String role,
            @Nullable Duration lag,
            Duration roundTrip) {}

    public Settings settings() {
        return settings;
    }

    public Topology(Settings settings) {
        this.settings = settings;
        this.connections = new ControlConnections(settings);
        this.listeners = new CopyOnWriteArrayList<>();
        this.members = new ConcurrentHashMap<>();
        this.noteReader = new NoteReader(settings.database());
        this.watcher = this;
        settings.replicaSets().forEach(this::add);
    }

    private Topology(Topology watcher) {
        this.settings = watcher.settings;
        this.connections = watcher.connections;
        this.listeners = watcher.listeners;
        this.members = watcher.members;
        this.noteReader = watcher.noteReader;
        this.watcher = watcher;
        settings.replicaSets().forEach(this::add);
    }

    /** For another database, which may add other replica sets. It has no threads or connections of its own, and needs no closing. */
    public Topology share() {
        return new Topology(watcher);
    }

    /** Proxies watch the servers once for all their databases, so the routers of a created one use its keeper's {@link ReaderBoard}. */
    public synchronized void readWithRoutersOf(String database) {
        if (watcher == this) {
            readsWith = database;
            noteReader.shareWithRoutersOf(database);
            watched.forEach(set -> set.otherRouters().joinBoardOf(database));
        }
    }

    /** Does nothing for a set that is known, so the settings that this router started with prevail. */
    public synchronized void add(Settings.ReplicaSet set) {
        ReplicaSetState known = sets.get(set.name());
        if (closed || known != null) {
            return;
        }
        ReplicaSetState state = watcher.watch(set);
        Map<String, ReplicaSetState> more = new LinkedHashMap<>(sets);
        more.put(set.name(), state);
        sets = Collections.unmodifiableMap(more);
        measure(state);
    }

    private synchronized ReplicaSetState watch(Settings.ReplicaSet set) {
        for (ReplicaSetState known : watched) {
            if (known.name().equals(set.name()) && known.listed().stream().anyMatch(set.servers()::contains)) {
                return known;
            }
        }
        ReplicaSetState state = new ReplicaSetState(set, settings, connections, noteReader, new Relay());

        if (readsWith != null) {
            state.otherRouters().joinBoardOf(readsWith);
        }
        watched.add(state);
        noteReader.add(state);
        apply(state);
        return state;
    }

    /** Follows what has been recorded of added and removed servers. Older records change nothing. */
    public void apply(List<ServerChange> recorded) {
        if (watcher != this) {
            watcher.apply(recorded);
        } else if (!recorded.isEmpty()) {
            synchronized (this) {
                changes = recorded;
                watched.forEach(this::apply);
            }
        }
    }

    private void apply(ReplicaSetState set) {
        if (!closed) {
            set.apply(changes, member -> {
                members.compute(member.server(), (server, known) -> known != null && isWatched(known) ? known : member);
                if (sets.containsValue(set)) {
                    measure(set, member);
                }
            });
        }
    }

    private boolean isWatched(Member member) {
        return watched.stream().anyMatch(set -> set.members().contains(member));
    }

    /** With the servers that it has now. */
    public Settings.ReplicaSet current(Settings.ReplicaSet listed) {
        return new Settings.ReplicaSet(
                listed.name(),
                set(listed.name()).members().stream().map(Member::server).toList());
    }

    public List<String> replicaSets() {
        return List.copyOf(sets.keySet());
    }

    public ReplicaSetState set(String name) {
        ReplicaSetState set = sets.get(name);
        if (set == null) {
            throw new IllegalArgumentException("Replica set " + name + " is unknown. Add it to replica-sets.");
        }
        return set;
    }

    /** Whether a switchover of any set keeps transactions from beginning. Never blocks. */
    public boolean anyHold() {
        for (ReplicaSetState set : sets.values()) {
            if (set.hold() != Hold.NONE) {
                return true;
            }
        }
        return false;
    }

    /** Also one that has been removed, since a statement may still hold its name. */
    public Member member(Server server) {
        return Objects.requireNonNull(members.get(server), "The server is in no replica set.");
    }

    public Capacity capacity(Server server) {
        return member(server).capacity();
    }

    /** Waits at most {@code writes.primary-wait}. */
    public Server primary(String set) throws SQLException {
        ReplicaSetState state = set(set);
        Member known = state.primary();
        return (known != null ? known : state.awaitPrimary(() -> false)).server();
    }

    /** For a router that takes writes: from now on, the servers learn how far those that it acknowledges reach. */
    public synchronized void noteAcknowledged() {
        if (watcher == this && noteWriter == null && !closed) {
            noteWriter = new NoteWriter(noteReader, connections);
        }
    }

    /**
     * Makes all routers forget the writes that were acknowledged on a set so far, and so take its writable server as it is.
     * Gives those that it was known to lack.
     */
    public GtidSet forgetAcknowledged(String name) throws SQLException {
        var unused = status();
        ReplicaSetState set = set(name);
        Member writable = set.awaitWritable();
        GtidSet missing = writable.missing;
        // By the clock too, in case only servers that are down know the last era.
        long era = Math.max(set.acknowledged().promises().era() + 1, System.currentTimeMillis());
        try (Connection connection = control(writable.server())) {
            noteReader.table().beginEra(connection, name, era);
        }
        for (ReplicaSetState other : sets.values()) {
            Member witness = other.primary();
            if (!other.equals(set) && witness != null && !witness.isSilent()) {
                try (Connection connection = control(witness.server())) {
                    noteReader.table().beginEra(connection, name, era);
                }
            }
        }
        noteReader.ask();
        set.awaitProbes(() -> set.primary() != null, settings.writes().primaryWait());
        return missing;
    }

    /** A pooled connection for the router's own short statements: autocommit, no default schema. */
    public Connection control(Server server) throws SQLException {
        return connections.pooled(server);
    }

    /** A connection of the caller's own, without a read timeout. */
    public Connection dedicated(Server server) throws SQLException {
        return connections.dedicated(server);
    }

    public void onOutage(ReplicaSetState.Outages listener) {
        listeners.add(listener);
    }

    /** Waits until every server has been tried once. */
    public List<ServerStatus> status() throws SQLException {
        List<ServerStatus> all = new ArrayList<>();
        for (ReplicaSetState set : sets.values()) {
            set.awaitFirstProbes();
            for (Member member : set.members()) {
                Duration roundTrip = Duration.ofNanos(member.roundTripNanos);
                all.add(new ServerStatus(set.name(), member.server(), role(set, member), lag(set, member), roundTrip));
            }
        }
        return all;
    }

    private static String role(ReplicaSetState set, Member member) {
        if (!member.healthy) {
            return "down";
        } else if (member.isDeposed()) {
            return "deposed";
        }
        return member.writable || member == set.primary()
                ? "primary"
                : member.replicationStopped ? "stopped" : "replica";
    }

    private static @Nullable Duration lag(ReplicaSetState set, Member member) {
        if (member == set.leader()) {
            return Duration.ZERO;
        }
        return member.freshAsOf == 0 ? null : Duration.ofNanos(Ticks.now() - member.freshAsOf);
    }

    public synchronized void measureWith(MeterRegistry registry) {
        meters = registry;
        sets.values().forEach(this::measure);
    }

    private void measure(ReplicaSetState set) {
        set.members().forEach(member -> measure(set, member));
        MeterRegistry registry = meters;
        if (registry != null) {
            List.of(
                            Gauge.builder(
                                    "shardrouter.set.lossless",
                                    set,
                                    it -> it.standbys().safety().lossless() ? 1 : 0),
                            Gauge.builder("shardrouter.set.missing.transactions", set, Topology::missingCount))
                    .forEach(gauge -> gauges.add(gauge.tag("set", set.name()).register(registry)));
        }
    }

    private void measure(ReplicaSetState set, Member member) {
        MeterRegistry registry = meters;
        if (registry == null) {
            return;
        }

        List.of(
                        gauge("shardrouter.server.up", member, it -> it.healthy ? 1 : 0),
                        gauge("shardrouter.server.primary", member, it -> it == set.primary() ? 1 : 0),
                        gauge(
                                        "shardrouter.server.round.trip",
                                        member,
                                        it -> seconds(Duration.ofNanos(it.roundTripNanos)))
                                .baseUnit("seconds"),
                        gauge("shardrouter.server.lag", member, it -> seconds(lag(set, it)))
                                .baseUnit("seconds"))
                .forEach(gauge -> gauges.add(gauge.tag("set", set.name()).register(registry)));
    }

    private static double missingCount(ReplicaSetState set) {
        Loss loss = set.loss();
        return loss == null ? 0 : (double) loss.missing().count();
    }

    private static double seconds(@Nullable Duration time) {
        return time == null ? Double.NaN : time.toNanos() / 1e9;
    }

    private static Gauge.Builder<Member> gauge(String name, Member member, ToDoubleFunction<Member> value) {
        return Gauge.builder(name, member, value).tag("server", member.server().address());
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (noteWriter != null) {
            noteWriter.close();
            noteWriter = null;
        }
        watched.forEach(ReplicaSetState::stop);
        if (watcher == this) {
            connections.close();
        }
        if (meters != null) {
            gauges.forEach(meters::remove);
        }
    }

    private final class Relay implements ReplicaSetState.Outages {
        @Override
        public void lost(Server server) {
            listeners.forEach(listener -> listener.lost(server));
            connections.forget(server);
        }

        @Override
        public void removed(Server server) {
            listeners.forEach(listener -> listener.removed(server));
            MeterRegistry registry = meters;
            if (registry != null) {
                Collection<Meter> its = Search.in(registry)
                        .name(name -> name.startsWith("shardrouter."))
                        .tag("server", server.address())
                        .meters();
                its.forEach(registry::remove);
                gauges.removeAll(its);
            }
        }

        @Override
        public void stalled(Server server) {
            listeners.forEach(listener -> listener.stalled(server));
        }
    }
}

package io.shardrouter.topology;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.Errors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One replica set's servers with their {@link Roles} and freshness, and the waits for them.
 *
 * <p>Monitors change it under {@link #lock}; statements read volatile fields and take the lock only to wait.
 */
public final class ReplicaSetState {
    /** While the set has no primary, each monitor's connection has in it what this router knows to have been committed. */
    public static final String LAST_SEEN_VARIABLE = "shard_router_last_seen";
    /** What it holds otherwise. */
    public static final String HAS_PRIMARY = "primary";

    private static final Logger LOG = LoggerFactory.getLogger(ReplicaSetState.class);
    private static final Duration PROBE_INTERVAL = Duration.ofMillis(100);
    private static final Duration LONE_PROBE_INTERVAL = Duration.ofMillis(400);
    /** A dead set must not occupy all the threads that the other sets' statements need. */
    private static final int MOST_WAITERS = 1000;

    private final String name;
    private final Roster roster;
    private final Settings.Pool pool;
    private final RestoreWatch restores;
    private final ControlConnections connections;
    private final Map<Member, Monitor> monitors = new ConcurrentHashMap<>();
    private final Duration primaryWait;
    private final Outages outages;
    private final OtherRouters otherRouters;
    private final Acknowledged acknowledged = new Acknowledged();
    private final NoteReader noteReader;
    private final LossWatch losses;
    private final Roles roles;
    private final Standbys standbys = new Standbys(this);
    private final Semaphore waiters = new Semaphore(MOST_WAITERS);
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition probed = lock.newCondition();
    private final PrimaryHistory history = new PrimaryHistory();

    private volatile List<Member> members = List.of();
    private volatile long primarySeenAt;

    /** Hears of servers that stopped answering, on their monitors' threads. */
    public interface Outages {
        /** Its connections are dead or of no more use. */
        void lost(Server server);

        /** A primary is silent. It may only be slow, so transactions keep waiting, but reads can go elsewhere. */
        void stalled(Server server);

        /** It has left its replica set, after being {@link #lost}. */
        default void removed(Server server) {}
    }

    ReplicaSetState(
            Settings.ReplicaSet set,
            Settings settings,
            ControlConnections connections,
            NoteReader noteReader,
            Outages outages) {
        this.name = set.name();
        this.roster = new Roster(set);
        this.pool = settings.pool();
        this.restores = new RestoreWatch(settings.database());
        this.connections = connections;
        this.primaryWait = settings.writes().primaryWait();
        this.outages = outages;
        this.noteReader = noteReader;
        this.losses = new LossWatch(this, noteReader);
        this.roles = new Roles(this, losses);
        this.otherRouters = new OtherRouters(this, settings);
    }

    /** Watches the servers that the set has after these changes, and no others. One thread at a time may call it. */
    void apply(List<ServerChange> changes, Consumer<Member> joined) {
        roster.apply(changes);
        List<Member> now = new ArrayList<>();
        List<Member> left = new ArrayList<>(members);
        List<Monitor> started = new ArrayList<>();
        for (Server server : roster.servers()) {
            Member member = left.stream()
                    .filter(it -> it.server().equals(server))
                    .findAny()
                    .orElseGet(() -> new Member(server, pool));
            if (!left.remove(member)) {
                Monitor monitor = new Monitor(this, member, connections, restores);
                monitors.put(member, monitor);
                started.add(monitor);
                joined.accept(member);
            }
            now.add(member);
        }
        if (started.isEmpty() && left.isEmpty()) {
            return;
        }
        lock.lock();
        try {
            members = List.copyOf(now);
            left.forEach(member -> member.healthy = false);
            var unused = roles.assign();
            probed.signalAll();
        } finally {
            lock.unlock();
        }
        started.forEach(Monitor::start);
        for (Member member : left) {
            Objects.requireNonNull(monitors.remove(member)).close();
            LOG.info("{} has been removed from replica set {}", member.server(), name);
            outages.lost(member.server());
            outages.removed(member.server());
        }
    }

    /** The servers that it was first known by. */
    public List<Server> listed() {
        return roster.listed();
    }

    /** Whether these changes are about this set, and not about one that it was copied from. */
    public boolean isMeantBy(List<ServerChange> changes) {
        return roster.isMeantBy(changes);
    }

    Duration probeInterval() {
        return members.size() == 1 ? LONE_PROBE_INTERVAL : PROBE_INTERVAL;
    }

    /** Whether it uses Group Replication, as far as its servers have answered. */
    public boolean isGroup() {
        return roles.isGroup();
    }

    void stop() {
        monitors.values().forEach(Monitor::close);
    }

    public String name() {
        return name;
    }

    /** Servers are added and removed while the router runs. */
    public List<Member> members() {
        return members;
    }

    public void probeSoon() {
        monitors.values().forEach(Monitor::probeSoon);
    }

    void probeSoon(Member member) {
        Monitor monitor = monitors.get(member);
        if (monitor != null) {
            monitor.probeSoon();
        }
    }

    void probeWhenItHas(Member member, GtidSet transactions) {
        Monitor monitor = monitors.get(member);
        if (monitor != null) {
            monitor.probeWhenItHas(transactions);
        }
    }

    public OtherRouters otherRouters() {
        return otherRouters;
    }

    public Standbys standbys() {
        return standbys;
    }

    Acknowledged acknowledged() {
        return acknowledged;
    }

    NoteReader noteReader() {
        return noteReader;
    }

    public LossWatch losses() {
        return losses;
    }

    /** Why its writable server is no primary, if that is for lack of acknowledged writes. */
    public @Nullable Loss loss() {
        return losses.loss();
    }

    /** The acknowledged writes, of any router, that a server with these transactions lacks. The last moment's may be unknown. */
    public GtidSet missingFrom(GtidSet executed) {
        return acknowledged.promises().missingFrom(executed);
    }

    /** Like {@link #awaitPrimary}, but gives a server with a {@link #loss} too, on which nothing must be written. */
    public Member awaitWritable() throws SQLException {
        return await(
                () -> {
                    Loss found = loss();
                    return found != null ? found.server() : roles.primary();
                },
                () -> false);
    }

    /** How often the set has got a primary again, or another one. */
    public long returns() {
        return roles.returns();
    }

    /** To its primary, as last known. */
    public long roundTripNanos() {
        Member last = roles.lastPrimary();
        return last == null ? 0 : last.roundTripNanos;
    }

    /** The server that takes writes, if there is one now. */
    public @Nullable Member primary() {
        return roles.primary();
    }

    /** The server that has every commit: the primary, or the last one while no other can have taken over. */
    public @Nullable Member leader() {
        return roles.leader();
    }

    /** That of a switchover. */
    public Hold hold() {
        Member current = roles.primary();
        return current == null ? Hold.NONE : current.hold;
    }

    boolean isSwitching() {
        return members.stream().anyMatch(member -> member.healthy && member.hold != Hold.NONE);
    }

    /** Waits until a switchover has ended or been given up. MySQL ends the hold of a runner that froze. */
    public void outwaitSeal(BooleanSupplier cancelled) throws SQLException {
        awaitProbes(() -> hold() != Hold.SEALED || cancelled.getAsBoolean(), primaryWait);
    }

    /** For {@link #LAST_SEEN_VARIABLE}. */
    String lastSeenOfLostPrimary() {
        if (roles.primary() != null) {
            return HAS_PRIMARY;
        }
        lock.lock();
        try {
            PrimaryHistory.Sample last =
                    new PrimaryHistory.Sample(Long.MAX_VALUE, history.newest().executed());
            return Objects.requireNonNull(acknowledged.position(last)).toString();
        } finally {
            lock.unlock();
        }
    }

    /** Waits for as long as the running statement's {@link Patience} lasts. */
    public Member awaitPrimary(BooleanSupplier cancelled) throws SQLException {
        return await(() -> roles.primary(), cancelled);
    }

    /** Waits, as for a primary, until {@code choice} finds a server. */
    public Member await(Supplier<@Nullable Member> choice, BooleanSupplier cancelled) throws SQLException {
        AtomicReference<@Nullable Member> chosen = new AtomicReference<>(choice.get());
        if (chosen.get() == null && waiters.tryAcquire()) {
            Patience patience = Patience.current();
            try {
                patience.waiting(true);
                probeSoon();
                awaitProbes(
                        () -> {
                            chosen.set(choice.get());
                            return chosen.get() != null
                                    || roles.areHopeless()
                                    || cancelled.getAsBoolean()
                                    || Patience.isSpentHere();
                        },
                        timeLeft(patience));
            } finally {
                patience.waiting(false);
                waiters.release();
            }
        }
        Member found = chosen.get();
        if (found != null) {
            return found;
        }
        throw cancelled.getAsBoolean() ? Errors.interrupted() : roles.noPrimary();
    }

    /** If the primary is late with a probe, waits until it has answered or counts as down. */
    public void outwaitSilence() throws SQLException {
        Member asked = roles.primary();
        if (asked == null || !asked.isSilent()) {
            return;
        }
        long since = asked.probedAt;
        Patience patience = Patience.current();
        try {
            patience.waiting(true);
            awaitProbes(() -> asked.probedAt != since || !asked.healthy || !asked.isSilent(), primaryWait);
        } finally {
            patience.waiting(false);
        }
    }

    private Duration timeLeft(Patience patience) {
        return roles.primary() != null
                ? primaryWait
                : Duration.ofNanos(patience.deadline(primarySeenAt, primaryWait) - Ticks.now());
    }

    /** After a statement failed on a server: waits until a new probe has shown what became of it. */
    public void recheck(Server server) throws SQLException {
        long since = Ticks.now();
        probeSoon();
        for (Member member : members) {
            if (member.server().equals(server)) {
                awaitProbes(() -> member.probedAt > since || !member.healthy, primaryWait);
            }
        }
    }

    /** Records a commit before it is acknowledged; null if its GTID or its outcome is unknown. */
    public void committed(@Nullable String gtid) {
        acknowledged.add(gtid, roles.isGroup(), true);
    }

    /** Like {@link #committed}. A promotion that keeps the prepared branch loses nothing, since recovery commits it again. */
    public void committedPrepared(String prepareGtid, String commitGtid) {
        acknowledged.add(prepareGtid, roles.isGroup(), true);
        acknowledged.add(commitGtid, roles.isGroup(), false);
    }

    /** A position that holds all of this router's commits so far. */
    public GtidSet position() throws SQLException {
        GtidSet position = knownPosition();
        if (position == null) {
            long since = Ticks.now();
            probeSoon();
            Supplier<@Nullable Member> sampledAnew = () -> {
                Member current = roles.leader();
                return current != null && current.answeredAt > since ? current : null;
            };
            position = await(sampledAnew, () -> false).executed;
        }
        return position;
    }

    private @Nullable GtidSet knownPosition() {
        lock.lock();
        try {
            return acknowledged.position(history.newest());
        } finally {
            lock.unlock();
        }
    }

    /** Waits until one of the servers that {@code counts} accepts has the transactions. */
    public boolean awaitCopy(GtidSet transactions, Predicate<Server> counts, Duration timeout) throws SQLException {
        List<Member> candidates =
                members.stream().filter(member -> counts.test(member.server())).toList();
        return awaitProbes(
                () -> {
                    if (candidates.stream().anyMatch(member -> member.executed.containsAll(transactions))) {
                        return true;
                    }
                    candidates.forEach(member -> probeWhenItHas(member, transactions));
                    return false;
                },
                timeout);
    }

    /** Waits until a replica has what this router has acknowledged by now, though more may follow meanwhile. */
    void awaitOurWrites(Member replica, Duration timeout) throws SQLException {
        long now = Ticks.now();
        GtidSet ours = knownPosition();
        if (ours != null && awaitCopy(ours, replica.server()::equals, timeout)) {
            lock.lock();
            try {
                replica.hasOurWritesUntil = Math.max(replica.hasOurWritesUntil, now);
            } finally {
                lock.unlock();
            }
        }
    }

    /** Waits until a replica has all that anyone has committed by now. */
    boolean awaitCurrent(Member replica, Duration timeout) throws SQLException {
        long since = Ticks.now();
        Member source = roles.leader();
        if (source == null) {
            return false;
        }
        probeSoon(source);
        return awaitProbes(() -> source.answeredAt > since, timeout)
                && awaitCopy(source.executed, replica.server()::equals, timeout.minusNanos(Ticks.now() - since));
    }

    /** Waits until every server has been tried once. */
    public void awaitFirstProbes() throws SQLException {
        awaitProbes(() -> roles.allProbed() && !losses.isUndecided(), primaryWait);
    }

    boolean awaitProbes(BooleanSupplier done, Duration timeout) throws SQLException {
        long deadline = Ticks.now() + timeout.toNanos();
        lock.lock();
        try {
            while (!done.getAsBoolean()) {
                long left = deadline - Ticks.now();
                if (left <= 0) {
                    return false;
                }
                var unused = probed.await(Math.min(left, PROBE_INTERVAL.toNanos()), TimeUnit.NANOSECONDS);
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } finally {
            lock.unlock();
        }
    }

    /** Why the set takes no writes, or null if it does. */
    public @Nullable String problem() {
        return roles.primary() == null ? roles.noPrimary().getMessage() : null;
    }

    /** What to do about the servers that a promotion has left behind, in sentences. */
    public List<String> deposedServers() {
        Member current = roles.primary();
        return current == null
                ? List.of()
                : members.stream()
                        .filter(Member::isDeposed)
                        .map(member -> {
                            GtidSet extra = Term.without(member.executed).minus(current.executed);
                            return extra.isEmpty()
                                    ? "%s does not follow the primary of replica set %s. If it stays so, run: shard-router switchover %2$s --to %s"
                                            .formatted(member.server(), name, current.server())
                                    : cloneAdvice(member.server(), extra);
                        })
                        .toList();
    }

    /** For a server that cannot rejoin, because it has these transactions. */
    public String cloneAdvice(Server server, GtidSet extra) {
        return "%s has transactions that the primary of replica set %s lacks (%s), so it is not used. Clone it anew: shard-router add-replica %2$s %1$s --discard-data"
                .formatted(server, name, extra);
    }

    void answered(Member member, Probe probe) {
        Member replaced;
        boolean rival;
        boolean cutOff;
        lock.lock();
        try {
            if (!members.contains(member)) {
                return;
            }
            String troubleBefore = member.groupTrouble;
            if (!member.healthy && member.probedAt != 0) {
                LOG.info("{} of replica set {} answers again", member.server(), name);
            }
            long answeredBefore = member.answeredAt;
            boolean newlyHeld = member.hold == Hold.NONE && probe.hold() != Hold.NONE;
            member.answered(probe);
            roles.compareServers();
            cutOff = troubleBefore == null && member.groupTrouble != null && answeredBefore != 0;
            replaced = roles.assign();
            // By its first answer since, because an earlier one may be from before it stepped down in good order.
            rival = member.writable
                    && answeredBefore <= member.outdatedSince
                    && member.outdatedSince != 0
                    && member.outdatedSince < probe.startedAt();
            if (newlyHeld) {
                probeSoon();
            }
            if (member == roles.primary()) {
                primarySeenAt = probe.startedAt();
            }
            if (member == roles.leader()) {
                history.add(probe.startedAt(), probe.executed());
                if (!roles.isGroup()) {
                    acknowledged.sampled(member.uuid, probe.startedAt(), probe.executed());
                }
            }
            standbys.probed(member);
            judgeFreshness();
            probed.signalAll();
        } finally {
            lock.unlock();
        }
        if (cutOff) {
            // Commits on it would wait for as long as it stays so.
            LOG.warn("{} of replica set {} {}", member.server(), name, member.condition());
            outages.lost(member.server());
        }
        if (replaced != null && (!replaced.healthy || replaced.groupTrouble != null)) {
            outages.lost(replaced.server());
        }
        if (rival) {
            LOG.warn("{} of replica set {} is writable, but has been replaced. It is not used.", member.server(), name);
            outages.lost(member.server());
        }
    }

    void failed(Member member, long startedAt, String reason, boolean silent) {
        boolean wasHealthy = member.healthy;
        boolean mayBeSlow =
                silent && member == roles.lastPrimary() && Ticks.now() - member.answeredAt < primaryWait.toNanos();
        lock.lock();
        try {
            member.healthy = false;
            member.problem = reason;
            member.probedAt = startedAt;
            var unused = roles.assign();
            standbys.probed(member);
            probed.signalAll();
        } finally {
            lock.unlock();
        }
        if (wasHealthy) {
            LOG.warn("{} of replica set {} stopped answering: {}", member.server(), name, reason);
        }
        if (!mayBeSlow) {
            outages.lost(member.server());
            return;
        }
        if (wasHealthy) {
            loseInTime(member);
        }
        if (members.stream().anyMatch(other -> other.healthy)) {
            outages.stalled(member.server());
        }
    }

    /** The next probe to fail may take seconds longer than the statements on a silent primary are to wait. */
    private void loseInTime(Member silent) {
        long answeredAt = silent.answeredAt;
        long delay = answeredAt + primaryWait.toNanos() - Ticks.now();
        CompletableFuture.delayedExecutor(delay, TimeUnit.NANOSECONDS).execute(() -> {
            if (silent.answeredAt == answeredAt) {
                outages.lost(silent.server());
            }
        });
    }

    private void judgeFreshness() {
        // Taken first: whatever was acknowledged before this moment is in the position.
        long now = Ticks.now();
        GtidSet ours = acknowledged.position(history.newest());
        for (Member member : members) {
            member.freshAsOf = history.freshness(member.executed);
            if (ours != null && member.executed.containsAll(ours)) {
                member.hasOurWritesUntil = now;
            } else if (member.healthy && member.freshAsOf != 0) {
                member.hasOurWritesUntil = Math.max(member.hasOurWritesUntil, member.freshAsOf);
            } else {
                // It may come back from a backup.
                member.hasOurWritesUntil = member.freshAsOf;
            }
        }
    }
}

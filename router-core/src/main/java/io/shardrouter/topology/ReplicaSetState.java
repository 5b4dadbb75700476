package io.shardrouter.topology;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The roles and freshness of one replica set's servers.
 *
 * <p>Monitors change it under {@link #lock}; statements read volatile fields and take the lock only to wait. The primary
 * is the one healthy server of the highest {@link Term} that is writable, provided that the {@link LossWatch} admits it.
 */
public final class ReplicaSetState {
    /** While the set has no primary, each monitor's connection has in it what this router knows to have been committed. */
    public static final String LAST_SEEN_VARIABLE = "shard_router_last_seen";
    /** What it holds otherwise. */
    public static final String HAS_PRIMARY = "primary";

    private static final Logger LOG = LoggerFactory.getLogger(ReplicaSetState.class);
    private static final Duration PROBE_INTERVAL = Duration.ofMillis(100);
    private static final Duration LONE_PROBE_INTERVAL = Duration.ofMillis(400);
    /** Probes of different servers are not simultaneous, so a clean switch can look like a conflict for a moment. */
    private static final Duration CONFLICT_GRACE = Duration.ofSeconds(1);
    /** A dead set must not occupy all the threads that the other sets' statements need. */
    private static final int MOST_WAITERS = 1000;

    private static final double LOAD_SMOOTHING = 0.1;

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
    private final Testimony testimony;
    private final LossWatch losses;
    private final Standbys standbys = new Standbys(this);
    private final Semaphore waiters = new Semaphore(MOST_WAITERS);
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition probed = lock.newCondition();
    private final PrimaryHistory history = new PrimaryHistory();

    private volatile List<Member> members = List.of();
    private volatile boolean group;
    private volatile @Nullable Member primary;
    private volatile @Nullable Member lastPrimary;
    private volatile @Nullable Member leader;
    private volatile @Nullable String conflict;
    private volatile long primarySeenAt;
    private final AtomicLong returns = new AtomicLong();
    private long conflictSince;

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
            Testimony testimony,
            Outages outages) {
        this.name = set.name();
        this.roster = new Roster(set);
        this.pool = settings.pool();
        this.restores = new RestoreWatch(settings.database());
        this.connections = connections;
        this.primaryWait = settings.writes().primaryWait();
        this.outages = outages;
        this.testimony = testimony;
        this.losses = new LossWatch(this, testimony);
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
            var unused = assignRoles();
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
        return group;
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

    Testimony testimony() {
        return testimony;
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
                    return found != null ? found.server() : primary;
                },
                () -> false);
    }

    /** How often the set has got a primary again, or another one. */
    public long returns() {
        return returns.get();
    }

    /** To its primary, as last known. */
    public long roundTripNanos() {
        Member last = lastPrimary;
        return last == null ? 0 : last.roundTripNanos;
    }

    /** The server that takes writes, if there is one now. */
    public @Nullable Member primary() {
        return primary;
    }

    /** The server that has every commit: the primary, or the last one while no other can have taken over. */
    public @Nullable Member leader() {
        return leader;
    }

    /** That of a switchover. */
    public Hold hold() {
        Member current = primary;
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
        if (primary != null) {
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
        return await(() -> primary, cancelled);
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
                                    || hopeless()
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
        throw cancelled.getAsBoolean() ? Errors.interrupted() : noPrimary();
    }

    /** If the primary is late with a probe, waits until it has answered or counts as down. */
    public void outwaitSilence() throws SQLException {
        Member asked = primary;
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
        return primary != null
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
        acknowledged.add(gtid, group, true);
    }

    /** Like {@link #committed}. A promotion that keeps the prepared branch loses nothing, since recovery commits it again. */
    public void committedPrepared(String prepareGtid, String commitGtid) {
        acknowledged.add(prepareGtid, group, true);
        acknowledged.add(commitGtid, group, false);
    }

    /** A position that holds all of this router's commits so far. */
    public GtidSet position() throws SQLException {
        GtidSet position = knownPosition();
        if (position == null) {
            long since = Ticks.now();
            probeSoon();
            Supplier<@Nullable Member> sampledAnew = () -> {
                Member current = leader;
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
        Member source = leader;
        if (source == null) {
            return false;
        }
        probeSoon(source);
        return awaitProbes(() -> source.answeredAt > since, timeout)
                && awaitCopy(source.executed, replica.server()::equals, timeout.minusNanos(Ticks.now() - since));
    }

    /** Waits until every server has been tried once. */
    public void awaitFirstProbes() throws SQLException {
        awaitProbes(() -> allProbed() && !losses.isUndecided(), primaryWait);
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

    private boolean allProbed() {
        return members.stream().allMatch(member -> member.probedAt != 0);
    }

    /** Waiting will not help: somebody has to act, or no server has ever answered. */
    private boolean hopeless() {
        if (conflict != null) {
            return Ticks.now() - conflictSince > CONFLICT_GRACE.toNanos();
        }
        return allProbed() && members.stream().allMatch(member -> member.answeredAt == 0);
    }

    /** Why the set takes no writes, or null if it does. */
    public @Nullable String problem() {
        return primary == null ? noPrimary().getMessage() : null;
    }

    /** What to do about the servers that a promotion has left behind, in sentences. */
    public List<String> deposedServers() {
        Member current = primary;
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

    private SQLException noPrimary() {
        String reason = conflict;
        if (reason != null) {
            return ErrorCode.READ_ONLY_SERVER.error("Replica set %s takes no writes: %s".formatted(name, reason));
        }
        String servers = members.stream()
                .map(member -> member.server() + " " + member.condition())
                .collect(Collectors.joining("; "));
        String message = "Replica set %s has no primary: %s. "
                + (group
                        ? "Its group elects one while most of its members run."
                        : "Start its primary, or promote a replica with shard-router promote.");
        return ErrorCode.UNREACHABLE.error(message.formatted(name, servers));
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
            member.executed = probe.executed();
            member.serverId = probe.serverId();
            member.uuid = probe.uuid();
            member.missing = probe.missing();
            member.writable = probe.writable();
            member.replicationStopped = probe.replication() == Probe.Replication.STOPPED;
            member.replicating = probe.replication() == Probe.Replication.RUNNING;
            member.term = Term.of(probe.executed()).number();
            member.roundTripNanos = probe.roundTripNanos();
            member.load = member.load * (1 - LOAD_SMOOTHING) + member.readsInFlight() * LOAD_SMOOTHING;
            long answeredBefore = member.answeredAt;
            boolean newlyHeld = member.hold == Hold.NONE && probe.hold() != Hold.NONE;
            member.hold = probe.hold();
            member.answeredAt = probe.startedAt();
            member.probedAt = probe.startedAt();
            member.healthy = true;
            member.group = probe.group();
            compareTerms();
            judgeGroup();
            cutOff = troubleBefore == null && member.groupTrouble != null && answeredBefore != 0;
            replaced = assignRoles();
            // By its first answer since, because an earlier one may be from before it stepped down in good order.
            rival = member.writable
                    && answeredBefore <= member.outdatedSince
                    && member.outdatedSince != 0
                    && member.outdatedSince < probe.startedAt();
            if (newlyHeld) {
                probeSoon();
            }
            if (member == primary) {
                primarySeenAt = probe.startedAt();
            }
            if (member == leader) {
                history.add(probe.startedAt(), probe.executed());
                if (!group) {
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

    private void judgeGroup() {
        List<GroupStanding> standings = members.stream()
                .map(member -> member.group)
                .filter(Objects::nonNull)
                .toList();
        group = !standings.isEmpty();
        for (Member member : members) {
            GroupStanding standing = member.group;
            String trouble = standing == null ? null : standing.trouble();
            if (standing != null && trouble == null && standings.stream().anyMatch(standing::isExpelledBy)) {
                trouble = "has been expelled from its group";
            }
            member.groupTrouble = trouble;
            if (trouble != null) {
                member.writable = false;
                member.replicationStopped = true;
            }
        }
    }

    /** A server that is down counts with the term that it last had. */
    private void compareTerms() {
        long highest = members.stream().mapToLong(member -> member.term).max().orElse(0);
        for (Member member : members) {
            if (member.term == highest) {
                member.outdatedSince = 0;
            } else if (member.outdatedSince == 0) {
                member.outdatedSince = Ticks.now();
            }
        }
    }

    void failed(Member member, long startedAt, String reason, boolean silent) {
        boolean wasHealthy = member.healthy;
        boolean mayBeSlow = silent && member == lastPrimary && Ticks.now() - member.answeredAt < primaryWait.toNanos();
        lock.lock();
        try {
            member.healthy = false;
            member.problem = reason;
            member.probedAt = startedAt;
            var unused = assignRoles();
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

    /** Returns the old primary if there is a new one. */
    private @Nullable Member assignRoles() {
        List<Member> writable = members.stream()
                .filter(member -> member.healthy && member.writable && !member.isOutdated())
                .toList();
        // At the start, the first answer may come from one of two writable servers.
        Member candidate = writable.size() == 1 && (lastPrimary != null || allProbed()) ? writable.get(0) : null;
        candidate = losses.judge(candidate);
        Loss loss = losses.loss();
        String found = null;
        if (writable.size() > 1) {
            found = "%s and %s are both writable. Set super_read_only on all but its primary."
                    .formatted(writable.get(0).server(), writable.get(1).server());
        } else if (loss != null) {
            found = losses.describe(loss);
        }
        if (conflict == null && found != null) {
            conflictSince = Ticks.now();
            LOG.warn("Replica set {} takes no writes: {}", name, found);
        }
        conflict = found;
        if (candidate != null && candidate != primary && lastPrimary != null) {
            returns.incrementAndGet();
        }
        primary = candidate;
        Member previous = lastPrimary;
        if (candidate != null) {
            lastPrimary = candidate;
        } else if (members.size() == 1 && writable.isEmpty()) {
            lastPrimary = members.get(0);
        }
        leader = candidate != null ? candidate : stillLeading(lastPrimary);
        if (candidate == null || previous == null || previous == candidate) {
            return null;
        }
        LOG.info("{} is now the primary of replica set {}", candidate.server(), name);
        return previous;
    }

    private @Nullable Member stillLeading(@Nullable Member last) {
        if (last == null
                || !last.healthy
                || last.isOutdated()
                || losses.loss() != null
                || !missingFrom(last.executed).isEmpty()) {
            return null;
        }
        if (last.group != null) {
            // Its group may have gone on without a word.
            return last.writable ? last : null;
        }
        boolean unrivalled = members.stream().allMatch(other -> other == last || (other.healthy && !other.writable));
        return last.writable || unrivalled ? last : null;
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

package io.shardrouter.transaction;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.Durability;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.RecentWrites;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.marks.Agreement;
import io.shardrouter.transaction.marks.MarksTable;
import io.shardrouter.transaction.marks.Tears;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all commits of one router share: their ids, what must happen before they are acknowledged, and recovery. */
public final class Commits implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Commits.class);
    private static final Duration RECOVERY_INTERVAL = Duration.ofMillis(250);
    private static final Duration RECORD_INTERVAL = Duration.ofMillis(100);
    private static final Duration CLEAN_UP_INTERVAL = Duration.ofSeconds(5);
    /** A replica that is promoted this soon after a branch committed may still have it prepared. */
    static final Duration DECISION_LIFE = Duration.ofMinutes(1);

    private static final List<String> LOCK_WAITS = List.of("innodb_lock_wait_timeout", "lock_wait_timeout");

    private final Settings.Writes writes;
    private final RecentWrites recentWrites;
    private final MarksTable marks;
    private final Agreement agreement;
    private final Decisions decisions;
    private final Recovery recovery;
    private final ExposedCommits exposed;
    private final String idPrefix;
    private final ScheduledExecutorService background =
            Executors.newScheduledThreadPool(3, Background.threads("recovery"));
    private volatile Consumer<CommitStep> stepListener = step -> {};

    public Commits(
            Settings.Writes writes,
            Topology topology,
            Catalog catalog,
            RecentWrites recentWrites,
            MarksTable marks,
            Agreement agreement) {
        this.writes = writes;
        this.recentWrites = recentWrites;
        this.marks = marks;
        this.agreement = agreement;
        this.decisions = new Decisions(topology, catalog.names().commits());
        this.idPrefix = PreparedBranches.idPrefix(catalog.id());
        this.recovery = new Recovery(topology, decisions, recentWrites, idPrefix);
        this.exposed = new ExposedCommits(topology, catalog.names().database());
        repeat(exposed::write, RECORD_INTERVAL);
        repeat(recovery::resolveAbandoned, RECOVERY_INTERVAL);
        repeat(() -> recovery.deleteSpentDecisions(DECISION_LIFE), CLEAN_UP_INTERVAL);
    }

    private void repeat(Runnable work, Duration interval) {
        Runnable surviving = () -> {
            try {
                work.run();
            } catch (RuntimeException e) {
                LOG.error("Recovery failed, and will be tried again", e);
            }
        };
        var unused = background.scheduleWithFixedDelay(
                surviving, interval.toMillis() / 2, interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    public void alsoWatch(Tears tears) {
        repeat(tears::watch, RECORD_INTERVAL);
    }

    public ExposedCommits exposed() {
        return exposed;
    }

    /** For a replica to receive a prepared branch, or a decision. */
    Duration copyWait() {
        return writes.durabilityTimeout();
    }

    public Recovery recovery() {
        return recovery;
    }

    /** For tests, which stop a commit at a named step. */
    void onStep(Consumer<CommitStep> listener) {
        stepListener = listener;
    }

    /** A table that every replica set has. */
    public String decisionsTable() {
        return decisions.table();
    }

    /** For the branches that commit together. */
    MarksTable.Stamp stamp(List<Branch> members) {
        TableGroups groups = members.stream().map(it -> it.writtenGroups).reduce(TableGroups.NONE, TableGroups::and);
        agreement.stamped(groups);
        return marks.stamp(members.stream().map(it -> it.set.name()).toList(), groups);
    }

    /** For the only branch that wrote, whose next packet commits. */
    void stampAlone(Branch branch) {
        if (branch.wroteSeveralLocations()) {
            branch.link.defer(stamp(List.of(branch)).decidingSql(branch.set.name(), true));
        }
    }

    /** Records an autocommitted write before it is acknowledged. The GTID is null if it, or the outcome, is unknown. */
    public void record(ReplicaSetState set, Location location, OptionalLong key, @Nullable String gtid) {
        set.committed(gtid);
        recentWrites.wrote(location, key);
    }

    void record(Branch branch, @Nullable String gtid) {
        if (branch.wrote()) {
            branch.set.committed(gtid);
            branch.written.forEach(written -> recentWrites.wrote(written.location(), written.key()));
        }
    }

    void recordPrepared(Branch branch, String prepareGtid, String commitGtid) {
        branch.set.committedPrepared(prepareGtid, commitGtid);
        branch.written.forEach(written -> recentWrites.wrote(written.location(), written.key()));
    }

    /** Whether a commit that has just happened must {@link #awaitCopy}. Never blocks. */
    public boolean waitsForCopies(ReplicaSetState set) {
        return writes.durability() != Durability.LOCAL || set.otherRouters().mayMissCommits();
    }

    /**
     * Waits until every router's reads will see a commit, and it is as durable as the settings ask. Without a GTID, waits for
     * all commits so far.
     */
    public void awaitCopy(ReplicaSetState set, Member primary, @Nullable String gtid) throws SQLException {
        set.otherRouters().awaitSight(primary, gtid);
        if (writes.durability() == Durability.LOCAL) {
            return;
        }
        Server origin = primary.server();
        boolean otherZone = writes.durability() == Durability.OTHER_ZONE;
        SQLException failure = null;
        try {
            GtidSet commit = gtid == null ? set.position() : GtidSet.parse(gtid);
            if (set.awaitCopy(commit, it -> isCopy(it, origin, otherZone), writes.durabilityTimeout())) {
                return;
            }
        } catch (SQLException e) {
            failure = e;
        }
        String message =
                "Committed on %s, but not yet copied to a replica%s of set %s within writes.durability-timeout."
                        + " Do not run it again; check replication.";
        throw ErrorCode.COMMITTED_NOT_COPIED.error(
                message.formatted(origin, otherZone ? " in another zone" : "", set.name()), failure);
    }

    private static boolean isCopy(Server server, Server origin, boolean otherZone) {
        return !server.equals(origin)
                && (!otherZone
                        || (server.zone() != null
                                && origin.zone() != null
                                && !Objects.equals(server.zone(), origin.zone())));
    }

    public static SQLException outcomeUnknown(Server server, SQLException cause) {
        String message = "Lost the connection to MySQL at %s while it was committing, so the outcome is unknown."
                + " The write happened wholly or not at all; check which before repeating it.";
        return ErrorCode.OUTCOME_UNKNOWN.error(message.formatted(server), cause);
    }

    public SessionSettings withBoundedLockWait(SessionSettings settings) {
        long seconds = Math.max(1, writes.lockWait().toSeconds());
        SessionSettings bounded = settings;
        for (String name : LOCK_WAITS) {
            String own = settings.get(name);
            if (own == null || Long.parseLong(own) > seconds) {
                bounded = bounded.with(name, Long.toString(seconds));
            }
        }
        return bounded;
    }

    Xid newXid(String coordinator) {
        return new Xid(idPrefix + UniqueIds.next(), coordinator);
    }

    Decisions decisions() {
        return decisions;
    }

    void reached(CommitStep step) {
        stepListener.accept(step);
    }

    @Override
    public void close() {
        background.shutdownNow();
    }

    /** A class of its own, so that a start does not wait for the source of random numbers. */
    private static final class UniqueIds {
        private static final String PROCESS = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
        private static final AtomicLong COUNTER = new AtomicLong();

        static String next() {
            return PROCESS + "-" + HexFormat.of().toHexDigits(COUNTER.incrementAndGet());
        }
    }
}

package io.shardrouter.workflow.promotion;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.replication.Channel;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a replica the primary while the old one lives, which becomes a replica. */
final class Switchover {
    private static final Logger LOG = LoggerFactory.getLogger(Switchover.class);

    private static final Duration BETWEEN_ATTEMPTS = Duration.ofMillis(500);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);

    private final ManagedSet set;
    private final ManagedServer heir;
    private final Duration patience;
    private final Duration longestHold;
    private final Consumer<Step> steps;

    Switchover(ManagedSet set, ManagedServer heir, Duration patience, Duration longestHold, Consumer<Step> steps) {
        this.longestHold = longestHold;
        this.set = set;
        this.heir = heir;
        this.patience = patience;
        this.steps = steps;
    }

    NewPrimary run() throws SQLException {
        if (set.watched().isGroup()) {
            GroupChange group = new GroupChange(set);
            ManagedServer old = group.primaryBefore(heir);
            return old.equals(heir) ? group.report(heir, false) : switchFrom(old);
        }
        ManagedServer old = set.head();
        if (old == null) {
            throw JobErrors.failure(
                    "The primary of replica set %s does not answer. To replace it: shard-router promote %1$s"
                            .formatted(set.name()));
        } else if (old.equals(heir)) {
            return heir.state().writable()
                    ? new Takeover(set, heir, steps).tidy()
                    : new Promotion(set, false, steps).run();
        }
        requireFit(old);
        return old.state().writable() ? switchFrom(old) : resume(old);
    }

    private void requireFit(ManagedServer old) throws SQLException {
        List<String> problems = new ArrayList<>();
        Channel channel = heir.look().channel();
        if (channel == null || !channel.receiving() || !channel.applying()) {
            problems.add("Its replication is not running. Start it, or name another server.");
        } else if (channel.delaySeconds() > 0) {
            problems.add("It is a delayed replica. Name another server.");
        }
        GtidSet errant = heir.state()
                .data()
                .minus(old.look().executed())
                .from(source -> !source.startsWith(old.state().uuid()));
        if (!errant.isEmpty()) {
            problems.add(set.watched().cloneAdvice(heir.server(), errant));
        }
        if (!heir.state().logsWhatItApplies()) {
            problems.add("Others could not follow it. Start it with log_replica_updates = ON.");
        }
        if (old.state().semiSync().enabled() && !heir.state().canWait()) {
            problems.add(
                    "It could not wait for its replicas, as the primary does. Install the plug-in rpl_semi_sync_source.");
        }
        if (old.state().semiSync().enabled()
                && !old.state().canAcknowledge()
                && set.others(heir).stream().noneMatch(other -> other.state().acknowledges())) {
            problems.add("No replica would acknowledge its commits. Install the plug-in rpl_semi_sync_replica on " + old
                    + ".");
        }
        Channel upstream = old.state().channel();
        if (upstream != null && upstream.receiving()) {
            problems.add("The primary, %s, itself replicates from %s. End that first.".formatted(old, upstream.host()));
        }
        JobErrors.stopOn("Nothing was changed, because " + heir + " cannot take over", problems);
    }

    /** The old primary is read-only already, so nobody is left to hold. */
    private NewPrimary resume(ManagedServer old) throws SQLException {
        if (!catchesUp(old, patience)) {
            throw JobErrors.failure(
                    ("%s is read-only, and %s has not applied all that it has. Run this again, or make it writable"
                                    + " again with: shard-router promote %s")
                            .formatted(old, heir, set.name()));
        }
        return new Takeover(set, heir, steps).run(true, false, old.state().semiSync());
    }

    private NewPrimary switchFrom(ManagedServer old) throws SQLException {
        long start = System.nanoTime();
        try (CatalogLock unused = keepOutSchemaChanges()) {
            while (true) {
                String obstacle;
                try (Standstill standstill = new Standstill(set, old, longestHold)) {
                    obstacle = foresee(old, standstill);
                    if (obstacle == null) {
                        obstacle = standstill.reach();
                    }
                    if (obstacle == null) {
                        steps.accept(Step.DRAINED);
                        obstacle = set.watched().isGroup() ? null : stepDown(old, standstill);
                    }
                    if (obstacle == null) {
                        return handOver(old, standstill);
                    }
                }
                LOG.debug("Putting off the switchover: {}", obstacle);
                if (System.nanoTime() - start > patience.toNanos()) {
                    throw JobErrors.failure(
                            "Nothing was changed, and %s is still the primary of replica set %s: %s. Try again when that has passed."
                                    .formatted(old, set.name(), obstacle));
                }
                Waits.pause(BETWEEN_ATTEMPTS);
                set.look();
            }
        }
    }

    /** A change of tables would fail halfway, and its client would be told so. Null while home has no primary to run one. */
    private @Nullable CatalogLock keepOutSchemaChanges() throws SQLException {
        Member home =
                set.topology().set(set.settings().replicaSets().get(0).name()).primary();
        if (home == null) {
            return null;
        }
        CatalogLock lock = CatalogLock.acquire(
                set.topology().dedicated(home.server()),
                new PhysicalNames(set.settings().database()),
                patience);
        Sql.execute(
                lock.connection(),
                "SET wait_timeout = " + LONGEST_SILENCE.plus(patience).toSeconds());
        return lock;
    }

    /** What would make an attempt fail shows here, while nobody waits. */
    private @Nullable String foresee(ManagedServer old, Standstill standstill) throws SQLException {
        String obstacle = standstill.awaitOpen(BETWEEN_ATTEMPTS);
        if (obstacle != null) {
            return obstacle;
        } else if (!catchesUp(old, mostLag())) {
            return heir + " is too far behind";
        }
        if (!set.watched().isGroup()) {
            old.recordWaits();
        }
        return null;
    }

    /** Null if the old primary is read-only and its heir has all; otherwise it is writable again. */
    private @Nullable String stepDown(ManagedServer old, Standstill standstill) throws SQLException {
        boolean done = false;
        try {
            Sql.execute(standstill.connection(), "SET GLOBAL super_read_only = ON");
            steps.accept(Step.OLD_PRIMARY_READ_ONLY);
            Duration left = standstill.left().compareTo(mostLag()) > 0 ? standstill.left() : mostLag();
            String obstacle = catchesUp(old, left) ? standstill.latecomer() : heir + " is too far behind";
            done = obstacle == null;
            return obstacle;
        } catch (SQLException e) {
            if (ErrorCode.LOCK_WAIT_TIMEOUT.is(e)) {
                return "a write kept the primary from becoming read-only";
            }
            throw e;
        } finally {
            if (!done) {
                Sql.execute(old.connection(), "SET GLOBAL read_only = OFF");
            }
        }
    }

    private NewPrimary handOver(ManagedServer old, Standstill standstill) throws SQLException {
        AtomicReference<Duration> pause = new AtomicReference<>(Duration.ZERO);
        Consumer<Step> timed = step -> {
            pause.set(standstill.held());
            steps.accept(step);
        };
        NewPrimary result = set.watched().isGroup()
                ? new GroupChange(set).switchTo(heir, standstill.connection(), timed)
                : new Takeover(set, heir, timed).run(true, false, old.look().semiSync());
        return result.withPause(Objects.requireNonNull(pause.get()));
    }

    /** A replica that needs longer for what its primary has now would keep writers waiting too long. */
    private Duration mostLag() {
        return longestHold.dividedBy(3);
    }

    private boolean catchesUp(ManagedServer old, Duration most) throws SQLException {
        String position = Sql.string(old.connection(), "SELECT @@GLOBAL.gtid_executed");
        long start = System.nanoTime();
        double seconds = Math.min(1, Math.max(0.001, most.toMillis() / 1000.0));
        while (!"0"
                .equals(Sql.string(heir.connection(), "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)", position, seconds))) {
            if (System.nanoTime() - start >= most.toNanos() * 9 / 10) {
                return false;
            }
            Waits.pause(Duration.ZERO);
        }
        return true;
    }
}

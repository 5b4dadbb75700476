package io.shardrouter.workflow.promotion;

import io.shardrouter.job.JobErrors;
import io.shardrouter.job.Waits;
import io.shardrouter.replication.Channel;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.replication.SemiSync;
import io.shardrouter.replication.WaitRecord;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives a set whose primary is dead, frozen, read-only or stuck the server that has the most. The choice is made twice: first
 * to refuse without changing anything, and again once no replica receives or acknowledges anything more.
 */
final class Promotion {
    /** Commits that wait this long for a replica, while none ends, are stuck. */
    private static final Duration STUCK_AFTER = Duration.ofSeconds(2);
    /** By then a router has noticed even a frozen primary, or is frozen itself and has lost its connections. */
    private static final Duration ROUTERS_NOTICE = Duration.ofSeconds(4);

    private static final Duration QUIET = Duration.ofMillis(200);
    private static final Duration LONGEST_STANDSTILL = Duration.ofMinutes(10);
    private static final Duration RECHECK = Duration.ofMillis(20);

    private final ManagedSet set;
    private final boolean acceptLoss;
    private final Consumer<Step> steps;
    /** How to start or stop again what this has stopped or started, the last first. */
    private final Deque<Map.Entry<ManagedServer, String>> undoing = new ArrayDeque<>();

    Promotion(ManagedSet set, boolean acceptLoss, Consumer<Step> steps) {
        this.set = set;
        this.acceptLoss = acceptLoss;
        this.steps = steps;
    }

    NewPrimary run() throws SQLException {
        ManagedServer head = set.head();
        if (head != null && head.state().writable() && !isStuck(head)) {
            return keep(head);
        } else if (head == null) {
            requireGone();
        }
        ManagedServer heir;
        try {
            var unused = prepareBest(head);
            for (ManagedServer replica : set.servers()) {
                Channel channel = replica.state().channel();
                if (channel != null && channel.receiving()) {
                    undoing.push(Map.entry(replica, "START REPLICA IO_THREAD"));
                    replica.onChannel("STOP REPLICA IO_THREAD");
                }
            }
            steps.accept(Step.REPLICAS_DETACHED);
            heir = prepareBest(head);
        } catch (SQLException e) {
            undo(e);
            throw e;
        }
        SemiSync waits = (head == null ? heir : head).state().semiSync();
        return new Takeover(set, heir, steps)
                .run(
                        false,
                        !set.absent().isEmpty() && (acceptLoss || set.absent().size() > 1),
                        waits);
    }

    /** An earlier run may have been stopped just before its end, or another tool may have promoted it with a loss. */
    private NewPrimary keep(ManagedServer primary) throws SQLException {
        if (set.watched().loss() != null && !acceptLoss) {
            throw JobErrors.failure("Nothing was changed. " + set.watched().problem());
        } else if (acceptLoss
                && !set.absent().isEmpty()
                && (set.watched().loss() != null || !RouterWord.lastSeen(set).isEmpty())) {
            // Routers shun it. Only a new term outranks a server that is away, and fences that one when it returns.
            return new Takeover(set, primary, steps)
                    .run(false, true, primary.state().semiSync());
        }
        Term term = primary.state().term();
        boolean hasReplaced = term.belongsTo(primary.state().uuid())
                && !term.beganBySwitchover()
                && (!set.absent().isEmpty()
                        || set.inTerm().size() < set.servers().size());
        if (!hasReplaced && !acceptLoss) {
            throw JobErrors.failure(("Nothing was changed, because the primary of replica set %s, %s, lives and works."
                            + " To replace it: shard-router switchover %1$s --to ADDRESS")
                    .formatted(set.name(), primary));
        }
        return new Takeover(set, primary, steps).tidy();
    }

    private static boolean isStuck(ManagedServer primary) throws SQLException {
        GtidSet before = primary.state().executed();
        for (long start = System.nanoTime(); System.nanoTime() - start < STUCK_AFTER.toNanos(); Waits.pause(RECHECK)) {
            if (!primary.lookAtVariables().hasWaitingCommits()
                    || !primary.state().executed().equals(before)) {
                return false;
            }
        }
        return true;
    }

    /** It may be only this process that cannot reach the primary. */
    private void requireGone() throws SQLException {
        long start = System.nanoTime();
        while (true) {
            List<GtidSet> before = holdings();
            Waits.pause(QUIET);
            set.look();
            boolean used = RouterWord.anyHasPrimary(set);
            if (!used && before.equals(holdings())) {
                return;
            } else if (System.nanoTime() - start > ROUTERS_NOTICE.toNanos()) {
                throw JobErrors.failure(
                        ("Nothing was changed. The primary of replica set %s does not answer this command, but %s."
                                        + " Stop that server first, or use switchover from where it can be reached.")
                                .formatted(
                                        set.name(),
                                        used ? "a router still uses it" : "its replicas still receive transactions"));
            }
        }
    }

    private List<GtidSet> holdings() {
        return set.servers().stream().map(server -> server.state().data()).toList();
    }

    /** The best server, once it has applied all that it has received, and is shown to lack nothing. */
    private ManagedServer prepareBest(@Nullable ManagedServer head) throws SQLException {
        set.look();
        ManagedServer best = choose(head);
        Channel channel = best.state().channel();
        if (channel != null && channel.delaySeconds() > 0) {
            requireNoLoss(best, head);
            // With both threads stopped, MySQL would discard the relay logs.
            best.onChannel("START REPLICA IO_THREAD");
            best.onChannel("STOP REPLICA SQL_THREAD");
            undoing.push(Map.entry(best, "START REPLICA SQL_THREAD"));
            undoing.push(Map.entry(best, "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = " + channel.delaySeconds()));
            undoing.push(Map.entry(best, "STOP REPLICA SQL_THREAD"));
            best.onChannel("CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 0");
            best.onChannel("START REPLICA SQL_THREAD");
            if (!channel.receiving()) {
                best.onChannel("STOP REPLICA IO_THREAD");
            }
        } else if (channel != null && !channel.applying()) {
            undoing.push(Map.entry(best, "STOP REPLICA SQL_THREAD"));
            best.onChannel("START REPLICA SQL_THREAD");
        }
        applyRelayLogs(best);
        requireNoLoss(best, head);
        return best;
    }

    private ManagedServer choose(@Nullable ManagedServer head) throws SQLException {
        WaitRecord newest = null;
        for (ManagedServer server : set.inTerm()) {
            WaitRecord record = server.waitRecord();
            newest = record != null && (newest == null || record.position().containsAll(newest.position()))
                    ? record
                    : newest;
        }
        WaitRecord record = newest;
        Function<ManagedServer, GtidSet> errant = server -> LossProof.errant(set, server, head, record);
        Predicate<ManagedServer> delayed = server ->
                server.state().channel() != null && server.state().channel().delaySeconds() > 0;
        return set.inTerm().stream()
                .filter(server -> !server.state().writable()
                        && (server.equals(head) || server.state().channel() != null))
                .max(Comparator.<ManagedServer>comparingLong(server -> server.state()
                                .data()
                                .minus(errant.apply(server))
                                .count())
                        .thenComparing(server -> errant.apply(server).isEmpty())
                        .thenComparing(server -> server.equals(head))
                        .thenComparing(server -> server.state().logsWhatItApplies() && !delayed.test(server))
                        .thenComparing(server -> server.state().canWait())
                        .thenComparingLong(server -> server.state().executed().count()))
                .orElseThrow(() ->
                        JobErrors.failure(("Nothing was changed, because replica set %s has no replica to promote."
                                        + " Start its primary or a replica, or restore the set from a backup.")
                                .formatted(set.name())));
    }

    private void applyRelayLogs(ManagedServer replica) throws SQLException {
        long movedAt = System.nanoTime();
        GtidSet before = GtidSet.EMPTY;
        GtidSet received = replica.state().data();
        for (set.look(); !replica.state().executed().containsAll(received); set.look()) {
            Channel channel = Objects.requireNonNull(replica.state().channel());
            movedAt = before.equals(replica.state().executed()) ? movedAt : System.nanoTime();
            before = replica.state().executed();
            if (!channel.applying() || System.nanoTime() - movedAt > LONGEST_STANDSTILL.toNanos()) {
                throw JobErrors.failure(
                        "Nothing was promoted. %s has received the most, but does not apply %s. Mend that, or shut it down. %s"
                                .formatted(replica, received.minus(before), channel.applyError())
                                .strip());
            }
            Waits.pause(RECHECK);
        }
    }

    private void requireNoLoss(ManagedServer heir, @Nullable ManagedServer head) throws SQLException {
        List<String> doubts = acceptLoss ? List.of() : LossProof.doubts(set, heir, head);
        if (!doubts.isEmpty()) {
            throw JobErrors.failure(
                    ("Nothing was changed, because promoting %s could lose acknowledged writes:%n  - %s%n"
                                    + "Start the servers that are away, or give those writes up: shard-router promote %s --accept-loss")
                            .formatted(heir, String.join("\n  - ", doubts), set.name()));
        }
    }

    private void undo(SQLException cause) {
        for (Map.Entry<ManagedServer, String> step : undoing) {
            try {
                step.getKey().onChannel(step.getValue());
            } catch (SQLException e) {
                cause.addSuppressed(e);
            }
        }
    }
}

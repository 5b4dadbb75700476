package io.shardrouter.workflow.promotion;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.replication.Channel;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.replication.Rejoining;
import io.shardrouter.replication.ReplicationUpkeep;
import io.shardrouter.replication.SemiSync;
import io.shardrouter.replication.ServerState;
import io.shardrouter.replication.WaitRecord;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes a server that has all data the primary: the end of every switchover and promotion. Its first step, the new term,
 * deposes the old primary on every router. The server becomes writable last, when it has replicas to wait for.
 */
final class Takeover {
    /** Replicas that are sound but far behind are then left to catch up, and routers have the primary wait for them later. */
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(10);

    private static final Duration RECHECK = Duration.ofMillis(2);
    /** Until routers have seen the new term, they would read the commits that fencing lets a stuck primary end. */
    private static final Duration ROUTERS_NOTICE = Duration.ofMillis(400);

    private final ManagedSet set;
    private final ManagedServer heir;
    private final Consumer<Step> steps;

    Takeover(ManagedSet set, ManagedServer heir, Consumer<Step> steps) {
        this.set = set;
        this.heir = heir;
        this.steps = steps;
    }

    /**
     * @param mayHaveRival whether a server that does not answer may be in a term that none of the others has heard of
     * @param unrecorded how the old primary waited for its replicas, if no router has written that down
     */
    NewPrimary run(boolean bySwitchover, boolean mayHaveRival, SemiSync unrecorded) throws SQLException {
        WaitRecord record = heir.waitRecord();
        SemiSync intended = record == null ? unrecorded : record.intended();
        long seen = set.watched().members().stream()
                .mapToLong(it -> Term.of(it.executed()).number())
                .max()
                .orElse(0);
        long number = Math.max(
                Math.max(seen, set.term().number()) + 1,
                mayHaveRival ? heir.state().now() : 0);
        try {
            heir.begin(Term.beginning(number, heir.state().uuid(), bySwitchover));
            steps.accept(Step.TERM_BEGUN);
            return complete(intended);
        } catch (SQLException e) {
            String message =
                    "%s was about to become the primary of replica set %s, which may now have none. Run the command again. It failed on: %s";
            throw new SQLException(message.formatted(heir, set.name(), e.getMessage()), "HY000", e);
        }
    }

    private NewPrimary complete(SemiSync intended) throws SQLException {
        boolean changed = !heir.state().writable();
        heir.onChannel("STOP REPLICA");
        if (set.others(heir).stream().anyMatch(other -> other.state().writable())) {
            Waits.pause(ROUTERS_NOTICE);
        }
        Rejoining.Result others = Rejoining.all(set, heir, intended.enabled());
        steps.accept(Step.REPLICAS_REPOINTED);
        heir.onChannel("RESET REPLICA ALL");
        steps.accept(Step.SOURCE_FORGOTTEN);
        List<String> warnings = new ArrayList<>(others.problems());
        if (intended.enabled() && heir.state().canWait()) {
            heir.waitAs(intended.fittedTo(awaitTerm(others.replicas(), intended.count(), ServerState::acknowledges)
                    .size()));
        } else if (intended.enabled()) {
            warnings.add(
                    "%s lacks the plug-in rpl_semi_sync_source, so replication is asynchronous now. Install and enable it."
                            .formatted(heir));
        }
        heir.setWritable(true);
        steps.accept(Step.WRITABLE);
        heir.recordWaits();
        warnings.addAll(Rejoining.endWaiting(set, heir));
        return report(changed, others.replicas(), warnings);
    }

    /** For a set whose primary the server is already. It does what an earlier command could not. */
    NewPrimary tidy() throws SQLException {
        Rejoining.Result others = ReplicationUpkeep.tend(set, heir);
        return report(false, others.replicas(), new ArrayList<>(others.problems()));
    }

    /** Those of a kind that have received the new term, which shows that they replicate; once there are enough, or no more can. */
    private List<ManagedServer> awaitTerm(List<ManagedServer> replicas, int enough, Predicate<ServerState> kind)
            throws SQLException {
        List<ManagedServer> awaited = new ArrayList<>(replicas);
        List<ManagedServer> arrived = new ArrayList<>();
        GtidSet term = heir.state().term().equals(Term.NONE)
                ? GtidSet.EMPTY
                : GtidSet.parse(heir.state().term().gtid());
        long start = System.nanoTime();
        while (arrived.size() < enough && !awaited.isEmpty() && System.nanoTime() - start < REPLICA_WAIT.toNanos()) {
            for (ManagedServer replica : List.copyOf(awaited)) {
                Channel channel = channelOf(replica);
                if (channel == null
                        || !channel.receiving()
                        || !channel.receiveError().isEmpty()
                        || !kind.test(replica.state())) {
                    awaited.remove(replica);
                } else if (channel.received().union(replica.state().executed()).containsAll(term)) {
                    awaited.remove(replica);
                    arrived.add(replica);
                }
            }
            Waits.pause(RECHECK);
        }
        return arrived;
    }

    /** Null also if it has stopped answering. */
    private static @Nullable Channel channelOf(ManagedServer replica) throws SQLException {
        try {
            return replica.look().channel();
        } catch (SQLException e) {
            if (ErrorKind.OUTAGE.covers(e)) {
                return null;
            }
            throw e;
        }
    }

    private NewPrimary report(boolean changed, List<ManagedServer> replicas, List<String> warnings)
            throws SQLException {
        List<ManagedServer> following = awaitTerm(replicas, replicas.size(), any -> true);
        for (ManagedServer replica : replicas) {
            Channel channel = replica.state().channel();
            String error = channel == null ? "" : (channel.receiveError() + " " + channel.applyError()).strip();
            if (!following.contains(replica) || !error.isEmpty()) {
                warnings.add("%s is to follow %s, but has not caught up. %s"
                        .formatted(replica, heir, error.isEmpty() ? "Check its replication." : error));
            }
        }
        WaitRecord record = heir.recordWaits();
        if (!record.actual().equals(record.intended())) {
            warnings.add(
                    record.actual().waitsAlone()
                            ? "%s waits for %d replicas instead of %d, until it has that many."
                                    .formatted(
                                            heir,
                                            record.actual().count(),
                                            record.intended().count())
                            : ("%s has no replica that acknowledges, so it commits without waiting, and its death would lose writes."
                                            + " Routers have it wait again once it has one: shard-router add-replica %s ADDRESS")
                                    .formatted(heir, set.name()));
        }
        set.absent()
                .forEach(server -> warnings.add(
                        "%s does not answer. When it does, routers make it a read-only replica, unless it has transactions that the primary lacks."
                                .formatted(server)));
        String events =
                "SELECT CONCAT(event_schema, '.', event_name) FROM information_schema.events WHERE status LIKE '%SIDE_DISABLED' LIMIT 10";
        Sql.strings(heir.connection(), events)
                .forEach(event -> warnings.add(
                        "MySQL does not run the replicated event %s. If it is to run: ALTER EVENT … ENABLE."
                                .formatted(event)));
        return new NewPrimary(
                set.name(),
                heir.server().address(),
                changed,
                heir.state().term().number(),
                null,
                following.stream().map(ManagedServer::toString).sorted().toList(),
                warnings,
                null);
    }
}

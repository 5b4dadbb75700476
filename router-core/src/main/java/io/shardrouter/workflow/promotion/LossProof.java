package io.shardrouter.workflow.promotion;

import io.shardrouter.config.Server;
import io.shardrouter.replication.Channel;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.replication.SemiSync;
import io.shardrouter.replication.ServerState;
import io.shardrouter.replication.WaitRecord;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Shows that a server has every write that was acknowledged, or says why that cannot be shown.
 *
 * <p>An old primary that answers can be compared. Of a dead one, the {@link WaitRecord} must say that each commit waited
 * for n replicas, and that no wait can have timed out since. Then any n of those that acknowledged include one that has
 * the commit. So fewer than n may be unaccounted for: away, or restarted without their relay logs.
 */
final class LossProof {
    private final ManagedSet set;
    private final ManagedServer heir;
    private final @Nullable ManagedServer head;
    private final List<String> doubts = new ArrayList<>();

    private LossProof(ManagedSet set, ManagedServer heir, @Nullable ManagedServer head) {
        this.set = set;
        this.heir = heir;
        this.head = head;
    }

    /** Sentences; none if it is shown. {@code head} is the old primary if it answers. */
    static List<String> doubts(ManagedSet set, ManagedServer heir, @Nullable ManagedServer head) throws SQLException {
        LossProof proof = new LossProof(set, heir, head);
        WaitRecord record = heir.waitRecord();
        proof.compareWithRouters();
        proof.compareWithServers(record);
        if (head != null) {
            proof.ruleOutSuccessor(head, record);
        } else {
            proof.judgeWaits(record);
        }
        return proof.doubts;
    }

    /** They know of writes that no replica has received, such as after somebody has switched the waiting off. */
    private void compareWithRouters() throws SQLException {
        GtidSet has = heir.state().data();
        GtidSet missing = set.watched().missingFrom(has);
        for (GtidSet seen : RouterWord.lastSeen(set)) {
            missing = missing.union(seen.minus(has));
        }
        if (!Term.without(missing).isEmpty()) {
            doubts.add("It lacks %s, which routers have seen committed.".formatted(Term.without(missing)));
        }
    }

    private void compareWithServers(@Nullable WaitRecord record) {
        GtidSet errant = errant(set, heir, head, record);
        if (!errant.isEmpty()) {
            doubts.add("It has %s, which did not come from the primary. They would become part of the database."
                    .formatted(errant));
        }
        for (ManagedServer other : set.inTerm()) {
            GtidSet missing = other.state()
                    .data()
                    .minus(errant(set, other, head, record))
                    .minus(heir.state().data());
            if (!missing.isEmpty()) {
                doubts.add("It lacks %s, which %s has.".formatted(missing, other));
            }
        }
    }

    /** What was run on a replica directly. */
    static GtidSet errant(
            ManagedSet set, ManagedServer server, @Nullable ManagedServer head, @Nullable WaitRecord record) {
        GtidSet own = server.state()
                .data()
                .from(source -> source.startsWith(server.state().uuid()));
        Channel channel = server.state().channel();
        if (head != null) {
            return own.minus(head.state().executed());
        } else if (record != null && channel != null && channel.sourceUuid().equals(record.source())) {
            return own.minus(record.position());
        }
        // It may have been a primary itself, which only the others can tell.
        return set.others(server).isEmpty()
                ? GtidSet.EMPTY
                : set.others(server).stream().map(other -> other.state().data()).reduce(own, GtidSet::minus);
    }

    /** A primary that was away may have been replaced by a server that is away now. */
    private void ruleOutSuccessor(ManagedServer old, @Nullable WaitRecord record) {
        Term term = old.state().term();
        boolean neverOpened = record != null
                && record.term() < term.number()
                && term.belongsTo(old.state().uuid());
        if (!set.absent().isEmpty() && !set.isFollowed(old) && !neverOpened) {
            doubts.add("%s does not answer, and may have been the primary since."
                    .formatted(set.absent().get(0)));
        }
    }

    private void judgeWaits(@Nullable WaitRecord record) {
        if (record == null || !record.actual().enabled()) {
            doubts.add(
                    "No router has seen the old primary wait for its replicas. With asynchronous replication, its last writes may be nowhere else.");
            return;
        }
        SemiSync waits = record.actual();
        if (!record.waiting() || !waits.waitsAlone()) {
            doubts.add(
                    waits.waitsAlone()
                            ? "The old primary had timed out, and no longer waited for its replicas."
                            : "The old primary did not wait while it had no replica (rpl_semi_sync_source_wait_no_replica = OFF).");
        } else if ((heir.state().now() + 1 - record.writtenAt()) * 1000 >= waits.timeoutMillis()) {
            doubts.add(
                    "The old primary may have timed out, and gone on without its replicas (rpl_semi_sync_source_timeout = %d)."
                            .formatted(waits.timeoutMillis()));
        } else {
            countReplicas(record);
        }
    }

    private void countReplicas(WaitRecord record) {
        List<String> reasons = new ArrayList<>();
        int accounted = 0;
        for (ManagedServer server : set.servers()) {
            ServerState state = server.state();
            Channel channel = state.channel();
            // Without their names, only having all servers at hand shows that those are among them.
            if (!state.acknowledges()
                    || (record.replicas() == null
                            ? set.absent().size() > 1
                            : !record.replicas().contains(state.uuid()))) {
                continue;
            }
            if (channel == null || !channel.sourceUuid().equals(record.source())) {
                reasons.add(server + " has been given another source, which discards relay logs");
            } else if (state.mayHaveLostRelayLogsSince(record.writtenAt())) {
                reasons.add(server + " has restarted, which can lose relay logs");
            } else {
                accounted++;
            }
        }
        int unaccounted = record.replicaCount() - accounted;
        if (unaccounted >= record.actual().count()) {
            if (reasons.size() < unaccounted) {
                reasons.add("one that acknowledged does not answer, or is not listed in the set (away: %s)"
                        .formatted(set.absent().stream().map(Server::address).collect(Collectors.joining(", "))));
            }
            doubts.add("Each commit waited for %d of %d replicas, and may have reached no others than these: %s."
                    .formatted(record.actual().count(), record.replicaCount(), String.join("; ", reasons)));
        }
    }
}

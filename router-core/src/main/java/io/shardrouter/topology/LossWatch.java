package io.shardrouter.topology;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Judges whether a set's writable server has all {@link Acknowledged} writes, and so may be its primary.
 *
 * <p>A write counts as missing only if it was known before the probe began that does not show it. A server that is new
 * to the role waits until all servers' notes have been {@linkplain NoteReader read}. {@link #judge} runs under the set's lock.
 */
public final class LossWatch {
    private static final long LONGEST_HEARING = Duration.ofSeconds(1).toNanos();

    private final ReplicaSetState set;
    private final NoteReader noteReader;

    private volatile @Nullable Member undecided;
    private volatile @Nullable Loss loss;
    private @Nullable Member claimant;
    private String admitted = "";
    private long claimedAt;
    private long askedAt;

    LossWatch(ReplicaSetState set, NoteReader noteReader) {
        this.set = set;
        this.noteReader = noteReader;
    }

    @Nullable
    Loss loss() {
        return loss;
    }

    boolean isUndecided() {
        return undecided != null;
    }

    void heardMore(Member witness) {
        Member waiting = undecided;
        if (waiting != null && !waiting.equals(witness)) {
            set.probeSoon(waiting);
        }
    }

    /** Gives the candidate, if it may take writes. */
    @Nullable
    Member judge(@Nullable Member candidate) {
        if (candidate != null && !candidate.equals(claimant)) {
            claimedAt = Ticks.now();
            // At the start, all servers are being read anyway.
            if (!admitted.isEmpty() && !admitted.equals(candidate.uuid)) {
                askedAt = claimedAt;
                noteReader.ask();
            }
        }
        claimant = candidate;
        boolean admits = candidate != null
                && (candidate.equals(set.primary()) ? candidate.missing.isEmpty() : mayTakeOver(candidate));
        boolean lacks = candidate != null && !admits && !candidate.missing.isEmpty();
        loss = candidate != null && lacks ? new Loss(candidate, candidate.missing) : null;
        undecided = admits || lacks ? null : candidate;
        noteReader.keepTold(this, undecided != null);
        if (candidate == null || !admits) {
            return null;
        }
        admitted = candidate.uuid;
        return candidate;
    }

    private boolean mayTakeOver(Member candidate) {
        if (!admitted.equals(candidate.uuid)) {
            // A switchover has seen to it that nothing is missing, and clients are waiting.
            boolean vouchedFor = !admitted.isEmpty() && cameBySwitchover(candidate);
            if (!vouchedFor && !noteReader.isCompleteSince(askedAt) && Ticks.now() - claimedAt < LONGEST_HEARING) {
                return false;
            }
            hearSurvivors(candidate);
        }
        if (!set.acknowledged().promises().missingFrom(candidate.executed).isEmpty()) {
            if (candidate.missing.isEmpty()) {
                set.probeSoon(candidate);
            }
            return false;
        }
        set.acknowledged().continueOn(candidate.uuid, candidate.executed);
        return true;
    }

    /**
     * What another replica has from an old primary may have been acknowledged in the last moment, and clients could read
     * it. Not so what an old primary alone holds, or a server that an earlier promotion has left behind: under lossless
     * replication nobody was told of that.
     */
    private void hearSurvivors(Member candidate) {
        Set<String> sources = set.acknowledged().promises().numbers().keySet();
        if (set.isGroup() || sources.contains(candidate.uuid)) {
            return;
        }
        for (Member other : set.members()) {
            if (other.healthy && !other.writable && !other.isOutdated()) {
                sources.stream()
                        .filter(source -> !source.equals(other.uuid))
                        .forEach(source -> set.acknowledged().promise(source, other.executed.last(source)));
            }
        }
    }

    /** All that the primary has now counts as acknowledged, as after a job has copied clients' rows there. Never blocks. */
    public void coverAllSoFar() {
        set.committed(null);
        set.probeSoon();
    }

    /**
     * When an earlier primary last took a write, in seconds. 0 if none has since a loss was last accepted, or if this one took
     * over in a way that loses nothing.
     */
    public double promotedAfter() {
        Member current = set.primary();
        return current == null || set.isGroup() || cameBySwitchover(current)
                ? 0
                : set.acknowledged()
                        .before(current.uuid)
                        .map(Map.Entry::getValue)
                        .orElse(0.0);
    }

    /** When a loss was last accepted, in seconds; 0 if never. */
    public double acceptedAt() {
        return set.acknowledged().promises().era() / 1000.0;
    }

    private static boolean cameBySwitchover(Member primary) {
        Term term = Term.of(primary.executed);
        return term.beganBySwitchover() && term.belongsTo(primary.uuid);
    }

    /** For one who has found that the promotion lost something, and cannot tell what: at least the old primary's next commit. */
    public void lacksOldPrimarysNext() {
        Member current = set.primary();
        if (current != null) {
            set.acknowledged()
                    .before(current.uuid)
                    .map(Map.Entry::getKey)
                    .ifPresent(old -> set.acknowledged().promise(old, current.executed.last(old) + 1));
            set.probeSoon(current);
        }
    }

    /** Names the cause and the remedy. */
    String describe(Loss found) {
        String holder = set.members().stream()
                .filter(member -> member.healthy && member.executed.containsAll(found.missing()))
                .map(member -> member.server() + ", which has them")
                .findFirst()
                .orElse("the old primary or its binlog");
        return ("%s lacks transactions that were acknowledged: at least %s. Nor is the set read. Give"
                        + " it those from %s, and routers go on by themselves; or give them up with shard-router promote %s"
                        + " --accept-loss, which lists the transactions that are then in part.")
                .formatted(found.server().server(), found.missing(), holder, set.name());
    }
}

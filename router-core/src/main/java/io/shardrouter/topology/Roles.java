package io.shardrouter.topology;

import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Which server of a replica set is its primary: the one healthy server of the highest {@link Term} that is writable, provided
 * that the {@link LossWatch} admits it. It changes under the set's lock; anyone may read.
 */
final class Roles {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaSetState.class);
    /** Probes of different servers are not simultaneous, so a clean switch can look like a conflict for a moment. */
    private static final Duration CONFLICT_GRACE = Duration.ofSeconds(1);

    private final ReplicaSetState set;
    private final LossWatch losses;
    private final AtomicLong returns = new AtomicLong();
    private volatile boolean group;
    private volatile @Nullable Member primary;
    private volatile @Nullable Member lastPrimary;
    private volatile @Nullable Member leader;
    private volatile @Nullable String conflict;
    private long conflictSince;

    Roles(ReplicaSetState set, LossWatch losses) {
        this.set = set;
        this.losses = losses;
    }

    boolean isGroup() {
        return group;
    }

    @Nullable
    Member primary() {
        return primary;
    }

    @Nullable
    Member lastPrimary() {
        return lastPrimary;
    }

    @Nullable
    Member leader() {
        return leader;
    }

    long returns() {
        return returns.get();
    }

    /** After one has answered, and before {@link #assign}. */
    void compareServers() {
        compareTerms();
        judgeGroup();
    }

    /** Returns the old primary if there is a new one. */
    @Nullable
    Member assign() {
        List<Member> writable = set.members().stream()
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
            LOG.warn("Replica set {} takes no writes: {}", set.name(), found);
        }
        conflict = found;
        if (candidate != null && candidate != primary && lastPrimary != null) {
            returns.incrementAndGet();
        }
        primary = candidate;
        Member previous = lastPrimary;
        if (candidate != null) {
            lastPrimary = candidate;
        } else if (set.members().size() == 1 && writable.isEmpty()) {
            lastPrimary = set.members().get(0);
        }
        leader = candidate != null ? candidate : stillLeading(lastPrimary);
        if (candidate == null || previous == null || previous == candidate) {
            return null;
        }
        LOG.info("{} is now the primary of replica set {}", candidate.server(), set.name());
        return previous;
    }

    private @Nullable Member stillLeading(@Nullable Member last) {
        if (last == null
                || !last.healthy
                || last.isOutdated()
                || losses.loss() != null
                || !set.missingFrom(last.executed).isEmpty()) {
            return null;
        }
        if (last.group != null) {
            // Its group may have gone on without a word.
            return last.writable ? last : null;
        }
        boolean unrivalled =
                set.members().stream().allMatch(other -> other == last || (other.healthy && !other.writable));
        return last.writable || unrivalled ? last : null;
    }

    private void judgeGroup() {
        List<GroupStanding> standings = set.members().stream()
                .map(member -> member.group)
                .filter(Objects::nonNull)
                .toList();
        group = !standings.isEmpty();
        for (Member member : set.members()) {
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
        long highest =
                set.members().stream().mapToLong(member -> member.term).max().orElse(0);
        for (Member member : set.members()) {
            if (member.term == highest) {
                member.outdatedSince = 0;
            } else if (member.outdatedSince == 0) {
                member.outdatedSince = Ticks.now();
            }
        }
    }

    boolean allProbed() {
        return set.members().stream().allMatch(member -> member.probedAt != 0);
    }

    /** Waiting will not help: somebody has to act, or no server has ever answered. */
    boolean areHopeless() {
        if (conflict != null) {
            return Ticks.now() - conflictSince > CONFLICT_GRACE.toNanos();
        }
        return allProbed() && set.members().stream().allMatch(member -> member.answeredAt == 0);
    }

    SQLException noPrimary() {
        String reason = conflict;
        if (reason != null) {
            return ErrorCode.READ_ONLY_SERVER.error("Replica set %s takes no writes: %s".formatted(set.name(), reason));
        }
        String servers = set.members().stream()
                .map(member -> member.server() + " " + member.condition())
                .collect(Collectors.joining("; "));
        String message = "Replica set %s has no primary: %s. "
                + (group
                        ? "Its group elects one while most of its members run."
                        : "Start its primary, or promote a replica with shard-router promote.");
        return ErrorCode.UNREACHABLE.error(message.formatted(set.name(), servers));
    }
}

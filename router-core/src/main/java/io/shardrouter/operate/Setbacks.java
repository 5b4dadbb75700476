package io.shardrouter.operate;

import io.shardrouter.job.Job;
import io.shardrouter.operate.decide.Notice;
import io.shardrouter.operate.decide.PlannedJob;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The shards to leave alone for a while: those whose job failed, or was cancelled or undone by a person. Thread-safe. */
final class Setbacks {
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    /** Time enough for whoever undid a job to change the budget that called for it. */
    private static final Duration AFTER_UNDO = Duration.ofDays(1);

    private final Duration firstPause;
    private final Map<String, Pause> pauses = new HashMap<>();

    private record Pause(Duration length, Instant until) {}

    Setbacks(Duration firstPause) {
        this.firstPause = firstPause;
    }

    /** Each failure in a row doubles the pause, which is returned. */
    synchronized Duration failed(List<String> shards, Instant now) {
        pauses.values().removeIf(pause -> pause.until().plus(LONGEST_PAUSE).isBefore(now));
        Pause last = pauses.get(shards.get(0));
        Duration doubled = last == null ? firstPause : last.length().multipliedBy(2);
        Duration length = doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
        shards.forEach(shard -> pauses.put(shard, new Pause(length, now.plus(length))));
        return length;
    }

    /** Cancellations come from the catalog, so that they hold for the next proxy too. */
    synchronized boolean avoids(String shard, List<Job> jobs, Instant now) {
        Pause pause = pauses.get(shard);
        return (pause != null && now.isBefore(pause.until()))
                || jobs.stream().anyMatch(job -> spared(job, shard, now) || restored(job, shard, now));
    }

    /** Says so, if the step would change a shard that an undo has brought back. */
    static Optional<Notice> heldBack(PlannedJob step, List<Job> jobs, Instant now) {
        for (String shard : step.shards()) {
            for (Job job : jobs) {
                if (restored(job, shard, now)) {
                    Instant until = Objects.requireNonNull(job.endedAt())
                            .plus(AFTER_UNDO)
                            .truncatedTo(ChronoUnit.SECONDS);
                    String text =
                            "%s comes from %s, so budget.auto leaves it alone until %s; shard-router apply does not. Change the budget if it is to stay as it is. %s";
                    return Optional.of(new Notice(
                            Notice.Kind.UNDONE, shard, text.formatted(shard, job.title(), until, step.reason())));
                }
            }
        }
        return Optional.empty();
    }

    private static boolean restored(Job job, String shard, Instant now) {
        Instant ended = job.endedAt();
        return ended != null
                && job.undoes() != null
                && now.isBefore(ended.plus(AFTER_UNDO))
                && job.targets().stream().anyMatch(target -> target.name().equals(shard));
    }

    private static boolean spared(Job job, String shard, Instant now) {
        Instant ended = job.endedAt();
        return ended != null
                && job.phase() != Job.Phase.DONE
                && now.isBefore(ended.plus(LONGEST_PAUSE))
                && job.sources().stream().anyMatch(source -> source.name().equals(shard));
    }
}

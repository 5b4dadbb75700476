package io.shardrouter.job;

import io.shardrouter.schema.KeyRange;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Says which jobs can be undone, and which undoes which. It does no I/O.
 *
 * @param jobs oldest first, with all that came after any job that is asked about
 */
public record JobHistory(List<Job> jobs) {
    public Job get(long id) throws SQLException {
        return jobs.stream().filter(job -> job.id() == id).findFirst().orElseThrow(() -> JobStore.noSuchJob(id));
    }

    /** The job that has undone this one, or still may. */
    public Optional<Job> undoOf(Job job) {
        return jobs.stream()
                .filter(it -> Objects.equals(it.undoes(), job.id()) && counts(it))
                .findFirst();
    }

    /** The undo that is open, or done and not taken back; empty if a new one may begin. Otherwise it throws. */
    public Optional<Job> undoToRun(long id) throws SQLException {
        Job job = get(id);
        Optional<Job> undo = undoOf(job);
        if (undo.isPresent() && undoOf(undo.get()).isEmpty()) {
            return undo;
        }
        String obstacle = obstacle(job);
        if (obstacle != null) {
            throw JobErrors.failure("Cannot undo %s: %s.".formatted(job.title(), obstacle));
        }
        return Optional.empty();
    }

    /** Why the job cannot be undone now, with the remedy; null if the catalog knows no reason. */
    public @Nullable String obstacle(Job job) {
        if (job.isOpen()) {
            return "it is unfinished. To stop it and drop what it has copied, run: shard-router cancel " + job.id();
        }
        if (job.phase() != Job.Phase.DONE) {
            return "it was cancelled, so it has changed nothing";
        }
        Job undo = undoOf(job).orElse(null);
        if (undo != null) {
            return undone(undo);
        }
        if (job.kind() == Job.Kind.RETURN) {
            return "the source has taken writes since. Import it again, into another database";
        }
        if (job.kind() == Job.Kind.REFILL) {
            return "the old rows and the newer ones are one table now. DELETE those that you do not want";
        }
        if (isExpired(job)) {
            return "its time for that, reshard.keep-retired, is over"
                    + (job.kind().keepsRows() ? ", or later jobs have pushed its rows out" : "")
                    + (job.kind().replacesShards() ? ". Split, merge or move its shards instead" : "");
        }
        Job later = lastReplacing(job);
        if (later == null) {
            return null;
        }
        String what = job.kind().replacesShards() ? "shards" : "table";
        return later.isOpen()
                ? "the unfinished %s has its %s. Cancel that first".formatted(later.title(), what)
                : "%s has replaced its %s. Undo job %d first".formatted(later.title(), what, later.id());
    }

    /** A few words on a finished job's way back; null for any other job. */
    public @Nullable String wayBack(Job job) {
        if (job.phase() != Job.Phase.DONE) {
            return null;
        }
        Job undo = undoOf(job).orElse(null);
        if (job.kind() == Job.Kind.RETURN) {
            return "the source takes the writes, and this database is read-only";
        }
        if (job.kind() == Job.Kind.IMPORT && (undo == null || undo.isOpen())) {
            return "can be undone"
                    + (undo == null ? "" : "; job %d carries changes to its source".formatted(undo.id()));
        }
        if (undo != null) {
            return (undo.isOpen() ? "being undone by job " : "undone by job ") + undo.id();
        }
        if (job.kind() == Job.Kind.REFILL) {
            return "cannot be undone";
        }
        Instant until = job.undoUntil();
        if (until == null || isExpired(job)) {
            return "too old to be undone";
        }
        Job later = lastReplacing(job);
        return "can be undone until " + until.truncatedTo(ChronoUnit.SECONDS)
                + (later == null
                        ? ""
                        : ", once job %d is %s".formatted(later.id(), later.isOpen() ? "cancelled" : "undone"));
    }

    /** An import's way back is its source, which nothing here drops. */
    public static boolean isExpired(Job job) {
        Instant until = job.undoUntil();
        return job.kind() != Job.Kind.IMPORT && (until == null || !until.isAfter(Instant.now()));
    }

    private String undone(Job undo) {
        Job last = undo;
        boolean inEffect = false;
        for (Optional<Job> next = undoOf(last); next.isPresent(); next = undoOf(last)) {
            last = next.get();
            inEffect = !inEffect;
        }
        if (last.isOpen()) {
            return "%s is unfinished. Run that command again, or cancel it".formatted(last.title());
        }
        return inEffect
                ? "job %d has undone it already, and job %d has done it again. Undo job %2$d instead"
                        .formatted(undo.id(), last.id())
                : "job %d has undone it already".formatted(last.id());
    }

    /** The newest job that has replaced what this one made. A job and its undo cancel out. */
    private @Nullable Job lastReplacing(Job job) {
        List<Job> inEffect = new ArrayList<>();
        for (Job later : jobs) {
            if (later.id() > job.id() && counts(later) && replaces(later, job)) {
                boolean cancelsOut =
                        !later.isOpen() && inEffect.removeIf(it -> Objects.equals(later.undoes(), it.id()));
                if (!cancelsOut) {
                    inEffect.add(later);
                }
            }
        }
        return inEffect.isEmpty() ? null : inEffect.get(inEffect.size() - 1);
    }

    private static boolean replaces(Job later, Job job) {
        // A later table of a dropped one's name is another table, and each TRUNCATE's rows can return by themselves.
        boolean unrelated = job.kind() == Job.Kind.DROP
                || (job.kind() == Job.Kind.TRUNCATE
                        && (later.kind() == Job.Kind.TRUNCATE || later.kind() == Job.Kind.REFILL));
        if (unrelated && !later.isOpen()) {
            return false;
        }
        return !Collections.disjoint(later.tables(), job.tables())
                || (job.kind().replacesShards()
                        && later.kind().replacesShards()
                        && later.sources().stream()
                                .anyMatch(source -> job.targets().stream()
                                        .anyMatch(target -> overlap(source.range(), target.range()))));
    }

    private static boolean overlap(KeyRange one, KeyRange other) {
        return one.contains(other.first()) || other.contains(one.first());
    }

    private static boolean counts(Job job) {
        return job.isOpen() || job.phase() == Job.Phase.DONE;
    }
}

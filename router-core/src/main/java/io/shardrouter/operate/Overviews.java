package io.shardrouter.operate;

import io.shardrouter.config.Settings.Budget;
import io.shardrouter.job.Job;
import io.shardrouter.operate.Overview.JobLine;
import io.shardrouter.operate.Overview.NoticeLine;
import io.shardrouter.operate.Overview.ServerLine;
import io.shardrouter.operate.Overview.SetLine;
import io.shardrouter.operate.Overview.ShardLine;
import io.shardrouter.operate.Overview.StepLine;
import io.shardrouter.operate.Overview.TableLine;
import io.shardrouter.operate.decide.BudgetPlan;
import io.shardrouter.operate.decide.Thresholds;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.operate.measure.Growth;
import io.shardrouter.operate.measure.Usage;
import io.shardrouter.operate.measure.Vitals;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology.ServerStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Puts a review into the plain form of an {@link Overview}. */
final class Overviews {
    private static final int RECENT_JOBS = 5;

    private Overviews() {}

    static Overview of(Review review) {
        Budget budget = review.settings().budget();
        Thresholds bounds = review.bounds();
        Usage usage = review.usage();
        BudgetPlan decisions = review.decisions();
        return new Overview(
                review.settings().database(),
                review.catalog().shards().version(),
                review.catalog().schemaVersion(),
                new Overview.Limits(
                        bounds.shardBytes(),
                        bounds.serverBytes(),
                        budget.restoreWithin().toSeconds(),
                        budget.minHitRate(),
                        budget.auto(),
                        bounds.restoreSpeed() == 0 ? null : bounds.restoreSpeed()),
                usage.shards().stream().map(shard -> line(shard, bounds)).toList(),
                indexes(review),
                usage.sets().stream()
                        .map(set -> line(review, set, bounds, review.survey().keptBytes(set.name())))
                        .toList(),
                usage.sets().stream()
                        .flatMap(set -> set.servers().stream())
                        .map(Overviews::line)
                        .toList(),
                jobs(review.jobs()),
                decisions.steps().stream()
                        .map(step -> new StepLine(
                                step.action().word(), step.shards(), step.to(), step.what(), step.reason()))
                        .toList(),
                decisions.notices().stream()
                        .map(notice -> new NoticeLine(notice.kind().word(), notice.subject(), notice.text()))
                        .toList(),
                review.problems());
    }

    private static List<Overview.IndexLine> indexes(Review review) {
        boolean known = review.usage().shards().stream().allMatch(Usage.OfShard::measured);
        return review.survey().globalIndexes().entrySet().stream()
                .map(index -> new Overview.IndexLine(
                        index.getKey().baseTable(),
                        index.getKey().index(),
                        index.getKey().state().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                        known ? index.getValue() : null))
                .sorted(Comparator.comparing(Overview.IndexLine::table).thenComparing(Overview.IndexLine::index))
                .toList();
    }

    private static List<JobLine> jobs(List<Job> jobs) {
        return IntStream.range(0, jobs.size())
                .filter(i -> jobs.get(i).isOpen() || i >= jobs.size() - RECENT_JOBS)
                .mapToObj(i -> line(jobs.get(i)))
                .toList();
    }

    /** A job's own notes and errors can quote rows, so they are left to the jobs command. */
    private static JobLine line(Job job) {
        List<String> sources = job.sources().stream().map(Shard::name).toList();
        return new JobLine(
                Long.toString(job.id()),
                (job.kind().word() + " " + Words.list(job.tables().isEmpty() ? sources : job.tables())).strip(),
                job.phase().words(),
                !job.isOpen(),
                job.isOpen() ? job.progress().fraction() : null,
                job.isOpen() && job.runner() == null ? "Nothing runs it; see shard-router jobs." : null);
    }

    private static ShardLine line(Usage.OfShard usage, Thresholds bounds) {
        Shard shard = usage.shard();
        boolean known = usage.measured();
        return new ShardLine(
                shard.name(),
                shard.range().toString(),
                shard.replicaSet(),
                shard.schema(),
                known ? usage.bytes() : null,
                usage.keyShare(),
                known ? (double) usage.bytes() / bounds.shardBytes() : null,
                known ? usage.rows() : null,
                perDay(usage.growth()),
                usage.growth().daysUntil(usage.bytes(), bounds.shardBytes()),
                usage.load(),
                usage.tables().stream()
                        .map(table -> new TableLine(
                                table.name(), table.bytes(), table.rows(), perDay(table.growth()), table.depth()))
                        .toList());
    }

    private static SetLine line(Review review, Usage.OfSet set, Thresholds bounds, long keptBytes) {
        Standbys.Safety safety = Objects.requireNonNull(review.safety().get(set.name()));
        String replication = safety.protection().word();
        Instant backedUp = review.backups().lastBackups().get(set.name());
        String lastBackup = backedUp == null ? null : backedUp.toString();
        if (!set.measured()) {
            return new SetLine(
                    set.name(),
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    lastBackup,
                    replication,
                    safety.lossless(),
                    safety.risk());
        }
        return new SetLine(
                set.name(),
                set.bytes(),
                (double) set.bytes() / bounds.serverBytes(),
                bounds.restoreSeconds(set.bytes()),
                perDay(set.growth()),
                set.growth().daysUntil(set.bytes(), bounds.serverBytes()),
                keptBytes,
                lastBackup,
                replication,
                safety.lossless(),
                safety.risk());
    }

    private static ServerLine line(Usage.OfServer server) {
        ServerStatus status = server.status();
        Duration lag = status.role().equals("down") ? null : status.lag();
        Vitals vitals = server.vitals();
        return new ServerLine(
                status.replicaSet(),
                status.server().address(),
                status.server().zone(),
                status.role(),
                lag == null ? null : lag.toMillis(),
                server.host(),
                vitals == null ? null : vitals.memory().poolBytes(),
                vitals == null ? null : vitals.memory().hitRate(),
                vitals == null ? null : vitals.memory().daysToMinHitRate(),
                vitals == null ? null : vitals.reads().millis(),
                vitals == null ? null : vitals.writes().millis(),
                vitals == null ? null : vitals.windowSeconds());
    }

    private static @Nullable Long perDay(Growth growth) {
        return growth.known() ? Math.round(growth.bytesPerDay()) : null;
    }
}

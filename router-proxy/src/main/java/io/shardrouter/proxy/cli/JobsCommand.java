package io.shardrouter.proxy.cli;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.config.Settings;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobHistory;
import io.shardrouter.job.JobStore;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "jobs",
        description = "Lists the unfinished jobs and the last that ended, and says which can be undone.")
final class JobsCommand extends ReportCommand<JobsCommand.Report> {
    @Mixin
    private ConfigFile config = new ConfigFile();

    record Report(List<JobReport> jobs) {}

    record ShardReport(String name, String range, String replicaSet) {
        static List<ShardReport> of(List<Shard> shards) {
            return shards.stream()
                    .map(shard -> new ShardReport(shard.name(), shard.range().toString(), shard.replicaSet()))
                    .toList();
        }
    }

    record JobReport(
            long id,
            String kind,
            String command,
            @Nullable String reason,
            String phase,
            String summary,
            @Nullable String runner,
            List<ShardReport> sources,
            List<ShardReport> targets,
            long doneBytes,
            long totalBytes,
            long bytesPerSecond,
            long lagMillis,
            @Nullable Long secondsLeft,
            @Nullable String note,
            @Nullable String failure,
            @Nullable String createdAt,
            @Nullable String endedAt,
            @Nullable String dropAt,
            List<String> tables,
            boolean undoable,
            @Nullable String undoUntil,
            @Nullable Long undoes,
            @Nullable Long undoneBy) {

        static JobReport of(Job job, JobHistory history) {
            Optional<Job> undo = history.undoOf(job);
            Job.Progress progress = job.progress();
            Duration left = job.timeLeft();
            return new JobReport(
                    job.id(),
                    job.kind().word(),
                    job.command(),
                    job.reason(),
                    job.phase().words(),
                    summarize(job, history),
                    job.runner(),
                    ShardReport.of(job.sources()),
                    ShardReport.of(job.targets()),
                    progress.doneBytes(),
                    progress.totalBytes(),
                    job.runner() == null ? 0 : progress.bytesPerSecond(),
                    progress.lag().toMillis(),
                    left == null ? null : left.toSeconds(),
                    progress.note(),
                    job.failure(),
                    time(job.createdAt()),
                    time(job.endedAt()),
                    time(job.dropAt()),
                    job.tables(),
                    history.obstacle(job) == null,
                    undo.isPresent() || JobHistory.isExpired(job) ? null : time(job.undoUntil()),
                    job.undoes(),
                    undo.map(Job::id).orElse(null));
        }
    }

    @Override
    Report report() throws SQLException {
        Settings settings = config.load();
        try (Topology topology = new Topology(settings)) {
            CatalogView.read(settings, topology);
            JobHistory history = new JobHistory(JobStore.list(settings, topology));
            return new Report(history.jobs().stream()
                    .map(job -> JobReport.of(job, history))
                    .toList());
        }
    }

    private static String summarize(Job job, JobHistory history) {
        if (job.runner() != null) {
            return JobDisplay.line(job);
        }
        if (job.isOpen()) {
            return "stopped while " + job.phase().words()
                    + (job.kind() == Job.Kind.ALTER ? "; a running router resumes it" : "; its command resumes it")
                    + (job.failure() == null ? "" : ". " + job.failure());
        }
        if (job.phase() == Job.Phase.CANCELLING) {
            return "cancelling; if that has stopped, cancel it again";
        }
        String wayBack = history.wayBack(job);
        return job.phase().words() + (wayBack == null ? "" : "; " + wayBack);
    }

    private static @Nullable String time(@Nullable Instant time) {
        return time == null ? null : time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    @Override
    String describe(Report report) {
        if (report.jobs().isEmpty()) {
            return "There are no jobs.";
        }
        TextTable table = new TextTable("JOB", "COMMAND", "NEW SHARDS", "STARTED", "STATE");
        for (JobReport job : report.jobs()) {
            String targets = job.targets().stream()
                    .map(target -> target.name() + " on " + target.replicaSet())
                    .collect(Collectors.joining(", "));
            table.add(job.id(), job.command(), targets.isEmpty() ? null : targets, job.createdAt(), job.summary());
        }
        return table.toString();
    }
}

package io.shardrouter.proxy.web;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobHistory;
import io.shardrouter.job.JobStore;
import io.shardrouter.operate.Overview;
import io.shardrouter.proxy.web.Status.JobState;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology;
import io.shardrouter.topology.Topology.ServerStatus;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;

/** Joins what the router knows now with what was last measured, so that there is a status whichever servers are down. */
final class StatusReader implements AutoCloseable {
    private static final Duration FOR_THE_PAGE = Duration.ofMillis(1500);

    private final Router router;
    private final IntSupplier clients;
    private final Recent<Overview> overviews;
    private final Recent<List<Job>> jobs;
    private final Recent<BackupRecords.Summary> backups;

    StatusReader(Router router, IntSupplier clients) {
        this.router = router;
        this.clients = clients;
        this.overviews = new Recent<>("web-overview", () -> Overview.read(router.settings(), router.topology()));
        this.backups = new Recent<>("web-backups", () -> BackupRecords.summary(router.settings(), router.topology()));
        this.jobs = new Recent<>("web-jobs", () -> JobStore.list(router.settings(), router.topology()));
    }

    Status forPage() {
        return read(FOR_THE_PAGE);
    }

    /** Scraping never ends, so it measures no more often than the budget is checked. */
    Status forMetrics() {
        return read(router.settings().budget().checkEvery());
    }

    private Status read(Duration maxAge) {
        Recent.Answer<Overview> measured = overviews.get(maxAge);
        Optional<Overview> overview = Optional.ofNullable(measured).map(Recent.Answer::value);
        List<Job> recentJobs = Optional.ofNullable(jobs.get(FOR_THE_PAGE))
                .map(Recent.Answer::value)
                .orElse(List.of());
        Settings settings = router.settings();
        ShardMap map = router.catalog().layout().shards();
        return new Status(
                settings.database(),
                settings.zone(),
                map.version(),
                clients.getAsInt(),
                settings.budget().maxSize(),
                settings.budget().auto(),
                Instant.now(),
                measured == null ? null : measured.at(),
                shards(map, overview.map(Overview::shards).orElse(List.of()), recentJobs),
                overview.map(Overview::globalIndexes).orElse(List.of()),
                servers(),
                Optional.ofNullable(backups.get(FOR_THE_PAGE))
                        .map(answer -> answer.value().lastBackups())
                        .orElse(null),
                Standbys.safetyIn(router.topology()),
                lines(recentJobs),
                overview.map(Overview::steps).orElse(List.of()).stream()
                        .map(step -> new Status.Step(step.what(), step.reason()))
                        .toList(),
                problems(),
                overview.map(Overview::notices).orElse(List.of()).stream()
                        .map(Overview.NoticeLine::text)
                        .toList());
    }

    private static List<Status.ShardFill> shards(ShardMap map, List<Overview.ShardLine> measured, List<Job> jobs) {
        Set<String> busy = jobs.stream()
                .filter(Job::isOpen)
                .flatMap(job -> job.sources().stream())
                .map(Shard::name)
                .collect(Collectors.toSet());
        Map<String, Long> bytes = new HashMap<>();
        for (Overview.ShardLine shard : measured) {
            Optional.ofNullable(shard.bytes()).ifPresent(size -> bytes.put(shard.name(), size));
        }
        return map.shards().stream()
                .map(shard -> new Status.ShardFill(
                        shard.name(),
                        shard.range(),
                        shard.replicaSet(),
                        bytes.get(shard.name()),
                        busy.contains(shard.name())))
                .toList();
    }

    /** The open ones first, and then the newest. */
    private static List<Status.JobLine> lines(List<Job> jobs) {
        JobHistory history = new JobHistory(jobs);
        return jobs.stream()
                .sorted(Comparator.comparing(Job::isOpen).thenComparing(Job::id).reversed())
                .map(job -> new Status.JobLine(
                        "job " + job.id(),
                        titleOf(job),
                        stateOf(job),
                        job.phase().words(),
                        job.progress().doneBytes(),
                        job.progress().totalBytes(),
                        job.progress().lag(),
                        history.wayBack(job)))
                .toList();
    }

    private static String titleOf(Job job) {
        // The command of a job on tables is its SQL.
        String what = job.kind().replacesShards()
                ? job.kind().word() + " " + names(job.sources()) + " → " + names(job.targets())
                : job.tables().isEmpty() ? job.command() : job.kind().word() + " " + String.join(", ", job.tables());
        return job.undoes() == null || what.equals(job.command()) ? what : job.command() + ": " + what;
    }

    private static String names(List<Shard> shards) {
        return shards.stream().map(Shard::name).collect(Collectors.joining(", "));
    }

    private static JobState stateOf(Job job) {
        if (job.isOpen()) {
            return job.runner() == null ? JobState.STOPPED : JobState.RUNNING;
        }
        return job.phase() == Job.Phase.DONE ? JobState.DONE : JobState.CANCELLED;
    }

    private List<ServerStatus> servers() {
        try {
            return router.topology().status();
        } catch (SQLException interrupted) {
            return List.of();
        }
    }

    private List<String> problems() {
        Topology topology = router.topology();
        Set<String> problems = new LinkedHashSet<>();
        for (String set : topology.replicaSets()) {
            Optional.ofNullable(topology.set(set).problem()).ifPresent(problems::add);
        }
        problems.addAll(router.catalog().problems());
        if (overviews.isFailing()) {
            problems.add("The shards cannot be measured now; shard-router status says why.");
        }
        return List.copyOf(problems);
    }

    @Override
    public void close() {
        overviews.close();
        jobs.close();
        backups.close();
    }
}

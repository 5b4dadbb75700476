package io.shardrouter.proxy.web;

import io.shardrouter.operate.Overview;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology.ServerStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the page shows. It holds no setting that is secret, no SQL, and no error of a job, which may quote a row.
 *
 * @param zone where this proxy runs
 * @param maxSize the budget of a shard, in bytes
 * @param auto whether the steps are taken unattended
 * @param measuredAt when the sizes were taken and the steps planned; null before the first time
 * @param lastBackups by replica set; null until the catalog has been asked
 * @param problems what is wrong now
 * @param warnings what the planner foresees and cannot mend
 */
record Status(
        String database,
        @Nullable String zone,
        long mapVersion,
        int clients,
        long maxSize,
        boolean auto,
        Instant now,
        @Nullable Instant measuredAt,
        List<ShardFill> shards,
        List<Overview.IndexLine> indexes,
        List<ServerStatus> servers,
        @Nullable Map<String, Instant> lastBackups,
        Map<String, Standbys.Safety> safety,
        List<JobLine> jobs,
        List<Step> steps,
        List<String> problems,
        List<String> warnings) {

    /** {@code bytes} is null until the shard has been measured; {@code busy} says that a job is replacing it. */
    record ShardFill(
            String name,
            KeyRange range,
            String replicaSet,
            @Nullable Long bytes,
            boolean busy) {}

    enum JobState {
        RUNNING,
        STOPPED,
        DONE,
        CANCELLED;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    record JobLine(
            String name,
            String title,
            JobState state,
            String phase,
            long doneBytes,
            long totalBytes,
            Duration lag,
            @Nullable String wayBack) {}

    record Step(String action, String reason) {}

    long jobCount(JobState state) {
        return jobs.stream().filter(job -> job.state() == state).count();
    }
}

package io.shardrouter.job;

import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.job.Job.Kind;
import io.shardrouter.job.Job.Phase;
import io.shardrouter.job.Job.Progress;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts {@link Job}s together from their rows in the catalog. */
record JobReader(Connection home, PhysicalNames names) {
    private record JobShard(
            long job, boolean source, Shard shard, @Nullable Instant dropAt) {}

    /** Those whose row in {@code jobs} meets the condition, oldest first. */
    List<Job> select(String condition, Object... arguments) throws SQLException {
        String ids = String.join(
                ", ", Sql.strings(home, "SELECT id FROM " + names.table("jobs") + " WHERE " + condition, arguments));
        if (ids.isEmpty()) {
            return List.of();
        }
        return Sql.transaction(home, () -> {
            Map<Long, List<JobShard>> members = members(ids);
            Map<Long, Map<String, String>> values = listedValues(ids);
            String sql = """
                    SELECT *, ended_at IS NULL AND NOT IS_FREE_LOCK(CONCAT(%s, id)) AS running
                    FROM %s WHERE id IN (%s) ORDER BY id""";
            return Sql.list(
                    home,
                    sql.formatted(Quote.text(names.lock(JobStore.runnerLock(""))), names.table("jobs"), ids),
                    row -> job(
                            row,
                            members.getOrDefault(row.getLong("id"), List.of()),
                            values.getOrDefault(row.getLong("id"), Map.of())));
        });
    }

    private Map<Long, List<JobShard>> members(String ids) throws SQLException {
        String sql = """
                SELECT p.*, s.drop_at FROM %s p LEFT JOIN %s s ON s.name = p.name AND p.is_source
                WHERE job_id IN (%s) ORDER BY p.first_hash""";
        Sql.Mapper<JobShard> member = row -> {
            KeyRange range = new KeyRange(
                    Long.parseUnsignedLong(row.getString("first_hash")),
                    Long.parseUnsignedLong(row.getString("last_hash")));
            Shard shard =
                    new Shard(row.getString("name"), range, row.getString("replica_set"), row.getString("schema_name"));
            return new JobShard(row.getLong("job_id"), row.getBoolean("is_source"), shard, time(row, "drop_at"));
        };
        return Sql.list(home, sql.formatted(names.table("job_shards"), names.table("shards"), ids), member).stream()
                .collect(Collectors.groupingBy(JobShard::job));
    }

    /** The values that a {@link Job} shows, by job and name. */
    private Map<Long, Map<String, String>> listedValues(String ids) throws SQLException {
        String sql = "SELECT job_id, name, value FROM %s WHERE job_id IN (%s) AND (name IN (?, ?) OR name LIKE ?)"
                .formatted(JobTables.values(home, names), ids);
        return Sql.list(
                        home,
                        sql,
                        row -> Map.entry(row.getLong(1), Map.entry(row.getString(2), row.getString(3))),
                        JobTables.UNDOES,
                        JobTables.UNDO_UNTIL,
                        JobStore.TABLE + "%")
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey,
                        Collectors.mapping(
                                Map.Entry::getValue, Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue))));
    }

    private static Job job(ResultSet row, List<JobShard> members, Map<String, String> values) throws SQLException {
        Phase phase = Phase.valueOf(row.getString("phase"));
        Progress progress = new Progress(
                row.getLong("done_bytes"),
                row.getLong("total_bytes"),
                row.getLong("bytes_per_second"),
                Duration.ofMillis(row.getLong("lag_millis")),
                row.getString("note"));
        Instant dropAt = members.stream()
                .map(JobShard::dropAt)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        List<String> tables = new ArrayList<>();
        while (values.containsKey(JobStore.TABLE + tables.size())) {
            tables.add(values.get(JobStore.TABLE + tables.size()));
        }
        String undoes = values.get(JobTables.UNDOES);
        String until = values.get(JobTables.UNDO_UNTIL);
        // Earlier versions stored only when the sources go.
        Instant undoUntil = until == null
                ? dropAt
                : LocalDateTime.parse(until.replace(' ', 'T')).toInstant(ZoneOffset.UTC);
        return new Job(
                row.getLong("id"),
                Kind.valueOf(row.getString("kind")),
                row.getString("command"),
                row.getString("reason"),
                phase,
                members.stream().filter(JobShard::source).map(JobShard::shard).toList(),
                members.stream().filter(it -> !it.source()).map(JobShard::shard).toList(),
                row.getBoolean("running") ? row.getString("runner") : null,
                progress,
                row.getString("failure"),
                Objects.requireNonNull(time(row, "created_at")),
                time(row, "ended_at"),
                phase == Phase.DONE ? dropAt : null,
                List.copyOf(tables),
                undoes == null ? null : Long.valueOf(undoes),
                phase == Phase.DONE ? undoUntil : null);
    }

    private static @Nullable Instant time(ResultSet row, String column) throws SQLException {
        LocalDateTime time = row.getObject(column, LocalDateTime.class);
        return time == null ? null : time.toInstant(ZoneOffset.UTC);
    }
}

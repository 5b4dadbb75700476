package io.shardrouter.job;

import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Settings;
import io.shardrouter.job.Job.Kind;
import io.shardrouter.job.Job.Phase;
import io.shardrouter.job.Job.Progress;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads and writes the catalog's jobs on a connection to home's primary. */
public final class JobStore {
    private static final int MOST_ENDED_LISTED = 100;
    private static final int LONGEST_TEXT = 10_000;

    /** Allowed between measuring a lag and storing it. */
    private static final int REPORT_DELAY_MILLIS = 100;

    private static final String DECIDED = "decided";
    private static final String FINISH_EPOCH = "finish epoch";

    private static final String UNDOES = JobTables.UNDOES;
    private static final String UNDO_UNTIL = JobTables.UNDO_UNTIL;
    static final String TABLE = "table #";
    private static final String NEW_TABLES = "new tables";

    private final Connection home;
    private final PhysicalNames names;
    private final String jobs;
    private final String jobShards;

    /** A source or a target, with the bytes that it has or is expected to get. */
    public record Part(Shard shard, long bytes) {}

    public JobStore(Connection home, PhysicalNames names) {
        this.home = home;
        this.names = names;
        this.jobs = names.table("jobs");
        this.jobShards = names.table("job_shards");
    }

    /** The unfinished jobs and the last hundred, oldest first. It needs no router, and changes nothing. */
    public static List<Job> list(Settings settings, Topology topology) throws SQLException {
        try (Connection home =
                topology.control(topology.primary(settings.replicaSets().get(0).name()))) {
            return new JobStore(home, new PhysicalNames(settings.database())).recent();
        }
    }

    /** A job's runner holds the lock of this purpose on home's primary. */
    static String runnerLock(Object job) {
        return "j" + job;
    }

    public Job get(long id) throws SQLException {
        List<Job> found = select("id = ?", id);
        if (found.isEmpty()) {
            throw noSuchJob(id);
        }
        return found.get(0);
    }

    static SQLException noSuchJob(long id) {
        return JobErrors.failure("There is no job " + id + ". shard-router jobs lists them.");
    }

    public List<Job> open() throws SQLException {
        return select("ended_at IS NULL");
    }

    /** Those with work left or a way back, a day's jobs on shards, and the last that ended, oldest first. */
    public List<Job> recent() throws SQLException {
        return select("""
  ended_at IS NULL OR phase = 'CANCELLING' OR id > (SELECT MAX(id) FROM %s) - %s
  OR (kind IN ('SPLIT', 'MERGE', 'MOVE') AND ended_at > UTC_TIMESTAMP() - INTERVAL 1 DAY)
  OR id IN (SELECT job_id FROM %s WHERE name = ? AND value > CONCAT(UTC_TIMESTAMP(3)))""".formatted(jobs, MOST_ENDED_LISTED, JobTables.values(home, names)), UNDO_UNTIL);
    }

    /** The finished jobs that have a value of this name, and can still be undone. */
    public List<Job> undoableWith(String name) throws SQLException {
        return select("""
            phase = 'DONE' AND id IN (SELECT job_id FROM %1$s WHERE name = ?)
            AND id IN (SELECT job_id FROM %1$s WHERE name = ? AND value > CONCAT(UTC_TIMESTAMP(3)))""".formatted(names.table("job_values")), name, UNDO_UNTIL);
    }

    /** A job and all that came after it. */
    public JobHistory historyFrom(long id) throws SQLException {
        return new JobHistory(select("id >= ?", id));
    }

    /** The job that has replaced a shard, or still may. There is at most one. */
    @Nullable
    public Job replacing(String shard) throws SQLException {
        List<Job> found = select(
                "(ended_at IS NULL OR phase = 'DONE') AND id IN (SELECT job_id FROM %s WHERE is_source AND name = ?)"
                        .formatted(jobShards),
                shard);
        return found.isEmpty() ? null : found.get(0);
    }

    /** By how many bytes each replica set will have grown once the open jobs are done. */
    public Map<String, Long> expectedGrowth() throws SQLException {
        String sql = """
                SELECT replica_set, SUM(IF(is_source, -expected_bytes, expected_bytes))
                FROM %s JOIN %s ON id = job_id WHERE ended_at IS NULL GROUP BY 1""";
        Map<String, Long> growth = new HashMap<>();
        Sql.list(home, sql.formatted(jobShards, jobs), row -> Map.entry(row.getString(1), row.getLong(2)))
                .forEach(set -> growth.put(set.getKey(), set.getValue()));
        return growth;
    }

    public boolean hasSchemaChange() throws SQLException {
        return Sql.string(home, "SELECT 1 FROM " + names.table("schema_changes") + " LIMIT 1") != null;
    }

    public boolean hasChangeOfShards() throws SQLException {
        return Sql.string(
                        home,
                        "SELECT 1 FROM " + names.table("schema_changes")
                                + " WHERE kind IN ('create', 'programs') LIMIT 1")
                != null;
    }

    /** As the undo of an import leaves it. */
    public boolean isReadOnly() throws SQLException {
        String sql = "SELECT options FROM information_schema.schemata_extensions WHERE schema_name = ?";
        return String.valueOf(Sql.string(home, sql, names.database())).contains("READ ONLY=1");
    }

    /** Whether the job's runner has reported that its copy has all that was committed by this time of {@link #now}. */
    public boolean hasFollowedTo(long id, String time) throws SQLException {
        String sql = "SELECT 1 FROM %s WHERE id = ? AND updated_at - INTERVAL (lag_millis + ?) * 1000 MICROSECOND > ?";
        return Sql.string(home, sql.formatted(jobs), id, REPORT_DELAY_MILLIS, time) != null;
    }

    public String now() throws SQLException {
        return Objects.requireNonNull(Sql.string(home, "SELECT UTC_TIMESTAMP(6)"));
    }

    public boolean isCuttingOver(Shard source) throws SQLException {
        return Sql.string(home, "SELECT 1 FROM " + names.table("cut_overs") + " WHERE shard = ?", source.name())
                != null;
    }

    /**
     * Ends the claims on all open splits, merges and moves, so that none can cut over without a table that the caller is about
     * to create under the catalog's lock. Their runners claim them again. False, and nothing is done, during a cut-over, which
     * may be decided whatever its epoch.
     */
    public boolean restartForNewTable() throws SQLException {
        return Sql.transaction(home, () -> {
            // It waits for a swap under way, and the snapshot begins only after it.
            List<String> ids = Sql.strings(
                    home,
                    "SELECT id FROM %s WHERE ended_at IS NULL AND kind IN ('SPLIT', 'MERGE', 'MOVE') FOR UPDATE"
                            .formatted(jobs));
            String cutting = "SELECT 1 FROM %s JOIN %s ON name = shard WHERE job_id = ?"
                    .formatted(names.table("cut_overs"), jobShards);
            for (String id : ids) {
                if (Sql.string(home, cutting, id) != null) {
                    return false;
                }
            }
            for (String id : ids) {
                Sql.update(home, "UPDATE " + jobs + " SET epoch = epoch + 1 WHERE id = ?", id);
                put(Long.parseLong(id), NEW_TABLES, "");
            }
            return true;
        });
    }

    /** Whether the job was ever {@linkplain #restartForNewTable restarted for one}. */
    public boolean hasNewTables(long id) throws SQLException {
        return values(id).containsKey(NEW_TABLES);
    }

    /** Call it in a transaction. */
    public String nextShardName() throws SQLException {
        String state = names.table("state");
        Sql.update(home, "UPDATE " + state + " SET next_shard_number = next_shard_number + 1");
        return "s" + Sql.string(home, "SELECT next_shard_number - 1 FROM " + state);
    }

    /** Call it in a transaction. */
    public long add(Kind kind, String command, @Nullable String reason, List<Part> sources, List<Part> targets)
            throws SQLException {
        String sql = """
                INSERT INTO %s (kind, command, reason, phase, created_at, updated_at)
                VALUES (?, ?, ?, 'PREPARING', UTC_TIMESTAMP(3), UTC_TIMESTAMP(6))""";
        Sql.update(home, sql.formatted(jobs), kind.name(), command, shortened(reason));
        long id = Long.parseLong(Objects.requireNonNull(Sql.string(home, "SELECT LAST_INSERT_ID()")));
        for (Part source : sources) {
            addPart(id, true, source);
        }
        for (Part target : targets) {
            addPart(id, false, target);
        }
        return id;
    }

    /** Says which tables a new job changes, by their folded names. Call it in the transaction that adds the job. */
    public void nameTables(long id, List<String> tables) throws SQLException {
        for (int i = 0; i < tables.size(); i++) {
            put(id, TABLE + i, tables.get(i));
        }
    }

    public void markAsUndo(long id, Job undone) throws SQLException {
        holdWayBack(undone);
        put(id, UNDOES, Long.toString(undone.id()));
        // An earlier version has stored that time only with the retired shards, which the undo may use up.
        Sql.update(
                home,
                """
   INSERT IGNORE INTO %s SELECT job_id, ?, drop_at FROM %s JOIN %s USING (name)
   WHERE job_id = ? AND is_source AND drop_at IS NOT NULL LIMIT 1""".formatted(names.table("job_values"), jobShards, names.table("shards")),
                UNDO_UNTIL,
                undone.id());
    }

    private void addPart(long job, boolean source, Part part) throws SQLException {
        Shard shard = part.shard();
        Sql.update(
                home,
                "INSERT INTO " + jobShards
                        + " (job_id, name, is_source, first_hash, last_hash, replica_set, schema_name,"
                        + " expected_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                job,
                shard.name(),
                source,
                Long.toUnsignedString(shard.range().first()),
                Long.toUnsignedString(shard.range().last()),
                shard.replicaSet(),
                shard.schema(),
                part.bytes());
    }

    /** The new epoch, or 0 if the job has ended. */
    long takeOver(long id, String runner) throws SQLException {
        String sql = """
                UPDATE %s SET epoch = LAST_INSERT_ID(epoch + 1), runner = ?, failure = NULL, note = NULL,
                  bytes_per_second = 0, updated_at = UTC_TIMESTAMP(6)
                WHERE id = ? AND ended_at IS NULL""";
        return Sql.update(home, sql.formatted(jobs), runner, id) == 0
                ? 0
                : Long.parseLong(Objects.requireNonNull(Sql.string(home, "SELECT LAST_INSERT_ID()")));
    }

    /** Like all that take an epoch, it is false unless the job is open in that epoch. It waits for a swap under way. */
    boolean report(long id, long epoch, Phase phase, Progress progress) throws SQLException {
        return updateIfOurs(
                "phase = ?, done_bytes = ?, total_bytes = ?, bytes_per_second = ?, lag_millis = ?, note = ?",
                id,
                epoch,
                phase.name(),
                progress.doneBytes(),
                progress.totalBytes(),
                progress.bytesPerSecond(),
                progress.lag().toMillis(),
                shortened(progress.note()));
    }

    boolean fail(long id, long epoch, String failure) throws SQLException {
        return updateIfOurs("failure = ?, note = NULL", id, epoch, shortened(failure));
    }

    /** Call it in the transaction that makes the job's result known. */
    boolean finish(long id, long epoch, Duration keepSources) throws SQLException {
        Sql.update(home, """
                UPDATE %s SET drop_at = UTC_TIMESTAMP(3) + INTERVAL ? MICROSECOND
                WHERE name IN (SELECT name FROM %s WHERE job_id = ? AND is_source)""".formatted(names.table("shards"), jobShards), keepSources.toMillis() * 1000, id);
        endWayBack(id, keepSources);
        return updateIfOurs(
                "phase = 'DONE', ended_at = UTC_TIMESTAMP(3), done_bytes = total_bytes, note = NULL", id, epoch);
    }

    /** What the job keeps beside its row, by name. */
    public Map<String, String> values(long id) throws SQLException {
        String sql = "SELECT name, value FROM " + JobTables.values(home, names) + " WHERE job_id = ?";
        return Sql.list(home, sql, row -> Map.entry(row.getString(1), row.getString(2)), id).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** It checks no epoch, so the caller needs a lock of its own. Values hold no password. */
    public long put(long id, String name, String value) throws SQLException {
        return Sql.update(home, "REPLACE INTO " + names.table("job_values") + " VALUES (?, ?, ?)", id, name, value);
    }

    public boolean putAll(long id, Map<String, String> values) throws SQLException {
        for (Map.Entry<String, String> value : values.entrySet()) {
            put(id, value.getKey(), value.getValue());
        }
        return true;
    }

    public long remove(long id, String name) throws SQLException {
        return Sql.update(
                home, "DELETE FROM " + names.table("job_values") + " WHERE (job_id, name) = (?, ?)", id, name);
    }

    /** Stores all the values or none. */
    boolean keep(long id, long epoch, Map<String, String> values) throws SQLException {
        return Sql.transaction(home, () -> putIfOurs(id, epoch, values));
    }

    /** Call it in a transaction. Once that has committed, the job cannot be cancelled. */
    boolean decide(long id, long epoch, Map<String, String> values) throws SQLException {
        return putIfOurs(id, epoch, Map.of(DECIDED, "")) && putIfOurs(id, epoch, values);
    }

    private boolean putIfOurs(long id, long epoch, Map<String, String> values) throws SQLException {
        if (!updateIfOurs("epoch = epoch", id, epoch)) {
            return false;
        }
        return putAll(id, values);
    }

    /** For whoever carries out a decision that it knows of from elsewhere. */
    public void markAsDecided(long id) throws SQLException {
        put(id, DECIDED, "");
    }

    /**
     * A number for a job that is recorded only once it is done. Unless it is, routers drop its schemas when the catalog's lock,
     * which the caller holds, is free again.
     */
    public long reserveId() throws SQLException {
        return Sql.transaction(home, () -> {
            long id = add(Kind.DROP, "", null, List.of(), List.of());
            Sql.update(home, "DELETE FROM " + jobs + " WHERE id = ?", id);
            endWayBack(id, Duration.ZERO);
            return id;
        });
    }

    public boolean has(long id) throws SQLException {
        return Sql.string(home, "SELECT 1 FROM " + jobs + " WHERE id = ?", id) != null;
    }

    /** Under a {@linkplain #reserveId reserved} number, and as the undo of another job unless that is 0. Call it in a transaction. */
    public void addFinished(long id, Kind kind, String command, long bytes, long undoes, Duration undoable)
            throws SQLException {
        Sql.update(home, """
   INSERT INTO %s (id, kind, command, phase, total_bytes, created_at, updated_at)
   VALUES (?, ?, ?, 'PREPARING', ?, UTC_TIMESTAMP(3), UTC_TIMESTAMP(6))""".formatted(jobs), id, kind.name(), command, bytes);
        finishAtOnce(id, undoable);
        if (undoes != 0) {
            put(id, UNDOES, Long.toString(undoes));
        }
    }

    /** Gives an undo that is about to be recorded a further minute, or throws if routers are dropping what the job has kept. */
    public void holdWayBack(Job job) throws SQLException {
        String sql =
                "UPDATE %s SET value = GREATEST(value, CONCAT(UTC_TIMESTAMP(3) + INTERVAL 1 MINUTE)) WHERE (job_id, name) = (?, ?) AND value <> ?"
                        .formatted(names.table("job_values"));
        if (!job.tables().isEmpty() && Sql.update(home, sql, job.id(), UNDO_UNTIL, JobTables.BEING_DROPPED) == 0) {
            throw JobErrors.failure("Cannot undo %s: its time for that has just ended.".formatted(job.title()));
        }
    }

    /** Routers drop what the job has kept after this time, unless an undo of it is open then. */
    public void endWayBack(long id, Duration after) throws SQLException {
        Sql.update(
                home,
                "REPLACE INTO " + names.table("job_values")
                        + " VALUES (?, ?, UTC_TIMESTAMP(3) + INTERVAL ? MICROSECOND)",
                id,
                UNDO_UNTIL,
                after.toMillis() * 1000);
    }

    /** Ends a finished job's way back now, and with it the time of its retired shards. */
    public void discard(long id) throws SQLException {
        Sql.update(
                home,
                "UPDATE " + names.table("job_values")
                        + " SET value = LEAST(value, CONCAT(UTC_TIMESTAMP(3))) WHERE (job_id, name) = (?, ?)",
                id,
                UNDO_UNTIL);
        Sql.update(
                home,
                "UPDATE %s SET drop_at = UTC_TIMESTAMP(3) WHERE state = 'retired' AND name IN (SELECT name FROM %s WHERE job_id = ? AND is_source)"
                        .formatted(names.table("shards"), jobShards),
                id);
    }

    /** The DROPs and TRUNCATEs whose rows can still come back, oldest first. */
    public List<Job> keepingRows() throws SQLException {
        String values = names.table("job_values");
        return select("""
   kind IN ('DROP', 'TRUNCATE') AND id IN (SELECT job_id FROM %s WHERE name = ? AND value > CONCAT(UTC_TIMESTAMP(3)))""".formatted(values), UNDO_UNTIL);
    }

    /** For a change that needed no runner. Call it in the transaction that adds the job. */
    public void finishAtOnce(long id, Duration undoable) throws SQLException {
        var unused = finish(id, 0, undoable);
    }

    public boolean isDecided(long id) throws SQLException {
        return values(id).containsKey(DECIDED);
    }

    /** Only the current runner: one that resumes days later must not stop the old side's writes unasked. */
    long tellToFinish(long id) throws SQLException {
        return put(
                id, FINISH_EPOCH, String.valueOf(Sql.string(home, "SELECT epoch FROM " + jobs + " WHERE id = ?", id)));
    }

    boolean isToldToFinish(long id, long epoch) throws SQLException {
        return Long.toString(epoch).equals(values(id).get(FINISH_EPOCH));
    }

    /** Does nothing to a job that is decided or has ended. */
    Job beginCancel(long id) throws SQLException {
        String sql = """
                UPDATE %s SET phase = 'CANCELLING', epoch = epoch + 1, ended_at = UTC_TIMESTAMP(3), note = NULL
                WHERE id = ? AND ended_at IS NULL""";
        Sql.transaction(home, () -> {
            // It waits for a decision under way, and the snapshot begins only after it.
            Sql.string(home, "SELECT 1 FROM " + jobs + " WHERE id = ? FOR UPDATE", id);
            boolean begun = !isDecided(id) && Sql.update(home, sql.formatted(jobs), id) > 0;
            if (begun && values(id).containsKey(TABLE + 0)) {
                // For the shadows that this cancel, or a runner that has yet to hear of it, leaves behind.
                endWayBack(id, Duration.ofMinutes(1));
            }
            return begun;
        });
        return get(id);
    }

    Job endCancel(long id) throws SQLException {
        Sql.update(home, "UPDATE " + jobs + " SET phase = 'CANCELLED' WHERE id = ? AND phase = 'CANCELLING'", id);
        return get(id);
    }

    private boolean updateIfOurs(String assignments, long id, long epoch, @Nullable Object... values)
            throws SQLException {
        String sql = "UPDATE %s SET updated_at = UTC_TIMESTAMP(6), %s WHERE id = %s AND epoch = %s AND ended_at IS NULL"
                .formatted(jobs, assignments, id, epoch);
        return Sql.update(home, sql, values) == 1;
    }

    private static @Nullable String shortened(@Nullable String text) {
        return text == null || text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT) + "...";
    }

    DiskNeeds diskNeeds() {
        return new DiskNeeds(this, home, names);
    }

    private List<Job> select(String condition, Object... arguments) throws SQLException {
        return new JobReader(home, names).select(condition, arguments);
    }
}

package io.shardrouter.copy;

import io.shardrouter.catalog.JobTables;
import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * A job's epoch and checkpoints. The epoch lies on each server that the job writes to, so that a transaction can check it
 * and keep it from changing until the commit.
 */
final class TargetState {
    /** Above that of any runner. */
    static final long SEALED = Long.MAX_VALUE;

    /** A commit that has met a full disk tries again once a minute. */
    private static final Duration LONGEST_COMMIT = Duration.ofSeconds(75);

    private final String schema;
    private final String jobs;
    private final String tables;
    private final String job;
    private final long epoch;
    private final String lockPrefix;

    /** All of a table's rows up to a key, which is empty at the start, have been copied. */
    record Checkpoint(List<String> copiedTo, boolean finished, long bytes) {
        static final Checkpoint START = new Checkpoint(List.of(), false, 0);
    }

    TargetState(String schema, String job, long epoch) {
        this.schema = schema;
        this.jobs = Quote.name(schema, "copy_jobs");
        this.tables = Quote.name(schema, "copy_tables");
        this.job = text(job);
        this.epoch = epoch;
        this.lockPrefix = text(digest(schema + "." + job) + ":");
    }

    /** Short, and free of anything that would need quoting. */
    static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
    }

    /** Lets a later runner find this connection. */
    void mark(Channel channel) throws SQLException {
        channel.execute("DO GET_LOCK(CONCAT(%s, CONNECTION_ID()), 0)".formatted(lockPrefix));
    }

    /** Raises the epoch on a target's server. Throws if it is higher already. */
    void claim(ChannelOpener servers, Channel target) throws SQLException {
        String found = target.string(
                "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = %s".formatted(text(schema))
                        + " AND table_name IN ('copy_jobs', 'copy_tables')");
        if (!found.equals("2")) {
            try (Connection primary = servers.topology().control(target.server())) {
                JobTables.createCopyTables(primary, schema);
            }
        }
        String stored = target.string("SELECT epoch FROM %s WHERE job = %s".formatted(jobs, job));
        if (!stored.isEmpty() && Long.parseLong(stored) > epoch) {
            throw superseded();
        }
        endOtherConnections(target);
        target.execute("INSERT INTO %s (job, epoch) VALUES (%s, %s) ON DUPLICATE KEY UPDATE epoch = GREATEST(epoch, %s)"
                .formatted(jobs, job, epoch, epoch));
    }

    /** A runner that froze may hold the epoch's row on a target, or be in the fence's way on a source. */
    void endOtherConnections(Channel channel) throws SQLException {
        String marked = "SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID()"
                + " AND IS_USED_LOCK(CONCAT(%s, id)) = id".formatted(lockPrefix);
        awaitCommits(channel, marked);
        for (String id : channel.strings(marked)) {
            try {
                channel.execute("KILL " + id);
            } catch (SQLException e) {
                if (!ErrorCode.NO_SUCH_THREAD.is(e) && !ErrorCode.KILL_DENIED.is(e)) {
                    throw e;
                }
            }
        }
    }

    /** MySQL aborts if a connection is killed while its commit waits for room in the binary log. */
    private static void awaitCommits(Channel channel, String connections) throws SQLException {
        String committing = connections + " AND state IN ('waiting for handler commit', 'Waiting for disk space')";
        Set<String> waiting = new HashSet<>(channel.strings(committing));
        long start = System.nanoTime();
        while (!waiting.isEmpty()) {
            if (System.nanoTime() - start > LONGEST_COMMIT.toNanos()) {
                String message =
                        "MySQL at %s has not finished a commit of this job for %d s. If its disk is full, it can drop nothing"
                                + " either: free some space on its host, and try again a minute later.";
                throw new CopyStopped(
                        Reason.UNAVAILABLE, message.formatted(channel.server(), LONGEST_COMMIT.toSeconds()));
            }
            Waits.pause(Duration.ofMillis(20));
            waiting.retainAll(channel.strings(committing));
        }
    }

    /** Begins a transaction that only this runner can commit. */
    void begin(Channel target) throws SQLException {
        requireEpoch(target, "BEGIN; SELECT epoch FROM %s WHERE job = %s FOR SHARE");
    }

    void requireEpoch(Channel target) throws SQLException {
        requireEpoch(target, "SELECT epoch FROM %s WHERE job = %s");
    }

    private void requireEpoch(Channel target, String query) throws SQLException {
        String stored = target.string(query.formatted(jobs, job));
        if (stored.isEmpty() || Long.parseLong(stored) < epoch) {
            String message = "MySQL at %s has lost commits of this job. Resume the job.";
            throw new CopyStopped(Reason.UNAVAILABLE, message.formatted(target.server()));
        }
        if (Long.parseLong(stored) > epoch) {
            throw superseded();
        }
    }

    private static CopyStopped superseded() {
        return new CopyStopped(Reason.SUPERSEDED, "Another process has taken the job over, or the job has ended.");
    }

    /** The digest of the sources' definitions when the job began, which is the given one if it begins now. */
    String firstDefinitions(Channel target, String digest) throws SQLException {
        begin(target);
        return target.string("""
                UPDATE %1$s SET definitions = IFNULL(definitions, %3$s) WHERE job = %2$s;
                SELECT definitions FROM %1$s WHERE job = %2$s; COMMIT""".formatted(jobs, job, text(digest)));
    }

    void forgetDefinitions(Channel target) throws SQLException {
        begin(target);
        target.execute("UPDATE %s SET definitions = NULL WHERE job = %s; COMMIT".formatted(jobs, job));
    }

    Map<String, Checkpoint> checkpoints(Channel target) throws SQLException {
        Map<String, Checkpoint> found = new HashMap<>();
        target.query(
                "SELECT name, copied_to, finished, bytes FROM %s WHERE job = %s".formatted(tables, job),
                row -> found.put(
                        row.text(0), new Checkpoint(row.text(1).lines().toList(), row.number(2) != 0, row.number(3))));
        return found;
    }

    void save(Channel target, String table, Checkpoint checkpoint) throws SQLException {
        begin(target);
        // No literal holds a line break.
        String key = text(String.join("\n", checkpoint.copiedTo()));
        target.execute("REPLACE INTO %s VALUES (%s, %s, %s, %s, %s); COMMIT"
                .formatted(tables, job, text(table), key, checkpoint.finished(), checkpoint.bytes()));
    }

    void forgetCheckpoints(Channel target) throws SQLException {
        target.execute("DELETE FROM %s WHERE job = %s".formatted(tables, job));
    }

    /** A literal for a {@link Channel}'s session. */
    static String text(String value) {
        return "_utf8mb4 '" + value.replace("'", "''") + "'";
    }
}

package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where jobs are stored, and the little that changes of tables must know of them. Times are in UTC. */
public final class JobTables {
    /** A job is open, and may still cut over, until {@code ended_at} is set. */
    static final String JOBS = """
            jobs (
              id BIGINT PRIMARY KEY AUTO_INCREMENT,
              kind VARCHAR(16) NOT NULL,
              command TEXT NOT NULL,
              reason TEXT,
              phase VARCHAR(16) NOT NULL,
              epoch BIGINT NOT NULL DEFAULT 0,
              runner VARCHAR(300),
              done_bytes BIGINT NOT NULL DEFAULT 0,
              total_bytes BIGINT NOT NULL DEFAULT 0,
              bytes_per_second BIGINT NOT NULL DEFAULT 0,
              lag_millis BIGINT NOT NULL DEFAULT 0,
              note TEXT,
              failure TEXT,
              created_at DATETIME(3) NOT NULL,
              updated_at DATETIME(6) NOT NULL,
              ended_at DATETIME(3),
              KEY (ended_at))""";

    static final String SHARDS = """
            job_shards (
              job_id BIGINT NOT NULL,
              name VARCHAR(64) NOT NULL,
              is_source BOOL NOT NULL,
              first_hash BIGINT UNSIGNED NOT NULL,
              last_hash BIGINT UNSIGNED NOT NULL,
              replica_set VARCHAR(64) NOT NULL,
              schema_name VARCHAR(64) NOT NULL,
              expected_bytes BIGINT NOT NULL,
              PRIMARY KEY (job_id, name),
              KEY (name))""";

    /** What a job keeps beside its row. Its runner and its workflow choose the names. */
    static final String VALUES = """
            job_values (
              job_id BIGINT NOT NULL,
              name VARCHAR(400) NOT NULL,
              value MEDIUMTEXT NOT NULL,
              PRIMARY KEY (job_id, name))""";

    private static final String ON_SHARDS = "UPPER(kind) IN ('SPLIT', 'MERGE', 'MOVE', 'IMPORT')";

    /** The names of the values that say which job a job takes back, and until when it can be undone itself. */
    public static final String UNDOES = "undoes";

    public static final String UNDO_UNTIL = "undo until";

    /** Stands for that time once a router has begun to drop the job's schemas. */
    public static final String BEING_DROPPED = "1970-01-01 00:00:00.000";

    private JobTables() {}

    /** What to select the jobs' values from. Reports read a catalog of format 1 as it is. */
    public static String values(Connection home, PhysicalNames names) throws SQLException {
        return "1".equals(Sql.string(home, "SELECT format_version FROM " + names.table("state")))
                ? FromFormatOne.importValues(home, names)
                : names.table("job_values");
    }

    /** A copy's epochs and checkpoints lie on the servers that it writes to, from their first job on. */
    public static void createCopyTables(Connection primary, String schema) throws SQLException {
        CatalogFormat.createTable(primary, schema, """
                copy_jobs (job VARBINARY(256) PRIMARY KEY, epoch BIGINT NOT NULL, definitions VARBINARY(64))""");
        CatalogFormat.createTable(primary, schema, """
                copy_tables (
                  job VARBINARY(256),
                  name VARBINARY(256),
                  copied_to MEDIUMBLOB NOT NULL,
                  finished BOOLEAN NOT NULL,
                  bytes BIGINT NOT NULL,
                  PRIMARY KEY (job, name))""");
    }

    /** Ends the job that made the target as done, and any other open one with this source as cancelled. */
    static void endReplacing(Connection home, PhysicalNames names, String source, String target) throws SQLException {
        String end = """
                UPDATE %s SET phase = ?, epoch = epoch + 1, ended_at = UTC_TIMESTAMP(3), note = NULL, failure = NULL
                WHERE %s AND id IN (SELECT job_id FROM %s WHERE name = ? AND is_source = ?)""";
        String jobs = names.table("jobs");
        String shards = names.table("job_shards");
        Sql.update(home, end.formatted(jobs, "TRUE", shards), "DONE", target, false);
        Sql.update(home, end.formatted(jobs, "ended_at IS NULL", shards), "CANCELLED", source, true);
    }

    /** Whether a job copies whole shards, hidden tables and all. */
    public static boolean anyOnShards(Connection home, PhysicalNames names, boolean exceptImports) throws SQLException {
        return firstOpen(home, names, ON_SHARDS + (exceptImports ? " AND UPPER(kind) <> 'IMPORT'" : "")) != null;
    }

    /** Call it under the {@link CatalogLock}, which a new job needs too. {@code what} begins the error's sentence. */
    public static void requireNoneOpen(Connection home, PhysicalNames names, String what) throws SQLException {
        requireNone(firstOpen(home, names, "TRUE"), what);
    }

    /** The same, but for jobs that copy one table. */
    public static void requireNoneOnShards(Connection home, PhysicalNames names, String what) throws SQLException {
        requireNone(firstOpen(home, names, ON_SHARDS), what);
    }

    private static @Nullable String firstOpen(Connection home, PhysicalNames names, String condition)
            throws SQLException {
        return Sql.string(
                home,
                "SELECT CONCAT(id, ' (', command, ')') FROM %s WHERE ended_at IS NULL AND %s ORDER BY id LIMIT 1"
                        .formatted(names.table("jobs"), condition));
    }

    private static void requireNone(@Nullable String job, String what) throws SQLException {
        if (job != null) {
            String message = "%s must wait for job %s. Let it finish, or cancel it: see shard-router jobs.";
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(message.formatted(what, job));
        }
    }
}

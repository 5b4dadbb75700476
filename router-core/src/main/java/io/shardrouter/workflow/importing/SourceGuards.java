package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.QuietTriggers;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Triggers that keep a source closed to its old clients while the copier writes to it, which a read-only schema would not
 * allow. It is for the holder of the {@link SourceFence}, whose connection it uses.
 *
 * @param job the import
 */
record SourceGuards(JobDatabase target, long job, Origin origin, Connection source) {
    static final String PREFIX = "shard_router_closed_";

    private static final List<String> EVENTS = List.of("INSERT", "UPDATE", "DELETE");

    private static final String BODY =
            "IF %s THEN SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = %s, MESSAGE_TEXT = '%s'; END IF"
                    .formatted(
                            QuietTriggers.FIRES,
                            ErrorCode.SCHEMA_READ_ONLY.number(),
                            "This schema is in read only mode: shard-router serves it now. Its command undo opens it again.");

    /** Whether clients could write to it, though nothing that we did explains that. */
    boolean wasOpenedByOthers() throws SQLException {
        return !SourceFence.isReadOnly(source, origin.schema())
                && names().isEmpty()
                && ImportValues.read(target, job).unguardedSince() == null;
    }

    boolean areComplete() throws SQLException {
        return missing().values().stream().allMatch(List::isEmpty);
    }

    /** Makes it read-only; error 1205 if a reader would hold up {@link #install}, which costs the routers their writes. */
    void requireIdle() throws SQLException {
        Sql.execute(source, "SET lock_wait_timeout = 1");
        Sql.execute(source, SourceFence.statement(origin.schema(), 1));
    }

    /** Leaves the schema writable and guarded, or else read-only. Our own side must take no writes meanwhile. */
    void install(OriginConnections connections) throws SQLException {
        SourceFence.set(source, origin.schema(), true);
        String now = String.valueOf(Sql.string(source, "SELECT NOW()"));
        target.storePatiently(store -> store.put(job, ImportValues.UNGUARDED_SINCE, now));
        try (FenceHandover handover = new FenceHandover(connections, origin, source)) {
            handover.run(missing());
        } catch (SQLException e) {
            // An interrupt must not leave the source open.
            boolean interrupted = Thread.interrupted();
            try {
                JobErrors.stopOn(String.valueOf(e.getMessage()), closeIfLeftOpen());
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
            throw e;
        }
        target.storePatiently(store -> store.remove(job, ImportValues.UNGUARDED_SINCE));
    }

    /** Fences a source whose guards were left half made. Returns sentences about what clients have written meanwhile. */
    List<String> closeIfLeftOpen() throws SQLException {
        String since = ImportValues.read(target, job).unguardedSince();
        if (since == null) {
            return List.of();
        }
        SourceFence.set(source, origin.schema(), true);
        Sql.execute(source, "SET information_schema_stats_expiry = 0");
        List<String> written = Sql.strings(
                source,
                "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND update_time >= ?",
                since);
        target.storePatiently(store -> store.remove(job, ImportValues.UNGUARDED_SINCE));
        return written.stream()
                .map(table -> ("A client may have written to %s on the source since %s UTC, when a stop left it open."
                                + " It is read-only again. Save those rows, since going on overwrites them.")
                        .formatted(table, since))
                .toList();
    }

    /** From then on the source takes writes. */
    void remove() throws SQLException {
        for (String name : names()) {
            Sql.execute(source, "DROP TRIGGER IF EXISTS " + Quote.name(name));
        }
    }

    private List<String> names() throws SQLException {
        return StoredProgram.Kind.TRIGGER.names(source).stream()
                .filter(name -> name.startsWith(PREFIX))
                .toList();
    }

    /** For each table, the statements that make the guards which it lacks. */
    private Map<String, List<String>> missing() throws SQLException {
        Set<List<String>> present = new HashSet<>(Sql.list(
                source,
                "SELECT event_object_table, event_manipulation FROM information_schema.triggers"
                        + " WHERE trigger_schema = DATABASE() AND LOCATE(?, trigger_name) = 1",
                row -> List.of(row.getString(1), row.getString(2)),
                PREFIX));
        Map<String, List<String>> statements = new LinkedHashMap<>();
        for (String table : Origin.tablesOn(source)) {
            statements.put(
                    table,
                    EVENTS.stream()
                            .filter(event -> !present.contains(List.of(table, event)))
                            .map(event -> "CREATE TRIGGER %s BEFORE %s ON %s FOR EACH ROW %s"
                                    .formatted(Quote.name(PREFIX + UUID.randomUUID()), event, Quote.name(table), BODY))
                            .toList());
        }
        return statements;
    }
}

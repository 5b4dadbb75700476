package io.shardrouter.ddl;

import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.job.Job;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.SessionSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a table job stores beside its {@link Rewrite}, for the client that waits for it on whichever router. */
final class TableJobValues {
    /** Stands until the undo of a job that failed after its swap is recorded, so that it outlives the runner. */
    static final String UNDO_DUE = "undo due";

    private static final String PATIENCE = "patience seconds";
    private static final String ROWS = "rows";
    private static final String ERROR = "error";

    /** Far longer than other DDL waits, since giving up throws the copy away. */
    private static final Duration USUAL_PATIENCE = Duration.ofHours(1);

    private TableJobValues() {}

    static Map<String, String> ofSession(SessionSettings session) {
        return session.has("lock_wait_timeout")
                ? Map.of(PATIENCE, Long.toString(DdlSettings.lockWaitSeconds(session)))
                : Map.of();
    }

    /** How long the swap is tried. */
    static Duration patience(Map<String, String> values) {
        String seconds = values.get(PATIENCE);
        return seconds == null ? USUAL_PATIENCE : Duration.ofSeconds(Long.parseLong(seconds));
    }

    static Map<String, String> ofRows(long rows) {
        return Map.of(ROWS, Long.toString(rows));
    }

    static long rows(Map<String, String> values) {
        return Long.parseLong(values.getOrDefault(ROWS, "0"));
    }

    static Map<String, String> ofError(SQLException error) {
        return Map.of(
                ERROR,
                error.getErrorCode() + " " + Objects.requireNonNullElse(error.getSQLState(), "HY000") + " "
                        + DriverErrors.message(error));
    }

    /** For a job that has swapped its table. One that is an undo itself is not undone again. */
    static Map<String, String> ofLateError(Job job, SQLException error) {
        Map<String, String> values = new HashMap<>(ofError(error));
        if (job.undoes() == null) {
            values.put(UNDO_DUE, "");
        }
        return values;
    }

    /** Why the change is not made, or does not stay; null if nothing spoke against it. */
    static @Nullable SQLException error(Map<String, String> values) {
        String stored = values.get(ERROR);
        if (stored == null) {
            return null;
        }
        String[] parts = stored.split(" ", 3);
        return Errors.of(Integer.parseInt(parts[0]), parts[1], parts[2]);
    }
}

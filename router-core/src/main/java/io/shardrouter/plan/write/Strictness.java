package io.shardrouter.plan.write;

import io.shardrouter.backend.Errors;
import io.shardrouter.plan.SessionFacts;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What strict mode and {@code IGNORE} make of a condition, for those parts of a write that run as other statements. */
public final class Strictness {
    /** The warnings of a query that are errors in a write, with their SQLSTATE. */
    private static final Map<Integer, String> RAISED = Map.of(
            1264, "22003",
            1265, "01000",
            1292, "22007",
            1365, "22012",
            1366, "HY000",
            1367, "22007",
            1406, "22001",
            1411, "HY000",
            1441, "22008",
            3020, "2201E");

    /** Duplicate keys, foreign keys, partitions and checks. */
    private static final Set<Integer> IGNORABLE = Set.of(1062, 1216, 1217, 1451, 1452, 1526, 1586, 3819);

    private Strictness() {}

    public static boolean isOn(SessionFacts facts) {
        return facts.sqlMode("STRICT_TRANS_TABLES") || facts.sqlMode("STRICT_ALL_TABLES");
    }

    /** The error that strict mode makes of a warning, if it makes one. */
    public static @Nullable SQLException raised(int code, String message) {
        String state = RAISED.get(code);
        return state == null ? null : Errors.of(code, state, message);
    }

    /** Whether {@code IGNORE} would skip the row instead. */
    public static boolean isIgnorable(SQLException error) {
        return IGNORABLE.contains(error.getErrorCode());
    }

    /** Whether a row's values caused the error, which then has undone nothing but its own statement. */
    public static boolean isAboutRow(SQLException error) {
        int code = error.getErrorCode();
        String state = Objects.requireNonNullElse(error.getSQLState(), "");
        return isIgnorable(error) || RAISED.containsKey(code) || state.startsWith("22") || state.startsWith("23");
    }
}

package io.shardrouter.copy;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How an {@code ALTER TABLE} turns a table's rows into those of its new definition.
 *
 * @param sourceColumns for each column of the new definition that the old one had, its name there
 * @param settings a {@code SET} statement with the client's {@code sql_mode} and {@code time_zone}, and a fixed {@code timestamp}
 * @param copies whether MySQL itself would use {@code ALGORITHM=COPY}. Only then does it object to the zero dates of
 *     columns that stay as they are, and otherwise it has another error for a NULL.
 * @param undone the change that this one takes back, if what that has lost is to be restored
 */
public record Conversion(
        Map<String, String> sourceColumns,
        String settings,
        boolean copies,
        @Nullable Undone undone) {

    /**
     * An earlier change, whose old definition is the new one now.
     *
     * @param retiredSchemas by a source's schema, the one on its server that holds the table as it was before that change
     */
    public record Undone(Conversion conversion, Map<String, String> retiredSchemas) {}

    public Conversion(Map<String, String> sourceColumns, String settings, boolean copies) {
        this(sourceColumns, settings, copies, null);
    }

    /** The way back. It is strict, so that nothing that was written since is cut. */
    public Conversion reversed(Map<String, String> retiredSchemas) {
        Map<String, String> back = new HashMap<>();
        sourceColumns.forEach((target, source) -> back.put(source, target));
        String strict = settings + "; SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES'";
        return new Conversion(back, strict, true, new Undone(this, retiredSchemas));
    }
}

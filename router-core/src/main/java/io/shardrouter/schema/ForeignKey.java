package io.shardrouter.schema;

import java.util.List;

/**
 * A foreign key from {@code table} to {@code parentTable}.
 *
 * @param onUpdate such as {@code CASCADE}, {@code SET NULL}, {@code RESTRICT} or {@code NO ACTION}
 */
public record ForeignKey(
        String name,
        String table,
        List<String> columns,
        String parentSchema,
        String parentTable,
        List<String> parentColumns,
        String onUpdate,
        String onDelete) {

    /** Whether a change of the parent can change rows of the child. */
    public boolean cascades() {
        return changesChild(onUpdate) || changesChild(onDelete);
    }

    private static boolean changesChild(String action) {
        return action.equals("CASCADE") || action.startsWith("SET ");
    }
}

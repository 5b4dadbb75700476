package io.shardrouter.copy;

import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Carries one table to a new definition or placement. Each target's schema is the job's own, and has the new table
 * without foreign keys and triggers. The copy may add tables there, and {@link HelperColumns}.
 *
 * @param sources all that have the table
 * @param inPlace whether each source feeds the target at its place in the list, on the same server
 * @param conversion null if the columns stay as they are
 * @param acrossTargets those of the new table's {@linkplain Table#globalKeys global keys} that rows may repeat
 */
public record TableChange(
        Table before,
        List<? extends Location> sources,
        Table after,
        List<? extends Location> targets,
        boolean inPlace,
        @Nullable Conversion conversion,
        List<UniqueKey> acrossTargets) {
    public TableChange {
        after = HelperColumns.without(after);
    }
}

package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a statement is going to do.
 *
 * @param change null if the statement concerns home alone, or if home is certain to reject or ignore it
 * @param rehearsal what the change must pass first, if anything
 * @param result a sharded table as {@code CREATE} or {@code ALTER} leaves it, unless its global indexes stay as they are
 * @param outdated the global indexes that must be retired first
 * @param uncheckedInHome whether a statement for home alone must run without MySQL's checks of foreign keys
 * @param notes what the client is told if the statement succeeds
 */
record ChangePlan(
        @Nullable Change change,
        @Nullable Rehearsal rehearsal,
        @Nullable Table result,
        List<GlobalIndex> outdated,

        boolean uncheckedInHome,
        List<String> notes) {

    ChangePlan noting(String note) {
        return new ChangePlan(
                change, rehearsal, result, outdated, uncheckedInHome, note.isEmpty() ? List.of() : List.of(note));
    }

    RuleEdits rules() {
        return change == null ? RuleEdits.NONE : change.rules();
    }

    static ChangePlan of(@Nullable Change change) {
        return new ChangePlan(change, null, null, List.of(), false, List.of());
    }

    static ChangePlan onHome(boolean unchecked) {
        return new ChangePlan(null, null, null, List.of(), unchecked, List.of());
    }
}

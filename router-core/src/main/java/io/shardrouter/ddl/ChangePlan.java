package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a statement is going to do.
 *
 * @param change null if the statement concerns home alone, is left to a job, or if home is certain to reject or ignore it
 * @param rewrite what a job is to make of the table; or what the statement itself makes of it, for undoing that
 * @param onlyIfEmpty whether the table must still be without rows once it is held
 * @param result a sharded table as {@code CREATE} or {@code ALTER} leaves it, unless its global indexes stay as they are
 * @param outdated the global indexes that must be retired first
 * @param uncheckedInHome whether a statement for home alone must run without MySQL's checks of foreign keys
 * @param notes what the client is told if the statement succeeds
 */
record ChangePlan(
        @Nullable Change change,
        @Nullable Rewrite rewrite,
        boolean onlyIfEmpty,
        @Nullable Table result,
        List<GlobalIndex> outdated,
        boolean uncheckedInHome,
        List<Warning> notes) {

    ChangePlan noting(String note) {
        List<Warning> all = new ArrayList<>(notes);
        if (!note.isEmpty()) {
            all.add(new Warning("Note", Refusal.CODE, note));
        }
        return new ChangePlan(change, rewrite, onlyIfEmpty, result, outdated, uncheckedInHome, all);
    }

    ChangePlan recording(@Nullable Rewrite made) {
        return new ChangePlan(change, made, onlyIfEmpty, result, outdated, uncheckedInHome, notes);
    }

    boolean needsJob() {
        return rewrite != null && !rewrite.has(Rewrite.Trait.MADE_IN_PLACE);
    }

    RuleEdits rules() {
        return change != null ? change.rules() : rewrite != null ? rewrite.rules() : RuleEdits.NONE;
    }

    static ChangePlan of(@Nullable Change change) {
        return new ChangePlan(change, null, false, null, List.of(), false, List.of());
    }

    static ChangePlan onHome(boolean unchecked) {
        return new ChangePlan(null, null, false, null, List.of(), unchecked, List.of());
    }

    static ChangePlan byJob(Rewrite rewrite, List<Warning> warnings) {
        return new ChangePlan(null, rewrite, false, null, List.of(), false, warnings);
    }
}

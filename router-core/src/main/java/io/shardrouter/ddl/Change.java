package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.ddl.keys.KeyChecks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A checked DDL statement, with all that another router needs to finish it.
 *
 * @param homeFirst otherwise home comes after the shards
 * @param shardStatement empty if the shards stay as they are
 * @param undoStatement brings a changed schema back without loss; null if nothing can
 * @param shardUndoStatement stands in for that on the shards; null if they need no other
 * @param settings a {@code SET} statement
 * @param tables the tables whose definitions show whether the statement has run
 * @param restartedIds those of the tables whose id sequence must follow the result
 * @param checks what the rows must pass once it is applied, or else it is undone
 */
record Change(
        Kind kind,
        boolean homeFirst,
        String homeStatement,
        String shardStatement,
        @Nullable String undoStatement,
        @Nullable String shardUndoStatement,
        String settings,
        List<String> tables,
        List<String> restartedIds,
        KeyChecks checks,
        RuleEdits rules) {

    /** One that needs no checks, and is undone alike everywhere. */
    Change(
            Kind kind,
            boolean homeFirst,
            String homeStatement,
            String shardStatement,
            @Nullable String undoStatement,
            String settings,
            List<String> tables,
            List<String> restartedIds) {
        this(
                kind,
                homeFirst,
                homeStatement,
                shardStatement,
                undoStatement,
                null,
                settings,
                tables,
                restartedIds,
                KeyChecks.NONE,
                RuleEdits.NONE);
    }

    Change with(RuleEdits edits) {
        return new Change(
                kind,
                homeFirst,
                homeStatement,
                shardStatement,
                undoStatement,
                shardUndoStatement,
                settings,
                tables,
                restartedIds,
                checks,
                edits);
    }

    /** Stored by name. */
    enum Kind {
        /** Runs on home alone, so finishing it only means announcing it. */
        HOME,
        CREATE,
        ALTER,
        DROP,
        RENAME,
        TRUNCATE
    }

    static Change onHome() {
        return new Change(Kind.HOME, true, "", "", null, "", List.of(), List.of());
    }
}

package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.ddl.rewrite.DirectSwap;
import io.shardrouter.schema.Placement;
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
 * @param rules for a table that must be held, as when it is renamed, also an edit that keeps its rule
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
        /** Of triggers or routines that the shards have too; see {@link ProgramRollout}. */
        PROGRAMS,
        /** Changes nothing: it is a {@link TableHold}. */
        HOLD,
        CREATE,
        ALTER,
        /** Of a table for the copies that a job has made; its statement for home is that job's number, or a {@link DirectSwap}. */
        SWAP,
        DROP,
        RENAME,
        TRUNCATE
    }

    /** Whether routers keep statements off its tables until it has ended. {@code HoldStore} says the same in SQL. */
    boolean holdsTables() {
        return kind == Kind.HOLD || (!rules.isEmpty() && kind != Kind.CREATE && kind != Kind.DROP);
    }

    /** The schema version is the one that was raised for it. */
    static Change holding(List<String> tables, long version) {
        return new Change(Kind.HOLD, true, Long.toString(version), "", null, "", tables, List.of());
    }

    /** {@code tables} are held until it has ended. */
    static Change swap(long job, boolean involvesShards, List<String> tables, List<String> restartedIds) {
        String number = Long.toString(job);
        return new Change(
                Kind.SWAP,
                true,
                number,
                involvesShards ? number : "",
                null,
                "SET lock_wait_timeout = " + PrimaryConnections.LOCK_WAIT_SECONDS,
                tables,
                restartedIds);
    }

    static Change swap(DirectSwap swap, List<String> tables) {
        List<String> sharded = swap.parts().stream()
                .map(DirectSwap.Part::rewrite)
                .filter(it -> it.before().placement() == Placement.SHARDED
                        || it.after().placement() == Placement.SHARDED)
                .flatMap(it -> it.rules().tables().stream())
                .toList();
        Change bare = swap(swap.job(), swap.involvesShards(), tables, sharded);
        return new Change(Kind.SWAP, true, swap.stored(), bare.shardStatement, null, bare.settings, tables, sharded)
                .with(swap.rules());
    }

    static Change onHome() {
        return new Change(Kind.HOME, true, "", "", null, "", List.of(), List.of());
    }
}

package io.shardrouter.analyze;

import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where a stored program can run, and what it does with all that it sets off.
 *
 * @param objection follows the program's name in a sentence; null if it can run
 * @param absent a sharded or broadcast table that it names and that does not exist, so that it cannot be judged yet
 * @param key null unless it is a routine of one key
 * @param read the tables that it reads or writes
 * @param setColumns those of NEW that a trigger may set, in lower case
 * @param variables the user variables that it assigns
 * @param callees the routines that it may call
 */
public record ProgramReach(
        Place place,
        @Nullable String objection,
        @Nullable String absent,
        @Nullable ProgramKey key,
        Set<Table> read,
        Set<Table> written,
        Set<String> setColumns,
        Set<String> variables,
        Set<Program> callees,
        Set<Effect> effects) {

    /** Where it finds all that it needs. */
    public enum Place {
        /** It needs no table, or only reads broadcast ones. */
        ANYWHERE,
        /** On the shard of its row, or of one argument. */
        SHARD,
        HOME
    }

    /** What it does besides giving values and writing tables. */
    public enum Effect {
        /** Two calls with the same arguments may differ. */
        VARIES,
        READS_CLOCK,
        WAITS,
        LOCKS,
        USES_LAST_INSERT_ID,
        /** Also by a savepoint. */
        CONTROLS_TRANSACTION,
        /** Some of it is not understood. */
        UNKNOWN
    }

    static ProgramReach refused(String objection) {
        return new ProgramReach(
                Place.HOME,
                objection,
                null,
                null,
                Set.of(),
                Set.of(),
                Set.of(),
                Set.of(),
                Set.of(),
                Set.of(Effect.UNKNOWN));
    }

    public boolean has(Effect effect) {
        return effects.contains(effect);
    }

    /** Whether running it leaves a trace. */
    public boolean changesState() {
        return !written.isEmpty() || !variables.isEmpty() || has(Effect.UNKNOWN);
    }

    public boolean usesShardedTables() {
        return read.stream().anyMatch(table -> table.placement() == Placement.SHARDED);
    }

    /** Throws the {@link Refusal} for a statement that would set the program off. */
    void requireRunnable(Program program) {
        if (objection != null) {
            throw Refusal.of(problem(program));
        }
        if (absent != null) {
            throw Refusal.of(
                    "The %s uses the table %s, which does not exist. Create that first.".formatted(program, absent));
        }
    }

    /** For one that has an objection. */
    public String problem(Program program) {
        return "The %s %s. Change that, or do the work in the application.".formatted(program, objection);
    }
}

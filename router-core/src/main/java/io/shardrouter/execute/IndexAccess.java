package io.shardrouter.execute;

import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.lookup.Locks;
import io.shardrouter.plan.lookup.Sought;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** How far one statement can go by global indexes, and what it needs for that from its {@link Scope}. */
public interface IndexAccess {
    /** What entries tell that are read without locks. */
    enum PlainEntries {
        /** They show just the rows that the statement's other plain reads do. */
        EXACT,
        /** The transaction may have written a row that is younger than its snapshot, and see it without its entry. */
        HINTS,
        /** Their snapshot may be older than the index, or another than that of the rows. */
        NOTHING
    }

    /** Whether the indexes that the statement was planned with still hold. Ask again after reading entries. */
    boolean isOpen();

    PlainEntries plainEntries();

    Locks.Isolation isolation();

    /** Says that the next legs only tell where further ones go. */
    void expectFurtherLegs();

    /** Whether the statement is a plain read that may try {@link #guess}. */
    boolean mayGuess();

    /** Drops all earlier legs, and starts these. They are for one shard, and share a snapshot that no marks vouch for. */
    List<Rows> guess(List<Leg> legs) throws SQLException;

    /** Thrown, it starts the statement again without guesses. */
    SQLException guessFailed();

    /** Call it before legs that may lock in vain. They must change no row, and have ended before they are let go. */
    Trial beginTrial();

    /** The legs since it began. */
    interface Trial {
        /** Frees their locks, on the replica sets where the transaction has nothing else to lose. */
        void letGo() throws SQLException;
    }

    /** Whether a leg that is written next can be all of the statement, and commit by itself. */
    boolean mayWriteAlone();

    /** Runs and commits it. Null if it has matched no row. */
    @Nullable
    Outcome writeAlone(Leg leg) throws SQLException;

    /** The hash of a shard key with which a unique value was last seen. It may well be wrong. */
    OptionalLong lastOwner(Sought value);

    void remember(Sought value, OptionalLong owner);

    /** Like {@link NotLoaded#loading}, but on an event loop it throws. */
    <T> T loading(NotLoaded.Work<T> work) throws SQLException;
}

package io.shardrouter.session;

import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a front end does about a statement. It sees one reply to its end before it gives the session another. */
public sealed interface Reply permits Reply.Done, Reply.Result, Reply.Pending, Forward {

    /** The statement has ended without a result set. */
    record Done(Outcome outcome) implements Reply {}

    /**
     * A result set, which the front end reads on a thread that may block, and always closes.
     *
     * @param rows their columns carry no physical names
     */
    record Result(Rows rows) implements Reply {}

    /** The shards are at work on a query. Only a front end that may not block gets this. */
    non-sealed interface Pending extends Reply {
        /** Calls back once, on any thread: with true if all rows have come and are few, with false if a worker is needed. */
        void whenAnswered(Consumer<Boolean> complete);

        /**
         * After true. Gives a {@link Result}, or a {@link Pending} for a further round; null if {@link #resume} is needed
         * after all. Neither this nor reading its result blocks.
         */
        @Nullable
        Reply tryResume();

        /** Blocks. */
        Reply resume() throws SQLException;
    }
}

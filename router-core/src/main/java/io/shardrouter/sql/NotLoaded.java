package io.shardrouter.sql;

import java.sql.SQLException;

/**
 * Thrown by pure code that needs something from MySQL which is not in memory yet, such as a collation's weights. A
 * caller that may block loads it and tries again; an event loop hands the statement to a worker.
 */
public final class NotLoaded extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Loader loader;

    public NotLoaded(Loader loader) {
        super(null, null, false, false);
        this.loader = loader;
    }

    public void load() throws SQLException {
        loader.load();
    }

    /** Evaluates {@code work}, loading whatever it misses. Blocks. */
    public static <T> T loading(Work<T> work) throws SQLException {
        while (true) {
            try {
                return work.get();
            } catch (NotLoaded missing) {
                missing.load();
            }
        }
    }

    /** After it returns, the same lookup must succeed. */
    public interface Loader {
        void load() throws SQLException;
    }

    /** Work that can be repeated. */
    public interface Work<T> {
        T get() throws SQLException;
    }
}

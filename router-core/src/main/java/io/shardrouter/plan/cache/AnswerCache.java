package io.shardrouter.plan.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.tree.ByServer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The columns that shards have answered recent queries with, where those answers were short and had no warnings. A union
 * keeps only their rough types. Thread-safe, and bounded by the memory that it takes.
 */
public final class AnswerCache {
    private static final int COLUMN_BYTES = 400;
    private static final long MOST_BYTES = 8 << 20;
    /** After a union was in vain, so many short answers must come before the next. */
    private static final int ANSWERS_AFTER_FAILURE = 32;

    private final Cache<Key, Entry> entries;

    private record Key(ByServer query, SessionSettings settings) {}

    private record Entry(List<Column> columns, int answersWanted) {}

    public AnswerCache(long atMost) {
        entries = Caffeine.newBuilder()
                .maximumWeight(Math.min(atMost, MOST_BYTES))
                .<Key, Entry>weigher((key, entry) -> (int) (COLUMN_BYTES * (entry.columns.size() + 1L)
                        + Character.BYTES
                                * (key.settings.weight()
                                        + key.query.items().length()
                                        + key.query.spelledOut().length())))
                .executor(Runnable::run)
                .build();
    }

    /** Null unless its next answer is likely to be short too. */
    public @Nullable List<Column> columnsOf(ByServer query, SessionSettings settings) {
        Entry entry = entries.getIfPresent(key(query, settings));
        return entry == null || entry.answersWanted > 0 ? null : entry.columns;
    }

    public void wasShort(ByServer query, SessionSettings settings, List<Column> columns) {
        entries.asMap()
                .compute(
                        key(query, settings),
                        (key, old) -> new Entry(columns, old == null ? 0 : Math.max(0, old.answersWanted - 1)));
    }

    public void unitedInVain(ByServer query, SessionSettings settings) {
        entries.put(key(query, settings), new Entry(List.of(), ANSWERS_AFTER_FAILURE));
    }

    /** Each statement that reads the clock has a time of its own. */
    private static Key key(ByServer query, SessionSettings settings) {
        return new Key(query, settings.with("timestamp", null));
    }
}

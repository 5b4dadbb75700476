package io.shardrouter.plan.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.view.Dialect;
import io.shardrouter.plan.view.Expansion;
import io.shardrouter.sql.Fingerprint;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The expansions of recent statements that name views. Thread-safe, and bounded by the memory that they take. */
public final class ExpansionCache {
    private static final int BYTES_IN_UNIT = 16;
    private static final int COLUMN_BYTES = 400;
    private static final long MOST_BYTES = 16 << 20;

    private final Cache<Key, Entry> entries;

    private final String database;

    private record Key(String database, Fingerprint fingerprint, Dialect dialect) {}

    /** {@code columns} are those that home announces for the client's own statement. */
    public record Entry(Analysis analysis, Expansion expansion, Analysis onTables, List<Column> columns) {
        /** Empty unless the statement is a query. */
        public List<Column> origins() {
            return analysis.statement() instanceof Query ? columns : List.of();
        }
    }

    public ExpansionCache(long atMost) {
        this(
                Caffeine.newBuilder()
                        .maximumWeight(Math.min(atMost, MOST_BYTES))
                        .<Key, Entry>weigher((key, entry) -> (int) (entry.expansion.bytes()
                                + (long) BYTES_IN_UNIT * (entry.analysis.weight() + entry.onTables.weight())
                                + (long) COLUMN_BYTES * entry.columns.size()))
                        .executor(Runnable::run)
                        .build(),
                "");
    }

    private ExpansionCache(Cache<Key, Entry> entries, String database) {
        this.entries = entries;
        this.database = database;
    }

    /** The same memory, for the statements of another database. */
    public ExpansionCache forDatabase(String name) {
        return new ExpansionCache(entries, name);
    }

    public @Nullable Entry find(Analysis analysis, Tokens tokens, Dialect dialect) {
        Entry entry = entries.getIfPresent(new Key(database, tokens.fingerprint(), dialect));
        return entry != null && entry.analysis == analysis ? entry : null;
    }

    public void keep(Entry entry, Tokens tokens, Dialect dialect) {
        // Another session's temporary table may have other columns.
        if (entry.analysis.cacheable()
                && entry.analysis.traits().unknownTables().isEmpty()) {
            entries.put(new Key(database, tokens.fingerprint(), dialect), entry);
        }
    }
}

package io.shardrouter.analyze;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The analyses of recent statements, by fingerprint. Thread-safe, and bounded by the memory that they take. */
public final class AnalysisCache {
    private static final int BYTES_PER_WEIGHT = 32;
    private static final long MAX_WEIGHT = 2_000_000;

    private final Cache<Object, Analysis> analyses;
    /** Null for the configured one. */
    private final @Nullable String database;

    private final long maxEntryWeight;

    public AnalysisCache() {
        this(MAX_WEIGHT);
    }

    public static AnalysisCache ofAtMost(long bytes) {
        return new AnalysisCache(Math.min(MAX_WEIGHT, bytes / BYTES_PER_WEIGHT));
    }

    private AnalysisCache(AnalysisCache shared, String database) {
        this.analyses = shared.analyses;
        this.maxEntryWeight = shared.maxEntryWeight;
        this.database = database;
    }

    AnalysisCache(long maxWeight) {
        database = null;
        maxEntryWeight = maxWeight / 16;
        analyses = Caffeine.newBuilder()
                .maximumWeight(maxWeight)
                .<Object, Analysis>weigher((key, analysis) -> analysis.weight())
                .executor(Runnable::run)
                .build();
    }

    /**
     * Parses and analyzes the statement, unless that has been done for this very schema. Throws {@link
     * io.shardrouter.sql.NotLoaded}, or a {@link Refusal} for what is not understood or not allowed.
     */
    public Analysis analyze(Tokens tokens, Schema schema) {
        Analysis analysis = cached(tokens, schema);
        if (analysis == null) {
            Access.checkHints(tokens);
            analysis = analyzeOnce(tokens, schema);
            if (analysis.cacheable() && analysis.weight() <= maxEntryWeight) {
                analyses.put(key(tokens), analysis);
            }
        }
        return analysis;
    }

    /** Null where {@link #analyze} would have to parse. */
    public @Nullable Analysis cached(Tokens tokens, Schema schema) {
        Analysis analysis = analyses.getIfPresent(key(tokens));
        if (analysis == null || analysis.schema() != schema) {
            return null;
        }
        Access.checkHints(tokens);
        return analysis;
    }

    /** Analyzes a statement that the router has made itself, and that is unlikely to come again. */
    public static Analysis analyzeOnce(Tokens tokens, Schema schema) {
        return analyzeOnce(tokens, schema, List.of());
    }

    /** The same for one that stands for a write through views with these checks. */
    public static Analysis analyzeOnce(Tokens tokens, Schema schema, List<RowCheck> checks) {
        return new Analysis(Parser.parse(tokens), tokens, schema, checks);
    }

    /** For a created database, within the same memory. */
    public AnalysisCache forDatabase(String name) {
        return new AnalysisCache(this, name);
    }

    private Object key(Tokens tokens) {
        return database == null ? tokens.fingerprint() : Map.entry(database, tokens.fingerprint());
    }

    /** For a created database whose router closes, since its analyses would keep that in memory. */
    public void forget() {
        analyses.asMap()
                .keySet()
                .removeIf(
                        key -> key instanceof Map.Entry<?, ?> of && of.getKey().equals(database));
    }
}

package io.shardrouter.plan.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.read.ReadPlanner;
import io.shardrouter.plan.tree.Descriptions;
import io.shardrouter.plan.tree.Guards;
import io.shardrouter.plan.tree.NoRows;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.write.WritePlanner;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Write;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The trees of recent statements that span locations. Thread-safe, and bounded by the memory that they take. */
public final class TreeCache {
    /** Statements with one fingerprint need different trees where a literal or a setting shapes the plan. */
    private static final int MOST_VARIANTS = 8;

    /** A tree takes up to this many times the memory of its analysis. */
    private static final int TREE_TO_ANALYSIS = 3;

    /** Each number of rows has its own fingerprint; and beside sending more than these, planning costs nothing. */
    private static final int MOST_ROWS = 64;

    private static final int BYTES_IN_UNIT = 16;
    private static final long MOST_BYTES = 64 << 20;

    private final Cache<Object, List<Variant>> variants;
    /** Null for the configured one. */
    private final @Nullable String database;

    private final long maxEntryBytes;

    /** {@code kind} holds whatever else the planner was told. */
    private record Variant(Analysis analysis, Object kind, Guards guards, Operator tree) {
        long bytes() {
            return (1L + TREE_TO_ANALYSIS) * BYTES_IN_UNIT * analysis.weight() + Character.BYTES * guards.weight();
        }
    }

    private TreeCache(TreeCache shared, String database) {
        this.variants = shared.variants;
        this.maxEntryBytes = shared.maxEntryBytes;
        this.database = database;
    }

    public TreeCache(long atMost) {
        database = null;
        long maxBytes = Math.min(atMost, MOST_BYTES);
        maxEntryBytes = maxBytes / 8 / MOST_VARIANTS;
        variants = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .<Object, List<Variant>>weigher((key, all) ->
                        (int) all.stream().mapToLong(Variant::bytes).sum())
                .executor(Runnable::run)
                .build();
    }

    /** May throw {@link NotLoaded}, or a {@link Refusal}. */
    public Operator query(Analysis analysis, Bindings bindings, ReadPlanner.Use use, Descriptions descriptions) {
        return tree(analysis, bindings, use, descriptions, planning -> ReadPlanner.plan(planning, use));
    }

    /** A client's query, if that takes no planning. */
    public @Nullable Operator knownQuery(Analysis analysis, Bindings bindings) {
        return find(known(bindings), analysis, bindings, ReadPlanner.Use.CLIENT);
    }

    /** May throw {@link NotLoaded}. */
    public NoRows noRows(Analysis analysis, Bindings bindings, Descriptions descriptions) {
        return (NoRows) tree(
                analysis, bindings, NoRows.class, descriptions, planning -> new NoRows(planning.describeStatement()));
    }

    /** See {@link WritePlanner#plan}. */
    public Operator write(
            Analysis analysis,
            Bindings bindings,
            boolean locksGaps,
            Descriptions descriptions,
            Function<String, Table> temporaryTables) {
        Function<Planning, Operator> planner = planning -> WritePlanner.plan(planning, locksGaps, temporaryTables);
        boolean bulk = analysis.statement() instanceof Write.Insert insert
                && insert.rows().size() > MOST_ROWS;
        // Temporary tables and stored functions can change their types while the schema stays the same.
        return bulk || analysis.traits().storedFunctions() || namesTemporaryTable(analysis)
                ? planner.apply(new Planning(analysis, bindings, descriptions))
                : tree(analysis, bindings, locksGaps, descriptions, planner);
    }

    private static boolean namesTemporaryTable(Analysis analysis) {
        for (Source source : analysis.resolution().sources()) {
            if (source.kind() == Source.Kind.UNKNOWN) {
                return true;
            }
        }
        return false;
    }

    private Operator tree(
            Analysis analysis,
            Bindings bindings,
            Object kind,
            Descriptions descriptions,
            Function<Planning, Operator> planner) {
        List<Variant> known = known(bindings);
        Operator found = find(known, analysis, bindings, kind);
        if (found != null) {
            return found;
        }
        Planning planning = new Planning(analysis, bindings, descriptions);
        Operator tree = planner.apply(planning);
        Variant made = new Variant(analysis, kind, planning.guards(), tree);
        if (analysis.cacheable() && made.bytes() <= maxEntryBytes) {
            variants.put(
                    key(bindings.tokens()),
                    Stream.concat(Stream.of(made), known.stream().filter(variant -> variant.analysis == analysis))
                            .limit(MOST_VARIANTS)
                            .toList());
        }
        return tree;
    }

    private List<Variant> known(Bindings bindings) {
        return Objects.requireNonNullElse(variants.getIfPresent(key(bindings.tokens())), List.of());
    }

    private static @Nullable Operator find(List<Variant> known, Analysis analysis, Bindings bindings, Object kind) {
        for (Variant variant : known) {
            if (variant.analysis == analysis && variant.kind.equals(kind) && variant.guards.holdFor(bindings)) {
                return variant.tree;
            }
        }
        return null;
    }

    /** For a created database, within the same memory. */
    public TreeCache forDatabase(String name) {
        return new TreeCache(this, name);
    }

    private Object key(Tokens tokens) {
        return database == null ? tokens.fingerprint() : Map.entry(database, tokens.fingerprint());
    }

    /** For a created database whose router closes. */
    public void forget() {
        variants.asMap()
                .keySet()
                .removeIf(
                        key -> key instanceof Map.Entry<?, ?> of && of.getKey().equals(database));
    }
}

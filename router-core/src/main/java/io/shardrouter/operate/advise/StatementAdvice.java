package io.shardrouter.operate.advise;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.catalog.StatementCounts;
import io.shardrouter.catalog.StatementCounts.Count;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.StatementShape;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements that scatter or gather most, and frequent {@code SELECT *} lookups through a secondary index. */
final class StatementAdvice {
    private static final int MOST_OF_A_KIND = 5;
    static final long FREQUENT = 200;

    private StatementAdvice() {}

    /** The counts come longest first. */
    static List<Advice> find(List<Count> counts, Tables tables) throws SQLException {
        List<Advice> scatters = new ArrayList<>();
        List<Advice> gathers = new ArrayList<>();
        List<Advice> lookups = new ArrayList<>();
        for (Count count : counts) {
            Tokens tokens = Lexer.lex(count.shape(), SqlMode.DEFAULT);
            switch (count.tier()) {
                case StatementCounts.ROUTE -> {}
                case "lookup", "gather" -> gathers.add(gather(count));
                default -> {
                    List<Table> sharded = shardedTables(tokens, tables);
                    if (!sharded.isEmpty() && !goesByIndex(analyze(count, tables.schema()))) {
                        scatters.add(scatter(count, sharded));
                    }
                }
            }
            Advice lookup = count.calls() >= FREQUENT ? lookup(count, tokens, tables) : null;
            if (lookup != null) {
                lookups.add(lookup);
            }
        }
        return Stream.of(gathers, scatters, lookups)
                .flatMap(kind -> kind.stream().limit(MOST_OF_A_KIND))
                .toList();
    }

    /** Null for a shape that has lost too much of its statement, or that today's tables do not allow. */
    static @Nullable Analysis analyze(Count count, Schema schema) throws SQLException {
        try {
            return NotLoaded.loading(
                    () -> AnalysisCache.analyzeOnce(Lexer.lex(count.shape(), SqlMode.DEFAULT), schema));
        } catch (Refusal notUnderstood) {
            return null;
        }
    }

    private static boolean goesByIndex(@Nullable Analysis analysis) {
        return analysis != null
                && !analysis.searches().isEmpty()
                && Stream.of(analysis.pins()).allMatch(pin -> findsShards(pin, analysis));
    }

    /** Whether its shard key, or a global index, tells which shards to ask. */
    static boolean findsShards(Analysis.Pin pin, Analysis analysis) {
        return !pin.leaders().isEmpty()
                || analysis.givesValues(List.of(pin.source().key()));
    }

    private static String cost(Count count) {
        return "It ran %s%d time%s since yesterday, for %sms each"
                .formatted(
                        count.tier().equals(StatementCounts.ROUTE) ? "about " : "",
                        count.calls(),
                        count.calls() == 1 ? "" : "s",
                        Words.number(count.micros() / 1000.0 / count.calls()));
    }

    private static Advice scatter(Count count, List<Table> sharded) {
        String keys = sharded.stream()
                .map(table -> table.name() + "." + table.shardKey().name())
                .collect(Collectors.joining(" or "));
        return new Advice(
                "scatter",
                count.shape(),
                cost(count) + ", on several shards. Each new shard can add to its cost.",
                "Name one value of " + keys
                        + " in its WHERE, or keep a table that is sharded by what it searches for.");
    }

    private static Advice gather(Count count) {
        return new Advice(
                "gather",
                count.shape(),
                cost(count) + ", and moved rows from the shards to one server.",
                "Join and group on the shard keys, make small tables broadcast, or filter more. explain shows what it moves.");
    }

    private static List<Table> shardedTables(Tokens tokens, Tables tables) {
        Set<Table> found = new LinkedHashSet<>();
        for (int i = 0; i < tokens.count(); i++) {
            Table table = tableAt(tokens, i, tables);
            if (table != null && table.placement() == Placement.SHARDED) {
                found.add(table);
            }
        }
        return List.copyOf(found);
    }

    private static @Nullable Table tableAt(Tokens tokens, int i, Tables tables) {
        Tables.Entry entry = tokens.isName(i) ? tables.named(tokens.name(i)) : null;
        return entry == null ? null : entry.table();
    }

    private static @Nullable Advice lookup(Count count, Tokens tokens, Tables tables) {
        int from = tokens.is(1, "*") ? 2 : 4;
        if (!StatementShape.selectsAll(tokens) || !tokens.is(from, "FROM")) {
            return null;
        }
        Table table = tableAt(tokens, tokens.is(from + 2, ".") ? from + 3 : from + 1, tables);
        Index index = table == null ? null : secondaryIndex(table, StatementShape.pinnedColumns(tokens, from));
        if (table == null || index == null) {
            return null;
        }
        return new Advice(
                "select-star",
                count.shape(),
                cost(count) + ". It finds each row in the index " + index.name()
                        + ", and then searches the primary key for its other columns.",
                "Select only the columns that you need, and cover them to save the second search: ALTER TABLE %s ADD INDEX (%s, ...)."
                        .formatted(
                                Quote.name(table.name()),
                                index.columns().stream().map(Quote::name).collect(Collectors.joining(", "))));
    }

    /** The one that the lookup would use, unless the primary key does as well or the index has every column already. */
    private static @Nullable Index secondaryIndex(Table table, Set<String> pinned) {
        Index primary = table.primaryKey();
        int most = primary == null ? 0 : pinnedPrefix(primary, pinned);
        if (primary != null && most == primary.parts().size()) {
            return null;
        }
        Index best = null;
        for (Index index : table.indexes()) {
            if (pinnedPrefix(index, pinned) > most) {
                best = index;
                most = pinnedPrefix(index, pinned);
            }
        }
        Index used = best;
        boolean covering = used != null
                && table.visibleColumns().stream()
                        .allMatch(column ->
                                used.covers(column.name()) || (primary != null && primary.covers(column.name())));
        return covering ? null : used;
    }

    private static int pinnedPrefix(Index index, Set<String> pinned) {
        return (int) index.parts().stream()
                .map(Index.Part::column)
                .takeWhile(column -> column != null && pinned.contains(column.toLowerCase(Locale.ROOT)))
                .count();
    }
}

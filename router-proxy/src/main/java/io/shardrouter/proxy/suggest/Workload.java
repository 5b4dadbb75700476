package io.shardrouter.proxy.suggest;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Source;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableRef;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The statements that an application has sent, as far as they concern its tables. */
final class Workload {
    private static final int DEEPEST_VIEW = 8;
    private static final int LONGEST_EXPANSION = 100_000;
    private static final Set<String> ON_ROWS =
            Set.of("SELECT", "WITH", "(", "TABLE", "INSERT", "REPLACE", "UPDATE", "DELETE", "CALL");

    private final SourceSchema schema;
    private final List<Usage> usages = new ArrayList<>();
    private final Map<Table, List<Usage>> byTable = new HashMap<>();
    private final double runs;

    Workload(SourceSchema schema, List<Digest> digests) {
        this.schema = schema;
        digests.stream().map(this::usageOf).filter(Objects::nonNull).forEach(usages::add);
        dropLoading();
        usages.forEach(usage -> usage.tables()
                .forEach(table ->
                        byTable.computeIfAbsent(table, key -> new ArrayList<>()).add(usage)));
        runs = runs(usages, usage -> true);
    }

    /** Null for what has nothing to do with the tables' rows. */
    private @Nullable Usage usageOf(Digest digest) {
        Tokens start = Lexer.lex(digest.text(), SqlMode.DEFAULT);
        if (ON_ROWS.stream().noneMatch(word -> start.is(0, word))) {
            return null;
        }
        for (String sql : start.is(0, "CALL") ? List.<String>of() : digest.readings()) {
            Tokens tokens = withoutViews(Lexer.lex(sql, SqlMode.DEFAULT));
            Analysis analysis = analyze(tokens, schema.unsharded());
            if (analysis != null && analysis.traits().unknownTables().isEmpty()) {
                return analysis.needsTables() ? new Usage(digest, schema, tokens, analysis) : null;
            }
        }
        boolean ours = start.is(0, "CALL")
                || !digest.textIsWhole()
                || IntStream.range(0, start.count())
                        .anyMatch(i -> start.isName(i)
                                && (schema.table(start.name(i)) != null || schema.view(start.name(i)) != null));
        return ours ? new Usage(digest, schema, start, null) : null;
    }

    /** Null for what the router cannot parse, or would refuse. */
    static @Nullable Analysis analyze(Tokens tokens, Schema schema) {
        try {
            return NotLoaded.loading(() -> AnalysisCache.analyzeOnce(tokens, schema));
        } catch (Refusal | SQLException notUnderstood) {
            return null;
        }
    }

    /** A query with derived tables in place of its views. */
    private Tokens withoutViews(Tokens given) {
        Tokens tokens = given;
        for (int depth = 0;
                depth < DEEPEST_VIEW && tokens.sql().length() < LONGEST_EXPANSION && namesView(tokens);
                depth++) {
            Analysis analysis = analyze(tokens, schema.unsharded());
            if (analysis == null || !(analysis.statement() instanceof Query)) {
                break;
            }
            Splicer splicer = tokens.splicer();
            for (Source source : analysis.resolution().sources()) {
                String query = source.kind() == Source.Kind.UNKNOWN && source.ref() instanceof TableRef.Table ref
                        ? schema.view(ref.name().name().text())
                        : null;
                if (query != null) {
                    splicer.replace(source.ref(), "(" + query + ") AS " + Quote.name(source.alias()));
                }
            }
            String expanded = splicer.render();
            if (analysis.traits().unknownTables().isEmpty()) {
                break;
            }
            tokens = Lexer.lex(expanded, SqlMode.DEFAULT);
        }
        return tokens;
    }

    private boolean namesView(Tokens tokens) {
        return IntStream.range(0, tokens.count())
                .anyMatch(i -> tokens.isName(i) && schema.view(tokens.name(i)) != null);
    }

    /** Inserts that had ended before anything else began have filled the database, and say nothing about its use. */
    private void dropLoading() {
        // A loader may count its rows now and then.
        double regular = runs(usages, usage -> !usage.isInsert()) / 100;
        double begun = usages.stream()
                .filter(usage -> !usage.isInsert() && usage.digest.runs() >= regular)
                .mapToDouble(usage -> usage.digest.firstSeen())
                .min()
                .orElse(Double.POSITIVE_INFINITY);
        usages.removeIf(usage -> usage.isInsert() && usage.digest.lastSeen() < begun);
    }

    boolean isEmpty() {
        return byTable.isEmpty();
    }

    List<Usage> all() {
        return usages;
    }

    List<Usage> on(Table table) {
        return byTable.getOrDefault(table, List.of());
    }

    double runs() {
        return runs;
    }

    static double runs(List<Usage> usages, Predicate<Usage> which) {
        return usages.stream()
                .filter(which)
                .mapToDouble(usage -> usage.digest.runs())
                .sum();
    }

    /** Of all statements, those that name a table. */
    double share(Table table) {
        return runs(on(table), usage -> true) / Math.max(1, runs);
    }

    double writes(Table table) {
        return runs(on(table), usage -> usage.written.contains(table));
    }

    /** Whether most of its writes add rows that stay. */
    boolean grows(Table table) {
        double added = runs(on(table), usage -> usage.written.contains(table) && usage.onlyAddsRows());
        double deleted = runs(on(table), usage -> usage.written.contains(table) && usage.isDelete());
        return added - deleted > writes(table) / 4;
    }

    /** Of the statements that search a table, those that have a value for the column. */
    double shareGiving(Place place) {
        return shareOfSearches(place.table(), (usage, read) -> read.given().contains(place.column()));
    }

    /** Those that join on it. */
    double shareJoining(Place place) {
        return shareOfSearches(
                place.table(),
                (usage, read) -> !usage.narrowing(read, place.column()).isEmpty());
    }

    private double shareOfSearches(Table table, BiPredicate<Usage, Usage.Read> test) {
        Predicate<Usage.Read> searches = read -> read.table() == table && !read.inserted();
        double all = runs(on(table), usage -> usage.reads.stream().anyMatch(searches));
        return runs(on(table), usage -> usage.reads.stream().filter(searches).anyMatch(read -> test.test(usage, read)))
                / Math.max(1, all);
    }
}

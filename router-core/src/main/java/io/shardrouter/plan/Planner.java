package io.shardrouter.plan;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Traits;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Decides whether one location can answer a statement. Never blocks, but may throw {@link io.shardrouter.sql.NotLoaded}. */
public final class Planner {
    private Planner() {}

    /** For queries, writes, EXPLAIN, and those other statements that hold expressions. */
    public static Plan plan(Analysis analysis, Bindings bindings) {
        Statement statement = analysis.statement();
        if (!analysis.viewsToExpand().isEmpty()) {
            throw Refusal.of(
                    "The view %s cannot be used in this place, since its rows lie on the shards. Name its tables."
                            .formatted(analysis.viewsToExpand().get(0).table()));
        }
        if (statement instanceof Write) {
            return WriteRouter.plan(analysis, bindings);
        }
        if (statement instanceof Command.Explain explain) {
            return explain(explain, analysis, bindings);
        }
        Plan.Route route = route(analysis, bindings);
        if (route != null) {
            return route;
        }
        if (statement instanceof Query) {
            return new Plan.Spread(analysis, bindings);
        }
        throw Refusal.of("A subquery of this statement spans shards. Put its value into a variable first, with SET.");
    }

    /** For any route, though only an INSERT into home can make its server generate an id. */
    public static InsertId insertIdOf(Plan.Route route) {
        Analysis analysis = route.analysis();
        return analysis.statement() instanceof Write ? WriteRouter.insertIdOf(route) : InsertId.NOT_GENERATED;
    }

    /**
     * The one location that has every row which the statement's conditions admit, or null if there is none. It does not
     * look at what a write does: the target of an INSERT counts as a table without conditions.
     */
    public static Plan.@Nullable Route route(Analysis analysis, Bindings bindings) {
        Analysis.Pin[] pins = analysis.pins();
        Layout layout = bindings.layout();
        if (analysis.programs().isPinned()) {
            return byArguments(analysis, bindings);
        }
        if (pins.length == 0) {
            return new Plan.Route(
                    analysis, bindings, analysis.needsHome() ? layout.home() : null, OptionalLong.empty());
        }
        OptionalLong hash = analysis.needsHome() ? OptionalLong.empty() : soleHash(pins, bindings);
        if (hash.isPresent()) {
            return new Plan.Route(analysis, bindings, layout.shards().shardOf(hash.getAsLong()), hash);
        }
        BitSet shards = new BitSet();
        for (Analysis.Pin pin : pins) {
            shards.or(pin.places(bindings));
        }
        if (shards.isEmpty()) {
            // No row can match, so home's empty tables are as good as any.
            return new Plan.Route(
                    analysis,
                    bindings,
                    analysis.needsHome() || analysis.programs().callsOnShards() ? layout.home() : null,
                    OptionalLong.empty());
        }
        return shards.cardinality() > 1 || analysis.needsHome()
                ? null
                : new Plan.Route(
                        analysis, bindings, layout.shards().shards().get(shards.nextSetBit(0)), OptionalLong.empty());
    }

    /** The shard of the routines' arguments, if all else lies there too. */
    private static Plan.@Nullable Route byArguments(Analysis analysis, Bindings bindings) {
        ShardMap map = bindings.layout().shards();
        long[] hashes = analysis.programs().hashes(bindings);
        BitSet shards = new BitSet();
        for (long hash : hashes) {
            shards.set(map.indexOf(hash));
        }
        for (Analysis.Pin pin : analysis.pins()) {
            shards.or(pin.places(bindings));
        }
        boolean oneKey = hashes.length == 1 && analysis.pins().length == 0;
        return shards.cardinality() > 1 || analysis.needsHome()
                ? null
                : new Plan.Route(
                        analysis,
                        bindings,
                        map.shardOf(hashes[0]),
                        oneKey ? OptionalLong.of(hashes[0]) : OptionalLong.empty());
    }

    private static OptionalLong soleHash(Analysis.Pin[] pins, Bindings bindings) {
        OptionalLong sole = OptionalLong.empty();
        for (Analysis.Pin pin : pins) {
            Expr key = pin.soleKey();
            if (key == null) {
                return OptionalLong.empty();
            }
            Table table = pin.source().table();
            Value value = bindings.keyValue(key, table);
            OptionalLong hash = value instanceof Value.Null
                    ? OptionalLong.empty()
                    : table.hasher().forLookup(value);
            if (hash.isEmpty() || (sole.isPresent() && !sole.equals(hash))) {
                return OptionalLong.empty();
            }
            sole = hash;
        }
        return sole;
    }

    private static Plan explain(Command.Explain explain, Analysis analysis, Bindings bindings) {
        Plan.Explain.Format format = format(explain, bindings.tokens());
        if (format == null) {
            // MySQL has an error for that.
            return new Plan.Route(analysis, bindings, bindings.layout().home(), OptionalLong.empty());
        }
        if ((explain.analyze() || explain.format() >= 0) && explain.statement() instanceof Query) {
            Plan.Route route = route(analysis, bindings);
            if (route != null) {
                return route;
            }
        }
        if (explain.analyze()
                && !(format == Plan.Explain.Format.TREE && onlyReads(explain.statement(), analysis.traits()))) {
            throw Refusal.of(
                    "Across shards, EXPLAIN ANALYZE works only as a tree, and for a query that changes nothing. Use plain EXPLAIN.");
        }
        String sql = bindings.tokens().splicer().inline(bindings.parameters()).render(explain.statement());
        Tokens tokens = Lexer.lex(sql, bindings.tokens().mode());
        Analysis explained = AnalysisCache.analyzeOnce(tokens, analysis.schema(), analysis.checks());
        return new Plan.Explain(
                plan(explained, new Bindings(tokens, Parameters.NONE, bindings.facts(), bindings.layout())),
                format,
                explain.analyze());
    }

    private static Plan.Explain.@Nullable Format format(Command.Explain explain, Tokens tokens) {
        if (explain.format() < 0) {
            return explain.analyze() ? Plan.Explain.Format.TREE : Plan.Explain.Format.TRADITIONAL;
        }
        return Arrays.stream(Plan.Explain.Format.values())
                .filter(format -> format.name().equalsIgnoreCase(tokens.name(explain.format())))
                .findFirst()
                .orElse(null);
    }

    private static boolean onlyReads(Statement statement, Traits traits) {
        return statement instanceof Query
                && !traits.sideEffects()
                && !traits.setsLastInsertId()
                && !traits.calcFoundRows()
                && traits.assignedVariables().isEmpty();
    }

    /** The statement for home's tables, with its markers: preparing it there gives its columns, or MySQL's error. */
    public static String describable(Analysis analysis, Bindings bindings) {
        return analysis.sql(bindings, bindings.layout().home(), false);
    }

    /** A query without markers that selects some expressions of another statement, to be planned like any other. */
    public static Tokens selecting(List<Expr> expressions, Tokens tokens, Parameters parameters) {
        Splicer splicer = tokens.splicer().inline(parameters);
        StringJoiner sql = new StringJoiner(", ", "SELECT ", "");
        expressions.forEach(expr -> sql.add(splicer.render(expr)));
        return Lexer.lex(sql.toString(), tokens.mode());
    }
}

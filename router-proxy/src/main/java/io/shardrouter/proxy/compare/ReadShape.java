package io.shardrouter.proxy.compare;

import io.shardrouter.analyze.Rewrites;
import io.shardrouter.analyze.Traits;
import io.shardrouter.sql.Functions;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.Window;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a read's text says about replaying it, and about how alike two right answers must be. Pure. */
final class ReadShape {
    /** Begins a read that the application has never sent, since the source records it too. */
    static final String REWRITTEN = "/* import --compare, in total order */ ";

    private static final Set<String> ABOUT_THE_SESSION = Set.of(
            "CONNECTION_ID",
            "CURRENT_ROLE",
            "CURRENT_USER",
            "DATABASE",
            "FOUND_ROWS",
            "LAST_INSERT_ID",
            "PS_CURRENT_THREAD_ID",
            "ROW_COUNT",
            "SCHEMA",
            "SESSION_USER",
            "SYSTEM_USER",
            "USER",
            "VERSION");

    private static final Set<String> COLLECTING =
            Set.of("GROUP_CONCAT", "JSON_ARRAYAGG", "JSON_OBJECTAGG", "ST_COLLECT");

    private static final Set<String> BY_POSITION =
            Set.of("FIRST_VALUE", "LAG", "LAST_VALUE", "LEAD", "NTH_VALUE", "NTILE", "ROW_NUMBER");

    private final Tokens tokens;
    private final Query query;
    private final List<Node> nodes;

    /** Those that it names. */
    private final List<ReadShape> views;

    ReadShape(Tokens tokens, Query query, List<ReadShape> views) {
        this.views = views;
        this.tokens = tokens;
        this.query = query;
        this.nodes = Nodes.all(query, Node.class);
    }

    /** Why it must not be replayed; null if it only reads. The stored functions that it calls are judged apart. */
    @Nullable
    String sideEffect() {
        for (Node node : nodes) {
            if (node instanceof Query.Lock) {
                return "It locks rows.";
            }
            if (node instanceof Query.Into || node instanceof Expr.Assign) {
                return "It stores its result.";
            }
            if (node instanceof Expr.Call call
                    && (Functions.hasSideEffects(call.name())
                            || Traits.setsLastInsertId(call)
                            || call.name().equals("LOAD_FILE"))) {
                return "It calls " + call.name() + ".";
            }
        }
        return views.stream()
                .map(ReadShape::sideEffect)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** The clock does not count, since it is set alike on both sides. */
    boolean varies() {
        return views.stream().anyMatch(ReadShape::varies)
                || nodes.stream()
                        .anyMatch(node -> node instanceof Expr.SystemVariable
                                || (node instanceof Expr.Call call
                                        && (Functions.isNondeterministic(call.name())
                                                || ABOUT_THE_SESSION.contains(call.name()))));
    }

    /** Whether values, or which rows there are, may depend on an order that no {@code ORDER BY} of the whole can settle. */
    boolean leavesValuesOpen() {
        return views.stream().anyMatch(view -> view.leavesValuesOpen() || view.isLimited())
                || nodes.stream()
                        .anyMatch(node -> (node instanceof Query inner && !inner.equals(query) && inner.limit() != null)
                                || (node instanceof Expr.Aggregate all && COLLECTING.contains(all.name()))
                                || (node instanceof Expr.Call call
                                        && call.name().equals("ANY_VALUE"))
                                || (node instanceof Expr.WindowCall call
                                        && (BY_POSITION.contains(call.name()) || COLLECTING.contains(call.name())))
                                || (node instanceof Window window
                                        && IntStream.rangeClosed(window.first(), window.last())
                                                .anyMatch(i -> tokens.is(i, "ROWS"))));
    }

    /** Whether one row stands for several, so that MySQL may pick any of values that are equal. */
    boolean groups() {
        return views.stream().anyMatch(ReadShape::groups)
                || nodes.stream()
                        .anyMatch(node -> node instanceof Expr.Aggregate
                                || node instanceof QueryBody.GroupBy
                                || node instanceof QueryBody.SetOperation
                                || (node instanceof QueryBody.Select select && select.distinct()));
    }

    boolean isOrdered() {
        return query.orderBy() != null;
    }

    boolean isLimited() {
        return query.limit() != null;
    }

    /** The same read, with ties in its order settled by all its columns. */
    ReadShape inTotalOrder(int columns) {
        String all =
                IntStream.rangeClosed(1, columns).mapToObj(Integer::toString).collect(Collectors.joining(", "));
        OrderBy order = query.orderBy();
        Splicer text = order != null
                ? tokens.splicer().insertAfter(order.last(), ", " + all)
                : tokens.splicer().insertAfter(query.body().last(), " ORDER BY " + all);
        Tokens ordered = Lexer.lex(REWRITTEN + text.render(), tokens.mode());
        return new ReadShape(ordered, (Query) Parser.parse(ordered), views);
    }

    /** With another name wherever it names this database. */
    String sql(String database, String instead) {
        Splicer text = tokens.splicer();
        for (Node node : nodes) {
            Name schema = node instanceof TableName table ? table.schema() : Rewrites.qualifier(node);
            if (schema != null && schema.text().equals(database)) {
                text.replace(schema.token(), schema.token(), Quote.name(instead));
            }
        }
        return text.render();
    }

    String sql() {
        return tokens.sql();
    }
}

package io.shardrouter.plan.read;

import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Traits;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.tree.Fetch;
import io.shardrouter.plan.tree.Limit;
import io.shardrouter.plan.tree.OnMysql;
import io.shardrouter.plan.tree.Operator;
import io.shardrouter.plan.tree.PlanNode;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.RowLimit;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.With;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes the operator that has one MySQL do all that is left above the fragments. It takes any tree. */
final class FinishOnMysql {
    /** All that bear on a query, but ONLY_FULL_GROUP_BY: home has checked that, with keys that the copies lack. */
    private static final List<String> SQL_MODES = List.of("""
            ALLOW_INVALID_DATES ANSI_QUOTES ERROR_FOR_DIVISION_BY_ZERO HIGH_NOT_PRECEDENCE IGNORE_SPACE \
            NO_BACKSLASH_ESCAPES NO_UNSIGNED_SUBTRACTION NO_ZERO_DATE NO_ZERO_IN_DATE PAD_CHAR_TO_FULL_LENGTH \
            PIPES_AS_CONCAT REAL_AS_FLOAT STRICT_ALL_TABLES STRICT_TRANS_TABLES TIME_TRUNCATE_FRACTIONAL""".split(" "));

    /** The connection for temporary tables has neither the statement's transaction nor its snapshots. */
    static final String FUNCTION_NEEDS_ROWS =
            "A stored function that reads tables must run beside its rows, and this query is"
                    + " finished in one MySQL. Use a join in its place, or two statements.";

    private FinishOnMysql() {}

    static void requireMovable(Planning planning) {
        Traits traits = planning.traits();
        List<With.Cte> unread = UnreadCtes.of(planning);
        boolean temporary = planning.resolution().sources().stream()
                .anyMatch(source -> source.kind() == Source.Kind.UNKNOWN && !Locality.isWithin(source.ref(), unread));
        if (planning.analysis().programs().callsUseTables()
                && !planning.analysis().programs().needsHome()) {
            throw Refusal.of(FUNCTION_NEEDS_ROWS);
        }
        String what = planning.analysis().programs().needsHome()
                ? "A stored function that needs home"
                : traits.namedLocks()
                        ? "A named lock"
                        : traits.systemViews() ? "information_schema" : temporary ? "This temporary table" : null;
        if (what != null) {
            throw Refusal.of(what + " cannot be used in one statement with sharded tables. Use two statements.");
        }
    }

    static Operator of(PlanNode root, List<Column> described, Planning planning) {
        Query query = planning.query();
        List<Fragment> fragments = new ArrayList<>(Fragments.all(root, planning));
        FinalQuery.requireFewTables(fragments.size());
        Paging paging = Paging.of(planning, fragments);
        FinalQuery finalQuery = new FinalQuery(planning, fragments);
        String sql = finalQuery.sql(query);
        fragments.removeIf(fragment -> finalQuery.tablesOf(fragment).isEmpty());
        FetchOrder order = new FetchOrder(planning, fragments, paging == null ? null : paging.fragment());
        List<Fragment> sorted = order.sorted(fragments);
        Set<Field> searched = SearchedFields.of(planning, fragments);
        List<Fetch> fetches = new ArrayList<>();
        for (Fragment fragment : sorted) {
            List<Fetch.From> lookups = order.linksTo(fragment).stream()
                    .filter(link -> Pushdown.isUnderstood(planning) && sorted.indexOf(link.from()) < fetches.size())
                    .map(link -> lookup(link, sorted.indexOf(link.from()), finalQuery))
                    .toList();
            List<Fetch.Bound> bounds = fragment.pushed.bounds().stream()
                    .map(bound -> bound(bound, fragment, finalQuery, planning))
                    .toList();
            fetches.add(new FetchWriter(planning, fragment)
                    .write(finalQuery.tablesOf(fragment), searched, lookups, bounds));
        }
        boolean skips = query.limit() != null && query.limit().offset() != null;
        OnMysql finish = new OnMysql(
                List.copyOf(fetches),
                planning.finish(sql),
                SQL_MODES.stream().filter(planning.settings()::sqlMode).collect(Collectors.joining(",")),
                described,
                planning.traits().calcFoundRows() || skips,
                paging == null ? null : paging.page(sorted.indexOf(paging.fragment()), sql, planning));
        return root instanceof Logical.Limit limit
                        && !limit.rows().isWritten()
                        && !limit.rows().equals(RowLimit.ALL)
                ? new Limit(finish, limit.rows())
                : finish;
    }

    private static Fetch.From lookup(FetchOrder.Link link, int fetch, FinalQuery finalQuery) {
        Fragment from = link.from();
        String label = Quote.name(finalQuery.tablesOf(from).get(0), from.columnName(link.key()));
        return new Fetch.From(
                fetch,
                Indexes.lookup(
                        link.field(),
                        link.to().typeOf(link.field()),
                        from.carried.indexOf(link.key()),
                        from.typeOf(link.key()),
                        label));
    }

    private static Fetch.Bound bound(ScalarBound bound, Fragment fragment, FinalQuery finalQuery, Planning planning) {
        Expr.Comparison.Operator operator = bound.operator();
        return new Fetch.Bound(
                bound.field().sql(),
                fragment.typeOf(bound.field()),
                operator != Expr.Comparison.Operator.LESS && operator != Expr.Comparison.Operator.LESS_OR_EQUAL,
                operator != Expr.Comparison.Operator.GREATER && operator != Expr.Comparison.Operator.GREATER_OR_EQUAL,
                planning.finish("SELECT " + finalQuery.written(bound.subquery())));
    }
}

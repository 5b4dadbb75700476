package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.FileFormat;
import io.shardrouter.sql.ast.LimitClause;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.OrderBy;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.QueryBody.SetOperation;
import io.shardrouter.sql.ast.TableAlias;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.Window;
import io.shardrouter.sql.ast.With;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses queries and their clauses. */
final class QueryParser {
    private static final Set<String> SELECT_OPTIONS = Keywords.words("""
            ALL DISTINCT DISTINCTROW HIGH_PRIORITY STRAIGHT_JOIN SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT
            SQL_NO_CACHE SQL_CALC_FOUND_ROWS
            """);

    private final Cursor in;
    private final ExprParser exprs;
    private final FromParser tables;
    private boolean intoAllowed;
    private Query.@Nullable Into into;

    QueryParser(Cursor in) {
        this.in = in;
        this.exprs = new ExprParser(in, this);
        this.tables = new FromParser(in, exprs, this);
    }

    ExprParser exprs() {
        return exprs;
    }

    FromParser tables() {
        return tables;
    }

    /** A query that is a statement of its own, and so may have INTO. */
    Query statement(@Nullable With with) {
        intoAllowed = true;
        Query query = query(with);
        return new Query(
                query.first(), query.last(), with, query.body(), query.orderBy(), query.limit(), query.locks(), into);
    }

    Query query() {
        in.descend();
        Query query = query(with());
        in.ascend();
        return query;
    }

    Expr.Subquery subquery() {
        int first = in.expect("(");
        boolean allowed = intoAllowed;
        intoAllowed = false;
        Query query = query();
        intoAllowed = allowed;
        return new Expr.Subquery(first, in.expect(")"), query);
    }

    private Query query(@Nullable With with) {
        int first = with == null ? in.index() : with.first();
        QueryBody body = setOperation(false);
        OrderBy orderBy = orderBy();
        LimitClause limit = limit(true);
        into();
        List<Query.Lock> locks = new ArrayList<>();
        while (in.at("FOR") || in.at("LOCK")) {
            locks.add(lock());
        }
        into();
        return new Query(first, in.previous(), with, body, orderBy, limit, List.copyOf(locks), null);
    }

    @Nullable
    With with() {
        int first = in.index();
        if (!in.accept("WITH")) {
            return null;
        }
        boolean recursive = in.accept("RECURSIVE");
        List<With.Cte> ctes = in.list(this::cte);
        return new With(first, in.previous(), recursive, ctes);
    }

    private With.Cte cte() {
        Name name = in.name();
        List<Name> columns = in.optionalNames();
        in.expect("AS");
        Query query = subquery().query();
        return new With.Cte(name.token(), in.previous(), name, columns, query);
    }

    /** INTERSECT binds more tightly than UNION and EXCEPT. */
    private QueryBody setOperation(boolean intersect) {
        List<QueryBody> operands = new ArrayList<>();
        List<SetOperation.Operator> operators = new ArrayList<>();
        while (true) {
            operands.add(intersect ? primary() : setOperation(true));
            boolean more = intersect ? in.at("INTERSECT") : in.at("UNION") || in.at("EXCEPT");
            if (!more) {
                break;
            }
            if (intoAllowed && into != null) {
                throw in.unexpected();
            }
            String operator = in.tokens.keyword(in.take());
            boolean all = !in.acceptAny("DISTINCT", "DISTINCTROW") && in.accept("ALL");
            operators.add(SetOperation.Operator.valueOf(all ? operator + "_ALL" : operator));
        }
        QueryBody first = operands.get(0);
        return operators.isEmpty()
                ? first
                : new SetOperation(first.first(), in.previous(), List.copyOf(operands), List.copyOf(operators));
    }

    private QueryBody primary() {
        int first = in.index();
        if (in.accept("(")) {
            Query query = query();
            return new QueryBody.Nested(first, in.expect(")"), query);
        }
        if (in.accept("TABLE")) {
            TableName name = in.tableName();
            TableRef.Table table = new TableRef.Table(name.first(), name.last(), name, List.of(), null);
            return new QueryBody.ExplicitTable(first, name.last(), table);
        }
        if (in.accept("VALUES")) {
            List<Expr.Row> rows = in.list(() -> row(true));
            return new QueryBody.Values(first, in.previous(), rows);
        }
        return select();
    }

    Expr.Row row(boolean withKeyword) {
        int first = in.index();
        if (withKeyword) {
            in.expect("ROW");
        }
        in.expect("(");
        List<Expr> items = in.at(")") ? List.of() : in.list(exprs::exprOrDefault);
        return new Expr.Row(first, in.expect(")"), items);
    }

    private QueryBody select() {
        int first = in.expect("SELECT");
        boolean distinct = false;
        int calcFoundRows = -1;
        while (SELECT_OPTIONS.contains(in.keyword())) {
            distinct |= in.keyword().startsWith("DISTINCT");
            calcFoundRows = in.at("SQL_CALC_FOUND_ROWS") ? in.index() : calcFoundRows;
            in.take();
        }
        int firstItem = in.index();
        List<QueryBody.SelectItem> items = in.list(() -> item(firstItem));
        int last = in.previous();
        into();
        int afterInto = in.index();
        List<TableRef> from = in.accept("FROM") && !in.accept("DUAL") ? tables.list() : List.of();
        Expr where = exprs.after("WHERE");
        QueryBody.GroupBy groupBy = groupBy();
        Expr having = exprs.after("HAVING");
        List<QueryBody.NamedWindow> windows = in.accept("WINDOW") ? in.list(this::namedWindow) : List.of();
        last = in.index() > afterInto ? in.previous() : last;
        return new QueryBody.Select(first, last, distinct, calcFoundRows, items, from, where, groupBy, having, windows);
    }

    private QueryBody.SelectItem item(int firstItem) {
        int first = in.index();
        Expr.Star star = star(first == firstItem);
        if (star != null) {
            return new QueryBody.SelectItem(first, star.last(), star, null);
        }
        Expr expr = exprs.expr();
        Name alias = null;
        if (in.accept("AS") || in.atName() || in.kind() == TokenKind.STRING) {
            Name written = in.kind() == TokenKind.STRING ? new Name(in.index(), in.tokens.name(in.take())) : in.name();
            // MySQL drops the white space that an alias starts with.
            alias = new Name(written.token(), Labels.withoutLeadingSpace(written.text()));
        }
        return new QueryBody.SelectItem(first, in.previous(), expr, alias);
    }

    private Expr.@Nullable Star star(boolean firstItem) {
        int first = in.index();
        if (firstItem && in.accept("*")) {
            return new Expr.Star(first, first, null, null);
        }
        if (!in.at(1, ".") || !(in.at(2, "*") || (in.at(3, ".") && in.at(4, "*")))) {
            return null;
        }
        TableAlias table = tables.alias();
        return new Expr.Star(first, table.last(), table.schema(), table.name());
    }

    private QueryBody.@Nullable GroupBy groupBy() {
        int first = in.index();
        if (!in.accept("GROUP", "BY")) {
            return null;
        }
        if (in.accept("ROLLUP", "(")) {
            List<Expr> items = exprs.list();
            return new QueryBody.GroupBy(first, in.expect(")"), items, true);
        }
        List<Expr> items = exprs.list();
        boolean rollup = in.accept("WITH", "ROLLUP");
        return new QueryBody.GroupBy(first, in.previous(), items, rollup);
    }

    @Nullable
    OrderBy orderBy() {
        int first = in.index();
        if (!in.accept("ORDER", "BY")) {
            return null;
        }
        List<OrderBy.Item> items = in.list(this::orderItem);
        return new OrderBy(first, in.previous(), items);
    }

    private OrderBy.Item orderItem() {
        Expr expr = exprs.expr();
        boolean descending = !in.accept("ASC") && in.accept("DESC");
        return new OrderBy.Item(expr.first(), in.previous(), expr, descending);
    }

    @Nullable
    LimitClause limit(boolean offsetAllowed) {
        int first = in.index();
        if (!in.accept("LIMIT")) {
            return null;
        }
        Expr count = limitValue();
        Expr offset = null;
        if (offsetAllowed && in.accept(",")) {
            offset = count;
            count = limitValue();
        } else if (offsetAllowed && in.accept("OFFSET")) {
            offset = limitValue();
        }
        return new LimitClause(first, in.previous(), offset, count);
    }

    private Expr limitValue() {
        if (in.kind() != TokenKind.INTEGER && in.kind() != TokenKind.MARKER && !in.atVariable()) {
            throw in.unexpected();
        }
        return exprs.operands().operand();
    }

    private Query.Lock lock() {
        int first = in.index();
        if (in.accept("LOCK")) {
            return new Query.Lock(first, in.expect("IN", "SHARE", "MODE"), false, List.of(), false, false);
        }
        in.expect("FOR");
        boolean exclusive = in.at("UPDATE");
        in.expectAny("UPDATE", "SHARE");
        List<TableAlias> of = in.accept("OF") ? in.list(tables::alias) : List.of();
        boolean nowait = in.accept("NOWAIT");
        boolean skipLocked = !nowait && in.accept("SKIP", "LOCKED");
        return new Query.Lock(first, in.previous(), exclusive, of, nowait, skipLocked);
    }

    private void into() {
        if (!in.at("INTO")) {
            return;
        }
        if (!intoAllowed || into != null) {
            throw in.unexpected();
        }
        int first = in.take();
        boolean file = in.acceptAny("OUTFILE", "DUMPFILE");
        List<Expr.UserVariable> variables = new ArrayList<>();
        for (boolean more = !file; more; more = in.accept(",")) {
            if (in.atVariable()) {
                in.take();
            } else {
                variables.add(exprs.operands().userVariable());
            }
        }
        if (file) {
            in.take(TokenKind.STRING);
            fileFormat();
        }
        into = new Query.Into(first, in.previous(), file, List.copyOf(variables));
    }

    /** The character set, FIELDS and LINES of a file. */
    FileFormat fileFormat() {
        int charset = -1;
        String part = "FIELDS ";
        Map<String, Expr.Literal> marks = new HashMap<>();
        while (true) {
            String word = in.keyword();
            if (in.accept("CHARACTER", "SET") || in.accept("CHARSET")) {
                charset = in.nameOrString();
            } else if (in.acceptAny("TERMINATED", "ENCLOSED", "ESCAPED", "STARTING")
                    || in.accept("ROWS", "IDENTIFIED")) {
                in.expect("BY");
                marks.put(part + word, exprs.operands().literal());
            } else if (in.accept("LINES")) {
                part = "LINES ";
            } else if (!in.acceptAny("FIELDS", "COLUMNS", "OPTIONALLY")) {
                return new FileFormat(
                        charset,
                        marks.get("FIELDS TERMINATED"),
                        marks.get("FIELDS ENCLOSED"),
                        marks.get("FIELDS ESCAPED"),
                        marks.get("LINES STARTING"),
                        marks.get("LINES TERMINATED"));
            }
        }
    }

    private QueryBody.NamedWindow namedWindow() {
        Name name = in.name();
        in.expect("AS");
        if (!in.at("(")) {
            throw in.unexpected();
        }
        Window window = window();
        return new QueryBody.NamedWindow(name.token(), in.previous(), name, window);
    }

    Window window() {
        int first = in.index();
        if (!in.accept("(")) {
            return new Window(first, first, in.name(), List.of(), null, List.of());
        }
        Name base = in.atName() ? in.name() : null;
        List<Expr> partitionBy = in.accept("PARTITION", "BY") ? exprs.list() : List.of();
        OrderBy orderBy = orderBy();
        List<Expr> bounds = new ArrayList<>();
        if (in.acceptAny("ROWS", "RANGE", "GROUPS")) {
            if (in.accept("BETWEEN")) {
                frameBound(bounds);
                in.expect("AND");
            }
            frameBound(bounds);
        }
        return new Window(first, in.expect(")"), base, partitionBy, orderBy, List.copyOf(bounds));
    }

    private void frameBound(List<Expr> bounds) {
        if (in.accept("CURRENT", "ROW")) {
            return;
        }
        if (!in.accept("UNBOUNDED")) {
            bounds.add(
                    in.at("INTERVAL")
                            ? exprs.interval()
                            : in.kind() == TokenKind.MARKER
                                    ? limitValue()
                                    : exprs.operands().literal());
        }
        in.expectAny("PRECEDING", "FOLLOWING");
    }
}

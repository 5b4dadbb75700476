package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableAlias;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.TableRef.Join;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses table references and joins. */
final class FromParser {
    private final Cursor in;
    private final ExprParser exprs;
    private final QueryParser queries;

    FromParser(Cursor in, ExprParser exprs, QueryParser queries) {
        this.in = in;
        this.exprs = exprs;
        this.queries = queries;
    }

    List<TableRef> list() {
        return in.list(this::reference);
    }

    private TableRef reference() {
        int depth = in.depth();
        int first = in.index();
        in.descend();
        TableRef reference;
        if (in.accept("{")) {
            in.expect("OJ");
            TableRef inner = joined();
            reference = new TableRef.Group(first, in.expect("}"), List.of(inner));
        } else {
            reference = joined();
        }
        in.ascendTo(depth);
        return reference;
    }

    /** As in MySQL, the right side takes all the joins it can: {@code a LEFT JOIN b JOIN c ON x ON y} nests. */
    private TableRef joined() {
        TableRef left = factor();
        while (true) {
            boolean natural = in.accept("NATURAL");
            Join.Kind kind = joinKind(natural);
            if (kind == null) {
                return left;
            }
            // Every join makes the tree one level higher, until the reference ends.
            in.descend();
            TableRef right = natural ? factor() : joined();
            Expr on = natural ? null : exprs.after("ON");
            List<Name> using = !natural && on == null && in.accept("USING") ? in.names() : List.of();
            if (natural || on != null || !using.isEmpty()) {
                left = new Join(left.first(), in.previous(), kind, natural, left, right, on, using);
            } else if (kind == Join.Kind.INNER) {
                left = crossJoin(left, right);
            } else {
                throw in.unexpected();
            }
        }
    }

    /** A join without a condition binds to the leftmost table of what follows it. */
    private static TableRef crossJoin(TableRef left, TableRef right) {
        if (right instanceof Join join) {
            TableRef inner = crossJoin(left, join.left());
            return new Join(
                    left.first(),
                    join.last(),
                    join.kind(),
                    join.natural(),
                    inner,
                    join.right(),
                    join.on(),
                    join.using());
        }
        return new Join(left.first(), right.last(), Join.Kind.INNER, false, left, right, null, List.of());
    }

    private Join.@Nullable Kind joinKind(boolean natural) {
        if (in.at("LEFT") || in.at("RIGHT")) {
            Join.Kind kind = Join.Kind.valueOf(in.tokens.keyword(in.take()));
            in.accept("OUTER");
            in.expect("JOIN");
            return kind;
        }
        if (in.accept("INNER") || natural || in.accept("CROSS")) {
            in.expect("JOIN");
            return Join.Kind.INNER;
        }
        return in.acceptAny("JOIN", "STRAIGHT_JOIN") ? Join.Kind.INNER : null;
    }

    private TableRef factor() {
        int first = in.index();
        boolean lateral = in.accept("LATERAL");
        if (lateral || in.atParenthesizedQuery()) {
            Query query = queries.subquery().query();
            in.accept("AS");
            Name alias = in.name();
            List<Name> columns = in.optionalNames();
            return new TableRef.Derived(first, in.previous(), lateral, query, alias, columns);
        }
        if (in.accept("(")) {
            List<TableRef> tables = list();
            return new TableRef.Group(first, in.expect(")"), tables);
        }
        if (in.accept("JSON_TABLE", "(")) {
            return jsonTable(first);
        }
        TableName name = in.tableName();
        List<Name> partitions = partitions();
        Name alias = in.tableAlias();
        skipIndexHints();
        return new TableRef.Table(first, in.previous(), name, partitions, alias);
    }

    List<Name> partitions() {
        return in.accept("PARTITION") ? in.names() : List.of();
    }

    /** {@code t}, {@code db.t}, or either with {@code .*} after it. */
    TableAlias alias() {
        Name schema = null;
        int first = in.index();
        Name name = in.name();
        if (!in.at(1, "*") && in.accept(".")) {
            schema = name;
            name = in.name();
        }
        in.accept(".", "*");
        return new TableAlias(first, in.previous(), schema, name);
    }

    private void skipIndexHints() {
        while (in.acceptAny("USE", "FORCE", "IGNORE")) {
            in.expectAny("INDEX", "KEY");
            if (in.accept("FOR") && !in.accept("JOIN")) {
                in.expectAny("ORDER", "GROUP");
                in.expect("BY");
            }
            in.expect("(");
            if (!in.at(")")) {
                in.list(() -> in.at("PRIMARY") ? in.take() : in.name().token());
            }
            in.expect(")");
        }
    }

    private TableRef jsonTable(int first) {
        Expr document = exprs.expr();
        in.expect(",");
        List<Name> columns = new ArrayList<>();
        jsonColumns(columns);
        in.expect(")");
        in.accept("AS");
        Name alias = in.name();
        return new TableRef.JsonTable(first, alias.token(), document, List.copyOf(columns), alias);
    }

    /** A path and the columns under it. */
    private void jsonColumns(List<Name> columns) {
        exprs.operands().literal();
        in.expect("COLUMNS", "(");
        in.descend();
        do {
            if (in.accept("NESTED", "PATH")) {
                jsonColumns(columns);
                continue;
            }
            columns.add(in.name());
            if (!in.accept("FOR", "ORDINALITY")) {
                DataTypes.skip(in);
                in.accept("EXISTS");
                in.expect("PATH");
                exprs.operands().literal();
                CallParser.skipJsonResponses(in, exprs);
            }
        } while (in.accept(","));
        in.ascend();
        in.expect(")");
    }
}

package io.shardrouter.plan.read;

import io.shardrouter.analyze.Block;
import io.shardrouter.analyze.Output;
import io.shardrouter.analyze.Referent;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.tree.ByServer;
import io.shardrouter.plan.tree.Distribution;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.Renderer;
import io.shardrouter.plan.tree.SortForm;
import io.shardrouter.plan.tree.SortKey;
import io.shardrouter.plan.tree.Targets;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the query's own SELECT for the shards, with the further columns that the router needs to merge their rows. */
final class ShardSelect {
    private final Planning planning;
    private final Query query;
    private final Block block;
    private final QueryBody.Select select;
    private final Distribution.Keyed distribution;
    private final Renderer text;

    /** For an expression that moves to the select list, where aliases are not seen. */
    private final Renderer withoutAliases;

    private final SortColumns columns;

    ShardSelect(Planning planning, Block block, Distribution.Keyed distribution) {
        this.planning = planning;
        this.query = planning.query();
        this.block = block;
        this.select = Objects.requireNonNull(block.select());
        this.distribution = distribution;
        text = Renderer.forShards(planning);
        withoutAliases = Renderer.forShards(
                planning,
                (node, renderer) -> aliased(node) instanceof Output output
                        ? Term.ofOutput(block, block.outputs().indexOf(output)).sql(text)
                        : null);
        columns = new SortColumns(block.outputs());
    }

    Block block() {
        return block;
    }

    Renderer text() {
        return text;
    }

    SortColumns columns() {
        return columns;
    }

    /** The query with the columns that have been added, and with this in place of its ORDER BY. */
    Remote rows(String orderBy) {
        return remote(select.last(), orderBy);
    }

    /** The same without its HAVING. */
    Remote groups(String orderBy) {
        Node last = select.groupBy() != null
                ? select.groupBy()
                : select.where() != null
                        ? select.where()
                        : select.from().get(select.from().size() - 1);
        return remote(last.last(), orderBy);
    }

    private Remote remote(int last, String orderBy) {
        String locks = query.locks().stream().map(lock -> " " + text.of(lock)).collect(Collectors.joining());
        String items = items() + columns.sql();
        return new Remote(
                Targets.of(planning.analysis(), distribution),
                planning.finish(items + afterItems(last)),
                planning.finish(orderBy),
                planning.finish(locks),
                UnionOperands.allows(block, last == select.last(), planning) ? byServer(items) : null);
    }

    private ByServer byServer(String items) {
        String spelledOut = block.outputs().stream()
                .map(output -> output.expr() == null
                        ? Objects.requireNonNull(output.field()).sql()
                        : text.of(Objects.requireNonNull(output.item())))
                .collect(Collectors.joining(", ", select.distinct() ? "SELECT DISTINCT " : "SELECT ", columns.sql()));
        return new ByServer(
                planning.finish(items),
                planning.finish(spelledOut),
                UnionOperands.probes(block, planning),
                UnionOperands.findsOneRow(block, planning));
    }

    /** The query up to its ORDER BY, with more select items. */
    private String body(String moreItems) {
        return items() + moreItems + afterItems(select.last());
    }

    private String items() {
        int option = select.calcFoundRows();
        return option < 0
                ? text.range(query, query.first(), lastItem())
                : text.range(query, query.first(), option - 1) + " " + text.range(query, option + 1, lastItem());
    }

    private String afterItems(int last) {
        return " " + text.range(select, lastItem() + 1, last);
    }

    private int lastItem() {
        return select.items().get(select.items().size() - 1).last();
    }

    /** How the router compares the terms; null if it cannot. Adds the columns that this takes. */
    @Nullable
    List<SortKey> keys(List<SortedTerm> order) {
        List<String> values = new ArrayList<>();
        StringBuilder computed = new StringBuilder();
        for (SortedTerm sorted : order) {
            String value = valueSql(sorted.term());
            if (value == null) {
                return null;
            }
            values.add(value);
            computed.append(sorted.term().origin() == null ? ", " + value : "");
        }
        List<Column> described = computed.isEmpty() ? List.of() : planning.describe(body(computed.toString()));
        int next = block.outputs().size();
        List<SortKey> keys = new ArrayList<>();
        for (int i = 0; i < order.size(); i++) {
            Term term = order.get(i).term();
            TableColumn origin = term.origin();
            SortForm form = origin != null ? SortForm.of(origin) : SortForm.of(described.get(next++));
            if (form == null
                    || (varies(term) && !form.sortsByItsText())
                    || (form == SortForm.TEXT && origin == null && picksMember(term))) {
                return null;
            }
            keys.add(
                    columns.key(form, values.get(i), term.output(), order.get(i).descending()));
        }
        return keys;
    }

    /** What MySQL makes of a further select item. */
    Column describe(String item) {
        return planning.describe(body(", " + item)).get(block.outputs().size());
    }

    boolean varies(Term term) {
        return term.expr() != null && !planning.isStable(term.expr());
    }

    /** Such as MIN of an ENUM. It is announced as text, but sorts by position once it is in a temporary table. */
    private boolean picksMember(Term term) {
        Expr expr = term.expr();
        if (expr == null || expr.unwrapped() instanceof Expr.Call) {
            return false;
        }
        return Nodes.all(expr, Expr.ColumnRef.class).stream()
                .map(column -> planning.resolution().field(column))
                .map(field -> field == null ? null : field.origin())
                .anyMatch(column -> column != null
                        && (column.dataType().equals("enum")
                                || column.dataType().equals("set")));
    }

    /** The term as a select item; null if it cannot be one. */
    @Nullable
    String valueSql(Term term) {
        Expr expr = term.expr();
        if (term.field() != null || expr == null) {
            return term.sql(text);
        }
        if (usesAliases(expr) && (Nodes.hasSubquery(select) || Nodes.hasSubquery(expr) || !planning.isStable(select))) {
            return null;
        }
        String sql = term.sql(withoutAliases);
        // ONLY_FULL_GROUP_BY accepts a grouped expression only as a whole item.
        boolean grouped = !block.groupBy().isEmpty()
                && !usesAliases(expr)
                && Nodes.all(expr, Expr.Aggregate.class).isEmpty()
                && Nodes.all(expr, Expr.WindowCall.class).isEmpty()
                && !varies(term);
        return grouped ? "ANY_VALUE" + sql : sql;
    }

    /** Whether both are certain to be the same value. */
    boolean areSame(Term one, Term other) {
        Expr left = one.expr();
        Expr right = other.expr();
        if (one.field() != null || other.field() != null || left == null || right == null) {
            return one.field() != null && one.field() == other.field();
        }
        return !usesAliases(left)
                && !usesAliases(right)
                && text.of(left.unwrapped()).equals(text.of(right.unwrapped()));
    }

    boolean usesAliases(Expr expr) {
        return Nodes.all(expr, Expr.ColumnRef.class).stream().anyMatch(column -> aliased(column) != null);
    }

    private @Nullable Referent aliased(Node node) {
        Referent referent =
                node instanceof Expr.ColumnRef column ? planning.resolution().referent(column) : null;
        return referent instanceof Output output && output.block() == block ? output : null;
    }
}

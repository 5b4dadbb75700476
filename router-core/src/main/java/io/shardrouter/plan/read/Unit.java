package io.shardrouter.plan.read;

import io.shardrouter.plan.Block;
import io.shardrouter.plan.Field;
import io.shardrouter.plan.Resolution;
import io.shardrouter.plan.Source;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.TableRef;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some of a block's tables that one query fetches together, into one temporary table. Filled in while planning. */
final class Unit {
    final Block block;
    final List<Source> sources;
    /** The FROM entries of its query. */
    final List<TableRef> from;
    /** Null if it is fetched from home. */
    final @Nullable Source anchor;

    /** The conditions that the shards apply, and that the final query therefore leaves out. */
    final List<Expr> absorbed = new ArrayList<>();
    /** SQL for conditions that follow from those which the final query keeps. */
    final List<String> implied = new ArrayList<>();

    final List<ScalarBound> bounds = new ArrayList<>();
    /** The fields that the final query reads. */
    final List<Field> carried = new ArrayList<>();

    /** Set if the shards group the rows. */
    @Nullable
    Grouping grouping;
    /** The ORDER BY and LIMIT of its query, or empty. */
    String top = "";
    /** Tells it from the statement's other units. */
    int number;

    Unit(List<Source> sources, List<TableRef> from, @Nullable Source anchor) {
        this.block = sources.get(0).block();
        this.sources = sources;
        this.from = from;
        this.anchor = anchor;
    }

    /** The columns of a single table keep their names, so that the final query needs no change. */
    boolean isJoin() {
        return sources.size() > 1;
    }

    /** Whether an outer join of the final query can make up a row of NULLs for it. */
    boolean isNullable() {
        return !isJoin() && sources.get(0).nullable();
    }

    boolean isFiltered() {
        return !top.isEmpty()
                || !bounds.isEmpty()
                || !implied.isEmpty()
                || absorbed.stream().anyMatch(Unit::comparesWithValue);
    }

    private static boolean comparesWithValue(Expr condition) {
        return !(condition instanceof Expr.Comparison comparison
                && comparison.operator() == Expr.Comparison.Operator.EQUAL
                && comparison.left() instanceof Expr.ColumnRef
                && comparison.right() instanceof Expr.ColumnRef);
    }

    boolean has(Field field) {
        return sources.contains(field.source());
    }

    /** Whether its query can evaluate the part, which reads some of its fields and nothing else. */
    boolean covers(Node part, Reading reading) {
        Resolution.Reach reach = reading.resolution().reach(part);
        return reach.movable()
                && !reach.outer().isEmpty()
                && reach.outer().stream().allMatch(this::has)
                && reading.isStable(part);
    }

    boolean covers(Term term, Reading reading) {
        Expr expr = term.expr();
        return term.field() != null
                ? has(term.field())
                : expr != null && !Reading.hasSubquery(expr) && covers(expr, reading);
    }

    /** All of the statement that is in its query. */
    List<Node> roots() {
        return Stream.<Node>concat(from.stream(), absorbed.stream()).toList();
    }

    /** Where a query leaves the order of rows open, this key gives them the order that one MySQL tends to have. */
    List<Field> orderKey() {
        return isJoin() || grouping != null ? List.of() : Indexes.primaryKey(sources.get(0));
    }

    /** Its name in the final query. */
    String alias() {
        return isJoin() ? "~join" + number : sources.get(0).alias();
    }

    String columnName(Field field) {
        return isJoin() ? "~" + carried.indexOf(field) : field.name();
    }

    /** Qualifies its columns, since a condition that moves may come to see more tables. */
    Renderer renderer(Reading reading) {
        return Renderer.forShards(
                reading,
                (node, renderer) -> node instanceof Expr.ColumnRef column
                                && reading.resolution().referent(column) instanceof Field field
                                && has(field)
                        ? field.sql()
                        : null);
    }

    String fromSql(Reading reading) {
        return from.stream().map(renderer(reading)::of).collect(Collectors.joining(", ", " FROM ", ""));
    }
}

package io.shardrouter.plan.read;

import io.shardrouter.plan.Field;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Node;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * How the shards group a {@link Unit}'s rows before they move. Carried fields that are not exact get the values of any
 * one row of their group, and the final query computes its own grouping expressions from those.
 */
final class Grouping {
    /** The fields in which all rows of a group agree, bit for bit. */
    final Set<Field> exact = new LinkedHashSet<>();
    /** SQL for the block's own grouping expressions. */
    final List<String> expressions = new ArrayList<>();
    /** The columns of partial aggregates, by their SQL. */
    final Map<String, TableColumn> partials = new LinkedHashMap<>();
    /** What stands for an aggregate in the final query, given how that query writes the aggregate's argument. */
    final IdentityHashMap<Node, Function<Renderer, String>> totals = new IdentityHashMap<>();
    /** The aggregates whose arguments the final query no longer reads. */
    final List<Node> absorbed = new ArrayList<>();
}

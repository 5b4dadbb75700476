package io.shardrouter.analyze;

import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Which tables lie behind views. Every method may throw {@link io.shardrouter.sql.NotLoaded}. */
public final class ViewReach {
    private ViewReach() {}

    /** The folded names of the tables and views that a view reads, directly or through others. Empty for a table. */
    public static Set<String> namesBehind(String name, Schema schema) {
        Set<String> names = new TreeSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(name));
        while (!open.isEmpty()) {
            String next = open.pop();
            Table table = schema.rule(next) == null ? schema.table(next) : null;
            if (table != null && table.isView()) {
                table.view().tables().stream()
                        .map(schema.defaults()::fold)
                        .filter(names::add)
                        .forEach(open::add);
            }
        }
        return names;
    }

    private static Stream<String> withNamesBehind(String name, Schema schema) {
        return Stream.concat(Stream.of(name), namesBehind(name, schema).stream());
    }

    /** Whether a table or view has rows that home lacks. */
    public static boolean readsShards(String name, Schema schema) {
        return withNamesBehind(name, schema).anyMatch(table -> Placement.of(schema.rule(table)) == Placement.SHARDED);
    }

    /** Whether a table or view has rows that are sharded or broadcast. */
    public static boolean isSpread(String name, Schema schema) {
        return withNamesBehind(name, schema).anyMatch(table -> schema.rule(table) != null);
    }

    /** Whether a view uses the shards, through its tables or through its functions. */
    public static boolean reachesShards(String view, Schema schema) {
        return isSpread(view, schema) || ProgramUse.needsShardBehind(view, schema);
    }

    /** The views of a statement that home cannot be left to read or write. */
    static List<Source> toExpand(Statement statement, Resolution resolution, Schema schema) {
        List<Source> views = resolution.sources.stream().filter(Source::isView).toList();
        if (views.isEmpty()) {
            return List.of();
        }
        boolean sharded = resolution.sources.stream().anyMatch(Source::isSharded)
                || views.stream()
                        .anyMatch(view -> readsShards(view.table().name(), schema)
                                || ProgramUse.needsShardBehind(view.table().name(), schema));
        // Rows from shards can be inserted through a view in home, but the rows of one cannot be found by their keys.
        boolean byKey = sharded && !(statement instanceof Write.Insert);
        return views.stream()
                .filter(view -> resolution.written.contains(view)
                        ? byKey
                                || isSpread(view.table().name(), schema)
                                || isTied(view.table().name(), schema)
                        : sharded && reachesShards(view.table().name(), schema))
                .toList();
    }

    private static boolean isTied(String view, Schema schema) {
        return withNamesBehind(view, schema)
                .map(schema::table)
                .filter(Objects::nonNull)
                .map(table -> new Ties(table, schema))
                .anyMatch(ties -> ties.mattersToInsert() || ties.mattersToDelete());
    }
}

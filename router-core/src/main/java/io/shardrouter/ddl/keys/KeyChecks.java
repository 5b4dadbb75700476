package io.shardrouter.ddl.keys;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys of one table, by name, that its rows may violate without any one MySQL noticing. */
public record KeyChecks(List<String> uniqueKeys, List<String> foreignKeys) {
    public static final KeyChecks NONE = new KeyChecks(List.of(), List.of());

    /** No name can hold it. */
    private static final String SEPARATOR = "\0";

    public boolean isEmpty() {
        return uniqueKeys.isEmpty() && foreignKeys.isEmpty();
    }

    /** Each name behind a letter for its kind; null if there are none. */
    public @Nullable String stored() {
        return isEmpty()
                ? null
                : Stream.concat(
                                uniqueKeys.stream().map(name -> "u" + name),
                                foreignKeys.stream().map(name -> "f" + name))
                        .collect(Collectors.joining(SEPARATOR));
    }

    public static KeyChecks of(@Nullable String stored) {
        return stored == null || stored.isEmpty() ? NONE : new KeyChecks(namesIn(stored, "u"), namesIn(stored, "f"));
    }

    private static List<String> namesIn(String stored, String kind) {
        return Stream.of(stored.split(SEPARATOR, -1))
                .filter(name -> name.startsWith(kind))
                .map(name -> name.substring(1))
                .toList();
    }

    /**
     * Call it once the table's definition is published. Throws error 1062 or 1452. A key that wants an index is checked
     * by building that.
     *
     * @param checkpoint the number of a search, and on the next lines that search's own checkpoint
     */
    public void run(IndexLifecycle indexes, String tableName, String checkpoint, WalkPosition progress)
            throws SQLException {
        Table table = require(indexes, tableName);
        Predicate<GlobalKey> named = key -> uniqueKeys.contains(key.name());
        SQLException duplicate =
                indexes.build(List.of(table), named, WalkPosition.UNSAVED).get(table.name());
        if (duplicate != null) {
            throw duplicate;
        }
        indexes.awaitWriters();
        try (Attempts attempts = indexes.attempts()) {
            List<Search> searches = new ArrayList<>();
            for (GlobalKey key : table.globalKeys()) {
                if (named.test(key) && !key.wantsIndex()) {
                    searches.add((from, saved) -> requireDistinct(
                            attempts, table, key, indexes.layout().shards().shards(), from, saved));
                }
            }
            for (ForeignKey key : table.foreignKeys()) {
                if (foreignKeys.contains(key.name())) {
                    searches.add(new OrphanSearch(
                            attempts, indexes.layout(), key, table, require(indexes, key.parentTable()))::run);
                }
            }
            String[] saved = (checkpoint.isEmpty() ? "0\n" : checkpoint).split("\n", 2);
            int first = Integer.parseInt(saved[0]);
            for (int i = first; i < searches.size(); i++) {
                String number = i + "\n";
                searches.get(i)
                        .run(i == first ? saved[1] : WalkPosition.START, reached -> progress.reached(number + reached));
            }
        }
    }

    /**
     * Checks the foreign keys of a job's table. Throws error 1452.
     *
     * @param shadowOf gives the schema that has the child in place of a location
     */
    public void requireParents(
            Attempts attempts, Layout layout, Table child, List<ForeignKey> keys, UnaryOperator<Location> shadowOf)
            throws SQLException {
        for (ForeignKey key : keys) {
            if (foreignKeys.contains(key.name())) {
                Table parent = key.parentTable().equals(child.name())
                        ? child
                        : Objects.requireNonNull(layout.schema().loadTable(key.parentTable()));
                new OrphanSearch(attempts, layout, key, child, parent, shadowOf)
                        .run(WalkPosition.START, WalkPosition.UNSAVED);
            }
        }
    }

    private interface Search {
        void run(String checkpoint, WalkPosition progress) throws SQLException;
    }

    private static void requireDistinct(
            Attempts attempts,
            Table table,
            GlobalKey key,
            List<? extends Location> shards,
            String checkpoint,
            WalkPosition progress)
            throws SQLException {
        new RepeatedValueSearch(attempts, table, key).run(shards, checkpoint, progress, value -> {
            throw value.duplicate(table, key);
        });
    }

    private static Table require(IndexLifecycle indexes, String name) throws SQLException {
        Table table = indexes.read(name);
        if (table == null) {
            throw ErrorCode.NO_SUCH_TABLE.error("Table '%s.%s' doesn't exist"
                    .formatted(indexes.layout().schema().database(), name));
        }
        return table;
    }
}

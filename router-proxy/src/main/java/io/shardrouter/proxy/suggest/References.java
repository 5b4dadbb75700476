package io.shardrouter.proxy.suggest;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which columns hold the keys of which tables: by foreign keys, or else by the workload's joins, or else by their names. */
final class References {
    private final SourceSchema schema;
    private final Map<Place, Place> parents = new LinkedHashMap<>();
    private final Set<Place> declared = new HashSet<>();
    private final Set<Place> cascading = new HashSet<>();
    private final Map<Table, List<Table>> children = new HashMap<>();
    /** Columns such as {@code tenant_id} that several tables have, though none is their parent: the first stands for all. */
    private final Map<Place, Place> namesakes = new HashMap<>();
    /** Single primary keys, by each ending of their table's name. */
    private final Map<String, List<Place>> byTableName = new HashMap<>();
    /** Single primary keys that have a name of their own, such as {@code w_id}. */
    private final Map<String, List<Place>> byKeyName = new HashMap<>();

    References(SourceSchema schema, Workload workload) {
        this.schema = schema;
        schema.tables().forEach(this::addDeclared);
        schema.tables().forEach(this::addNames);
        workload.all().forEach(this::addJoins);
        Map<String, Place> first = new HashMap<>();
        for (Table table : schema.tables()) {
            table.columns().forEach(column -> addByName(new Place(table, column), first));
        }
        parents.forEach((child, parent) -> {
            if (child.table() != parent.table()) {
                children.computeIfAbsent(parent.table(), key -> new ArrayList<>())
                        .add(child.table());
            }
        });
    }

    private void addDeclared(Table table) {
        for (ForeignKey key : table.foreignKeys()) {
            Table parent = schema.unsharded().isDatabase(key.parentSchema()) ? schema.table(key.parentTable()) : null;
            for (int i = 0; parent != null && i < key.columns().size(); i++) {
                Place child = Place.of(table, key.columns().get(i));
                TableColumn column = parent.column(key.parentColumns().get(i));
                if (column != null && link(child, new Place(parent, column))) {
                    declared.add(child);
                    if (key.onDelete().equals("CASCADE")) {
                        cascading.add(child);
                    }
                }
            }
        }
    }

    /** False if the column has a parent already, or would become its own ancestor. */
    private boolean link(Place child, Place parent) {
        return !origin(parent).equals(child) && parents.putIfAbsent(child, parent) == null;
    }

    private void addNames(Table table) {
        Index primary = table.primaryKey();
        if (primary == null || primary.parts().size() > 1) {
            return;
        }
        Place key = Place.of(table, primary.columns().get(0));
        endings(Vocabulary.words(table.name()))
                .forEach(name -> byTableName
                        .computeIfAbsent(name, it -> new ArrayList<>())
                        .add(key));
        List<String> words = Vocabulary.words(key.name());
        if (words.size() > 1 && !parents.containsKey(key)) {
            byKeyName
                    .computeIfAbsent(String.join(" ", words), it -> new ArrayList<>())
                    .add(key);
        }
    }

    /** The longest first. */
    private static List<String> endings(List<String> words) {
        return IntStream.range(0, words.size())
                .mapToObj(i -> String.join(" ", words.subList(i, words.size())))
                .toList();
    }

    private void addJoins(Usage usage) {
        for (Usage.Read read : usage.reads.size() > 1 ? usage.reads : List.<Usage.Read>of()) {
            for (TableColumn column : read.table().columns()) {
                Place child = new Place(read.table(), column);
                if (!child.isUnique()) {
                    usage.narrowing(read, column)
                            .forEach((other, columns) -> columns.stream()
                                    .map(it -> new Place(other.table(), it))
                                    .filter(parent -> parent.isUnique() && parent.leadsPrimaryKey())
                                    .forEach(parent -> link(child, parent)));
                }
            }
        }
    }

    private void addByName(Place child, Map<String, Place> first) {
        List<String> referent = Vocabulary.referent(child.name());
        if (parents.containsKey(child) || referent.isEmpty() || (child.column().autoIncrement() && child.isUnique())) {
            return;
        }
        // An app's prefix may stand before a table's name, and a role before a column's.
        Optional<Place> parent = Stream.of(
                        endings(referent).stream().map(byTableName::get),
                        endings(Vocabulary.words(child.name())).stream().map(byKeyName::get),
                        Vocabulary.namesUser(referent)
                                ? Stream.of("user", "member", "account").map(byTableName::get)
                                : Stream.<List<Place>>empty())
                .flatMap(Function.identity())
                .filter(Objects::nonNull)
                .flatMap(keys -> keys.stream().filter(child::hashesLike).min(nearestTo(child.table())).stream())
                .findFirst();
        if (parent.isPresent()) {
            link(child, parent.get());
        } else if (!child.isUnique()) {
            Place earlier = first.computeIfAbsent(String.join(" ", referent), name -> child);
            if (!earlier.equals(child) && earlier.hashesLike(child)) {
                namesakes.put(child, earlier);
                namesakes.put(earlier, earlier);
            }
        }
    }

    /** The table with the shortest name, and of those one with the child's own prefix. */
    private static Comparator<Place> nearestTo(Table child) {
        return Comparator.<Place>comparingInt(
                        key -> Vocabulary.words(key.table().name()).size())
                .thenComparingInt(key -> -Arrays.mismatch(
                        (key.table().name() + "\0").toCharArray(), child.name().toCharArray()));
    }

    @Nullable
    Place parent(Place child) {
        return parents.get(child);
    }

    /** Whether it holds the key of something other than its own table's rows. */
    boolean refers(Place place) {
        Place parent = parents.get(place);
        return parent != null ? parent.table() != place.table() : namesakes.containsKey(place);
    }

    /** The column from which its values come in the end. Tables whose keys have one origin lie together. */
    Place origin(Place place) {
        Place origin = place;
        for (Place parent = parents.get(origin); parent != null; parent = parents.get(origin)) {
            origin = parent;
        }
        return namesakes.getOrDefault(origin, origin);
    }

    /** Whether this origin only stands for its namesakes. */
    boolean lacksTable(Place origin) {
        return namesakes.containsKey(origin);
    }

    boolean isDeclared(Place child) {
        return declared.contains(child);
    }

    boolean cascades(Place child) {
        return cascading.contains(child);
    }

    /** Its columns that {@link #refers refer}. */
    List<Place> from(Table table) {
        return table.columns().stream()
                .map(column -> new Place(table, column))
                .filter(this::refers)
                .toList();
    }

    List<Table> childrenOf(Table table) {
        return children.getOrDefault(table, List.of());
    }
}

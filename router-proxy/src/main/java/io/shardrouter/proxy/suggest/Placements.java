package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where each table would lie, and how far a statement would then have to go. */
final class Placements {
    private final SourceSchema schema;
    private final Map<Table, Place> keys = new HashMap<>();
    private final Set<Table> broadcast = new HashSet<>();
    /** Null while any index may be made global. */
    private @Nullable Map<Table, Set<Index>> named;

    /** From the cheapest. {@code cost} is roughly in further round trips. */
    enum Reach {
        ONE_SHARD(0, "one shard"),
        KEYS(0.5, "one shard, and another for a unique or foreign key"),
        LOOKUP(1, "a global index, then one shard"),
        SOME_SHARDS(3, "several shards"),
        JOIN(3.5, "a join across shards"),
        ALL_SHARDS(6, "all shards");

        final double cost;
        final String words;

        Reach(double cost, String words) {
            this.cost = cost;
            this.words = words;
        }
    }

    Placements(SourceSchema schema) {
        this.schema = schema;
    }

    void shard(Place key) {
        keys.put(key.table(), key);
    }

    void broadcast(Table table) {
        broadcast.add(table);
    }

    /** Gives what undoes it. */
    Runnable sendHome(Table table) {
        Place key = keys.remove(table);
        boolean copied = broadcast.remove(table);
        return () -> {
            if (key != null) {
                shard(key);
            } else if (copied) {
                broadcast(table);
            }
        };
    }

    @Nullable
    Place keyOf(Table table) {
        return keys.get(table);
    }

    boolean isSharded(Table table) {
        return keys.containsKey(table);
    }

    boolean isBroadcast(Table table) {
        return broadcast.contains(table);
    }

    /** From now on only these indexes are global, besides the unique keys that always are. */
    void nameIndexes(Map<Table, Set<Index>> indexes) {
        named = indexes;
    }

    /** Null for a table in home. */
    @Nullable
    TableRule ruleOf(@Nullable Table table) {
        Place key = keys.get(table);
        if (key == null) {
            return broadcast.contains(table) ? new TableRule(null, false, null) : null;
        }
        Set<Index> indexes = named == null ? null : named.get(table);
        return new TableRule(
                key.name(),
                false,
                indexes == null
                        ? null
                        : indexes.stream().map(Index::name).sorted().toList());
    }

    boolean spans(ForeignKey key) {
        return ForeignKeys.spans(key, name -> ruleOf(schema.table(name)));
    }

    /** Whether an index of a sharded table is global without being named. */
    static boolean isAlwaysGlobal(Index index, Place key) {
        TableColumn id = key.table().autoIncrement();
        return index.unique() && !index.covers(key.name()) && (id == null || !index.covers(id.name()));
    }

    /** Of a statement that is understood. */
    Reach reach(Usage usage) {
        if (usage.written.stream().anyMatch(broadcast::contains)) {
            return Reach.ALL_SHARDS;
        }
        List<Usage.Read> sharded =
                usage.reads.stream().filter(read -> isSharded(read.table())).toList();
        Reach reach = Reach.ONE_SHARD;
        Set<String> values = new HashSet<>();
        for (Usage.Read read : sharded) {
            Reach own = reach(usage, read, values);
            reach = own.compareTo(reach) > 0 ? own : reach;
        }
        values.remove("?");
        boolean withHome = !sharded.isEmpty() && usage.reads.stream().anyMatch(read -> ruleOf(read.table()) == null);
        if (reach.compareTo(Reach.JOIN) < 0 && (withHome || values.size() > 1)) {
            return withHome ? Reach.JOIN : Reach.SOME_SHARDS;
        }
        return reach == Reach.ONE_SHARD && usage.reads.stream().anyMatch(read -> touchesKeys(usage, read))
                ? Reach.KEYS
                : reach;
    }

    private Reach reach(Usage usage, Usage.Read read, Set<String> values) {
        Place key = Objects.requireNonNull(keys.get(read.table()));
        String value = usage.soleValue(read, key);
        if (value != null) {
            values.add(value);
            return Reach.ONE_SHARD;
        } else if (read.inserted() || read.given().contains(key.column())) {
            return Reach.SOME_SHARDS;
        }
        Index index = lookupFor(read);
        if (index != null) {
            return index.unique() ? Reach.LOOKUP : Reach.SOME_SHARDS;
        }
        Reach best = Reach.ALL_SHARDS;
        for (Map.Entry<Usage.Read, Set<TableColumn>> other :
                usage.narrowing(read, key.column()).entrySet()) {
            Place theirs = keys.get(other.getKey().table());
            boolean beside = theirs != null && other.getValue().contains(theirs.column());
            Index found = beside ? lookupFor(other.getKey()) : null;
            // Where the two lie together, the other one's reach decides.
            Reach own = found != null ? Reach.LOOKUP : beside ? Reach.ALL_SHARDS : Reach.JOIN;
            best = own.compareTo(best) < 0 ? own : best;
        }
        return best == Reach.ALL_SHARDS && joinedBy(usage, read) != null ? Reach.JOIN : best;
    }

    /** The global index by which the statement's own values find the rows, or null. */
    @Nullable
    Index lookupFor(Usage.Read read) {
        return globalIndexes(read.table())
                .filter(index -> sought(index).stream()
                        .allMatch(name -> name != null
                                && read.given().contains(read.table().column(name))))
                .max(Comparator.comparing(Index::unique))
                .orElse(null);
    }

    /** The global index by which another table's values find them, or null. */
    @Nullable
    Index joinedBy(Usage usage, Usage.Read read) {
        return globalIndexes(read.table())
                .filter(index -> sought(index).size() == 1 && sought(index).get(0) != null)
                .filter(index -> !usage.narrowing(
                                read,
                                Place.of(read.table(), index.columns().get(0)).column())
                        .isEmpty())
                .max(Comparator.comparing(Index::unique))
                .orElse(null);
    }

    private static List<@Nullable String> sought(Index index) {
        return index.parts().stream()
                .limit(index.unique() ? Long.MAX_VALUE : 1)
                .<@Nullable String>map(Index.Part::column)
                .toList();
    }

    private Stream<Index> globalIndexes(Table table) {
        Place key = keys.get(table);
        if (key == null) {
            return Stream.empty();
        }
        GlobalKeys global = new GlobalKeys(table.definition(), key.asRule(), table.expressions());
        return table.indexes().stream()
                .filter(index -> global.canBeNamed(index)
                        && index.columns().size() == index.parts().size())
                .filter(index -> isAlwaysGlobal(index, key)
                        || (named == null
                                ? isSelective(table, index)
                                : named.getOrDefault(table, Set.of()).contains(index)));
    }

    /** A value that many rows share leads to all shards anyway. */
    private static boolean isSelective(Table table, Index index) {
        TableColumn first = Place.of(table, index.columns().get(0)).column();
        List<String> referent = Vocabulary.referent(first.name());
        return index.unique()
                || ((first.integerBits() > 8 || first.isText() || first.isBinary())
                        && Vocabulary.kindOf(referent.isEmpty() ? Vocabulary.words(first.name()) : referent)
                                != Vocabulary.Kind.LOOKUP);
    }

    private boolean touchesKeys(Usage usage, Usage.Read read) {
        Table table = read.table();
        Place key = keys.get(table);
        boolean entries = key != null
                && table.indexes().stream()
                        .filter(index -> isAlwaysGlobal(index, key)
                                || (named != null
                                        && named.getOrDefault(table, Set.of()).contains(index)))
                        .anyMatch(index -> usage.changes(read, index.columns()));
        return entries
                || (!usage.isDelete()
                        && table.foreignKeys().stream().anyMatch(it -> spans(it) && usage.changes(read, it.columns())))
                || (!usage.isInsert()
                        && table.referencedBy().stream()
                                .anyMatch(it -> spans(it) && usage.changes(read, it.parentColumns())));
    }
}

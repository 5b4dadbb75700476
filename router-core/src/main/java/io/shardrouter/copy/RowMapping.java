package io.shardrouter.copy;

import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which target a source row goes to, and as what. Its {@link Feed} names the table that it becomes, and that table's rule
 * picks among the targets. These go by number: the shards in the order of their ranges, and then home if it is one.
 */
public final class RowMapping {
    final List<SourceSchema> sources;

    /** Sorted, so that all threads lock them in one order. */
    final List<String> replicaSets;

    /** Null unless the job is about one table. */
    final @Nullable TableChange change;

    private final List<Shard> shards;
    private final List<Location> all;

    /** A schema that rows come from. */
    public record SourceSchema(String replicaSet, String schema, List<Feed> feeds) {}

    /**
     * A source's table, and the table with the same columns that its rows go into. A sharded table gets the rows of all
     * its feeds, and any other table those of its first.
     *
     * @param acrossTargets keys that no two rows may share, though they lack the shard key
     */
    public record Feed(String sourceTable, Table table, List<UniqueKey> acrossTargets) {
        public Feed(String sourceTable, Table table) {
            this(sourceTable, table, List.of());
        }
    }

    /**
     * The targets' schemas and tables exist.
     *
     * @param targets each gets the sharded rows in its range, and all broadcast rows
     * @param home a further target, for the broadcast tables and those that live in home
     */
    public RowMapping(List<SourceSchema> sources, List<Shard> targets, Location.@Nullable Home home) {
        this(sources, targets, home, null);
    }

    static RowMapping of(TableChange change) {
        List<Feed> feeds = List.of(new Feed(change.before().name(), change.after(), change.acrossTargets()));
        List<SourceSchema> sources = change.sources().stream()
                .map(source -> new SourceSchema(source.replicaSet(), source.schema(), feeds))
                .toList();
        List<Shard> shards = new ArrayList<>();
        Location.Home home = null;
        for (Location target : change.targets()) {
            if (target instanceof Shard shard) {
                shards.add(shard);
            } else {
                home = (Location.Home) target;
            }
        }
        return new RowMapping(sources, shards, home, change);
    }

    private RowMapping(
            List<SourceSchema> sources,
            List<Shard> targets,
            Location.@Nullable Home home,
            @Nullable TableChange change) {
        this.change = change;
        this.sources = sources;
        Comparator<Shard> byRange = Comparator.comparing(shard -> shard.range().first(), Long::compareUnsigned);
        shards = targets.stream().sorted(byRange).toList();
        all = new ArrayList<>(shards);
        if (home != null) {
            all.add(home);
        }
        replicaSets = replicaSetsOf(all);
    }

    static List<String> replicaSetsOf(List<? extends Location> locations) {
        return locations.stream().map(Location::replicaSet).distinct().sorted().toList();
    }

    int numberOf(Location target) {
        return all.indexOf(target);
    }

    /** Sorted, as {@link #replicaSets} is. */
    List<String> replicaSetsOf(int[] targets) {
        return replicaSetsOf(IntStream.of(targets).mapToObj(all::get).toList());
    }

    int count() {
        return all.size();
    }

    /** Those that have rows of such a table. */
    int[] holding(Placement placement) {
        return IntStream.range(
                        placement == Placement.HOME ? shards.size() : 0,
                        placement == Placement.SHARDED ? shards.size() : all.size())
                .toArray();
    }

    String replicaSet(int target) {
        return all.get(target).replicaSet();
    }

    String schema(int target) {
        return all.get(target).schema();
    }

    /** Qualified and quoted. */
    String name(int target, TableCopy table) {
        return Quote.name(all.get(target).schema(), table.name());
    }

    /** The shard that owns the hash, or -1. */
    int owner(long hash) {
        int low = 0;
        int high = shards.size() - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Long.compareUnsigned(shards.get(middle).range().last(), hash) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return shards.get(low).range().contains(hash) ? low : -1;
    }
}

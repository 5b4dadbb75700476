package io.shardrouter.analyze;

import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import java.util.BitSet;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/** For some sources of one execution, the places in the shard map at which a global index has found their rows. */
public record FoundShards(Map<Source, BitSet> places) {
    public static final FoundShards NONE = new FoundShards(Map.of());

    /** What {@code EXPLAIN}, which reads no index, shows in their stead. */
    static Shard placeholder(Layout layout) {
        return new Shard(
                "<found>",
                KeyRange.ALL,
                layout.home().replicaSet(),
                layout.home().schema());
    }

    /** For {@code EXPLAIN}. An index that is read gives at least one place, so none stands for those to come. */
    public static FoundShards yetToBeRead(Collection<Source> sources) {
        return new FoundShards(sources.stream().collect(Collectors.toMap(source -> source, source -> new BitSet())));
    }

    public boolean has(Source source) {
        return places.containsKey(source);
    }
}

package io.shardrouter.schema;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An index of a sharded table that lacks the shard key, and that the router makes hold, or finds rows by, across shards.
 *
 * @param unique false also for a unique index that is to hold within each shard only
 * @param wantsIndex false for a key whose values come from the table's sequence, unless the settings name it
 * @param identity the columns that tell apart the rows with one value; empty for a unique key
 * @param inputs the columns whose values decide a row's entry, generated ones too, in the table's order
 * @param signature differs for keys whose entries would
 * @param entries null while it has no index
 */
public record GlobalKey(
        Index index,
        List<KeyPart> parts,
        boolean unique,
        boolean wantsIndex,
        List<TableColumn> identity,
        List<TableColumn> inputs,
        String signature,
        @Nullable GlobalIndex entries) {

    public String name() {
        return index.name();
    }

    /** Its index, if that has an entry for every row. */
    public @Nullable GlobalIndex publicIndex() {
        return entries != null && entries.state() == GlobalIndex.State.PUBLIC ? entries : null;
    }

    /** Whether only asking every shard can tell that a value is free. */
    public boolean needsProbe() {
        return unique && publicIndex() == null;
    }

    /** Whether a row with a generated id can have no duplicate in it. */
    public boolean holdsId() {
        return parts.stream().map(KeyPart::column).anyMatch(column -> column != null && column.autoIncrement());
    }

    /** Whether the router needs MySQL to work out a row's value from its stored columns. */
    public boolean isComputed() {
        return parts.stream().anyMatch(KeyPart::isComputed);
    }
}

package io.shardrouter.ddl;

import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.List;
import java.util.Objects;

/** Judges what an {@code ALTER TABLE} does to the keys of a table that hold across shards, and to their indexes. */
record KeyChanges(Alteration alteration, Table before, Table after, boolean strict) {
    /** The unique keys that the rows are not known to obey. */
    List<String> unproven() {
        return after.globalKeys().stream()
                .filter(key -> key.unique()
                        && before.globalKeys().stream().noneMatch(old -> old.unique() && implies(old, key)))
                .map(GlobalKey::name)
                .toList();
    }

    private boolean implies(GlobalKey old, GlobalKey key) {
        return isUnchanged(old, key)
                || old.parts().stream().allMatch(part -> {
                    TableColumn column = part.column();
                    TableColumn heir = column == null ? null : alteration.heirOf(column, strict);
                    return heir != null && key.index().parts().contains(new Index.Part(heir.name(), part.prefix()));
                });
    }

    private boolean isUnchanged(GlobalKey old, GlobalKey key) {
        return old.signature().equals(key.signature()) && keepsInputs(old);
    }

    /** A signature has the expressions of generated columns. */
    private boolean keepsInputs(GlobalKey old) {
        return old.inputs().stream().allMatch(column -> {
            TableColumn heir = alteration.heirOf(column, strict);
            return column.generated() || (heir != null && heir.name().equals(column.name()));
        });
    }

    /** The indexes that must be retired first: a router that knows of the change keeps them no more, while others read them. */
    List<GlobalIndex> outdated() {
        return before.globalKeys().stream()
                .filter(old -> !isKept(old))
                .map(GlobalKey::entries)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The keys whose indexes stay right. */
    List<String> kept() {
        return before.globalKeys().stream()
                .filter(this::isKept)
                .map(GlobalKey::name)
                .toList();
    }

    /** Whether the table has all global indexes that it needs afterwards, and no others. */
    boolean keepsAllIndexes() {
        List<GlobalKey> indexed = before.globalKeys().stream()
                .filter(old -> old.wantsIndex() || old.entries() != null)
                .toList();
        return indexed.stream().allMatch(old -> old.publicIndex() != null && isKept(old))
                && indexed.size()
                        == after.globalKeys().stream()
                                .filter(GlobalKey::wantsIndex)
                                .count();
    }

    private boolean isKept(GlobalKey old) {
        return !alteration.dropsPartitions()
                && after.globalKeys().stream()
                        .anyMatch(key ->
                                key.name().equalsIgnoreCase(old.name()) && key.wantsIndex() && isUnchanged(old, key));
    }
}

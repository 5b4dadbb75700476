package io.shardrouter.schema;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tables that no statement may begin on, because DDL is about to rename them or to change their shard keys. Each
 * value leads to the next, so a statement can find out whether that has happened to its tables since it was planned.
 */
public final class HeldTables {
    private final Set<String> names;
    private volatile @Nullable HeldTables next;

    /** The names are folded, here and below. */
    public HeldTables(Set<String> names) {
        this.names = Set.copyOf(names);
    }

    /** For the next version of the schema. Call it from one thread at a time. */
    public HeldTables followedBy(Set<String> others) {
        if (others.equals(names)) {
            return this;
        }
        HeldTables following = new HeldTables(others);
        next = following;
        return following;
    }

    public boolean any() {
        return !names.isEmpty();
    }

    public boolean has(String name) {
        return names.contains(name);
    }

    public boolean isLatest() {
        return next == null;
    }

    public boolean hasLater(String name) {
        for (HeldTables later = next; later != null; later = later.next) {
            if (later.has(name)) {
                return true;
            }
        }
        return false;
    }
}

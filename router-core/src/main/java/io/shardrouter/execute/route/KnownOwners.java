package io.shardrouter.execute.route;

import io.shardrouter.schema.KeyHash;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Where rows were last found by their unique values. Only the row itself can confirm that, so values may take each other's
 * places, and threads overwrite each other's news.
 */
public final class KnownOwners {
    private static final int SLOTS = 1 << 19;

    /** A slot has some bits of the value's hash here, and above them enough of the owner to tell its shard. */
    private static final long TAG = (1 << 24) - 1;

    /** Its 4 MB are taken only by a router that looks rows up. */
    private volatile @Nullable AtomicLongArray slots;

    private final KnownOwners keeper;
    private final long salt;

    public KnownOwners() {
        keeper = this;
        salt = 0;
    }

    /** For a created database, in the same slots. */
    public KnownOwners(KnownOwners shared, String database) {
        keeper = shared;
        salt = KeyHash.ofInteger(database.hashCode());
    }

    public OptionalLong get(String index, long hash) {
        AtomicLongArray known = keeper.slots;
        long mixed = mix(index, hash);
        long slot = known == null ? 0 : known.getOpaque(placeOf(mixed));
        return (slot & TAG) == tagOf(mixed) ? OptionalLong.of(slot & ~TAG) : OptionalLong.empty();
    }

    /** No owner forgets the value. */
    public void put(String index, long hash, OptionalLong owner) {
        long mixed = mix(index, hash);
        if (owner.isPresent() || get(index, hash).isPresent()) {
            keeper.allSlots()
                    .setOpaque(placeOf(mixed), owner.isPresent() ? (owner.getAsLong() & ~TAG) | tagOf(mixed) : 0);
        }
    }

    private AtomicLongArray allSlots() {
        AtomicLongArray known = slots;
        if (known == null) {
            known = new AtomicLongArray(SLOTS);
            slots = known;
        }
        return known;
    }

    private long mix(String index, long hash) {
        return KeyHash.ofInteger(hash + salt + index.hashCode());
    }

    private static int placeOf(long mixed) {
        return (int) (mixed >>> Integer.SIZE) & (SLOTS - 1);
    }

    /** Never 0, which is an empty slot's. */
    private static long tagOf(long mixed) {
        return (mixed & TAG) | 1;
    }
}

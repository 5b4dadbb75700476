package io.shardrouter.sequence;

import io.shardrouter.catalog.IdHolder;
import io.shardrouter.catalog.SequenceStore;
import io.shardrouter.catalog.SequenceStore.Block;
import io.shardrouter.catalog.Unsigned;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The ids of one table that this router holds: the rest of a block, and perhaps one fetched ahead. All are unsigned.
 * The monitor guards the fields and is never held during I/O; {@link #fetching} lets one thread at a time ask the catalog.
 */
final class Sequence {
    private static final long SMALLEST_BLOCK = 64;
    private static final long FIRST_BLOCK = 1024;
    private static final long LARGEST_BLOCK = 1 << 20;
    /** No block takes more than this share of a type's range, so that narrow types lose few ids. */
    private static final long SHARE_OF_RANGE = 256;

    /** Blocks grow until they last this long, so that inserts outlive a short outage of the catalog. */
    private static final Duration BUSY = Duration.ofMinutes(1);

    private static final Duration IDLE = Duration.ofMinutes(10);

    final ReentrantLock fetching = new ReentrantLock();

    /** Held by the one statement that waits for the other routers. */
    final ReentrantLock clearing = new ReentrantLock();

    /** The running statements, which may have taken ids that are in no row yet. */
    private final Set<Holder> holders = new HashSet<>();

    private ClearedIds cleared = new ClearedIds();
    /** The highest explicit id that the catalog is known to have, in {@link #followedEpoch}. */
    private long floor;
    /** How many ids were handed out since the last fetch. */
    private long taken;
    /** When explicit ids last passed between routers, which makes each skip its block to get above the other's. */
    private long contendedAt = System.nanoTime() - BUSY.toNanos();

    private boolean hasEpoch;
    private long epoch;
    /** The highest id that was handed out or skipped. The ids above it, up to {@link #last}, are ours. */
    private long used;

    private long last;
    private @Nullable Block spare;
    private long highestExplicit;
    private long announced;
    /** The highest explicit id that came while the catalog was away, and lies beyond our blocks; or 0. */
    private long deferred;

    private long blockSize = FIRST_BLOCK;
    private long fetchedAt;
    private boolean prefetching;
    private long timesFollowed;
    private long followedEpoch;

    /** The span of the ids that one statement has taken. The sequence's monitor guards it. */
    static final class Holder {
        private long first;
        private long last;
        /** Set once its ids are found at or below the floor: the version of the sequences that was acknowledged before. */
        private @Nullable Long settled;
    }

    synchronized Holder open() {
        Holder holder = new Holder();
        holders.add(holder);
        return holder;
    }

    synchronized void close(Holder holder) {
        holders.remove(holder);
    }

    synchronized boolean isInUse() {
        return !holders.isEmpty();
    }

    /** False if it had no ids. */
    synchronized boolean giveUp(Holder holder) {
        boolean had = holder.first != 0;
        holder.first = 0;
        holder.last = 0;
        holder.settled = null;
        return had;
    }

    /** See {@link IdHolder#stillHeld}. Null if no statement holds an id at or below the floor. */
    synchronized @Nullable Long stillHeld(long acknowledged) {
        Long lowest = null;
        for (Holder holder : holders) {
            if (holder.first != 0 && !Unsigned.less(floor, holder.first)) {
                long settled = Objects.requireNonNullElse(holder.settled, acknowledged);
                holder.settled = settled;
                lowest = lowest == null ? settled : Math.min(lowest, settled);
            }
        }
        return lowest;
    }

    /** The first of {@code count} consecutive ids, or 0 if we do not hold that many. */
    synchronized long take(int count, Holder holder) {
        Block next = spare;
        if (Unsigned.less(last - used, count) && next != null) {
            enter(next);
        }
        if (Unsigned.less(last - used, count)) {
            return 0;
        }
        long first = used + 1;
        used += count;
        taken += count;
        holder.first = holder.first == 0 ? first : Unsigned.min(holder.first, first);
        holder.last = Unsigned.max(holder.last, used);
        return first;
    }

    synchronized boolean holds(int count) {
        Block next = spare;
        return !Unsigned.less(last - used, count)
                || (next != null && !Unsigned.less(next.last() - next.after(), count));
    }

    /** Whether the catalog has no ids left beyond ours. */
    synchronized boolean reaches(long max) {
        return !Unsigned.less(spare == null ? last : spare.last(), max);
    }

    /** False if the catalog might still hand out this id, so that it must be told first. */
    synchronized boolean skipPast(long explicitId) {
        if (!hasEpoch || Unsigned.less(Unsigned.max(floor, spare == null ? last : spare.last()), explicitId)) {
            return false;
        }
        highestExplicit = Unsigned.max(highestExplicit, explicitId);
        skip(explicitId);
        return true;
    }

    /** See {@link IdUse#tryFence}. */
    synchronized boolean tryFence(long[] ids, long highest, Holder own) {
        if (!skipPast(highest)) {
            if (Unsigned.less(deferred, highest)) {
                return false;
            }
            for (long id : ids) {
                var unused = skipPast(id);
            }
        }
        return cleared.highestForeign(ids) == 0 && !isHeldByOther(ids, own);
    }

    /** The highest of these ids that another router may generate, or be writing; or 0. */
    synchronized long highestForeign(long[] ids) {
        return cleared.highestForeign(ids);
    }

    synchronized boolean isHeldByOther(long[] ids, Holder own) {
        for (Holder holder : holders) {
            for (int i = 0; holder != own && holder.first != 0 && i < ids.length; i++) {
                if (!Unsigned.less(ids[i], holder.first) && !Unsigned.less(holder.last, ids[i])) {
                    return true;
                }
            }
        }
        return false;
    }

    /** For a foreign id. A router that is alone clears all that lies below its own ids, which costs it none. */
    synchronized long floorFor(long id, boolean alone, long max) {
        if (!alone) {
            contendedAt = System.nanoTime();
        }
        return alone ? Unsigned.max(id, Unsigned.min(used, cleared.startOfOwn(used + 1))) : cleared.floorFor(id, max);
    }

    /** The other routers have acknowledged this floor. */
    synchronized void cleared(long ofEpoch, long acknowledged) {
        if (hasEpoch && epoch == ofEpoch) {
            cleared.raiseFloor(acknowledged);
            raiseFloor(acknowledged);
        }
    }

    /** Like {@link #raiseFloor(long)}, unless a block of another epoch has come since the row was read. */
    synchronized boolean raiseFloor(SequenceStore.Row row) {
        return row.epoch() == followedEpoch && raiseFloor(row.highestExplicit());
    }

    /** True if that is news which did not come from this router. */
    synchronized boolean raiseFloor(long announcedId) {
        boolean foreign = Unsigned.less(Unsigned.max(floor, highestExplicit), announcedId);
        floor = Unsigned.max(floor, announcedId);
        skip(floor);
        if (foreign) {
            contendedAt = System.nanoTime();
        }
        return foreign;
    }

    /**
     * Notes an explicit id for later. The ids that we hold stay in use, since no others can be had.
     *
     * @param earlier the id above which no router has a block, if that is known
     */
    synchronized void defer(long explicitId, @Nullable Long earlier) {
        if (earlier != null) {
            cleared.addOwn(earlier, explicitId);
        }
        deferred = Unsigned.max(deferred, explicitId);
    }

    synchronized long floor() {
        return floor;
    }

    synchronized long deferred() {
        return deferred;
    }

    synchronized void settleDeferred(long explicitId) {
        if (deferred == explicitId) {
            deferred = 0;
        }
    }

    /** The end of what we have reserved, or null if we have not. */
    synchronized @Nullable Block newest() {
        return !hasEpoch ? null : spare != null ? spare : new Block(epoch, used, last);
    }

    /** Read before fetching a block, and passed to {@link #add}. */
    synchronized long timesFollowed() {
        return timesFollowed;
    }

    synchronized void add(SequenceStore.Reservation reservation, long timesFollowedBefore) {
        Block block = reservation.block();
        if (timesFollowed != timesFollowedBefore && block.epoch() != followedEpoch) {
            // It may have been voided on its way here.
            return;
        }
        if (!hasEpoch || block.epoch() != epoch) {
            forget();
            hasEpoch = true;
            epoch = block.epoch();
        }
        if (epoch != followedEpoch) {
            followedEpoch = epoch;
            floor = 0;
        }
        cleared.addOwn(reservation.earlier(), block.last());
        Block next = spare;
        if (next != null && next.last() == block.after()) {
            spare = new Block(epoch, next.after(), block.last());
        } else if (next == null && last == block.after()) {
            last = block.last();
        } else if (next == null && used == last) {
            enter(block);
        } else {
            spare = block;
        }
        // It may have been announced while the block was on its way.
        skip(floor);
    }

    /** Applies the catalog's epoch; null if it no longer has the sequence. True if that voids our blocks. */
    synchronized boolean follow(SequenceStore.@Nullable Row row) {
        timesFollowed++;
        long newEpoch = row == null ? 0 : row.epoch();
        if (newEpoch != followedEpoch) {
            followedEpoch = newEpoch;
            floor = 0;
        }
        if (row == null || row.epoch() != epoch) {
            boolean had = hasEpoch;
            forget();
            return had;
        }
        return false;
    }

    /** How many ids to fetch next: more when the last block went quickly, fewer when it lasted long. */
    synchronized long nextBlockSize(long max) {
        long now = System.nanoTime();
        if (!hasEpoch) {
            blockSize = FIRST_BLOCK;
        } else if (now - contendedAt < BUSY.toNanos() && taken < blockSize / 4) {
            // A larger block would only be skipped too.
            blockSize = Math.max(SMALLEST_BLOCK, 4 * taken);
        } else if (now - fetchedAt < BUSY.toNanos()) {
            blockSize = Math.min(LARGEST_BLOCK, blockSize * 4);
        } else if (now - fetchedAt > IDLE.toNanos()) {
            blockSize = Math.max(FIRST_BLOCK, blockSize / 4);
        }
        fetchedAt = now;
        taken = 0;
        blockSize = Math.max(1, Unsigned.min(blockSize, Long.divideUnsigned(max, SHARE_OF_RANGE)));
        return blockSize;
    }

    /** True for the one caller that should now fetch ahead, and then call {@link #endPrefetch}. */
    synchronized boolean beginPrefetch(long max) {
        if (prefetching || !runsLow(max)) {
            return false;
        }
        prefetching = true;
        return true;
    }

    synchronized boolean runsLow(long max) {
        return hasEpoch && spare == null && Unsigned.less(last, max) && Unsigned.less(last - used, blockSize / 2);
    }

    synchronized void endPrefetch() {
        prefetching = false;
    }

    /** The explicit id that other routers have not been told of, as the end of a block; or null. */
    synchronized @Nullable Block unannounced() {
        return hasEpoch && announced != highestExplicit ? new Block(epoch, announced, highestExplicit) : null;
    }

    synchronized void announced(Block told) {
        if (told.epoch() == epoch) {
            announced = told.last();
        }
    }

    /** Leaves the ids that we hold unused, and gives the highest of them; or null if we never had any. */
    synchronized @Nullable Block skipAll() {
        Block newest = newest();
        if (newest != null) {
            skip(newest.last());
        }
        cleared = new ClearedIds();
        return newest;
    }

    /** Gives up all ids, and returns the highest run of them, or null if there were none. */
    synchronized @Nullable Block surrender() {
        Block unused = spare != null ? spare : used == last ? null : new Block(epoch, used, last);
        forget();
        return unused;
    }

    private void skip(long id) {
        Block next = spare;
        if (next != null && !Unsigned.less(id, last)) {
            enter(next);
        }
        used = Unsigned.max(used, Unsigned.min(id, last));
    }

    private void enter(Block block) {
        used = block.after();
        last = block.last();
        spare = null;
    }

    private void forget() {
        hasEpoch = false;
        used = 0;
        last = 0;
        spare = null;
        highestExplicit = 0;
        announced = 0;
        cleared = new ClearedIds();
    }
}

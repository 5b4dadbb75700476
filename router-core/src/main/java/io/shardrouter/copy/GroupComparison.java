package io.shardrouter.copy;

import io.shardrouter.copy.binlog.ChangedKeys;
import io.shardrouter.copy.wire.PacketRow;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For a key that many rows may share. Each source's row adds a number to its group's balance, and each target's row takes it
 * away, so a group that ends at zero has the same rows as often on both sides.
 *
 * <p>Such a table's chunks can be of any size. The groups are therefore hashed into buckets, and of those that do not fit
 * into memory only the buckets' balances are kept. The {@linkplain #next next} comparison looks into the ones that are off.
 */
final class GroupComparison extends ChunkComparison {
    private static final int BUCKETS = 1 << 16;

    private final BitSet wanted;
    private final boolean anyTarget;
    private final Map<List<String>, Long> groups = new HashMap<>();
    private long groupBytes;

    /** From this one on, buckets have a balance in place of their groups. */
    private int firstSummed = BUCKETS;

    private long[] buckets = {};

    GroupComparison(CopyRun run, TableCopy table, String condition) {
        this(run, table, condition, new BitSet(BUCKETS));
        wanted.set(0, BUCKETS);
    }

    private GroupComparison(CopyRun run, TableCopy table, String condition, BitSet wanted) {
        super(run, table, condition);
        this.wanted = wanted;
        this.anyTarget = table.inventsShardKey();
    }

    @Override
    void expect(PacketRow row, int owner) {
        long amount = 0;
        for (int target : owner == TargetWriter.ALL ? table.targets : new int[] {owner}) {
            amount += amountOf(row, target);
        }
        add(table.format.key(row), amount);
    }

    @Override
    void readTargets(Chunks.ChannelChoice reading) throws SQLException {
        for (int target : table.targets) {
            reading.from(run.targets.replicaSet(target))
                    .query(summaries(target), row -> add(table.format.key(row), -amountOf(row, target)));
        }
    }

    /** Scrambled, since the plain checksums of different rows could well add up alike. */
    private long amountOf(PacketRow row, int target) {
        return scrambled(table.format.checksum(row) + ((anyTarget ? 1L : target + 1L) << Integer.SIZE));
    }

    private static long scrambled(long value) {
        long mixed = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }

    private static int bucketOf(List<String> key) {
        long hash = 0;
        for (String value : key) {
            hash = scrambled(hash + value.hashCode());
        }
        return (int) hash & (BUCKETS - 1);
    }

    private void add(List<String> key, long amount) {
        int bucket = bucketOf(key);
        if (!wanted.get(bucket)) {
            return;
        }
        if (bucket >= firstSummed) {
            buckets[bucket] += amount;
            return;
        }
        int before = groups.size();
        groups.merge(key, amount, (balance, more) -> balance + more == 0 ? null : balance + more);
        groupBytes += (groups.size() - before) * ChangedKeys.weight(key);
        if (groupBytes > run.spec.options().chunkBytes()) {
            sumUpperHalf();
        }
    }

    /** The first bucket always keeps its groups, so every comparison gets further. */
    private void sumUpperHalf() {
        int first = wanted.nextSetBit(0);
        if (firstSummed == first + 1) {
            return;
        }
        buckets = buckets.length == 0 ? new long[BUCKETS] : buckets;
        firstSummed = (first + 1 + firstSummed) / 2;
        groups.entrySet().removeIf(group -> {
            int bucket = bucketOf(group.getKey());
            if (bucket >= firstSummed) {
                buckets[bucket] += group.getValue();
                groupBytes -= ChangedKeys.weight(group.getKey());
            }
            return bucket >= firstSummed;
        });
    }

    @Override
    Set<List<String>> differing() {
        return groups.keySet();
    }

    @Override
    @Nullable
    ChunkComparison next() {
        BitSet off = new BitSet();
        for (int bucket = firstSummed; bucket < BUCKETS; bucket++) {
            off.set(bucket, buckets[bucket] != 0);
        }
        return off.isEmpty() ? null : new GroupComparison(run, table, condition, off);
    }
}

package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.PacketRow;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compares some rows of the sources with those of each target, by key and checksum. That finds a row that differs, is
 * missing, is extra, or lies on the wrong target, and names it, so that one busy row does not fail its whole chunk.
 */
abstract sealed class ChunkComparison permits RowComparison, GroupComparison {
    final CopyRun run;
    final TableCopy table;
    final String condition;
    private String compared = "";
    private @Nullable Channel comparedOn;
    private long rows;
    private long bytes;

    ChunkComparison(CopyRun run, TableCopy table, String condition) {
        this.run = run;
        this.table = table;
        this.condition = condition;
    }

    static ChunkComparison of(CopyRun run, TableCopy table, String condition) {
        // Only a split or a merge can count on the targets' own keys to keep the rows of two sources apart.
        return table.key.namesGroups
                        || table.inventsShardKey()
                        || (run.targets.change != null && table.origins.size() > 1)
                ? new GroupComparison(run, table, condition)
                : new RowComparison(run, table, condition);
    }

    /** Reads both sides on their primaries, where no replica's lag or drift can hide anything. */
    void read(CopyConnections links) throws SQLException {
        for (TableCopy.FeedingTable origin : table.origins) {
            Channel channel = links.source(origin.replicaSet());
            channel.query("SELECT " + table.format.sourceSummary() + " FROM " + toCompare(channel, origin), row -> {
                expect(row, TargetWriter.owner(run, table, row));
                rows++;
                bytes += table.format.size(row);
            });
        }
        readTargets(links::target);
    }

    /**
     * Whether the digests show that no row differs, which spares reading each. They cannot show that a row lies on the
     * target that its shard key picks.
     */
    boolean digestsAgree(CopyConnections links) throws SQLException {
        // Without a unique key, a chunk may keep a server silent for too long.
        if (table.format.isSharded() || (table.key.namesGroups && run.targets.change == null)) {
            return false;
        }
        String sameValues = table.converter == null ? null : table.converter.sameValuesDigest();
        long[] sources = {0, 0, 0};
        for (TableCopy.FeedingTable origin : table.origins) {
            Channel channel = links.source(origin.replicaSet());
            String sql = sameValues != null
                    ? sameValues + " FROM " + origin.where(condition)
                    : table.format.sourceDigest() + " FROM " + toCompare(channel, origin);
            channel.query("SELECT " + sql, row -> add(row, sources));
        }
        for (int target : table.targets) {
            long[] found = {0, 0};
            links.target(run.targets.replicaSet(target))
                    .query(select(table.format.digest(), target), row -> add(row, found));
            if (found[0] != sources[0] || found[1] != sources[1]) {
                return false;
            }
        }
        rows = sources[0];
        bytes = sources[2];
        return true;
    }

    /** Rows whose digest differs need not be converted again to find which. */
    private String toCompare(Channel channel, TableCopy.FeedingTable origin) throws SQLException {
        if (table.origins.size() > 1 || !channel.equals(comparedOn)) {
            compared = table.toCompare(channel, origin, condition);
            comparedOn = channel;
        }
        return compared;
    }

    private static void add(PacketRow row, long[] sums) {
        for (int i = 0; i < sums.length; i++) {
            sums[i] += row.isNull(i) ? 0 : new BigInteger(row.text(i)).longValue();
        }
    }

    /** Takes a source's row, with its checksum. */
    abstract void expect(PacketRow row, int owner);

    abstract void readTargets(Chunks.ChannelChoice reading) throws SQLException;

    abstract Set<List<String>> differing();

    /** Null if all that differs is listed. Otherwise it is to be read once the listed keys have been copied again. */
    abstract @Nullable ChunkComparison next();

    String summaries(int target) {
        return select(table.format.summary(), target);
    }

    private String select(String items, int target) {
        return "SELECT %s FROM %s WHERE %s".formatted(items, run.targets.name(target, table), condition);
    }

    long rows() {
        return rows;
    }

    long bytes() {
        return bytes;
    }
}

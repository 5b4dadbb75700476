package io.shardrouter.execute;

import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyHash;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Compares a global index with its table's rows in the statement's one snapshot, and so beside any writers. Each side is
 * streamed into a count and a sum of its entries' hashes.
 */
public final class IndexComparison {
    private final Table table;

    private final GlobalIndex index;
    private final ShardMap shards;
    private final Entries entries;
    private final Tally expected = new Tally();
    private final Tally found = new Tally();

    private static final class Tally {
        long count;
        long sum;

        void add(long hash, byte[] digest, long owner, Shard at) {
            count++;
            ByteBuffer halves = ByteBuffer.wrap(digest);
            long mixed = at.range().first();
            for (long part : new long[] {hash, halves.getLong(), halves.getLong(), owner}) {
                mixed = KeyHash.ofInteger(mixed ^ part);
            }
            sum += mixed;
        }
    }

    private IndexComparison(Table table, GlobalKey key, GlobalIndex index, ShardMap shards) {
        this.table = table;

        this.index = index;
        this.shards = shards;
        this.entries = new Entries(key);
    }

    /** A sentence with the remedy for each of the table's finished indexes that differs from its rows. Blocks. */
    public static List<String> faultsOf(Table table, ShardMap shards, Scope scope) throws SQLException {
        List<String> faults = new ArrayList<>();
        for (GlobalKey key : table.globalKeys()) {
            GlobalIndex index = key.publicIndex();
            String fault = index == null ? null : new IndexComparison(table, key, index, shards).run(scope);
            if (fault != null) {
                faults.add("Global index '%s' %s. OPTIMIZE TABLE %s rebuilds it."
                        .formatted(key.name(), fault, Quote.name(table.name())));
            }
        }
        return faults;
    }

    private @Nullable String run(Scope scope) throws SQLException {
        String items = table.hasher().storedForm(Quote.name(table.shardKey().name())) + ", "
                + String.join(", ", entries.items());
        List<Leg> legs = new ArrayList<>();
        for (Shard shard : shards.shards()) {
            legs.add(new Leg(shard, "SELECT " + items + " FROM " + Quote.name(shard.schema(), table.name())));
            legs.add(new Leg(shard, "SELECT hash, digest, owner FROM " + index.at(shard)));
        }
        Iterator<Rows> answers = scope.read(legs).iterator();
        for (Shard shard : shards.shards()) {
            addRows(answers.next());
            addEntries(answers.next(), shard);
        }
        if (found.count != expected.count) {
            return "contains %d entries, should be %d".formatted(found.count, expected.count);
        }
        return found.sum == expected.sum ? null : "has entries that do not match their rows";
    }

    private void addRows(Rows rows) throws SQLException {
        try (rows) {
            for (byte[][] row = rows.next(); row != null; row = rows.next()) {
                byte[][] selected = row;
                KeyValue value = NotLoaded.loading(() -> Optional.ofNullable(entries.read(selected, 1)))
                        .orElse(null);
                if (value != null) {
                    expected.add(
                            value.hash(),
                            HexFormat.of().parseHex(value.digest()),
                            table.hasher().ofStored(row[0]),
                            value.shard(shards));
                }
            }
        }
    }

    private void addEntries(Rows rows, Shard shard) throws SQLException {
        try (rows) {
            for (byte[][] row = rows.next(); row != null; row = rows.next()) {
                found.add(number(row[0]), row[1], number(row[2]), shard);
            }
        }
    }

    private static long number(byte[] digits) {
        return Long.parseUnsignedLong(new String(digits, StandardCharsets.US_ASCII));
    }
}

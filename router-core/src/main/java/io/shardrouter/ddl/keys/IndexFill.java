package io.shardrouter.ddl.keys;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.plan.keys.Entries;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Gives each row of a table its entry in a global index that all writers keep already. An entry is written while its row
 * is locked. Where a unique value's entry names another shard, that shard says whether it is a duplicate or left over.
 */
final class IndexFill {
    private final Attempts attempts;
    private final ShardMap shards;
    private final Table table;
    private final GlobalKey key;
    private final GlobalIndex index;
    private final Entries entries;

    private record Entry(KeyValue value, long owner) {}

    IndexFill(Attempts attempts, ShardMap shards, Table table, GlobalKey key, GlobalIndex index) {
        this.attempts = attempts;
        this.shards = shards;
        this.table = table;
        this.key = key;
        this.index = index;
        this.entries = new Entries(key);
    }

    /** Throws error 1062 at the first duplicate. */
    void run(String checkpoint, WalkPosition progress) throws SQLException {
        List<String> items = new ArrayList<>(
                List.of(table.hasher().storedForm(Quote.name(table.shardKey().name()))));
        items.addAll(entries.items());
        RowWalk.of(attempts, table, key, items).run(shards.shards(), checkpoint, progress, this::enter);
    }

    private void enter(Attempts piece, Location source, List<byte[][]> rows) throws SQLException {
        Map<Shard, List<Entry>> byShard = new LinkedHashMap<>();
        for (byte[][] row : rows) {
            KeyValue value = NotLoaded.loading(() -> Optional.ofNullable(entries.read(row, 1)))
                    .orElse(null);
            if (value != null) {
                byShard.computeIfAbsent(value.shard(shards), shard -> new ArrayList<>())
                        .add(new Entry(value, table.hasher().ofStored(row[0])));
            }
        }
        for (Map.Entry<Shard, List<Entry>> part : byShard.entrySet()) {
            if (key.unique()) {
                claim(piece, source, part.getKey(), part.getValue());
            } else {
                // Such an entry is its row's alone, so no writer can hold it now.
                piece.write(
                        part.getKey(),
                        insert(part.getKey(), part.getValue()) + " AS new ON DUPLICATE KEY UPDATE owner = new.owner");
            }
        }
    }

    private String insert(Shard shard, List<Entry> rows) {
        return rows.stream()
                .map(entry -> entry.value().rowSql(entry.owner()))
                .collect(Collectors.joining(",", "INSERT INTO " + index.at(shard) + " VALUES ", ""));
    }

    private void claim(Attempts piece, Location source, Shard shard, List<Entry> wanted) throws SQLException {
        Map<String, Long> owners = ownersOf(piece, shard, wanted);
        List<Entry> fresh = new ArrayList<>();
        for (Entry entry : wanted) {
            Long owner = owners.get(entry.value().digest());
            if (owner == null) {
                fresh.add(entry);
            } else if (owner != entry.owner()) {
                requireAbsent(piece, entry.value(), shards.shardOf(owner), source);
                piece.write(
                        shard,
                        "UPDATE %s SET owner = %s WHERE %s"
                                .formatted(
                                        index.at(shard),
                                        Long.toUnsignedString(entry.owner()),
                                        entry.value().entrySql()));
            }
        }
        try {
            if (!fresh.isEmpty()) {
                piece.write(shard, insert(shard, fresh));
            }
        } catch (SQLException e) {
            // An entry has come since they were read.
            throw ErrorCode.DUPLICATE_KEY.is(e) ? Attempts.timeout() : e;
        }
    }

    /** By digest. Unlike an INSERT, this read does not wait for a writer. */
    private Map<String, Long> ownersOf(Attempts piece, Shard shard, List<Entry> wanted) throws SQLException {
        String any = wanted.stream()
                .map(entry -> Long.toUnsignedString(entry.value().hash()))
                .collect(Collectors.joining(",", "hash IN (", ")"));
        Map<String, Long> owners = new HashMap<>();
        for (byte[][] row : piece.lock(
                shard, "SELECT digest, owner FROM " + index.at(shard) + " FORCE INDEX (PRIMARY) WHERE " + any)) {
            owners.put(
                    HexFormat.of().formatHex(row[0]),
                    Long.parseUnsignedLong(new String(row[1], StandardCharsets.US_ASCII)));
        }
        return owners;
    }

    private void requireAbsent(Attempts piece, KeyValue value, Shard owner, Location source) throws SQLException {
        if (!owner.equals(source)
                && !new RepeatedValueSearch(piece, table, key)
                        .presentOn(owner, List.of(value))
                        .isEmpty()) {
            throw value.duplicate(table, key);
        }
    }
}

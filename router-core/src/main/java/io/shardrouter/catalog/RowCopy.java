package io.shardrouter.catalog;

import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Copies all rows of a table from one schema to others, as they are. All connections have the {@link #SESSION}. */
public record RowCopy(Connection source, String schema, TableDefinition table) {
    /** Whatever mode once let the rows in. */
    public static final String SESSION =
            "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00',"
                    + " foreign_key_checks = 0";

    private static final int BATCH_CHARACTERS = 1 << 20;

    /** A schema that gets rows, on another connection than the source's. */
    public record Target(Connection connection, String schema) {}

    /** Gives the characters that were sent; it stops soon after {@code most}. */
    public long to(Target target, String locking, long most) throws SQLException {
        return copy("NULL", locking, key -> target, most);
    }

    /** Each row to the shard of its key. */
    public void spread(Table sharded, ShardMap shards, Map<Shard, Target> targets) throws SQLException {
        KeyHasher hasher = sharded.hasher();
        var unused = copy(
                hasher.storedForm(Quote.name(sharded.shardKey().name())),
                "",
                key -> Objects.requireNonNull(targets.get(shards.shardOf(hasher.ofStored(key)))),
                Long.MAX_VALUE);
    }

    private long copy(String key, String locking, Function<byte @Nullable [], Target> targetOf, long most)
            throws SQLException {
        List<TableColumn> columns =
                table.columns().stream().filter(column -> !column.generated()).toList();
        List<Transfer> transfers = columns.stream().map(Transfer::of).toList();
        String select = columns.stream()
                .map(column -> Transfer.of(column).select(Quote.name(column.name())))
                .collect(Collectors.joining(
                        ", ", "SELECT " + key + ", ", " FROM " + Quote.name(schema, table.name()) + locking));
        String values = columns.stream()
                .map(column -> Quote.name(column.name()))
                .collect(Collectors.joining(", ", " (", ") VALUES "));
        Map<Target, StringBuilder> batches = new LinkedHashMap<>();
        long characters = 0;
        long sent = 0;
        try (Statement statement = source.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet row = statement.executeQuery(select);
            while (characters <= most && row.next()) {
                Target target = targetOf.apply(row.getBytes(1));
                StringBuilder batch = batches.computeIfAbsent(target, unused -> new StringBuilder());
                int length = batch.length();
                batch.append(length == 0 ? "INSERT INTO " + Quote.name(target.schema(), table.name()) + values : ",");
                for (int i = 0; i < columns.size(); i++) {
                    transfers.get(i).appendLiteral(batch.append(i == 0 ? '(' : ','), row.getBytes(i + 2));
                }
                characters += batch.append(')').length() - length;
                if (characters - sent > BATCH_CHARACTERS) {
                    send(batches);
                    sent = characters;
                }
            }
        }
        send(batches);
        return characters;
    }

    private static void send(Map<Target, StringBuilder> batches) throws SQLException {
        for (Map.Entry<Target, StringBuilder> batch : batches.entrySet()) {
            Sql.execute(batch.getKey().connection(), batch.getValue().toString());
        }
        batches.clear();
    }
}

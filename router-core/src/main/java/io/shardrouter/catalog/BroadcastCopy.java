package io.shardrouter.catalog;

import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Collectors;

/** Gives a shard the rows that home has of a table which has just become a broadcast table. */
record BroadcastCopy(Connection home, String homeSchema, TableDefinition table) {
    /** Whatever mode once let the rows in. */
    static final String SESSION =
            "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00', foreign_key_checks = 0";

    private static final int BATCH_CHARACTERS = 1 << 20;

    /** Both connections have the {@link #SESSION}. Writers of the table wait until the shard has committed. */
    void to(Connection primary, Shard shard) throws SQLException {
        String target = Quote.name(shard.schema(), table.name());
        Sql.transaction(home, () -> {
            // Home before the shard, as every writer of a broadcast table locks them.
            Sql.execute(home, "SELECT COUNT(*) FROM " + Quote.name(homeSchema, table.name()) + " FOR SHARE");
            return Sql.transaction(primary, () -> {
                Sql.execute(primary, "DELETE FROM " + target);
                copyRows(primary, target);
                return true;
            });
        });
    }

    private void copyRows(Connection primary, String target) throws SQLException {
        List<TableColumn> columns =
                table.columns().stream().filter(column -> !column.generated()).toList();
        List<Transfer> transfers = columns.stream().map(Transfer::of).toList();
        String select = columns.stream()
                .map(column -> Transfer.of(column).select(Quote.name(column.name())))
                .collect(Collectors.joining(
                        ", ", "SELECT ", " FROM " + Quote.name(homeSchema, table.name()) + " FOR SHARE"));
        String insert = columns.stream()
                .map(column -> Quote.name(column.name()))
                .collect(Collectors.joining(", ", "INSERT INTO " + target + " (", ") VALUES "));
        StringBuilder batch = new StringBuilder();
        try (Statement statement = home.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet row = statement.executeQuery(select);
            while (row.next()) {
                batch.append(batch.isEmpty() ? insert : ",");
                for (int i = 0; i < columns.size(); i++) {
                    transfers.get(i).appendLiteral(batch.append(i == 0 ? '(' : ','), row.getBytes(i + 1));
                }
                if (batch.append(')').length() > BATCH_CHARACTERS) {
                    Sql.execute(primary, batch.toString());
                    batch.setLength(0);
                }
            }
        }
        if (!batch.isEmpty()) {
            Sql.execute(primary, batch.toString());
        }
    }
}

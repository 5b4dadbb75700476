package io.shardrouter.catalog;

import io.shardrouter.schema.Shard;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;

/** Gives a shard the rows that home has of a table which has just become a broadcast table. */
record BroadcastCopy(Connection home, String homeSchema, TableDefinition table) {
    static final String SESSION = RowCopy.SESSION;

    /** Both connections have the {@link #SESSION}. Writers of the table wait until the shard has committed. */
    void to(Connection primary, Shard shard) throws SQLException {
        String target = Quote.name(shard.schema(), table.name());
        Sql.transaction(home, () -> {
            // Home before the shard, as every writer of a broadcast table locks them.
            Sql.execute(home, "SELECT COUNT(*) FROM " + Quote.name(homeSchema, table.name()) + " FOR SHARE");
            return Sql.transaction(primary, () -> {
                Sql.execute(primary, "DELETE FROM " + target);
                return new RowCopy(home, homeSchema, table)
                        .to(new RowCopy.Target(primary, shard.schema()), " FOR SHARE", Long.MAX_VALUE);
            });
        });
    }
}

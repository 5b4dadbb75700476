package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.ShardText;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * The foreign keys from and to tables whose rules change. Shards have just those that do not span, so they gain some
 * before routers learn the new rules, and lose others afterwards. Both steps can be repeated, and read no row: somebody
 * has kept each key so far.
 */
final class ShardForeignKeys {
    private final PrimaryConnections servers;
    private final List<ForeignKey> gained = new ArrayList<>();
    private final List<ForeignKey> lost = new ArrayList<>();

    /** Home must have the change already. */
    ShardForeignKeys(PrimaryConnections servers, Layout layout, Change change) throws SQLException {
        this.servers = servers;
        RuleEdits edits = change.rules();
        Schema after = edits.appliedTo(layout.schema());
        TableReader home = new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
        for (String table : edits.tables()) {
            for (ForeignKey key : home.foreignKeys(table)) {
                // A new table's own keys are in the shards' statement.
                boolean spelt = change.kind() == Change.Kind.CREATE
                        && after.defaults().fold(key.table()).equals(table);
                if (after.rule(key.table()) != null && !spelt) {
                    (ForeignKeys.spans(key, after::rule) ? lost : gained).add(key);
                }
            }
        }
    }

    void add(List<Shard> shards, String settings) throws SQLException {
        alter(shards, settings, gained, false, key -> "ADD " + ShardText.clauseOf(key));
    }

    boolean anyLost() {
        return !lost.isEmpty();
    }

    void drop(List<Shard> shards, String settings) throws SQLException {
        alter(shards, settings, lost, true, key -> "DROP FOREIGN KEY " + Quote.name(key.name()));
    }

    private void alter(
            List<Shard> shards,
            String settings,
            List<ForeignKey> keys,
            boolean ifPresent,
            Function<ForeignKey, String> action)
            throws SQLException {
        String present = "SELECT 1 FROM information_schema.referential_constraints"
                + " WHERE constraint_schema = ? AND table_name = ? AND constraint_name = ?";
        servers.forEach(shards, shard -> {
            for (ForeignKey key : keys) {
                Connection primary = servers.on(shard.replicaSet());
                if ((Sql.string(primary, present, shard.schema(), key.table(), key.name()) != null) == ifPresent) {
                    servers.at(shard, settings + ", sql_mode = '', foreign_key_checks = 0");
                    servers.run(shard, "ALTER TABLE " + Quote.name(key.table()) + " " + action.apply(key));
                }
            }
        });
    }
}

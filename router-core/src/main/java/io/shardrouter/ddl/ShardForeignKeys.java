package io.shardrouter.ddl;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.rewrite.KeptKeys;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.ForeignKeys;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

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
        servers.forEach(gained.isEmpty() ? List.of() : shards, shard -> {
            for (ForeignKey key : gained) {
                keysAt(shard, settings).add(key);
            }
        });
    }

    boolean anyLost() {
        return !lost.isEmpty();
    }

    void drop(List<Shard> shards, String settings) throws SQLException {
        servers.forEach(lost.isEmpty() ? List.of() : shards, shard -> {
            for (ForeignKey key : lost) {
                keysAt(shard, settings).drop(key);
            }
        });
    }

    private KeptKeys keysAt(Location shard, String settings) throws SQLException {
        servers.written().add(shard.replicaSet());
        return new KeptKeys(servers.at(shard, settings), shard.schema());
    }
}

package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.Sql;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Makes, empties and drops the tables of global indexes on all shards. */
record HiddenTables(Primaries primaries, List<Shard> shards) {
    void create(List<GlobalIndex> indexes) throws SQLException {
        primaries.forEach(shards, shard -> {
            Connection primary = primaries.on(shard.replicaSet());
            Sql.execute(primary, "USE " + Quote.name(shard.schema()));
            for (GlobalIndex index : indexes) {
                Sql.execute(primary, index.createSql());
            }
        });
    }

    void empty(List<GlobalIndex> indexes) throws SQLException {
        primaries.forEach(shards, shard -> {
            for (GlobalIndex index : indexes) {
                Sql.execute(primaries.on(shard.replicaSet()), "TRUNCATE TABLE " + index.at(shard));
            }
        });
    }

    /** Those that any shard has. */
    Set<String> names() throws SQLException {
        Set<String> names = ConcurrentHashMap.newKeySet();
        primaries.forEach(
                shards,
                shard -> names.addAll(Sql.strings(
                        primaries.on(shard.replicaSet()),
                        "SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_name REGEXP ?",
                        shard.schema(),
                        "^" + GlobalIndexStore.PREFIX + "[0-9a-f]{16}$")));
        return names;
    }

    /** Error 1205 if a transaction that has used one stays open for a second. */
    void drop(Collection<String> names) throws SQLException {
        primaries.forEach(shards, shard -> {
            Connection primary = primaries.on(shard.replicaSet());
            Sql.execute(primary, "SET @table_wait = @@lock_wait_timeout, lock_wait_timeout = 1");
            try {
                Sql.execute(
                        primary,
                        names.stream()
                                .map(name -> Quote.name(shard.schema(), name))
                                .collect(Collectors.joining(", ", "DROP TABLE IF EXISTS ", "")));
            } finally {
                Sql.execute(primary, "SET lock_wait_timeout = @table_wait");
            }
        });
    }
}

package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Databases;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.jdbc.ShardRouterDataSource;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The same rows three times over: unsharded on the first server, sharded by the library, and for ShardingSphere. */
final class Shop implements AutoCloseable {
    static final int SHARDS = 4;

    private final String name;
    private final List<List<Server>> replicaSets;
    private final Scale scale;

    /**
     * Makes the databases, and their {@link ShopFiles} in the folder.
     *
     * @param name a prefix of no other database's name
     * @param replicaSets each with its primary first
     */
    Shop(String name, List<List<Server>> replicaSets, Path folder, Scale scale) throws IOException, SQLException {
        this.name = name;
        this.replicaSets = replicaSets;
        this.scale = scale;
        ShopFiles files = new ShopFiles(folder);
        files.write(name, replicaSets);
        createPlain();
        createSharded(files.library(name));
        for (int shard = 0; shard < SHARDS; shard++) {
            createPeerShard(shard);
        }
    }

    static String plainSchema(String shop) {
        return shop + "_plain";
    }

    static String peerSchema(String shop, int shard) {
        return shop + "_peer" + shard;
    }

    static Server peerServer(List<List<Server>> replicaSets, int shard) {
        return replicaSets.get(shard % replicaSets.size()).get(0);
    }

    private void createPlain() throws SQLException {
        try (Connection connection = create(replicaSets.get(0).get(0), plainSchema(name))) {
            for (ShopTable table : ShopTable.values()) {
                Sql.execute(connection, table.create(table.table()));
                fill(connection, table, table.table(), id -> true);
            }
        }
    }

    private void createSharded(Path settings) throws SQLException {
        try (Connection home = create(replicaSets.get(0).get(0), name)) {
            for (ShopTable table : ShopTable.values()) {
                Sql.execute(home, table.create(table.table()));
            }
        }
        try (ShardRouterDataSource library = ShardRouterDataSource.open(settings);
                Connection connection = library.getConnection()) {
            for (ShopTable table : ShopTable.values()) {
                fill(connection, table, table.table(), id -> true);
            }
        }
    }

    private void createPeerShard(int shard) throws SQLException {
        try (Connection connection = create(peerServer(replicaSets, shard), peerSchema(name, shard))) {
            for (ShopTable table : ShopTable.values()) {
                boolean broadcast = table == ShopTable.COUNTRIES;
                String physical = broadcast ? table.table() : table.table() + "_" + shard;
                Sql.execute(connection, table.create(physical));
                fill(connection, table, physical, id -> broadcast || table.shardKey(id, scale) % SHARDS == shard);
            }
        }
    }

    private void fill(Connection connection, ShopTable table, String physical, IntPredicate belongs)
            throws SQLException {
        String rows = IntStream.rangeClosed(1, table.rows(scale))
                .filter(belongs)
                .mapToObj(id -> table.values(id, scale))
                .collect(Collectors.joining(", "));
        Sql.execute(connection, "INSERT INTO " + physical + " VALUES " + rows);
        // Otherwise MySQL might change its plans in the middle of a run.
        Sql.execute(connection, "ANALYZE TABLE " + physical);
    }

    private static Connection create(Server server, String schema) throws SQLException {
        try (Connection connection = Databases.connect(server, "")) {
            Sql.execute(connection, "CREATE DATABASE " + schema);
        }
        return Databases.connect(server, schema);
    }

    @Override
    public void close() throws SQLException {
        for (List<Server> set : replicaSets) {
            Databases.drop(set.get(0), schema -> schema.startsWith(name));
        }
    }
}

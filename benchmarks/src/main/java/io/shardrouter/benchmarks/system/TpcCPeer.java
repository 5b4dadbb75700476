package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Build;
import io.shardrouter.benchmarks.Databases;
import io.shardrouter.config.Server;
import io.shardrouter.local.LocalServer;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;

/** {@link TpcCData} behind ShardingSphere-JDBC, with its local transactions: a commit on several shards is not atomic. */
final class TpcCPeer {
    private static final String FACTORY =
            "org.apache.shardingsphere.driver.api.yaml.YamlShardingSphereDataSourceFactory";

    private TpcCPeer() {}

    /** Until the rig closes, this thread and those that it starts find the peer's services. */
    static DataSource open(Rig rig, List<Endpoint> shards) throws IOException, ReflectiveOperationException {
        List<URL> jars = new ArrayList<>();
        for (String jar : Build.peerClassPath().split(File.pathSeparator, -1)) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        Thread thread = Thread.currentThread();
        ClassLoader ours = thread.getContextClassLoader();
        ClassLoader peer = new URLClassLoader(jars.toArray(URL[]::new), ours);
        thread.setContextClassLoader(peer);
        rig.onClose(() -> thread.setContextClassLoader(ours));
        DataSource source = (DataSource) peer.loadClass(FACTORY)
                .getMethod("createDataSource", byte[].class)
                .invoke(null, rules(shards).getBytes(StandardCharsets.UTF_8));
        rig.onClose(() -> close((AutoCloseable) source));
        return source;
    }

    static List<Endpoint> create(Rig rig, List<LocalServer> servers, int count, TpcCData data) throws SQLException {
        List<Endpoint> shards = new ArrayList<>();
        while (shards.size() < count) {
            int number = shards.size();
            shards.add(rig.plain(servers.get(number % servers.size())));
            try (Connection connection = shards.get(number).connect()) {
                data.createShard(connection, warehouse -> warehouse % count == number);
            }
        }
        return shards;
    }

    private static void close(AutoCloseable source) throws SQLException {
        try {
            source.close();
        } catch (Exception e) {
            throw new SQLException("Cannot close ShardingSphere.", e);
        }
    }

    private static String rules(List<Endpoint> shards) {
        StringBuilder yaml = new StringBuilder("databaseName: tpcc\ndataSources:\n");
        for (int shard = 0; shard < shards.size(); shard++) {
            Endpoint endpoint = shards.get(shard);
            String url = Databases.url(new Server("127.0.0.1", endpoint.port(), null), endpoint.database());
            yaml.append(Databases.peerDataSource(shard, url));
        }
        yaml.append("rules:\n  - !BROADCAST\n    tables: [item]\n  - !SHARDING\n    tables:\n");
        for (Map.Entry<String, String> table : TpcCData.SHARD_KEYS) {
            yaml.append("""
                          %1$s:
                            actualDataNodes: "ds${0..%3$d}.%1$s"
                            databaseStrategy: {standard: {shardingColumn: %2$s, shardingAlgorithmName: mod}}
                    """.formatted(table.getKey(), table.getValue(), shards.size() - 1));
        }
        // MOD is the fastest of its algorithms, but tables that keep their names can have it only by its class.
        return yaml + """
                    bindingTables: ["order_line,stock"]
                    shardingAlgorithms:
                      mod:
                        type: CLASS_BASED
                        props:
                          strategy: standard
                          algorithmClassName: org.apache.shardingsphere.sharding.algorithm.sharding.mod.ModShardingAlgorithm
                          sharding-count: %d
                """.formatted(shards.size());
    }
}

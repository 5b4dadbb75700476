package io.shardrouter.benchmarks;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardrouter.backend.DriverSettings;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.local.Cluster;
import io.shardrouter.local.ClusterShape;
import io.shardrouter.local.Folders;
import io.shardrouter.local.MysqlInstallation;
import io.shardrouter.local.Ports;
import io.shardrouter.local.RouterConfig;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** Servers of its own, and on them databases with the same customers: plain for HikariCP, or sharded for the library. */
final class LibraryRig implements AutoCloseable {
    static final int CUSTOMERS = 1000;
    private static final long MEMORY = 1L << 30;
    private static final String COLUMNS =
            " (id BIGINT PRIMARY KEY, name VARCHAR(40), email VARCHAR(80), credit DECIMAL(10, 2))";

    private final Path folder = Files.createTempDirectory("shard-router-library-");
    private final Cluster cluster = new Cluster(folder, progress -> {});
    private final Settings servers;
    private final Server first;

    LibraryRig(int replicaSets) throws IOException, SQLException {
        int port = IntStream.range(21_000, 22_000)
                .filter(from -> IntStream.range(from, from + replicaSets).allMatch(Ports::isFree))
                .findFirst()
                .orElseThrow();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        cluster.up(
                MysqlInstallation.findOrInstall(System.err::println),
                new ClusterShape(replicaSets, 0, port, List.of("a")),
                MEMORY,
                new RouterConfig("unused", RouterConfig.newPassword(), 0, List.of()),
                Cluster.Lifetime.ATTACHED);
        servers = SettingsLoader.load(cluster.configFile());
        first = servers.replicaSets().get(0).servers().get(0);
        for (Settings.ReplicaSet set : servers.replicaSets()) {
            try (Connection connection = connect(set.servers().get(0))) {
                // Only reads are measured, and thousands of tables are made sooner so.
                Sql.execute(connection, "SET GLOBAL innodb_flush_log_at_trx_commit = 0, GLOBAL sync_binlog = 0");
            }
        }
    }

    /** Gives a file of HikariCP's properties. They leave TLS off, as the router does on loopback. */
    Path plain() throws IOException, SQLException {
        create("plain", List.of("customers"));
        Properties pool = new Properties();
        pool.setProperty(
                "jdbcUrl", "jdbc:mysql://%s/plain?sslMode=DISABLED&allowPublicKeyRetrieval=true".formatted(first));
        pool.setProperty("username", servers.username());
        pool.setProperty("password", servers.password().reveal());
        Path file = folder.resolve("plain.properties");
        try (Writer writer = Files.newBufferedWriter(file)) {
            pool.store(writer, null);
        }
        try (HikariDataSource dataSource = new HikariDataSource(new HikariConfig(pool))) {
            fill(dataSource);
        }
        return file;
    }

    /** Gives the settings of a database whose tables are all sharded, and which has had its first start. */
    Path sharded(String database, int tables, int shards) throws IOException, SQLException {
        List<String> names = IntStream.range(0, tables)
                .mapToObj(i -> i == 0 ? "customers" : "table" + i)
                .toList();
        create(database, names);
        StringBuilder yaml = new StringBuilder(
                """
                shard-router:
                  database: %s
                  username: %s
                  password: "%s"
                  initial-shards: %d
                  replica-sets:
                """.formatted(database, servers.username(), servers.password().reveal(), shards));
        servers.replicaSets()
                .forEach(set -> yaml.append("    %s: {servers: [{address: \"%s\"}]}\n"
                        .formatted(set.name(), set.servers().get(0))));
        yaml.append("  tables:\n");
        names.forEach(name -> yaml.append("    ").append(name).append(": {shard-key: id}\n"));
        Path file = Files.writeString(folder.resolve(database + ".yml"), yaml);
        try (ShardRouterDataSource dataSource = ShardRouterDataSource.open(file)) {
            fill(dataSource);
        }
        return file;
    }

    private void create(String database, List<String> tables) throws SQLException {
        try (Connection connection = connect(first)) {
            Sql.execute(connection, "CREATE DATABASE " + database);
            for (String table : tables) {
                Sql.execute(connection, "CREATE TABLE " + database + "." + table + COLUMNS);
            }
        }
    }

    private static void fill(DataSource dataSource) throws SQLException {
        String rows = IntStream.range(0, CUSTOMERS)
                .mapToObj(id -> "(%1$d, 'customer %1$d', 'c%1$d@example.com', 1.5)".formatted(id))
                .collect(Collectors.joining(", "));
        try (Connection connection = dataSource.getConnection()) {
            Sql.execute(connection, "INSERT INTO customers VALUES " + rows);
        }
    }

    private Connection connect(Server server) throws SQLException {
        return DriverManager.getConnection(DriverSettings.url(server), DriverSettings.properties(servers, server));
    }

    @Override
    public synchronized void close() {
        if (cluster.shape().isPresent()) {
            cluster.down();
        }
        cluster.close();
        Folders.delete(folder);
    }
}

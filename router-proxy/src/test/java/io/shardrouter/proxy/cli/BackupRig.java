package io.shardrouter.proxy.cli;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Servers that a database is backed up from and restored onto, which the tests of a class empty and use again. */
final class BackupRig implements AutoCloseable {
    private static final String USER_SCHEMAS = "NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";

    private final PrivateServers servers = new PrivateServers();

    /** Set {@code one} has a replica, and {@code two} has none. */
    final LocalServer one;

    final LocalServer replica;
    final LocalServer two;

    /** The second takes no {@code LOAD DATA LOCAL}. */
    final LocalServer newOne;

    final LocalServer newTwo;

    BackupRig() throws SQLException {
        List<LocalServer> all = servers.start(5, "innodb-buffer-pool-size=64M", "default-time-zone='+02:00'");
        one = all.get(0);
        replica = all.get(1);
        two = all.get(2);
        newOne = all.get(3);
        newTwo = all.get(4);
        replica.replicateFrom(one);
        two.execute("SET GLOBAL binlog_transaction_compression = ON, GLOBAL binlog_rows_query_log_events = ON");
        newOne.execute("SET GLOBAL local_infile = ON, GLOBAL time_zone = '-05:00'");
        newTwo.execute("SET GLOBAL local_infile = OFF");
    }

    static Path settings(Path folder, List<LocalServer> first, List<LocalServer> second) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "settings", ".yml"), """
                shard-router:
                  database: shop
                  username: root
                  initial-shards: 2
                  replica-sets: {one: {servers: %s}, two: {servers: %s}}
                  tables: {wallets: {shard-key: id}, orders: {shard-key: id}, every_type: {shard-key: id}, kinds: {type: broadcast}}
                  proxy: {listen: "127.0.0.1:0", http: "127.0.0.1:0", users: [{name: %s, password: %s, create-databases: true}]}
                """.formatted(
                        addresses(first), addresses(second), TestDatabase.USER, TestDatabase.PASSWORD));
    }

    private static String addresses(List<LocalServer> servers) {
        return servers.stream()
                .map(server -> "{address: '" + server.address() + "'}")
                .toList()
                .toString();
    }

    static List<String> schemas(LocalServer server) throws SQLException {
        try (Connection connection = server.connect()) {
            return Jdbc.column(
                    connection,
                    "SELECT schema_name FROM information_schema.schemata WHERE schema_name " + USER_SCHEMAS
                            + " ORDER BY 1");
        }
    }

    static void empty(LocalServer... servers) throws SQLException {
        for (LocalServer server : servers) {
            for (String schema : schemas(server)) {
                server.execute(
                        "SET foreign_key_checks = 0",
                        "ALTER SCHEMA " + Quote.name(schema) + " READ ONLY = 0",
                        "DROP SCHEMA " + Quote.name(schema));
            }
        }
    }

    static String value(LocalServer server, String query) throws SQLException {
        try (Connection connection = server.connect()) {
            return Jdbc.column(connection, query).get(0);
        }
    }

    /** The definition and MySQL's own checksum of each of the clients' tables, and their programs. */
    static Map<String, String> contents(LocalServer server) throws SQLException {
        Map<String, String> contents = new TreeMap<>();
        try (Connection connection = server.connect()) {
            Jdbc.run(connection, "SET time_zone = '+00:00'");
            for (String schema : schemas(server)) {
                if (!schema.matches("(shop|extra\\d)(__s\\d+|__o\\d+_\\w+)?")) {
                    continue;
                }
                connection.setCatalog(schema);
                contents.put(
                        schema,
                        Sql.string(
                                connection,
                                "SELECT options FROM information_schema.schemata_extensions WHERE schema_name = DATABASE()"));
                for (String table : Jdbc.column(connection, "SHOW TABLES")) {
                    String create = Sql.list(
                                    connection, "SHOW CREATE TABLE " + Quote.name(table), row -> row.getString(2))
                            .get(0);
                    String checksum = Sql.list(
                                    connection,
                                    "CHECKSUM TABLE " + Quote.name(table),
                                    row -> String.valueOf(row.getString(2)))
                            .get(0);
                    contents.put(schema + "." + table, TableReader.withoutCounter(create) + checksum);
                }
                contents.put(schema + " programs", Jdbc.column(connection, """
                        SELECT CONCAT_WS(' ', routine_name, sql_mode, routine_definition) FROM information_schema.routines WHERE routine_schema = DATABASE()
                        UNION SELECT CONCAT_WS(' ', trigger_name, action_order, action_statement) FROM information_schema.triggers WHERE trigger_schema = DATABASE()
                        UNION SELECT CONCAT_WS(' ', event_name, status, starts, event_definition) FROM information_schema.events WHERE event_schema = DATABASE()
                        ORDER BY 1""").toString());
            }
        }
        return contents;
    }

    @Override
    public void close() {
        servers.close();
    }
}

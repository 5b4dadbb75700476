package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.local.LocalServer;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Two routers over home's set of three semi-synchronous servers and a set of one, with transfers between wallets. */
final class FailoverRig implements AutoCloseable {
    static final String REPLICATION_PASSWORD = "it's\\secret?";
    private static final int WALLETS = 40;

    private final PrivateServers servers = new PrivateServers();
    final List<LocalServer> members;
    final LocalServer other;
    final Path config;
    private final List<ShardRouterDataSource> routers = new ArrayList<>();
    private final AtomicLong numbers = new AtomicLong();
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    final Queue<String> errors = new ConcurrentLinkedQueue<>();

    /** Only the first primary is told to wait, and the replicas have an account of their own. */
    FailoverRig(Path folder) throws IOException, SQLException {
        List<LocalServer> all = servers.start(
                4,
                "plugin-load-add=semisync_source.so;semisync_replica.so",
                "rpl-semi-sync-replica-enabled=ON",
                "innodb-buffer-pool-size=32M");
        members = all.subList(0, 3);
        other = all.get(3);
        LocalServer first = members.get(0);
        String password = Quote.text(REPLICATION_PASSWORD, true);
        first.execute("CREATE USER copier IDENTIFIED BY " + password, "GRANT REPLICATION SLAVE ON *.* TO copier");
        for (LocalServer replica : members.subList(1, 3)) {
            replica.execute(
                    "SET PERSIST super_read_only = ON",
                    ("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = 'copier', SOURCE_PASSWORD = %s,"
                                    + " SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1, SOURCE_CONNECT_RETRY = 2")
                            .formatted(first.host(), first.port(), password),
                    "START REPLICA");
        }
        first.execute(
                "SET PERSIST rpl_semi_sync_source_timeout = 4000000000",
                "SET PERSIST rpl_semi_sync_source_enabled = ON");
        config = Files.writeString(folder.resolve("shard-router.yml"), """
                shard-router:
                  database: bank
                  username: root
                  initial-shards: 2
                  tables: {wallets: {shard-key: id}, transfers: {shard-key: id}}
                  replica-sets:
                    one: {servers: [{address: "%s"}, {address: "%s"}, {address: "%s"}]}
                    two: {servers: [{address: "%s"}]}
                """.formatted(
                        all.stream().map(LocalServer::address).toArray()));
        startRouters(config);
        try (Connection client = connect()) {
            Jdbc.run(
                    client,
                    "CREATE TABLE wallets (id INT PRIMARY KEY, balance BIGINT)",
                    "CREATE TABLE transfers (id BIGINT PRIMARY KEY, payer INT, payee INT)",
                    "CREATE TABLE notes (id INT PRIMARY KEY AUTO_INCREMENT)",
                    IntStream.range(0, WALLETS)
                            .mapToObj(id -> "(" + id + ", 0)")
                            .collect(Collectors.joining(", ", "INSERT INTO wallets VALUES ", "")));
        }
    }

    void startRouters(Path settings) throws SQLException {
        routers.add(ShardRouterDataSource.open(settings));
        routers.add(ShardRouterDataSource.open(settings));
    }

    void stopRouters() {
        routers.forEach(ShardRouterDataSource::close);
        routers.clear();
    }

    Connection connect() throws SQLException {
        return routers.get(0).getConnection();
    }

    Run run(Object... words) {
        return Run.of(
                Stream.concat(Stream.of(words), Stream.of("--config", config)).toArray());
    }

    /** Its failures are kept in {@link #errors}. */
    Load transfers() {
        errors.clear();
        return new Load(4, Duration.ofMinutes(3), (worker, random) -> {
            int payer = random.nextInt(WALLETS - 1);
            int payee = random.nextInt(payer + 1, WALLETS);
            long number = numbers.incrementAndGet();
            try (Connection client = routers.get(worker % 2).getConnection()) {
                Jdbc.run(
                        client,
                        "BEGIN",
                        "SELECT balance FROM wallets WHERE id = " + payer,
                        "UPDATE wallets SET balance = balance - 1 WHERE id = " + payer,
                        "UPDATE wallets SET balance = balance + 1 WHERE id = " + payee,
                        "INSERT INTO transfers VALUES (%s, %s, %s)".formatted(number, payer, payee),
                        "COMMIT");
                acknowledged.add(Long.toString(number));
                Jdbc.run(client, "INSERT INTO notes VALUES ()");
                assertThat(Jdbc.number(client, "SELECT SUM(balance) FROM wallets"))
                        .isZero();
            } catch (SQLException e) {
                errors.add(e.getErrorCode() + " " + e.getMessage());
            }
        });
    }

    /** Once the transfers have ended. */
    void assertNothingLostOrTorn() throws SQLException {
        try (Connection client = connect()) {
            assertThat(Jdbc.column(client, "SELECT id FROM transfers FOR SHARE"))
                    .containsAll(acknowledged);
            assertThat(Jdbc.column(client, """
                    SELECT id FROM wallets w WHERE balance <>
                        (SELECT COUNT(*) FROM transfers WHERE payee = w.id) - (SELECT COUNT(*) FROM transfers WHERE payer = w.id)""")).isEmpty();
        }
    }

    List<LocalServer> writable() {
        return members.stream()
                .filter(it -> it.isRunning() && value(it, "SELECT @@read_only").equals("0"))
                .toList();
    }

    LocalServer primary() {
        List<LocalServer> writable = writable();
        assertThat(writable).hasSize(1);
        return writable.get(0);
    }

    List<LocalServer> replicas() {
        LocalServer primary = primary();
        return members.stream().filter(it -> !it.equals(primary)).toList();
    }

    /** Until both replicas follow, and the primary has written down that it waits for them. */
    void awaitProtected() {
        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            LocalServer primary = primary();
            String position = value(primary, "SELECT @@gtid_executed");
            for (LocalServer replica : replicas()) {
                assertThat(value(replica, "SELECT GTID_SUBSET('" + position + "', @@gtid_executed)"))
                        .isEqualTo("1");
                assertThat(
                                value(
                                        replica,
                                        "SELECT CONCAT_WS(' ', source, waiting, replica_count, actual = intended) FROM bank__commits.waits"))
                        .isEqualTo(value(primary, "SELECT @@server_uuid") + " 1 2 1");
                assertThat(value(
                                replica,
                                "SELECT written_at >= UNIX_TIMESTAMP() - variable_value FROM bank__commits.waits,"
                                        + " performance_schema.global_status WHERE variable_name = 'Uptime'"))
                        .isEqualTo("1");
            }
        });
    }

    /** Starts a former primary, and does what {@code status} says if it cannot rejoin. True if it could. */
    boolean bringBack(LocalServer former) {
        former.start();
        String advice = "add-replica one " + former.address() + " --discard-data";
        await().atMost(Duration.ofMinutes(1))
                .until(() -> value(former, "SELECT @@super_read_only").equals("1")
                        && (follows(former) || run("status").succeeded().contains(advice)));
        boolean rejoined = follows(former);
        if (!rejoined) {
            run((Object[]) advice.split(" ", -1)).succeeded();
        }
        awaitProtected();
        return rejoined;
    }

    private static boolean follows(LocalServer server) {
        return value(server, "SELECT COUNT(*) FROM performance_schema.replication_connection_configuration")
                .equals("1");
    }

    /** The first, or the error's text. */
    static String value(LocalServer server, String query) {
        try (Connection connection = server.connect()) {
            return String.valueOf(
                    Jdbc.column(connection, query).stream().findFirst().orElse("no row"));
        } catch (SQLException e) {
            return e.toString();
        }
    }

    @Override
    public void close() {
        stopRouters();
        servers.close();
    }
}

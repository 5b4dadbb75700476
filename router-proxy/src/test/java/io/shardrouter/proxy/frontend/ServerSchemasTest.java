package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.sql.Refusal;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What tools ask of MySQL's own schemas. */
class ServerSchemasTest {
    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start("""
                initial-shards: 2
                tables: {items: {shard-key: id}, kinds: {type: broadcast}}
                proxy: {users: [{name: app, password: app-secret}, {name: reader, password: app-secret, read-only: true}]}
                """);
        try (Connection routed = proxy.connect();
                Connection plain = proxy.database().oracle()) {
            for (Connection connection : List.of(routed, plain)) {
                Jdbc.run(
                        connection,
                        "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2",
                        "CREATE TABLE kinds (id INT PRIMARY KEY)",
                        "INSERT INTO items" + Jdbc.values(40, "(#)"),
                        "INSERT INTO kinds" + Jdbc.values(3, "(#)"),
                        "ANALYZE TABLE items, kinds");
            }
        }
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT CONCAT_WS(' ', table_name, table_rows, auto_increment) FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1",
                "SELECT SUM(t.table_rows) FROM (SELECT * FROM information_schema.TABLES WHERE table_schema = DATABASE()) AS t",
                "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE 'it_m%' AND table_rows > 30",
                "SELECT CONCAT(partition_name, ' ', table_rows) FROM information_schema.partitions WHERE table_schema = DATABASE() AND table_name = 'items' ORDER BY 1",
                "SELECT cardinality FROM information_schema.statistics WHERE table_schema = DATABASE() ORDER BY table_name",
                "SHOW TABLE STATUS WHERE `Rows` = 40 AND Auto_increment = 41",
                "SHOW TABLE STATUS LIKE 'k%'",
                "SELECT variable_value FROM performance_schema.session_variables WHERE variable_name IN ('autocommit', 'sql_safe_updates') ORDER BY variable_name",
                "SELECT COUNT(*) FROM performance_schema.session_status WHERE variable_name = 'threads_connected'",
                "SELECT COUNT(*) FROM mysql.time_zone_name JOIN mysql.time_zone USING (time_zone_id)"
            })
    void answersAsOneServer(String sql) throws SQLException {
        try (Connection routed = proxy.connect();
                Connection plain = proxy.database().oracle()) {
            for (Connection connection : List.of(routed, plain)) {
                Jdbc.run(connection, "SET autocommit = 0, sql_safe_updates = 1");
            }
            assertThat(Jdbc.column(routed, sql)).isNotEmpty().isEqualTo(Jdbc.column(plain, sql));
            assertThat(columns(routed, sql)).isEqualTo(columns(plain, sql));
        }
    }

    private static List<String> columns(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> columns = new ArrayList<>();
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                columns.add(rows.getMetaData().getColumnLabel(i) + " "
                        + rows.getMetaData().getColumnClassName(i));
            }
            return columns;
        }
    }

    @Test
    void aPreparedStatementGetsTheSizesOfAllShards() throws SQLException {
        try (Connection routed = proxy.connect("useServerPrepStmts=true");
                PreparedStatement size = routed.prepareStatement(
                        "SELECT data_length FROM information_schema.tables WHERE table_name = ?")) {
            for (Map.Entry<String, Integer> pages :
                    Map.of("items", 4, "kinds", 1).entrySet()) {
                size.setString(1, pages.getKey());
                try (ResultSet row = size.executeQuery()) {
                    assertThat(row.next()).isTrue();
                    assertThat(row.getLong(1)).isEqualTo(pages.getValue() * 16_384L);
                }
            }
        }
    }

    @Test
    void grantsAreThoseOfTheProxysUser() throws SQLException {
        String name = proxy.database().name();
        try (Connection app = proxy.connect();
                Connection reader = proxy.connect("user=reader")) {
            for (String whose : List.of("", " FOR CURRENT_USER", " FOR CURRENT_USER()", " FOR 'app'@'%'", " FOR app")) {
                assertThat(Jdbc.column(app, "SHOW GRANTS" + whose))
                        .containsExactly(
                                "GRANT USAGE ON *.* TO `app`@`127.0.0.1`",
                                "GRANT ALL PRIVILEGES ON `" + name + "`.* TO `app`@`127.0.0.1`");
            }
            assertThat(Jdbc.errorCode(() -> Jdbc.run(app, "SHOW GRANTS FOR root")))
                    .isEqualTo(Refusal.CODE);
            assertThat(Jdbc.column(
                            reader,
                            "SELECT CONCAT_WS(' ', grantee, privilege_type) FROM information_schema.user_privileges"))
                    .containsExactly("'reader'@'127.0.0.1' USAGE");
            assertThat(
                            Jdbc.column(
                                    reader,
                                    "SELECT privilege_type FROM information_schema.schema_privileges WHERE table_schema = DATABASE()"))
                    .containsExactlyInAnyOrder("SELECT", "SHOW VIEW");
            assertThat(Jdbc.column(app, "SELECT role_name FROM information_schema.enabled_roles"))
                    .isEmpty();
        }
    }

    @Test
    void aReplicaSetThatIsDownIsLeftOutWithAWarning() throws Exception {
        String rows = "SELECT table_rows FROM information_schema.tables WHERE table_name = 'items'";
        try (TcpRelay toTwo = new TcpRelay(TestServers.two());
                TestProxy other = proxy.another(
                        "{pool: {borrow-timeout: 1s}, replica-sets: {one: {servers: ['%s']}, two: {servers: ['%s']}}}"
                                .formatted(TestServers.one(), toTwo.address()));
                Connection connection = other.connect()) {
            assertThat(Jdbc.value(connection, rows)).isEqualTo("40");
            toTwo.cut();
            assertThat(Long.parseLong(Jdbc.value(connection, rows))).isBetween(1L, 39L);
            assertThat(Jdbc.column(connection, "SHOW WARNINGS")).containsExactly("Warning");
        }
    }
}

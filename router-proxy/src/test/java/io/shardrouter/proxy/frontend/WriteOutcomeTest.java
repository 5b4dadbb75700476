package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.jdbc.StatementImpl;
import com.mysql.cj.jdbc.result.ResultSetInternalMethods;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only the protocol shows of a write that spans shards: its info text and insert id, in any character set. */
class WriteOutcomeTest {
    private static final String WRITES = """
            INSERT INTO owners (id, score) VALUES (1, 1), (2, 1), (3, 1)
            INSERT INTO owners (id, score) VALUES (2 + 2, 1)
            INSERT IGNORE INTO owners (id, score) VALUES (1, 1), (5, 'x'), (2, 1), (6, 1)
            REPLACE INTO owners (id, score) VALUES (1, 2), (7, 1), (2, 1), (3, 1)
            INSERT INTO owners (id, score) VALUES (1, 3), (8, 1), (2, 5), (3, 4) AS new ON DUPLICATE KEY UPDATE score = new.score
            INSERT INTO owners (id, score) VALUES (1, 2), (9, 1), (2, 5) ON DUPLICATE KEY UPDATE id = IF(id = 1, 11, id)
            INSERT INTO sales (id, owner) VALUES (7, 1), (9, 2), (8, 3)
            INSERT INTO sales (id, owner, item) SELECT id + 10, score, _utf8mb4 X'E697A5C3A9' FROM owners ORDER BY id
            INSERT INTO sales (owner) SELECT score FROM owners WHERE FALSE
            INSERT INTO kinds SELECT id, item FROM sales
            UPDATE owners SET score = 1
            UPDATE owners SET score = 2 WHERE id < 4
            UPDATE owners SET score = 2 ORDER BY id LIMIT 5
            UPDATE IGNORE owners SET score = NULL WHERE id > 7
            UPDATE sales SET owner = 1 + 0, item = CONCAT(item, 'é') WHERE id < 16
            UPDATE sales SET owner = 1, item = item WHERE id = 8
            UPDATE kinds SET label = CONCAT(label, 'ü') WHERE id < 14
            DELETE FROM kinds WHERE id > 15
            DELETE FROM sales ORDER BY owner, id LIMIT 3
            """;

    private static TestProxy proxy;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start(
                "tables: {owners: {shard-key: id}, sales: {shard-key: owner}, kinds: {type: broadcast}}");
        try (Connection plain = proxy.database().oracle();
                Connection routed = proxy.connect()) {
            for (Connection side : List.of(plain, routed)) {
                outcome(side, "CREATE TABLE owners (id INT PRIMARY KEY, score INT NOT NULL)");
                outcome(side, "CREATE TABLE sales (id INT AUTO_INCREMENT PRIMARY KEY, owner INT, item VARCHAR(9))");
                outcome(side, "CREATE TABLE kinds (id INT PRIMARY KEY, label VARCHAR(9))");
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
                "useAffectedRows=true",
                "useAffectedRows=false&characterEncoding=Cp1252&characterSetResults=Cp1252"
            })
    void isMysqls(String options) throws SQLException {
        String url = "jdbc:mysql://%s/%s?user=root&%s"
                .formatted(TestServers.oracle().address(), proxy.database().name(), options);
        try (Connection plain = DriverManager.getConnection(url);
                Connection routed = proxy.connect(options)) {
            plain.setAutoCommit(false);
            routed.setAutoCommit(false);
            for (String sql : WRITES.lines().toList()) {
                assertThat(outcome(routed, sql)).as(sql).isEqualTo(outcome(plain, sql));
            }
            for (String sql : List.of("SELECT id, owner, HEX(item) FROM sales", "SELECT id, HEX(label) FROM kinds")) {
                assertThat(SqlCases.answer(routed, sql, SqlCases.Mode.TEXT))
                        .isEqualTo(SqlCases.answer(plain, sql, SqlCases.Mode.TEXT));
            }
            plain.rollback();
            routed.rollback();
        }
    }

    private static List<Object> outcome(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            long count = statement.executeLargeUpdate(sql);
            ResultSetInternalMethods result = ((StatementImpl) statement).getResultSetInternal();
            return Arrays.asList(count, result.getUpdateID(), result.getServerInfo());
        }
    }
}

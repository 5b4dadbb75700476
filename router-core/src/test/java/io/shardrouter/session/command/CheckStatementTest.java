package io.shardrouter.session.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CheckStatementTest {
    private static final String OK = "status OK";
    private static final String CORRUPT = "error Corrupt";

    private static TestDatabase database;
    private static Front front;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 2
                tables:
                  users: {shard-key: id, global-indexes: [by_team]}
                  posts: {shard-key: topic}
                """);
        front = Front.library(database.settings(), new SimpleMeterRegistry());
        front.run(
                "CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(20), team INT, UNIQUE KEY by_email ((LOWER(email))), KEY by_team (team))",
                "CREATE TABLE posts (id INT AUTO_INCREMENT PRIMARY KEY, topic INT, author INT, CONSTRAINT wrote FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE)",
                "CREATE TABLE notes (id INT PRIMARY KEY)",
                IntStream.range(1, 21)
                        .mapToObj(i -> "(%d, %s, %d)".formatted(i, i % 5 == 0 ? "NULL" : "'É" + i + "'", i % 3))
                        .collect(Collectors.joining(",", "INSERT INTO users VALUES ", "")),
                "INSERT INTO posts (topic, author) SELECT id % 7, id FROM users");
    }

    @AfterAll
    static void stop() {
        front.close();
        database.close();
    }

    @Test
    void aDamagedIndexIsNamedAndOptimizeRebuildsIt() throws SQLException {
        assertThat(report("CHECK TABLE users, notes, posts")).containsExactly(OK, OK, OK);
        List<GlobalKey> keys =
                Objects.requireNonNull(layout().schema().loadTable("users")).globalKeys();
        Shard shard = layout().shards().shards().get(1);
        behindTheRouter(
                shard,
                "DELETE FROM " + Objects.requireNonNull(keys.get(0).entries()).at(shard) + " LIMIT 1",
                "UPDATE " + Objects.requireNonNull(keys.get(1).entries()).at(shard) + " SET owner = owner ^ 1 LIMIT 1");

        assertThat(report("CHECK TABLE users, notes"))
                .containsExactly(
                        "Warning Global index 'by_email' contains 15 entries, should be 16. OPTIMIZE TABLE `users` rebuilds it.",
                        "Warning Global index 'by_team' has entries that do not match their rows. OPTIMIZE TABLE `users` rebuilds it.",
                        CORRUPT,
                        OK);

        assertThat(report("OPTIMIZE TABLE users")).endsWith(OK).noneMatch(line -> line.startsWith("Warning"));
        assertThat(Objects.requireNonNull(layout().schema().loadTable("users")).globalKeys())
                .hasSize(2)
                .allMatch(key -> key.publicIndex() != null);
        assertThat(report("CHECK TABLE users")).containsExactly(OK);
    }

    @Test
    void repeatsAndOrphansAreNamed() throws SQLException {
        front.run("INSERT INTO posts VALUES (5000, %d, 1)".formatted(front.keysOn("one", "posts", 1)[0]));
        behindTheRouter(
                layout().shards().shards().get(1),
                "INSERT INTO posts VALUES (5000, %d, 999)".formatted(front.keysOn("two", "posts", 1)[0]));
        assertThat(report("CHECK TABLE posts"))
                .satisfiesExactly(
                        line -> assertThat(line).contains("Warning Key 'posts.PRIMARY'", "'5000'"),
                        line -> assertThat(line).contains("Warning Foreign key 'wrote'", "`users`"),
                        line -> assertThat(line).isEqualTo(CORRUPT));

        front.run("DELETE FROM posts WHERE id = 5000 AND author = 1");
        assertThat(report("CHECK TABLE posts")).hasSize(2).endsWith(OK);
        front.run("DELETE FROM posts WHERE id = 5000");
        assertThat(report("CHECK TABLE posts")).containsExactly(OK);
    }

    @Test
    void anOpenTransactionNeitherShowsNorIsWaitedFor() throws SQLException {
        try (Connection open = front.connect()) {
            Jdbc.run(
                    open,
                    "BEGIN",
                    "DELETE FROM users WHERE id = 3",
                    "UPDATE posts SET topic = topic + 1",
                    "INSERT INTO users VALUES (99, 'x', 1)");
            assertThat(report("CHECK TABLE users, posts")).containsExactly(OK, OK);
            Jdbc.run(open, "ROLLBACK");
        }
    }

    @Tag("soak")
    @Test
    void noFaultIsFoundBesideWriters() throws Exception {
        try (Load load = new Load(3, (worker, random) -> {
            int id = 100 + 10 * worker + random.nextInt(10);
            try {
                front.run(
                        "INSERT INTO users VALUES (%d, 'w%d', %d)"
                                .formatted(id, random.nextInt(1 << 30), random.nextInt(9)),
                        "INSERT INTO posts (topic, author) VALUES (1, %1$d), (2, %1$d), (3, %1$d)".formatted(id),
                        "UPDATE posts SET topic = topic + %d WHERE author = %d".formatted(random.nextInt(9), id),
                        "UPDATE users SET email = CONCAT(email, 'x'), team = team + 1 WHERE id = " + id);
            } catch (SQLException e) {
                assertThat(e.getErrorCode()).isIn(1062, 1213);
            }
            try {
                front.run("DELETE FROM users WHERE id = " + id);
            } catch (SQLException e) {
                assertThat(e.getErrorCode()).isEqualTo(1213);
            }
        })) {
            load.awaitSteps(5);
            for (int i = 0; i < 60; i++) {
                assertThat(report(
                                "SET shard_router_consistency = 'eventual'",
                                "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
                                "CHECK TABLE users, posts"))
                        .containsExactly(OK, OK);
            }
        }
        front.run("DELETE FROM users WHERE id >= 100");
    }

    /** The type and text of each row of the last statement. */
    private static List<String> report(String... statements) throws SQLException {
        List<String> lines = new ArrayList<>();
        try (Connection connection = front.connect();
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
            ResultSet rows = statement.getResultSet();
            while (rows.next()) {
                lines.add(rows.getString("Msg_type") + " " + rows.getString("Msg_text"));
            }
        }
        return lines;
    }

    private static void behindTheRouter(Shard shard, String... statements) throws SQLException {
        try (Connection server =
                TestServers.connect(front.router().topology().primary(shard.replicaSet()), shard.schema())) {
            Jdbc.run(server, statements);
        }
    }

    private static Layout layout() {
        return front.router().catalog().layout();
    }
}

package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keys come and go while clients of two routers write. */
@Tag("soak")
class KeysUnderTrafficTest {
    private static final int ROWS = 5000;
    private static final Set<Integer> VIOLATIONS = Set.of(1062, 1451, 1452);

    private final AtomicBoolean writing = new AtomicBoolean(true);
    private final AtomicInteger lastId = new AtomicInteger(ROWS);
    private final AtomicInteger done = new AtomicInteger();
    private final Queue<String> faults = new ConcurrentLinkedQueue<>();

    /** Once the keys are there, clients try to violate them. */
    private volatile boolean reckless;

    @Test
    void writersGoOnAndTheKeysHold() throws Exception {
        try (TestDatabase database =
                        TestDatabase.create("tables: {users: {shard-key: team, global-indexes: [by_boss]}}");
                Front first = Front.library(database.settings(), new SimpleMeterRegistry());
                Front second = Front.library(database.settings(), new SimpleMeterRegistry())) {
            first.run(
                    "CREATE TABLE users (id INT PRIMARY KEY, team INT, email VARCHAR(20), nick VARCHAR(20), boss INT)",
                    "CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY, author INT)",
                    IntStream.rangeClosed(1, ROWS)
                            .mapToObj(id -> "(%d, %1$d, 'e%1$d', 'n%1$d', %d)".formatted(id, 1 + id % 10))
                            .collect(Collectors.joining(",", "INSERT INTO users VALUES ", "")));
            List<Thread> clients = IntStream.range(0, 4)
                    .mapToObj(seed ->
                            Background.thread("test", () -> write(seed % 2 == 0 ? first : second, new Random(seed))))
                    .toList();
            clients.forEach(Thread::start);
            try {
                for (String sql : List.of(
                        "ALTER TABLE users ADD UNIQUE (email)",
                        "CREATE UNIQUE INDEX nick ON users (nick(12))",
                        "CREATE INDEX by_boss ON users (boss)",
                        "ALTER TABLE users ADD FOREIGN KEY (boss) REFERENCES users (id)",
                        "ALTER TABLE notes ADD FOREIGN KEY (author) REFERENCES users (id)")) {
                    goOn();
                    first.run(sql);
                }
                reckless = true;
                goOn();
                first.run("ALTER TABLE users RENAME INDEX email TO mail");
                goOn();
            } finally {
                writing.set(false);
                for (Thread client : clients) {
                    client.join();
                }
            }
            assertThat(faults).isEmpty();
            try (Connection connection = first.connect()) {
                assertThat(Sql.list(connection, "CHECK TABLE users, notes", row -> row.getString(4)))
                        .containsExactly("OK", "OK");
            }
            assertThat(first.number("SELECT COUNT(*) - COUNT(DISTINCT email) FROM users"))
                    .isZero();
        }
    }

    private void goOn() {
        int before = done.get();
        await().atMost(Duration.ofMinutes(1)).until(() -> done.get() > before + 100 || !faults.isEmpty());
    }

    private void write(Front front, Random random) {
        while (writing.get()) {
            boolean mayViolate = reckless;
            int fresh = lastId.incrementAndGet();
            int old = 11 + random.nextInt(ROWS - 10);
            int boss = 1 + random.nextInt(mayViolate ? 2 * ROWS : 10);
            int email = mayViolate ? old : fresh;
            String sql = switch (random.nextInt(6)) {
                case 0 -> "INSERT INTO users VALUES (%d, %1$d, 'e%d', 'n%1$d', %d)".formatted(fresh, email, boss);
                case 1 -> "UPDATE users SET email = 'e%d' WHERE id = %d".formatted(email, old + 1);
                case 2 -> "UPDATE users SET team = %d WHERE id = %d".formatted(fresh, old);
                case 3 -> "UPDATE users SET id = -%d WHERE id = %d".formatted(fresh, old);
                case 4 -> "DELETE FROM users WHERE id = " + old;
                default -> "INSERT INTO notes (author) VALUES (%d)".formatted(boss);
            };
            try {
                front.run(sql);
                done.incrementAndGet();
            } catch (SQLException e) {
                if (!mayViolate || !VIOLATIONS.contains(e.getErrorCode())) {
                    faults.add(sql + ": " + e.getMessage());
                }
            }
        }
    }
}

package io.shardrouter.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sequence.IdBlocks;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One router changes something that the other, which reaches home through a relay, must stop relying on. */
class AcknowledgementsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static TestDatabase database;
    private static TcpRelay toHome;
    private static Front changer;
    private static Front other;
    private static int key;

    @BeforeAll
    static void start() throws Exception {
        database = TestDatabase.create("initial-shards: 2\ntables: {events: {shard-key: account}}");
        changer = Front.library(database.settings(), new SimpleMeterRegistry());
        changer.run("CREATE TABLE events (id INT AUTO_INCREMENT PRIMARY KEY, account INT, n INT, KEY (account))");
        key = changer.keysOn("two", "events", 1)[0];
        toHome = new TcpRelay(TestServers.one());
        other = Front.library(
                Configs.of("""
                database: %s
                writes: {primary-wait: 1s}
                replica-sets:
                  one: {servers: [{address: "%s"}]}
                  two: {servers: [{address: "%s"}]}
                """.formatted(database.name(), toHome.address(), TestServers.two())),
                new SimpleMeterRegistry());
        generate(other);
    }

    @AfterAll
    static void stop() throws IOException {
        other.close();
        changer.close();
        toHome.close();
        database.close();
    }

    @AfterEach
    void heal() {
        toHome.heal();
        await().atMost(PATIENCE).ignoreExceptions().until(() -> {
            var unused = other.router().catalog().reload();
            try (Connection home = TestServers.connect(TestServers.one())) {
                return Presence.connectionOf(
                                home,
                                catalog().names(),
                                other.router().catalog().routerTag())
                        != 0;
            }
        });
    }

    @Test
    void aChangeWaitsForOlderWritesButNotForTheirTransactions() throws Exception {
        String update = "UPDATE events SET n = 1 WHERE account = " + key;
        for (Front writer : List.of(other, changer)) {
            try (Connection blocker = changer.connect();
                    Connection waiting = writer.connect()) {
                Jdbc.run(blocker, "BEGIN", update);
                FutureTask<Boolean> write = new FutureTask<>(() -> {
                    Jdbc.run(waiting, "BEGIN", update);
                    return true;
                });
                Background.start("test", write);
                await().atMost(PATIENCE)
                        .until(() -> writer.router().catalog().writes().anyBefore(Long.MAX_VALUE));
                AtomicInteger looks = new AtomicInteger();
                change(() -> {
                    if (looks.incrementAndGet() == 15) {
                        Jdbc.run(blocker, "COMMIT");
                    }
                });
                assertThat(looks.get()).isGreaterThanOrEqualTo(15);
                assertThat(write.get()).isTrue();
                Jdbc.run(waiting, "COMMIT");
            }
        }
    }

    @Test
    void aWriteThatWasPlannedBeforeAChangeCannotBeginAfterIt() throws SQLException {
        Schema planned = other.router().catalog().layout().schema();
        change(() -> {});
        assertThat(other.router().catalog().writes().begin(planned)).isNull();
    }

    @Tag("soak")
    @Test
    void aRouterThatIsCutOffSkipsAnExplicitId() throws SQLException {
        long following = generate(other) + 1;
        toHome.cut();
        changer.run("INSERT INTO events (id, account) VALUES (%d, %d)"
                .formatted(following, changer.keysOn("one", "events", 1)[0]));
        await().atMost(PATIENCE).ignoreExceptions().until(() -> generate(other) > 0);
        assertThat(changer.number("SELECT COUNT(*) FROM events WHERE id = " + following))
                .isEqualTo(1);
    }

    @Tag("soak")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSilentRouterIsPassedOverAndWritesNothingOld(boolean keepsItsSlot) throws SQLException {
        Catalog silent = other.router().catalog();
        try (Connection open = other.connect();
                RunningWrites.Write inHand = Objects.requireNonNull(
                        silent.writes().begin(silent.layout().schema()))) {
            Jdbc.run(open, "BEGIN", "UPDATE events SET n = 7 WHERE account = " + key);
            if (keepsItsSlot) {
                toHome.freeze();
            } else {
                toHome.cut();
            }
            change(() -> {});

            // Its locks have gone with its connections.
            changer.run("SELECT * FROM events WHERE account = %d FOR UPDATE NOWAIT".formatted(key));
            assertThatThrownBy(inHand::requireCurrent).isInstanceOf(OutdatedWrite.class);
            assertThatThrownBy(() -> generate(other)).hasMessageContaining("Tables have changed");
            assertThat(other.number("SELECT COUNT(*) FROM events WHERE n = 7 AND account = " + key))
                    .isZero();

            heal();
            assertThatThrownBy(inHand::requireCurrent).isInstanceOf(OutdatedWrite.class);
            assertThat(generate(other)).isPositive();
        }
    }

    @Tag("soak")
    @Test
    void withoutHomeOnlyIdsThatNoOtherRouterCanHaveAreTaken() throws SQLException {
        Table events = Objects.requireNonNull(
                other.router().catalog().layout().schema().loadTable("events"));
        long own = generate(other) + 1;
        long foreign;
        // The block after both routers' is the changer's, and the other hears of no explicit id in it.
        try (IdUse use = ((IdBlocks) catalog().idHolder()).use(events, () -> {})) {
            foreign = use.next(5_000_000) + 1;
        }
        long unreserved = foreign + 100_000_000;
        toHome.cut();
        try (IdUse use = ((IdBlocks) other.router().catalog().idHolder()).use(events, () -> {})) {
            use.fence(own, unreserved);
            assertThat(use.next(1)).isGreaterThan(own);
            long taken = foreign;
            assertThatThrownBy(() -> use.fence(taken)).hasMessageContaining("one");
        }
        try (IdUse use = ((IdBlocks) catalog().idHolder()).use(events, () -> {})) {
            assertThat(use.next(5_000_000)).isGreaterThan(unreserved);
        }
    }

    private static void change(HomeReplicas.Meanwhile meanwhile) throws SQLException {
        try (CatalogLock lock = catalog().lock(PATIENCE)) {
            catalog().peers().publishSchema(lock);
            catalog().peers().awaitOlderWrites(lock, meanwhile);
        }
    }

    private static long generate(Front front) throws SQLException {
        try (Connection connection = front.connect()) {
            Jdbc.run(connection, "INSERT INTO events (account) VALUES (%d)".formatted(key));
            return Jdbc.number(connection, "SELECT LAST_INSERT_ID()");
        }
    }

    private static Catalog catalog() {
        return changer.router().catalog();
    }
}

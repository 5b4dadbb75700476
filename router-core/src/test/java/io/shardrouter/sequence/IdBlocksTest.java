package io.shardrouter.sequence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.shardrouter.ddl.DdlRouter;
import io.shardrouter.testing.TestDatabase;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class IdBlocksTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final List<String> TABLES = List.of(
            "busy", "given", "reset", "tiny", "huge", "again", "stocked", "lost", "waiting", "next", "held", "apart",
            "crossed", "dump", "clock", "echo");

    private static TestDatabase database;
    private static DdlRouter one;
    private static DdlRouter two;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create(TABLES.stream()
                .map(table -> table + ": {shard-key: id}")
                .collect(Collectors.joining(", ", "initial-shards: 2\ntables: {", "}")));
        one = new DdlRouter(database.settings());
        two = new DdlRouter(database.settings());
    }

    @AfterAll
    static void stop() {
        one.close();
        two.close();
        database.close();
    }

    @Test
    void idsAreUniqueAcrossRoutersAndAscendWithinEach() throws Exception {
        create("busy", "BIGINT");
        List<Callable<List<long[]>>> clients = new ArrayList<>();
        for (int client = 0; client < 6; client++) {
            DdlRouter router = client % 2 == 0 ? one : two;
            Random random = new Random(client);
            clients.add(() -> {
                List<long[]> runs = new ArrayList<>();
                for (int i = 0; i < 2000; i++) {
                    int count = 1 + random.nextInt(i % 100 == 0 ? 50_000 : 20);
                    runs.add(new long[] {next(router, "busy", count), count});
                }
                return runs;
            });
        }
        List<long[]> all = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<List<long[]>> client : threads.invokeAll(clients)) {
            assertThat(client.get().stream().map(run -> run[0]).toList()).isSorted();
            all.addAll(client.get());
        }
        threads.shutdown();

        all.sort(Comparator.comparingLong(run -> run[0]));
        for (int i = 1; i < all.size(); i++) {
            assertThat(all.get(i)[0]).isGreaterThanOrEqualTo(all.get(i - 1)[0] + all.get(i - 1)[1]);
        }
    }

    @Test
    void anExplicitIdAdvancesEveryRouter() throws SQLException {
        create("given", "INT");
        assertThat(next(one, "given", 1)).isEqualTo(1);
        advance(one, "given", -5);
        advance(one, "given", 1L << 40);
        assertThat(next(one, "given", 1)).isEqualTo(2);
        advance(one, "given", 10);
        assertThat(next(one, "given", 1)).isEqualTo(11);
        next(two, "given", 1);

        advance(one, "given", 50_000_000);

        assertThat(next(one, "given", 1)).isEqualTo(50_000_001);
        await().atMost(PATIENCE).until(() -> next(two, "given", 1) > 50_000_001);
    }

    @Test
    void ddlMovesTheSequenceAsItMovesMysqlsCounter() throws SQLException {
        one.ddl("CREATE TABLE reset (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 70");
        assertThat(next(two, "reset", 1)).isEqualTo(70);
        one.ddl("ALTER TABLE reset AUTO_INCREMENT = 5000");
        assertThat(next(two, "reset", 1)).isEqualTo(5000);
        one.execute(one.shards().get(1), "INSERT INTO reset VALUES (5000)");
        one.ddl("ALTER TABLE reset AUTO_INCREMENT = 1");
        assertThat(next(two, "reset", 1)).isEqualTo(5001);
        one.ddl("TRUNCATE reset");
        assertThat(next(two, "reset", 1)).isEqualTo(1);
        one.ddl("DROP TABLE reset");
        create("reset", "INT");
        assertThat(next(two, "reset", 1)).isEqualTo(1);
    }

    @Test
    void aSequenceDoesNotGoBackBelowTheIdOfAnInsertThatIsUnderWay() throws SQLException {
        create("waiting", "MEDIUMINT");
        try (IdUse unused = two.useIds("waiting")) {
            long unwritten = next(two, "waiting", 1);
            one.ddl("ALTER TABLE waiting AUTO_INCREMENT = 1");
            assertThat(next(one, "waiting", 1)).isGreaterThan(unwritten);
        }
        one.ddl("ALTER TABLE waiting AUTO_INCREMENT = 1");
        assertThat(next(two, "waiting", 1)).isEqualTo(1);
    }

    @Test
    void aNarrowTypeIsUsedUpAndThenFailsAsInMysql() throws SQLException {
        create("tiny", "TINYINT");
        for (int id = 1; id <= 127; id++) {
            assertThat(next(one, "tiny", 1)).isEqualTo(id);
        }
        assertThatThrownBy(() -> next(one, "tiny", 1)).hasMessage("Duplicate entry '127' for key 'tiny.PRIMARY'");

        one.ddl("ALTER TABLE tiny MODIFY id INT AUTO_INCREMENT");
        one.execute(one.shards().get(0), "INSERT INTO tiny VALUES (1000)");
        advance(one, "tiny", 1000);
        assertThat(next(one, "tiny", 1)).isEqualTo(1001);
    }

    @Test
    void unsignedIdsUseAllTheirBits() throws SQLException {
        create("huge", "BIGINT UNSIGNED");
        advance(one, "huge", Long.MAX_VALUE);
        assertThat(Long.toUnsignedString(next(one, "huge", 1))).isEqualTo("9223372036854775808");
    }

    @Test
    void aCleanRestartLeavesNoGap() throws SQLException {
        // Narrow, so that the other routers stock no ids of it.
        create("again", "MEDIUMINT");
        for (int expected : new int[] {1, 4}) {
            try (DdlRouter router = new DdlRouter(database.settings())) {
                assertThat(next(router, "again", 3)).isEqualTo(expected);
            }
        }
    }

    @Test
    void aRouterStocksIdsOfSequencesThatOthersUse() throws SQLException {
        create("stocked", "INT");
        two.ids().stock(two.catalog().layout().schema());
        assertThat(next(one, "stocked", 1)).isEqualTo(1);

        two.ids().stock(two.catalog().layout().schema());

        try (IdUse use = two.useIds("stocked")) {
            assertThat(use.tryNext(1)).isGreaterThan(1);
        }
    }

    @Test
    void aRouterRepeatsNoIdWhenTheCatalogHasLostItsBlock() throws SQLException {
        create("lost", "MEDIUMINT");
        long first = next(one, "lost", 1);
        String sequences = one.catalog().names().table("sequences");
        one.execute(one.home(), "UPDATE " + sequences + " SET reserved = 0 WHERE table_name = 'lost'");

        assertThat(next(one, "lost", 5000)).isGreaterThan(first);
    }

    @Test
    void noRouterGeneratesAnIdThatAnotherWasGiven() throws SQLException {
        create("next", "INT");
        for (int round = 0; round < 4; round++) {
            DdlRouter giving = round % 2 == 0 ? one : two;
            DdlRouter generating = round % 2 == 0 ? two : one;
            long following = next(generating, "next", 1) + 1;
            // The highest is the giver's own, so it is the other that matters.
            giving.giveIds("next", following, following + 100_000);
            assertThat(next(generating, "next", 1)).isGreaterThan(following);
        }
    }

    @Test
    void anExplicitIdWaitsForTheStatementThatHasGeneratedIt() throws SQLException {
        create("held", "INT");
        create("apart", "INT");
        for (DdlRouter holding : List.of(one, two)) {
            IdUse generating = holding.useIds("held");
            long id = generating.next(1);
            AtomicInteger looks = new AtomicInteger();
            try (IdUse giving = one.ids().use(one.table("held"), () -> {
                if (looks.incrementAndGet() == 20) {
                    one.giveIds("apart", next(two, "apart", 1) + 1);
                    generating.close();
                }
            })) {
                giving.fence(id);
            }
            assertThat(looks.get()).isGreaterThanOrEqualTo(20);
        }
    }

    @Test
    void statementsThatWantEachOthersIdsDoNotWaitForEachOther() throws Exception {
        create("crossed", "INT");
        for (DdlRouter other : List.of(one, two)) {
            try (IdUse left = one.useIds("crossed");
                    IdUse right = other.useIds("crossed")) {
                long ofLeft = left.next(1);
                long ofRight = right.next(1);
                FutureTask<Boolean> rightKept = new FutureTask<>(() -> fenceAndEnd(right, ofLeft));
                new Thread(rightKept).start();
                boolean leftKept = fenceAndEnd(left, ofRight);
                assertThat(rightKept.get() && leftKept).isFalse();
            }
        }
    }

    @Test
    void aRunOfExplicitIdsWaitsOnlyAFewTimes() throws SQLException {
        one.ddl("CREATE TABLE dump (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 5001");
        next(two, "dump", 1);
        int waits = 0;
        for (long id = 1; id <= 5000; id++) {
            waits += waitsFor(one, "dump", id);
        }
        assertThat(waits).isLessThan(12);
        assertThat(next(one, "dump", 1)).isLessThan(10_000);

        create("clock", "BIGINT");
        waits = 0;
        for (long tick = 0; tick < 200; tick++) {
            waits += waitsFor(one, "clock", (1L << 60) + (tick << 22) + 9);
            waits += waitsFor(two, "clock", (1L << 60) + (tick << 22) + 5);
        }
        assertThat(waits).isLessThan(20);
    }

    @Test
    void givingBackWhatAnotherRouterGeneratesLosesFewIds() throws SQLException {
        create("echo", "INT");
        for (int round = 0; round < 8; round++) {
            one.giveIds("echo", next(two, "echo", 1));
        }
        assertThat(next(two, "echo", 1)).isLessThan(200);
        for (int round = 0; round < 6; round++) {
            two.giveIds("echo", next(one, "echo", 1));
            one.giveIds("echo", next(two, "echo", 1));
        }
        assertThat(next(two, "echo", 1)).isLessThan(10_000);
    }

    private static boolean fenceAndEnd(IdUse use, long id) throws SQLException {
        try (use) {
            return use.fence(id);
        }
    }

    /** 1 if the id was not clear at once. */
    private static int waitsFor(DdlRouter router, String table, long id) throws SQLException {
        try (IdUse use = router.useIds(table)) {
            use.advancePast(id);
            boolean clear = use.tryFence(id);
            use.fence(id);
            return clear ? 0 : 1;
        }
    }

    private static void create(String table, String type) throws SQLException {
        one.ddl("CREATE TABLE %s (id %s AUTO_INCREMENT PRIMARY KEY)".formatted(table, type));
    }

    private static long next(DdlRouter router, String table, int count) throws SQLException {
        router.catalog().awaitCurrent();
        return router.nextId(table, count);
    }

    private static void advance(DdlRouter router, String table, long id) throws SQLException {
        router.giveIds(table, id);
    }
}

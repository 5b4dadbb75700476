package io.shardrouter.transaction;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.SnapshotTables;
import io.shardrouter.catalog.Sql;
import io.shardrouter.engine.Router;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.marks.Agreement;
import io.shardrouter.transaction.marks.Calm;
import io.shardrouter.transaction.marks.Door;
import io.shardrouter.transaction.marks.Marks;
import io.shardrouter.transaction.marks.MarksTable;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The marks and the door themselves, and what they do about faults and cut-overs. */
class MarksTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String SUM = "SELECT SUM(balance) FROM wallets";
    private static Bank bank;

    @BeforeAll
    static void start() throws SQLException {
        bank = new Bank();
    }

    @AfterAll
    static void stop() {
        bank.close();
    }

    private static String[] across() {
        return Bank.transfer(bank.onOne[0], bank.onTwo[0]);
    }

    private static Door doorOn(Topology topology) {
        Catalog catalog = bank.writer.router().catalog();
        MarksTable marks = new MarksTable(catalog.names(), catalog.setNumbers());
        return new Door(topology, catalog.names(), marks, new Agreement(null), set -> false, null);
    }

    @Test
    void setsFarBeyondOneSumAgreeExactlyWhenBothHaveTheTransaction() throws SQLException {
        Map<String, Integer> numbers = IntStream.range(0, 1000).boxed().collect(Collectors.toMap(n -> "r" + n, n -> n));
        MarksTable table = new MarksTable(bank.writer.router().catalog().names(), numbers);
        MarksTable.Query query = table.query(TableGroups.ALL);
        Agreement agreement = new Agreement(null);
        Random random = new Random(1);
        try (Connection one = TestServers.connect(TestServers.one());
                Connection two = TestServers.connect(TestServers.two())) {
            for (int last : List.of(62, 63, 126, 999)) {
                String first = "r" + (2 + random.nextInt(60));
                String second = "r" + last;
                MarksTable.Stamp stamp = table.stamp(List.of(first, second), new TableGroups(1 + random.nextInt(255)));
                run(one, "BEGIN", stamp.decidingSql(first, false));
                Marks ahead = read(query, first, one);
                assertThat(agreement.holds(List.of(ahead, read(query, second, two)), TableGroups.ALL))
                        .isFalse();

                run(two, "BEGIN", stamp.preparingSql(second, false));
                assertThat(agreement.holds(List.of(ahead, read(query, second, two)), TableGroups.ALL))
                        .isTrue();
                run(one, "ROLLBACK");
                run(two, "ROLLBACK");
            }
        }
    }

    private static Marks read(MarksTable.Query query, String set, Connection connection) throws SQLException {
        return Sql.list(connection, query.sql(), row -> {
                    byte[][] values = new byte[row.getMetaData().getColumnCount()][];
                    for (int i = 0; i < values.length; i++) {
                        values[i] = row.getBytes(i + 1);
                    }
                    return query.read(set, values);
                })
                .get(0);
    }

    @Test
    void theDoorShutsBesideAPreparedBranchAndKeepsDecisionsOut() throws SQLException {
        Router router = bank.writer.router();
        MarksTable.Stamp stamp = new MarksTable(
                        router.catalog().names(), router.catalog().setNumbers())
                .stamp(List.of("one", "two"), TableGroups.ALL);
        try (Door door = doorOn(router.topology());
                Connection branch = TestServers.connect(TestServers.two());
                Connection other = TestServers.connect(TestServers.two())) {
            run(branch, "BEGIN", stamp.preparingSql("two", false));
            await().atMost(PATIENCE).until(() -> {
                try (Door.Moment moment = door.await(() -> false)) {
                    String doors = "SELECT slot FROM %s WHERE slot = %d FOR UPDATE SKIP LOCKED"
                            .formatted(SnapshotTables.marks(router.catalog().names()), SnapshotTables.DOOR_SLOTS - 1);
                    return moment.position(router.topology().set("two")) != null
                            && column(other, doors).isEmpty();
                }
            });
        }
    }

    @Test
    void aCalmEndsBeforeAnyCommitIsDecided() throws Exception {
        try (Door door = doorOn(bank.writer.router().topology())) {
            AtomicReference<Calm.Spell> spell = new AtomicReference<>();
            await().atMost(PATIENCE).until(() -> {
                IntStream.range(0, 1000).forEach(read -> spell.set(door.calm().forRead()));
                return spell.get() != null;
            });

            bank.halfCommitted(across(), () -> assertThat(spell.get().lasts()).isFalse());
        }
    }

    @Test
    void aRouterThatFreezesBehindTheShutDoorHoldsNoCommitForGood() throws Exception {
        try (TcpRelay one = new TcpRelay(TestServers.one());
                TcpRelay two = new TcpRelay(TestServers.two());
                Topology topology =
                        new Topology(Configs.of("""
                        database: %s
                        replica-sets: {one: {servers: [{address: "%s"}]}, two: {servers: [{address: "%s"}]}}
                        """.formatted(bank.database.name(), one.address(), two.address())));
                Door door = doorOn(topology)) {
            await().atMost(PATIENCE).until(() -> {
                try (Door.Moment moment = door.await(() -> false)) {
                    boolean shut = moment.position(topology.set("one")) != null;
                    if (shut) {
                        one.freeze();
                        two.freeze();
                    }
                    return shut;
                }
            });

            bank.writer.run(across());

            assertThat(bank.writer.number(SUM)).isZero();
            one.cut();
            two.cut();
            one.heal();
            two.heal();
        }
    }

    @Test
    void aBranchThatIsLostForGoodIsReportedAndStopsNoReader() throws Exception {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        try (Bank lossy = new Bank();
                Front reader = Front.library(lossy.database.settings(), meters);
                Connection two = TestServers.connect(TestServers.two())) {
            lossy.writer.run(across());
            // As a promotion would that lacks the transaction.
            String column = SnapshotTables.column(
                    Integer.numberOfTrailingZeros(TableGroups.of("wallets").bits()));
            run(two, "UPDATE " + SnapshotTables.marks(reader.router().catalog().names()) + " SET " + column + " = ''");

            assertThat(reader.number("SELECT COUNT(*) FROM wallets")).isEqualTo(Bank.WALLETS);

            assertThat(meters.get("shardrouter.snapshots.losses").gauge().value())
                    .isOne();
            lossy.halfCommitted(across(), () -> assertThat(reader.number(SUM)).isZero());
        }
    }

    @Test
    @Tag("soak")
    void snapshotsOutliveAMove() throws Exception {
        try (Bank moving = new Bank();
                Connection dump = moving.writer.connect();
                Front unwarned = Front.library(moving.database.settings(), new SimpleMeterRegistry());
                Connection late = unwarned.connect()) {
            run(dump, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            run(late, "BEGIN");
            long vault = number(late, "SELECT balance FROM vault");
            moving.writer.run("UPDATE wallets SET balance = id");
            moving.writer.run(
                    "BEGIN",
                    "UPDATE vault SET balance = -1",
                    "UPDATE wallets SET balance = 1 WHERE id = " + moving.onTwo[0],
                    "COMMIT");
            Resharder jobs = new Resharder(moving.writer.router());
            jobs.run(jobs.submit(ReshardRequest.move("s3", "one")).id(), jobs.pace(), progress -> {});

            assertThat(column(dump, "SELECT balance FROM wallets"))
                    .hasSize(Bank.WALLETS)
                    .containsOnly("0");
            assertThat(number(dump, "SELECT balance FROM wallets WHERE id = " + moving.onTwo[0]))
                    .isZero();
            assertThat(vault).isZero();
            assertThat(error(late, SUM).getErrorCode()).isEqualTo(ErrorCode.DEADLOCK.number());
        }
    }
}

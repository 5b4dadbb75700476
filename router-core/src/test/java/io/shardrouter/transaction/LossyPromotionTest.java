package io.shardrouter.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.catalog.SnapshotTables;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.operate.Overview;
import io.shardrouter.operate.Steward;
import io.shardrouter.operate.advise.Advice;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TcpRelay;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.loss.LostWrites;
import io.shardrouter.workflow.promotion.PrimaryChange;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Promotions by hand in home's replica set, whose replication is asynchronous. Routers reach its servers through relays,
 * and cutting one is that server's death. Each test has a database of its own on the same servers.
 */
class LossyPromotionTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String SUM = "SELECT SUM(balance) FROM wallets";
    private static final String LOST = "lacks transactions that were acknowledged";

    private static final String APPLY_RELAY_LOG =
            "DO WAIT_FOR_EXECUTED_GTID_SET((SELECT received_transaction_set FROM performance_schema.replication_connection_status), 60)";

    private static PrivateServers servers;
    private static LocalServer old;
    private static LocalServer heir;
    private static LocalServer third;

    private final Deque<AutoCloseable> open = new ArrayDeque<>();
    private final Map<LocalServer, TcpRelay> relays = new HashMap<>();
    private Settings settings;
    private Path config;
    private Front first;
    private int onOne;
    private int onTwo;

    @BeforeAll
    static void start() {
        servers = new PrivateServers();
        List<LocalServer> started = servers.start(3);
        old = started.get(0);
        heir = started.get(1);
        third = started.get(2);
    }

    @AfterAll
    static void stop() {
        servers.close();
    }

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable resource : open) {
            resource.close();
        }
    }

    @Test
    void everyRouterStopsUntilTheNewPrimaryIsGivenWhatItLacks() throws Exception {
        begin(true, heir);
        promoteWithoutAWrite();

        Front later = router();
        for (Front front : List.of(first, later)) {
            assertThatThrownBy(() -> front.run(raise(onOne)))
                    .hasMessageContainingAll(LOST, "promote one --accept-loss");
            front.run(raise(onTwo));
        }
        assertThat(String.join("\n", problems())).contains(LOST, uuid(old));

        heir.execute(follow(old), "START REPLICA");
        awaitPrimary(first, later);
        later.run(raise(onOne));
        assertThat(first.number(SUM)).isEqualTo(4);
        assertThat(problems()).noneMatch(it -> it.contains(LOST));
    }

    @Test
    void acceptingALossListsWhatIsInPartWhicheverSetDecided() throws Exception {
        begin(true, heir);
        first.run(Bank.transfer(onOne, onTwo));
        loseHeir();
        first.run(Bank.transfer(onOne, onTwo));
        first.run(Bank.transfer(onTwo, onOne));
        first.run(Bank.transfer(onTwo, onOne));
        awaitNoted();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> onSetTwo("SELECT COUNT(*) FROM %s.exposed_commits") >= 3);
        promote();
        first.close();
        Front later = router();
        assertThatThrownBy(() -> later.run(raise(onOne))).hasMessageContaining(LOST);

        LostWrites.Report report = LostWrites.accept(settings, "one");

        assertThat(report.missing()).startsWith(uuid(old));
        assertThat(report.remarks()).isEmpty();
        assertThat(report.inPart()).hasSize(3).allSatisfy(transaction -> {
            assertThat(transaction.lost())
                    .singleElement()
                    .satisfies(part -> assertThat(part.schemas()).containsExactly(settings.database() + "__s1"));
            assertThat(transaction.kept())
                    .extracting(ExposedCommits.Part::replicaSet)
                    .containsExactly("two");
        });
        // What the old primary knows is accepted too.
        relay(old).heal();
        awaitPrimary(later);
        later.run(Bank.transfer(onOne, onTwo));
        assertThat(router().number(SUM)).isEqualTo(-1);
        assertThat(problems()).noneMatch(it -> it.contains(LOST));
        assertThat(LostWrites.accept(settings, "one").lines()).contains("No transaction is in part.");
    }

    @Test
    void theRoutersOwnPrivilegesSufficeToAcceptALoss() throws Exception {
        begin(false, heir);
        old.execute(
                "CREATE USER plain",
                "GRANT REPLICATION CLIENT, REPLICATION SLAVE, XA_RECOVER_ADMIN ON *.* TO plain",
                "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, CREATE TEMPORARY TABLES ON `"
                        + settings.database() + "%`.* TO plain");
        awaitCaughtUp(heir);
        heir.execute("STOP REPLICA");
        first.run(raise(onOne));
        promote();
        await().atMost(PATIENCE)
                .until(() -> first.router().topology().set("one").loss() != null);

        Files.writeString(config, Files.readString(config).replace("username: root", "username: plain"));
        PrimaryChange change = new PrimaryChange(SettingsLoader.load(config), "one", step -> {});
        assertThatThrownBy(() -> change.promote(false)).hasMessageContaining("lacks privileges");
        assertThat(Objects.requireNonNull(change.promote(true).loss()).remarks())
                .isEmpty();
        awaitPrimary(first);
        first.run(raise(onOne));
    }

    @Test
    @Tag("soak")
    void acceptingAnotherToolsPromotionFencesTheOldPrimary() throws Exception {
        begin(true, heir);
        promoteWithoutAWrite();
        PrimaryChange change = new PrimaryChange(settings, "one", step -> {});
        assertThatThrownBy(() -> change.promote(false)).hasMessageContainingAll("Nothing was changed", LOST);
        assertThat(change.promote(true).changed()).isFalse();

        old.promote();
        relay(old).heal();
        try (Connection returned = old.connect()) {
            await().atMost(PATIENCE).until(() -> Jdbc.number(returned, "SELECT @@super_read_only") == 1);
        }
        awaitPrimary(first);
        first.run(raise(onOne));
    }

    @Test
    @Tag("soak")
    void aSetThatLostNothingIsNotStoppedForWhatAnotherHasGivenUp() throws Exception {
        begin(true, heir);

        try (Connection two = TestServers.connect(TestServers.two())) {
            first.run(Bank.transfer(onOne, onTwo));
            awaitNoted();
            first.close();
            awaitCaughtUp(heir);
            promote();
            Jdbc.run(
                    two,
                    "UPDATE %s SET %s"
                            .formatted(
                                    SnapshotTables.marks(new PhysicalNames(settings.database())),
                                    IntStream.range(0, TableGroups.COUNT)
                                            .mapToObj(group -> SnapshotTables.column(group) + " = ''")
                                            .collect(Collectors.joining(", "))));
        }
        try (Topology topology = new Topology(settings)) {
            var unused = topology.forgetAcknowledged("two");
        }

        Front later = router();
        later.router().tears().watch();
        assertThat(later.router().topology().set("one").losses().promotedAfter())
                .isPositive();
        assertThat(later.router().topology().set("one").missingFrom(GtidSet.parse(executed(heir))))
                .isEqualTo(GtidSet.EMPTY);
        assertThat(later.router().tears().mend("two", List.of("one"))).isNotEmpty();
    }

    @Test
    @Tag("soak")
    void theMarksTellOfATransactionThatNoRouterWroteDown() throws Exception {
        begin(true, heir);
        awaitNoted();
        loseHeir();
        try (Connection two = TestServers.connect(TestServers.two())) {
            String commits = first.router().catalog().names().commits();
            Jdbc.run(two, "CREATE TEMPORARY TABLE %1$s.known AS TABLE %1$s.acknowledged".formatted(commits));
            first.run(Bank.transfer(onOne, onTwo));
            first.close();
            Jdbc.run(
                    two,
                    "DROP TABLE IF EXISTS %s.exposed_commits".formatted(commits),
                    "REPLACE INTO %1$s.acknowledged TABLE %1$s.known".formatted(commits));
        }
        promote();

        Front later = router();
        await().atMost(PATIENCE)
                .until(() -> later.router().topology().set("one").loss() != null);
        await().atMost(PATIENCE).until(() -> problems().stream().anyMatch(it -> it.contains(LOST)));

        assertThat(LostWrites.accept(settings, "one").remarks())
                .singleElement()
                .asString()
                .contains("between replica sets one and two");
        awaitPrimary(later);
        later.run(raise(onOne));
    }

    @Test
    @Tag("soak")
    void withOneSetTheOldPrimaryTellsWhenItReturns() throws Exception {
        begin(false, heir);
        heir.execute("STOP REPLICA");
        first.run(raise(onOne));
        first.close();
        promote();
        Front later = router();
        later.run(raise(onOne));

        relay(old).heal();
        await().atMost(PATIENCE)
                .until(() -> later.router().topology().set("one").loss() != null);
        assertThat(problems()).anyMatch(it -> it.contains(relay(old).address() + ", which has them"));

        later.close();
        relay(old).cut();
        assertThatThrownBy(() -> router().run(raise(onOne))).hasMessageContaining(LOST);
    }

    @Test
    @Tag("soak")
    void withOneSetAReplicaThatIsFurtherAlongTells() throws Exception {
        begin(false, heir, third);
        first.close();
        awaitCaughtUp(heir);
        heir.execute("STOP REPLICA");
        // As in a router's last moment.
        old.execute("UPDATE " + settings.database() + "__s1.wallets SET balance = 1");
        awaitCaughtUp(third);
        promote();

        assertThatThrownBy(() -> router().run(raise(onOne)))
                .hasMessageContainingAll(LOST, relay(third).address());
    }

    @Test
    void aCommitNeedsAReplicaThatReceivesAndItsPromotionThenLosesNothing() throws Exception {
        begin(true, heir);
        assertThat(new Steward(first.router(), sentence -> {}).advise().advice())
                .filteredOn(advice -> advice.kind().equals("asynchronous-replication"))
                .extracting(Advice::subject)
                .containsExactly("one");
        heir.execute("STOP REPLICA IO_THREAD");
        for (String[] transfer : List.of(Bank.transfer(onOne, onTwo), Bank.transfer(onTwo, onOne))) {
            assertThatThrownBy(() -> first.run(transfer))
                    .hasMessageContainingAll(
                            "rolled back", "stopped on " + relay(heir).address());
        }
        heir.execute("STOP REPLICA SQL_THREAD", "START REPLICA IO_THREAD");
        first.run(Bank.transfer(onOne, onTwo));

        // The replica gets the prepared branch, and never its commit.
        atDecision(() -> heir.execute("STOP REPLICA IO_THREAD"));
        first.run(Bank.transfer(onTwo, onOne));
        awaitNoted();
        heir.execute("START REPLICA SQL_THREAD", APPLY_RELAY_LOG);
        old.execute("CREATE DATABASE unacknowledged");
        promote();
        relay(old).heal();

        assertThat(problems()).noneMatch(it -> it.contains(LOST));
        assertThat(first.number("SELECT SUM(ABS(balance)) FROM wallets")).isZero();
        router().run(Bank.transfer(onOne, onTwo));
        assertThat(first.router().topology().set("one").loss()).isNull();
    }

    @Test
    @Tag("soak")
    void noRouterActsOnADecisionThatNoReplicaHas() throws Exception {
        begin(true, heir);
        Front other = router();
        TcpRelay replication = opened(new TcpRelay(PrivateServers.serverOf(old)));
        heir.execute(
                "STOP REPLICA",
                "CHANGE REPLICATION SOURCE TO SOURCE_PORT = "
                        + replication.address().replaceFirst(".*:", ""),
                "START REPLICA");
        first.run(raise(onOne));
        awaitNoted();
        await().atMost(PATIENCE)
                .until(() ->
                        first.router().topology().set("one").standbys().areEverywhere(GtidSet.parse(executed(old))));
        first.router().commits().onStep(step -> {
            if (step == CommitStep.PREPARED) {
                replication.freeze();
            }
        });

        assertThatThrownBy(() -> first.run(Bank.transfer(onOne, onTwo)))
                .hasMessageContaining("no replica has the decision");
        assertThat(other.router()
                        .commits()
                        .recovery()
                        .finishDecided(other.router().topology().set("two")))
                .isFalse();
        replication.cut();
        promote();

        await().atMost(PATIENCE)
                .until(() -> PreparedBranches.on(
                                other.router().topology(),
                                other.router().topology().primary("two"),
                                PreparedBranches.idPrefix(
                                        other.router().catalog().id()))
                        .isEmpty());
        assertThat(other.number(SUM)).isOne();
        assertThat(other.number("SELECT balance FROM wallets WHERE id = " + onTwo))
                .isZero();
    }

    @Test
    @Tag("soak")
    void aPromotionUnderLoadLeavesNoTransferInPart() throws Exception {
        begin(true, heir, third);
        Front other = router();
        third.execute("STOP REPLICA");
        int[] ones = first.keysOn("one", "wallets", 5);
        int[] twos = first.keysOn("two", "wallets", 5);
        for (int i = 1; i < ones.length; i++) {
            first.run("INSERT INTO wallets VALUES (%d, 0), (%d, 0)".formatted(ones[i], twos[i]));
        }
        List<Front> fronts = List.of(first, other);
        AtomicLong done = new AtomicLong();
        try (Load load = new Load(4, (worker, random) -> {
            int payer = ones[worker + 1];
            int payee = twos[worker + 1];
            try {
                fronts.get(worker % 2)
                        .run(random.nextBoolean() ? Bank.transfer(payer, payee) : Bank.transfer(payee, payer));
                done.incrementAndGet();
            } catch (SQLException e) {
                assertThat(e.getErrorCode()).as(e.getMessage()).isIn(1158, 1213, 1290, 1429, 30001);
            }
        })) {
            await().atMost(PATIENCE).until(() -> done.get() > 200);
            heir.execute("STOP REPLICA IO_THREAD");
            load.awaitSteps(4);
            heir.execute(APPLY_RELAY_LOG);
            promote();
            await().atMost(PATIENCE)
                    .until(() -> first.router().topology().set("one").primary() != null
                            && first.router()
                                    .topology()
                                    .primary("one")
                                    .address()
                                    .equals(relay(heir).address()));
            long before = done.get();
            await().atMost(PATIENCE).until(() -> done.get() > before + 50);
        }
        assertThat(other.number(SUM)).isZero();
        assertThat(LostWrites.accept(settings, "one").lines()).contains("No transaction is in part.");
    }

    @Test
    @Tag("soak")
    void notesThatWereLoadedFromADumpRaiseNoAlarm() throws Exception {
        begin(false, heir);
        first.close();
        awaitCaughtUp(heir);
        promote();
        heir.execute("RESET BINARY LOGS AND GTIDS");

        router().run(raise(onOne));

        assertThat(problems()).noneMatch(it -> it.contains(LOST));
    }

    private void begin(boolean secondSet, LocalServer... replicas) throws Exception {
        for (LocalServer server : List.of(old, heir, third)) {
            server.promote();
        }
        for (LocalServer server : List.of(old, heir, third)) {
            server.execute("RESET BINARY LOGS AND GTIDS");
        }
        relays.put(old, opened(new TcpRelay(PrivateServers.serverOf(old))));
        StringJoiner one = new StringJoiner("\"}, {address: \"", "[{address: \"", "\"}]")
                .add(relay(old).address());
        for (LocalServer replica : replicas) {
            replica.replicateFrom(old);
            relays.put(replica, opened(new TcpRelay(PrivateServers.serverOf(replica))));
            one.add(relay(replica).address());
        }
        String two = secondSet
                ? ", two: {servers: [{address: \"%s\"}]}"
                        .formatted(TestServers.two().address())
                : "";
        TestDatabase database = opened(TestDatabase.create("""
                initial-shards: %d
                replica-sets: {one: {servers: %s}%s}
                tables: {wallets: {shard-key: id}}
                writes: {durability-timeout: 1500ms}
                """.formatted(secondSet ? 2 : 1, one, two)));
        settings = database.settings();
        config = database.configFile();
        first = router();
        first.run("CREATE TABLE wallets (id INT PRIMARY KEY, balance INT)");
        onOne = first.keysOn("one", "wallets", 1)[0];
        onTwo = secondSet ? first.keysOn("two", "wallets", 1)[0] : onOne + 1;
        first.run("INSERT INTO wallets VALUES (%d, 0), (%d, 0)".formatted(onOne, onTwo));
        awaitCaughtUp(heir);
    }

    private void loseHeir() throws SQLException {
        awaitCaughtUp(heir);
        heir.execute("STOP REPLICA");
        relay(heir).cut();
        await().atMost(PATIENCE)
                .until(() ->
                        !first.router().topology().set("one").members().get(1).isHealthy());
    }

    private void promoteWithoutAWrite() throws SQLException {
        heir.execute("STOP REPLICA");
        first.run(raise(onOne));
        awaitNoted();
        promote();
    }

    private void promote() throws SQLException {
        relay(old).cut();
        old.execute("SET GLOBAL super_read_only = ON");
        heir.promote();
        relay(heir).heal();
    }

    /** Until a router that starts now would know of all that the first has acknowledged. */
    private void awaitNoted() {
        GtidSet acknowledged = first.router().topology().set("one").missingFrom(GtidSet.EMPTY);
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> onSetTwo("SELECT MAX(number) FROM %s.acknowledged WHERE replica_set = 'one'")
                        >= acknowledged.count());
    }

    private long onSetTwo(String query) throws SQLException {
        try (Connection two = TestServers.connect(TestServers.two())) {
            return Jdbc.number(two, query.formatted(settings.database() + "__commits"));
        }
    }

    private void atDecision(Bank.Action action) {
        first.router().commits().onStep(step -> {
            if (step == CommitStep.DECIDED) {
                assertThatCode(action::run).doesNotThrowAnyException();
            }
        });
    }

    private static void awaitPrimary(Front... fronts) {
        await().atMost(PATIENCE)
                .until(() -> Stream.of(fronts)
                        .allMatch(it -> it.router().topology().set("one").primary() != null));
    }

    private static void awaitCaughtUp(LocalServer replica) throws SQLException {
        replica.execute("DO WAIT_FOR_EXECUTED_GTID_SET('%s', 60)".formatted(executed(old)));
    }

    private static String executed(LocalServer server) throws SQLException {
        try (Connection connection = server.connect()) {
            return Jdbc.column(connection, "SELECT @@gtid_executed").get(0);
        }
    }

    private static String uuid(LocalServer server) throws SQLException {
        try (Connection connection = server.connect()) {
            return Jdbc.column(connection, "SELECT @@server_uuid").get(0);
        }
    }

    private static String follow(LocalServer source) {
        return "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1"
                .formatted(source.host(), source.port());
    }

    private static String raise(int wallet) {
        return "UPDATE wallets SET balance = balance + 1 WHERE id = " + wallet;
    }

    private List<String> problems() throws SQLException {
        try (Topology topology = new Topology(settings)) {
            return Overview.read(settings, topology).problems();
        }
    }

    private TcpRelay relay(LocalServer server) {
        return Objects.requireNonNull(relays.get(server));
    }

    private Front router() throws SQLException {
        return opened(Front.library(settings, new SimpleMeterRegistry()));
    }

    private <T extends AutoCloseable> T opened(T resource) {
        open.push(resource);
        return resource;
    }
}

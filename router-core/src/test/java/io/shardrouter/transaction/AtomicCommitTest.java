package io.shardrouter.transaction;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.config.Server;
import io.shardrouter.engine.Router;
import io.shardrouter.local.LocalServer;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.testing.Configs;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.TcpRelay;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Transfers from set one, which coordinates, to set two. One router reaches both through relays; a second, directly. */
class AtomicCommitTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String SETTINGS = """
            database: bank
            tables: {wallets: {shard-key: id}, receipts: {shard-key: wallet}}
            writes: {primary-wait: %s, lock-wait: 1s}
            replica-sets:
              one: {servers: [{address: "%s"}]}
              two: {servers: [{address: "%s"}]}
            """;

    private static final PrivateServers SERVERS = new PrivateServers();
    private static List<LocalServer> mysql;
    private static List<TcpRelay> relays;
    private static Front victim;
    private static Front survivor;
    private static int payer;
    private static int payee;

    @BeforeAll
    static void start() throws Exception {
        mysql = SERVERS.start(2);
        relays = List.of(
                new TcpRelay(PrivateServers.serverOf(mysql.get(0))),
                new TcpRelay(PrivateServers.serverOf(mysql.get(1))));
        survivor = open("30s", mysql.get(0).address(), mysql.get(1).address());
        survivor.run("CREATE TABLE wallets (id INT PRIMARY KEY, balance INT)");
        payer = survivor.keysOn("one", "wallets", 1)[0];
        payee = survivor.keysOn("two", "wallets", 1)[0];
        survivor.run("INSERT INTO wallets VALUES (%d, 0), (%d, 0)".formatted(payer, payee));
        victim = open("1s", relays.get(0).address(), relays.get(1).address());
    }

    private static Front open(String primaryWait, String one, String two) throws SQLException {
        return Front.library(Configs.of(SETTINGS.formatted(primaryWait, one, two)), new SimpleMeterRegistry());
    }

    @AfterAll
    static void stop() throws IOException {
        victim.close();
        survivor.close();
        for (TcpRelay relay : relays) {
            relay.close();
        }
        SERVERS.close();
    }

    @BeforeEach
    void healAndEmptyTheWallets() {
        relays.forEach(TcpRelay::heal);
        for (Front front : List.of(victim, survivor)) {
            front.router().commits().onStep(step -> {});
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .untilAsserted(() -> front.run("UPDATE wallets SET balance = 0"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void anotherRouterFinishesWhatADeadOneLeft(CommitStep step) throws SQLException {
        at(victim, step, () -> relays.forEach(TcpRelay::cut));
        int outcome = transfer(victim);
        assertSettled(isDecided(step));
        assertThat(outcome)
                .isIn(
                        isDecided(step)
                                ? List.of(0)
                                : List.of(ErrorCode.CONNECTION_LOST.number(), ErrorCode.OUTCOME_UNKNOWN.number()));
    }

    @ParameterizedTest
    @EnumSource
    void theCoordinatingServerMayCrash(CommitStep step) throws SQLException {
        at(survivor, step, () -> crash(mysql.get(0)));
        int outcome = transfer(survivor);
        assertSettled(isDecided(step));
        assertThat(outcome).isEqualTo(isDecided(step) ? 0 : ErrorCode.CONNECTION_LOST.number());
    }

    @ParameterizedTest
    @EnumSource
    @Tag("soak")
    void aParticipatingServerMayCrash(CommitStep step) throws SQLException {
        // The other router would take the wait for the restart for a freeze.
        relays.forEach(TcpRelay::cut);
        at(survivor, step, () -> crash(mysql.get(1)));
        int outcome = transfer(survivor);
        if (outcome == 0) {
            // Its own router shows an acknowledged commit at once.
            assertThat(survivor.number("SELECT balance FROM wallets WHERE id = " + payee))
                    .isEqualTo(1);
        }
        assertSettled(step != CommitStep.BEGUN);
        assertThat(outcome).isEqualTo(step != CommitStep.BEGUN ? 0 : ErrorCode.CONNECTION_LOST.number());
    }

    @Test
    void anotherRouterFreesTheLocksOfOneThatFrozeBeforeItsDecision() throws SQLException {
        at(
                victim,
                CommitStep.PREPARED,
                () -> await().atMost(PATIENCE)
                        .ignoreExceptions()
                        .until(() -> survivor.number("SELECT SUM(ABS(balance)) FROM wallets FOR UPDATE NOWAIT") == 0));
        assertThat(transfer(victim)).isIn(ErrorCode.CONNECTION_LOST.number(), ErrorCode.DEADLOCK.number());
        assertSettled(false);
    }

    @Test
    void aCommitLeavesNoMarkOnItsConnection() throws SQLException {
        assertThat(transfer(survivor)).isZero();
        try (Connection direct = mysql.get(0).connect()) {
            String marks =
                    "SELECT COUNT(*) FROM performance_schema.metadata_locks WHERE object_name RLIKE '^shard-router:[0-9a-f]{16}-'";
            assertThat(number(direct, marks)).isZero();
        }
    }

    @Test
    void aRouterThatSleptPastItsAbortCannotCommit() throws SQLException {
        // As a router would that has died before it could close the sleeper's connection.
        at(
                victim,
                CommitStep.PREPARED,
                () -> await().until(() -> {
                    Router router = survivor.router();
                    Server two = router.topology().primary("two");
                    for (PreparedBranches.Name name : PreparedBranches.on(router.topology(), two, "")) {
                        assertThat(router.commits()
                                        .decisions()
                                        .readOrAbort(
                                                new Xid(name.id(), name.coordinator()),
                                                router.topology().primary("one")))
                                .isFalse();
                    }
                    return true;
                }));
        assertThat(transfer(victim)).isEqualTo(ErrorCode.DEADLOCK.number());
        assertSettled(false);
    }

    @ParameterizedTest
    @CsvSource({
        "1, XA END, false, false",
        "1, XA PREPARE, false, false",
        "1, XA PREPARE, true, false",
        "0, DO GET_LOCK, false, false",
        "0, DO GET_LOCK, true, false",
        "0, decisions` (xid, false, false",
        "0, decisions` (xid, true, true",
        "1, XA COMMIT, false, true",
        "1, XA COMMIT, true, true"
    })
    void aLostMessageIsSettledAndReportedTruly(int relay, String text, boolean delivered, boolean commits)
            throws SQLException {
        try (Connection connection = victim.connect()) {
            begin(connection);
            if (delivered) {
                relays.get(relay).loseAnswer(text);
            } else {
                relays.get(relay).loseRequest(text);
            }
            assertThat(commit(connection)).isEqualTo(commits ? 0 : ErrorCode.CONNECTION_LOST.number());
        }
        assertThat(relays.get(relay).isWaitingForRequest()).isFalse();
        assertSettled(commits);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriteWithAnUnknownOutcomeIsNotRepeated(boolean inTransaction) throws SQLException {
        try (Connection connection = victim.connect()) {
            String update = "UPDATE wallets SET balance = balance + 1 WHERE id = " + payee;
            relays.get(1).loseAnswer(inTransaction ? "COMMIT" : "balance + 1");
            SQLException error =
                    inTransaction ? error(connection, "BEGIN", update, "COMMIT") : error(connection, update);
            assertThat(error.getErrorCode()).isEqualTo(ErrorCode.OUTCOME_UNKNOWN.number());
            assertThat(number(connection, "SELECT SUM(balance) FROM wallets")).isEqualTo(1);
        }
    }

    @Test
    void aWriteByAnIdOffTheKeyIsNotRepeatedEither() throws SQLException {
        victim.run(
                "CREATE TABLE receipts (id INT AUTO_INCREMENT PRIMARY KEY, wallet INT, n INT)",
                "INSERT INTO receipts VALUES (1, %d, 0)".formatted(payee));
        try (Connection connection = victim.connect()) {
            relays.get(1).loseAnswer("n + 1");
            assertThat(error(connection, "UPDATE receipts SET n = n + 1 WHERE id = 1")
                            .getErrorCode())
                    .isEqualTo(ErrorCode.OUTCOME_UNKNOWN.number());
            assertThat(number(connection, "SELECT n FROM receipts")).isOne();
        }
    }

    @Test
    void theFirstStatementOfATransactionOutlivesADeadConnection() throws SQLException {
        try (Connection connection = victim.connect()) {
            relays.get(1).loseRequest("XA START");
            run(
                    connection,
                    "BEGIN",
                    "UPDATE wallets SET balance = balance + IF(id = %d, -1, 1)".formatted(payer),
                    "COMMIT");
        }
        assertThat(relays.get(1).isWaitingForRequest()).isFalse();
        assertSettled(true);
    }

    @Test
    void aLostBranchDoomsTheRest() throws SQLException {
        try (Connection connection = victim.connect()) {
            begin(connection);
            relays.get(1).loseRequest("balance");
            assertThat(error(connection, "SELECT balance FROM wallets").getErrorCode())
                    .isEqualTo(ErrorCode.CONNECTION_LOST.number());
            assertThat(error(connection, "DELETE FROM wallets WHERE id = " + payer)
                            .getErrorCode())
                    .isEqualTo(1402);
            assertThat(commit(connection)).isEqualTo(1402);
            assertThat(number(connection, "SELECT COUNT(*) FROM wallets")).isEqualTo(2);
        }
        assertSettled(false);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ORDER BY 1"})
    void aShardLostInTheMiddleOfAResultIsAnErrorNotAShorterAnswer(String order) throws SQLException {
        String many =
                "SELECT j.n, REPEAT('x', 100000) FROM wallets, JSON_TABLE('[%s0]', '$[*]' COLUMNS (n FOR ORDINALITY)) j";
        try (Connection connection = victim.connect();
                Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery(many.formatted("0,".repeat(500)) + order);
            assertThat(rows.next()).isTrue();
            relays.get(1).cut();
            assertThatThrownBy(() -> {
                        while (rows.next()) {
                            rows.getInt(1);
                        }
                    })
                    .hasMessageContaining("Lost the connection");
        }
    }

    @Test
    void aDeadlockAcrossServersEndsIn1213() throws Exception {
        String lock = "UPDATE wallets SET balance = 5 WHERE id = ";
        try (Connection first = survivor.connect();
                Connection second = survivor.connect()) {
            run(first, "BEGIN", lock + payer);
            run(second, "BEGIN", lock + payee);
            CompletableFuture<Integer> other =
                    CompletableFuture.supplyAsync(() -> code(second, lock + payer, "ROLLBACK"));
            int own = code(first, lock + payee, "ROLLBACK");
            assertThat(List.of(own, other.get()))
                    .contains(ErrorCode.DEADLOCK.number())
                    .isSubsetOf(0, ErrorCode.DEADLOCK.number());
        }
        assertSettled(false);
    }

    @Test
    void onlyWritesOnSeveralSetsNeedADecisionAndSpentOnesAreDeleted() throws SQLException {
        clearDecisions();
        survivor.run(
                "BEGIN",
                "SELECT * FROM wallets FOR UPDATE",
                "UPDATE wallets SET balance = 1 WHERE id = " + payee,
                "COMMIT");
        assertThat(decisions("TRUE")).isZero();

        // The other router would finish the prepared branch.
        relays.forEach(TcpRelay::cut);
        at(survivor, CommitStep.DECIDED, () -> {
            survivor.router().commits().recovery().deleteSpentDecisions(Duration.ZERO);
            await().untilAsserted(() -> assertThat(decisions("committed")).isOne());
        });
        assertThat(transfer(survivor)).isZero();
        survivor.router().commits().recovery().deleteSpentDecisions(Duration.ZERO);
        assertThat(decisions("TRUE")).isZero();
    }

    private static boolean isDecided(CommitStep step) {
        return step.compareTo(CommitStep.DECIDED) >= 0;
    }

    private static void at(Front front, CommitStep wanted, Runnable action) {
        front.router().commits().onStep(step -> {
            if (step == wanted) {
                action.run();
            }
        });
    }

    private static void crash(LocalServer server) {
        server.kill();
        server.start();
    }

    private static int transfer(Front front) throws SQLException {
        try (Connection connection = front.connect()) {
            begin(connection);
            return commit(connection);
        }
    }

    private static void begin(Connection connection) throws SQLException {
        run(
                connection,
                "BEGIN",
                "UPDATE wallets SET balance = balance - 1 WHERE id = " + payer,
                "UPDATE wallets SET balance = balance + 1 WHERE id = " + payee);
    }

    private static int commit(Connection connection) {
        return code(connection, "COMMIT");
    }

    private static int code(Connection connection, String... statements) {
        try {
            run(connection, statements);
            return 0;
        } catch (SQLException e) {
            return e.getErrorCode();
        }
    }

    private static void assertSettled(boolean committed) throws SQLException {
        for (LocalServer server : mysql) {
            try (Connection direct = server.connect()) {
                await().atMost(PATIENCE)
                        .until(() -> column(direct, "XA RECOVER").isEmpty());
            }
        }
        try (Connection connection = survivor.connect()) {
            assertThat(column(connection, "SELECT balance FROM wallets ORDER BY balance"))
                    .isEqualTo(committed ? List.of("-1", "1") : List.of("0", "0"));
        }
    }

    private static long decisions(String condition) throws SQLException {
        try (Connection direct = mysql.get(0).connect()) {
            return number(direct, "SELECT COUNT(*) FROM bank__commits.decisions WHERE " + condition);
        }
    }

    private static void clearDecisions() throws SQLException {
        mysql.get(0).execute("DELETE FROM bank__commits.decisions");
    }
}

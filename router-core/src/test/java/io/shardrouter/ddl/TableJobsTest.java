package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.Sql;
import io.shardrouter.engine.Router;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An {@code ALTER} that copies its table, beside what else happens to the database meanwhile. */
class TableJobsTest {
    private static final String ALTER = "ALTER TABLE t MODIFY n BIGINT";
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static TestDatabase database;
    private static DdlRouter router;
    private static ShardRouterDataSource application;

    private static final class Crash extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 2
                tables: {t: {shard-key: id}, child: {shard-key: id}, other: {shard-key: id}}
                """);
        router = new DdlRouter(database.settings());
        application = ShardRouterDataSource.open(database.settings());
    }

    @AfterAll
    static void stop() {
        application.close();
        router.close();
        database.close();
    }

    @BeforeEach
    void createTables() throws SQLException {
        router.ddl(
                "DROP TABLE IF EXISTS child, t, other",
                "CREATE TABLE t (id INT PRIMARY KEY, n INT)",
                "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))");
        execute("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4)");
    }

    @Tag("soak")
    @ParameterizedTest
    @EnumSource(names = {"CHANGE_RECORDED", "STEP_BEGUN", "SHARDS_CHANGED", "HOME_CHANGED"})
    void anotherRouterFinishesTheSwapFromEveryOtherPoint(CrashPoint point) throws SQLException {
        anotherRouterFinishesTheSwap(point);
    }

    @ParameterizedTest
    @EnumSource(names = "STEP_APPLIED")
    void anotherRouterFinishesTheSwap(CrashPoint fatal) throws SQLException {
        router.ddl("CREATE TRIGGER negates BEFORE INSERT ON t FOR EACH ROW SET NEW.n = -NEW.n");
        try (DdlRouter doomed = new DdlRouter(database.settings())) {
            AtomicBoolean dead = new AtomicBoolean();
            doomed.atCrashPoints(point -> {
                if (point == fatal || dead.get()) {
                    dead.set(true);
                    throw new Crash();
                }
            });
            assertThatThrownBy(() -> doomed.ddl(ALTER)).hasRootCauseInstanceOf(Crash.class);
        }
        awaitPhase(Job.Phase.DONE);

        execute("INSERT INTO t VALUES (5, 5000000000)");
        assertAltered("-4999999990");
        assertThatThrownBy(() -> execute("INSERT INTO child VALUES (9)")).hasMessageContaining("foreign key");
    }

    @Test
    void itOutlivesItsRouterAndStopsNothingElse() throws Exception {
        try (Connection blocker = openTransaction()) {
            try (DdlRouter doomed = new DdlRouter(database.settings())) {
                var unused = inBackground(doomed);
                awaitPutOff();
            }
            router.ddl("CREATE TABLE other (id INT PRIMARY KEY)", "ALTER TABLE other ADD n INT");
            assertThatThrownBy(() ->
                            router.run(SessionSettings.DEFAULT.with("lock_wait_timeout", "0"), "DROP TABLE child"))
                    .hasMessageContaining(ALTER);
            execute("UPDATE t SET n = n + 40 WHERE id = 2");
            blocker.rollback();
        }
        // The same statement waits for the job that it began.
        router.ddl(ALTER);

        assertAltered("50");
    }

    @Test
    @Tag("soak")
    void aSplitGoesFirst() throws Exception {
        try (Router splitting = Router.open(database.settings(), null)) {
            Resharder resharder = new Resharder(splitting);
            CompletableFuture<SQLException> altering;
            Job split;
            try (Connection blocker = openTransaction()) {
                altering = inBackground(router);
                awaitPutOff();
                split = resharder.submit(
                        ReshardRequest.split(router.shards().get(0).name()));
                blocker.rollback();
            }
            resharder.run(split.id(), resharder.pace(), job -> {});

            assertThat((Throwable) altering.join()).isNull();
        }
        assertAltered("10");
    }

    @Test
    void aRowThatIsWrittenMeanwhileCanStillFailIt() throws Exception {
        try (Connection blocker = openTransaction()) {
            CompletableFuture<SQLException> altering = inBackground(router, "ALTER TABLE t MODIFY n TINYINT");
            awaitPutOff();
            Sql.execute(blocker, "UPDATE t SET n = 300 WHERE id = 2");
            blocker.commit();

            assertThat(altering.join().getErrorCode()).isEqualTo(1264);
        }
        assertNothingLeft();
    }

    @Test
    void killQueryCancelsIt() throws Exception {
        try (Connection blocker = openTransaction()) {
            CompletableFuture<SQLException> altering = inBackground(router);
            awaitPutOff();
            router.cancel();

            assertThat(altering.join().getErrorCode()).isEqualTo(ErrorCode.INTERRUPTED.number());
            blocker.rollback();
        }
        assertNothingLeft();
    }

    @Test
    @Tag("soak")
    void itOutlivesItsClient() throws Exception {
        try (Connection blocker = openTransaction();
                Connection client = application.getConnection()) {
            CompletableFuture<SQLException> altering = CompletableFuture.supplyAsync(
                    () -> catchThrowableOfType(SQLException.class, () -> Sql.execute(client, ALTER)),
                    work -> Background.start("test", work));
            awaitPutOff();
            client.abort(work -> Background.start("test", work));
            assertThat((Throwable) altering.join()).isNotNull();
            blocker.rollback();
        }
        awaitPhase(Job.Phase.DONE);
        assertAltered("10");
    }

    @Test
    @Tag("soak")
    void aNameThatIsTakenMeanwhileFailsItBeforeTheSwap() throws Exception {
        try (Connection blocker = openTransaction()) {
            CompletableFuture<SQLException> altering =
                    inBackground(router, ALTER + ", ADD CONSTRAINT positive CHECK (n > 0)");
            awaitPutOff();
            router.ddl("CREATE TABLE other (id INT PRIMARY KEY, CONSTRAINT positive CHECK (id > 0))");
            blocker.rollback();
            assertThat(altering.join().getErrorCode()).isEqualTo(ErrorCode.CHECK_CONSTRAINT_DUP_NAME.number());
        }
        assertNothingLeft();
    }

    @Test
    @Tag("soak")
    @Tag("soak")
    void anOrphanThatIsWrittenAfterTheFirstCheckUndoesIt() throws Exception {
        router.ddl("CREATE TABLE other (id INT PRIMARY KEY)");
        execute("INSERT INTO other VALUES (1), (2), (3), (4)");
        try (Connection blocker = openTransaction()) {
            CompletableFuture<SQLException> altering = inBackground(
                    router, "ALTER TABLE t MODIFY id INT, ADD FOREIGN KEY (n) REFERENCES other (id), ALGORITHM = COPY");
            awaitPutOff();
            assertThatThrownBy(() ->
                            router.run(SessionSettings.DEFAULT.with("lock_wait_timeout", "0"), "DROP TABLE other"))
                    .hasMessageContaining("is being changed");
            Sql.execute(blocker, "UPDATE t SET n = 9 WHERE id = 2");
            blocker.commit();
            assertThat(altering.join().getErrorCode()).isEqualTo(ErrorCode.NO_REFERENCED_ROW_2.number());
        }
        assertThat(router.copiesOf("t")).noneMatch(copy -> copy.contains("KEY `"));
    }

    @Test
    @Tag("soak")
    void aStatementThatWaitsForItsTableLetsOthersGoOn() throws Exception {
        try (Connection blocker = openTransaction()) {
            CompletableFuture<SQLException> altering = inBackground(router, "ALTER TABLE t ADD m INT");
            await().atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(10))
                    .until(() -> router.catalog().layout().schema().held().drains());
            execute("CREATE TABLE other (id INT PRIMARY KEY)");
            assertThat(altering).isNotDone();
            blocker.rollback();
            assertThat((Throwable) altering.join()).isNull();
        }
    }

    @Test
    @Tag("soak")
    void aPlaceGoesOnAfterASplit() throws Exception {
        try (Router commands = Router.open(database.settings(), null)) {
            TableJobs jobs = commands.schemaChanges().tableJobs();
            Resharder resharder = new Resharder(commands);
            Job place = jobs.submitPlace("t", Placement.SHARDED, "n").orElseThrow();
            FutureTask<Job> placing = new FutureTask<>(() -> jobs.run(place.id(), resharder.pace(), job -> {}));
            Job split;
            try (Connection blocker = openTransaction()) {
                Background.start("test", placing);
                awaitPutOff();
                split = resharder.submit(
                        ReshardRequest.split(router.shards().get(0).name()));
                blocker.rollback();
            }
            resharder.run(split.id(), resharder.pace(), job -> {});
            execute("INSERT INTO t VALUES (5, 6)");
            assertThat(placing.get().phase()).isEqualTo(Job.Phase.DONE);
            try (Connection connection = application.getConnection()) {
                assertThat(Sql.string(connection, "SELECT SUM(id) FROM t WHERE n IN (1, 2, 3, 4, 6)"))
                        .isEqualTo("15");
            }
            jobs.run(jobs.submitUndo(placing.get()).id(), resharder.pace(), job -> {});
        }
    }

    @Test
    void aJobThatFailedAfterItsSwapIsUndoneThoughItsRunnerIsGone() throws SQLException {
        router.ddl(ALTER);
        Job job = lastJob();
        Location home = router.catalog().layout().home();
        router.catalog()
                .reach()
                .primary(
                        home.replicaSet(),
                        primary -> new JobStore(primary, router.catalog().names())
                                .putAll(
                                        job.id(),
                                        TableJobValues.ofLateError(
                                                job, ErrorCode.NO_REFERENCED_ROW_2.error("An orphan."))));

        await().atMost(PATIENCE).until(() -> lastJob().id() != job.id());
        awaitPhase(Job.Phase.DONE);
        assertThat(lastJob().undoes()).isEqualTo(job.id());
        assertThat(router.copiesOf("t")).allMatch(copy -> copy.contains("`n` int"));
    }

    @Test
    void aPlaceDoesNotTurnAForeignKeyAwayFromAnotherDatabase() throws SQLException {
        String outside = database.settings().database() + "x";
        router.execute(
                router.home(),
                "CREATE SCHEMA " + outside,
                "CREATE TABLE " + outside + ".t (id INT PRIMARY KEY)",
                "CREATE TABLE tied (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES " + outside + ".t (id))");
        try {
            assertThatThrownBy(() -> router.jobs().submitPlace("tied", Placement.SHARDED, "id"))
                    .hasMessageContaining("another database");
        } finally {
            router.execute(router.home(), "DROP TABLE tied", "DROP SCHEMA " + outside);
        }
    }

    private static void assertAltered(String sum) throws SQLException {
        router.catalog().reload();
        assertThat(router.copiesOf("t")).allMatch(copy -> copy.contains("bigint"));
        assertThat(Set.copyOf(router.copiesOf("child")))
                .singleElement()
                .asString()
                .contains("REFERENCES `t`");
        try (Connection connection = application.getConnection()) {
            assertThat(Sql.string(connection, "SELECT SUM(n) FROM t")).isEqualTo(sum);
        }
    }

    private static void assertNothingLeft() throws SQLException {
        awaitPhase(Job.Phase.CANCELLED);
        assertThat(router.copiesOf("t")).allMatch(copy -> copy.contains("`n` int"));
        Long job = lastJob().id();
        for (Location location : router.catalog().layout().locations()) {
            assertThat(router.query(location, "SHOW SCHEMAS"))
                    .noneMatch(schema -> job.equals(router.catalog().names().jobOf(schema)));
        }
    }

    private static CompletableFuture<SQLException> inBackground(DdlRouter by) {
        return inBackground(by, ALTER);
    }

    private static CompletableFuture<SQLException> inBackground(DdlRouter by, String sql) {
        return CompletableFuture.supplyAsync(
                () -> catchThrowableOfType(SQLException.class, () -> by.ddl(sql)),
                work -> Background.start("test", work));
    }

    /** While it is open, the table cannot be swapped. */
    private static Connection openTransaction() throws SQLException {
        Connection connection = application.getConnection();
        connection.setAutoCommit(false);
        Sql.execute(connection, "SELECT * FROM t WHERE id = 1 FOR SHARE");
        return connection;
    }

    private static void awaitPutOff() {
        await().atMost(PATIENCE).ignoreException(NoSuchElementException.class).until(() -> {
            Job job = lastJob();
            return job.isOpen() && String.valueOf(job.progress().note()).contains("put off");
        });
    }

    private static void awaitPhase(Job.Phase phase) {
        await().atMost(PATIENCE).until(() -> lastJob().phase() == phase);
    }

    private static Job lastJob() throws SQLException {
        return JobStore.list(database.settings(), router.topology()).stream()
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    private static void execute(String sql) throws SQLException {
        try (Connection connection = application.getConnection()) {
            Sql.execute(connection, sql);
        }
    }
}

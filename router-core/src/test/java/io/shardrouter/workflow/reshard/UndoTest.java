package io.shardrouter.workflow.reshard;

import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobCancelled;
import io.shardrouter.local.LocalServer;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On servers of its own, since an old transaction of any other test would keep an undo from reusing a shard. */
@Tag("soak")
class UndoTest {
    private static final PrivateServers SERVERS = new PrivateServers();

    @TempDir
    static Path folder;

    private static List<LocalServer> servers;
    private static Front front;
    private static Resharder jobs;
    private static Ledger ledger;

    @BeforeAll
    static void start() throws IOException, SQLException {
        servers = SERVERS.start(2);
        front = open("{}");
        jobs = new Resharder(front.router());
        ledger = new Ledger(front);
    }

    private static Front open(String reshard) throws IOException, SQLException {
        String yaml =
                """
    database: shop
    username: root
    initial-shards: 2
    reshard: %s
    replica-sets: {one: {servers: ["%s"]}, two: {servers: ["%s"]}}
    %s  odd: {shard-key: k}
      gone: {shard-key: k}
      later: {shard-key: k}
    """.formatted(reshard, servers.get(0).address(), servers.get(1).address(), Ledger.RULES);
        Path file = Files.writeString(folder.resolve("router.yml"), "shard-router:\n" + yaml.indent(2));
        return Front.library(SettingsLoader.load(file), new SimpleMeterRegistry());
    }

    @AfterAll
    static void stop() {
        try (SERVERS) {
            front.close();
        }
    }

    @Test
    void anUndoneSplitKeepsLaterWritesAndTablesAndReusesTheRest() throws Exception {
        front.run(
                "CREATE TABLE odd (k INT PRIMARY KEY, f FLOAT DEFAULT 1.0000001, fired INT NOT NULL DEFAULT 0)",
                "CREATE TRIGGER raised BEFORE INSERT ON odd FOR EACH ROW SET NEW.fired = NEW.fired + 1",
                "CREATE TABLE gone (k INT PRIMARY KEY)",
                "INSERT INTO odd (k) SELECT id FROM accounts");
        List<String> places = places();
        Shard first = shards().get(0);
        String file = tableId(first);
        Job split = finish(jobs.submit(ReshardRequest.split(first.name()).to(List.of("two", "one"))));
        front.run(
                // SHOW CREATE TABLE does not show this one.
                "ALTER TABLE odd ALTER f SET DEFAULT 1.0000002",
                "DROP TABLE gone",
                "CREATE TABLE later (k INT PRIMARY KEY)",
                "INSERT INTO later SELECT id FROM accounts");

        Job undo;
        try (Load load = ledger.load(2, List.of(front))) {
            load.awaitSteps(10);
            undo = finish(jobs.submitUndo(split));
            ledger.awaitCommits(5);
        }

        ledger.assertExact();
        assertThat(places()).isEqualTo(places);
        assertThat(undo.undoes()).isEqualTo(split.id());
        assertThat(shards().get(0).name()).isNotEqualTo(first.name());
        assertThat(tableId(shards().get(0))).isEqualTo(file);
        assertThat(jobs.submitUndo(split).id()).isEqualTo(undo.id());
        front.run("INSERT INTO odd (k) SELECT id + 1000 FROM accounts");
        try (Connection connection = front.connect()) {
            assertThat(number(connection, "SELECT COUNT(*) FROM later")).isEqualTo(120);
            assertThat(number(connection, "SELECT COUNT(*) FROM odd WHERE fired = 1"))
                    .isEqualTo(240);
            assertThat(number(connection, "SELECT COUNT(*) FROM odd WHERE f > 1.00000015"))
                    .isEqualTo(120);
        }
    }

    @Test
    void jobsAreUndoneLastFirstAndUndosToo() throws Exception {
        List<String> places = places();
        try (Load load = ledger.load(2, List.of(front))) {
            load.awaitSteps(1);
            Job move = finish(jobs.submit(ReshardRequest.move(shards().get(0).name(), "two")));
            Job merge = finish(jobs.submit(
                    ReshardRequest.merge(shards().stream().map(Shard::name).toList())
                            .to(List.of("one"))));
            assertThatThrownBy(() -> jobs.submitUndo(move)).hasMessageContaining("Undo job " + merge.id() + " first");

            Job cancelled = jobs.submitUndo(merge);
            assertThatThrownBy(
                            () -> jobs.run(cancelled.id(), jobs.pace(), Moment.FOLLOWING.then(() -> cancel(cancelled))))
                    .isInstanceOf(JobCancelled.class);
            finish(jobs.submitUndo(merge));
            Job back = finish(jobs.submitUndo(move));
            assertThat(places()).isEqualTo(places);

            Job again = finish(jobs.submitUndo(back));
            assertThat(shards()).extracting(Shard::replicaSet).containsOnly("two");
            assertThatThrownBy(() -> jobs.submitUndo(move)).hasMessageContaining("Undo job " + again.id() + " instead");
            finish(jobs.submitUndo(again));
        }
        ledger.assertExact();
        assertThat(places()).isEqualTo(places);
    }

    @Test
    void aSnapshotKeepsTheRetiredShardThatItMayRead() throws Exception {
        Shard first = shards().get(0);
        String file = tableId(first);
        try (Connection reader = front.connect()) {
            run(reader, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            Job move = finish(jobs.submit(ReshardRequest.move(first.name(), "two")));
            front.run("INSERT INTO ballast SELECT id + 5000, '' FROM accounts");
            finish(jobs.submitUndo(move));
            assertThat(number(reader, "SELECT COUNT(*) FROM ballast")).isEqualTo(2000);
            run(reader, "COMMIT");
            assertThat(number(reader, "SELECT COUNT(*) FROM ballast")).isEqualTo(2120);
        }
        front.run("DELETE FROM ballast WHERE id >= 5000");
        assertThat(tableId(first)).isEqualTo(file);
    }

    @Test
    void aJobThatDoesNotFitIsRefusedAndOneThatRunsOutOfRoomStops() throws Exception {
        ReshardRequest move = ReshardRequest.move(shards().get(0).name(), "two");
        int before = jobs.list().size();
        try (Front cramped = open("{disk-size: 100TB, disk-sizes: {two: 10MB}}")) {
            Resharder there = new Resharder(cramped.router());
            assertThatThrownBy(() -> there.submit(move))
                    .hasMessageContainingAll(
                            servers.get(1).address(),
                            "of the 10MB that the settings state",
                            "the job needs",
                            "Enlarge");
            assertThat(jobs.list()).hasSize(before);

            Job job = jobs.submit(move);
            assertThatThrownBy(() -> there.run(job.id(), there.pace().withBytesPerSecond(1000), progress -> {}))
                    .hasMessageContainingAll("nearly full", servers.get(1).address());
            jobs.cancel(job.id());
            assertThat(tableId(job.targets().get(0))).isNull();
        }
    }

    private static void cancel(Job job) {
        CompletableFuture.runAsync(
                        () -> assertThatCode(() -> jobs.cancel(job.id())).doesNotThrowAnyException())
                .join();
    }

    private static Job finish(Job job) throws SQLException {
        Job done = jobs.run(job.id(), jobs.pace(), progress -> {});
        assertThat(done.phase()).isEqualTo(Job.Phase.DONE);
        return done;
    }

    private static List<Shard> shards() throws SQLException {
        return front.router().catalog().reload().shards().shards();
    }

    private static List<String> places() throws SQLException {
        return shards().stream()
                .map(shard -> shard.range() + " on " + shard.replicaSet())
                .toList();
    }

    /** It stays with a table that is renamed. */
    private static @Nullable String tableId(Shard shard) throws SQLException {
        try (Connection server =
                servers.get(shard.replicaSet().equals("one") ? 0 : 1).connect()) {
            return Sql.string(
                    server,
                    "SELECT table_id FROM information_schema.innodb_tables WHERE name = ?",
                    shard.schema() + "/ballast");
        }
    }
}

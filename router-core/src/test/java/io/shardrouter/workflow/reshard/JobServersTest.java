package io.shardrouter.workflow.reshard;

import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.job.Job;
import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs with the account that the manual describes. Set two has a replica, and set three filters its binlog. */
class JobServersTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final PrivateServers SERVERS = new PrivateServers();

    private static LocalServer one;
    private static LocalServer replica;
    private static Front front;
    private static Resharder jobs;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException, SQLException {
        List<LocalServer> started = SERVERS.start(3);
        one = started.get(0);
        replica = started.get(2);
        replica.replicateFrom(started.get(1));
        LocalServer three = SERVERS.start("binlog-do-db=other");
        String manual = Files.readString(Path.of("..", "docs", "operations.md"));
        int grants = manual.indexOf("CREATE USER");
        for (LocalServer primary : List.of(one, started.get(1), three)) {
            primary.execute(manual.substring(grants, manual.indexOf(";\n```", grants))
                    .replace("10.0.0.%", "%")
                    .split(";\n"));
        }
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> replica.execute("SHOW GRANTS FOR router@'%'"));
        Path file = Files.writeString(folder.resolve("router.yml"), """
                shard-router:
                  database: shop
                  username: router
                  password: change-me
                  initial-shards: 2
                  reshard: {keep-retired: 0s}
                  tables: {items: {shard-key: id}}
                  replica-sets:
                    one: {servers: [{address: "%s"}]}
                    two: {servers: [{address: "%s"}, {address: "%s"}]}
                    three: {servers: [{address: "%s"}]}
                """.formatted(
                        one.address(), started.get(1).address(), replica.address(), three.address()));
        front = Front.library(SettingsLoader.load(file), new SimpleMeterRegistry());
        front.run("CREATE TABLE items (id INT PRIMARY KEY, n INT, mood ENUM('?', '!'))");
        jobs = new Resharder(front.router());
    }

    @AfterAll
    static void stop() {
        try (SERVERS) {
            front.close();
        }
    }

    @Test
    void everyProblemOfTheServersIsNamedAtOnce() throws SQLException {
        String first =
                front.router().catalog().reload().shards().shards().get(0).name();
        one.execute(
                "SET GLOBAL binlog_format = 'MIXED', GLOBAL binlog_expire_logs_seconds = 30",
                "REVOKE REPLICATION SLAVE ON *.* FROM router@'%'");
        try {
            assertThatThrownBy(() -> jobs.submit(ReshardRequest.move(first, "three")))
                    .hasMessageContainingAll(
                            "binlog_format = MIXED", "for only 30 s", "GRANT it REPLICATION SLAVE", "binlog-do-db");
        } finally {
            one.execute(
                    "SET GLOBAL binlog_format = 'ROW', GLOBAL binlog_expire_logs_seconds = 0",
                    "GRANT REPLICATION SLAVE ON *.* TO router@'%'");
        }
    }

    @Test
    void aSmallTableIsAlteredInPlaceWhereNoJobCouldFollowIt() throws SQLException {
        front.run("CREATE TABLE notes (id INT PRIMARY KEY, n INT)", "INSERT INTO notes VALUES (1, 1)");
        one.execute("REVOKE REPLICATION SLAVE ON *.* FROM router@'%'");
        try {
            front.run("ALTER TABLE notes MODIFY n BIGINT", "INSERT INTO notes VALUES (2, 5000000000)");
        } finally {
            one.execute("GRANT REPLICATION SLAVE ON *.* TO router@'%'");
        }
        one.execute("CREATE TRIGGER shop.negates BEFORE INSERT ON shop.notes FOR EACH ROW SET NEW.n = -NEW.n");
        try {
            assertThatThrownBy(() -> front.run("ALTER TABLE notes MODIFY n DOUBLE"))
                    .hasMessageContaining("Grant it TRIGGER");
        } finally {
            one.execute("DROP TRIGGER shop.negates");
        }
        front.run("ALTER TABLE notes MODIFY n DOUBLE", "DROP TABLE notes");
    }

    @Test
    @Tag("soak")
    void theCutOverWaitsForTheTargetsReplica() throws Exception {
        int key = front.keysOn("one", "items", 1)[0];
        front.run("INSERT INTO items (id, n) VALUES (" + key + ", 0)");
        String first =
                front.router().catalog().reload().shards().shards().get(0).name();
        Job job = jobs.submit(ReshardRequest.split(first).to(List.of("one", "two")));
        try (Connection blocker = replica.connect()) {
            FutureTask<Job> runner =
                    new FutureTask<>(() -> jobs.run(job.id(), jobs.pace(), Moment.FOLLOWING.then(() -> {
                        try {
                            run(blocker, "FLUSH TABLES WITH READ LOCK");
                            front.run(
                                    "INSERT INTO items (id, n) VALUES (" + front.keysOn("two", "items", 1)[0] + ", 0)");
                            front.run("UPDATE items SET n = 1");
                        } catch (SQLException e) {
                            throw new IllegalStateException(e);
                        }
                    })));
            new Thread(runner).start();
            await().atMost(PATIENCE)
                    .until(() ->
                            runner.isDone() || jobs.get(job.id()).progress().note() != null);
            assertThat(jobs.get(job.id()).phase()).isEqualTo(Job.Phase.FOLLOWING);
            run(blocker, "UNLOCK TABLES");
            assertThat(runner.get().dropAt())
                    .as("the source is dropped at once")
                    .isNull();
        }
        assertThat(front.number("SELECT SUM(n) FROM items")).isEqualTo(2);
    }
}

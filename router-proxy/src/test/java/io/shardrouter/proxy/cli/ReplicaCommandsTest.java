package io.shardrouter.proxy.cli;

import static io.shardrouter.proxy.cli.RunningSets.eventually;
import static io.shardrouter.proxy.cli.RunningSets.value;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.shardrouter.config.SettingsLoader;
import io.shardrouter.jdbc.internal.Library;
import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.PrivateServers;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicaCommandsTest {
    private static final String SETTINGS = """
            SELECT CONCAT_WS(' ', @@super_read_only, @@rpl_semi_sync_source_enabled, @@rpl_semi_sync_replica_enabled,
                @@rpl_semi_sync_source_timeout)""";
    private static final String LIKE_ITS_PEERS = "1 0 1 4294967295";

    private final PrivateServers servers = new PrivateServers();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void anEmptyServerIsClonedReadAndRemovedUnderARunningRouter() throws Exception {
        List<LocalServer> set = servers.startSemiSynchronous(2).servers();
        LocalServer fresh = servers.start();
        try (RunningSets sets = new RunningSets(folder, List.of(set))) {
            fresh.execute(
                    "CREATE DATABASE theirs",
                    "SET GLOBAL server_id = " + set.get(1).port(),
                    "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = "
                            + set.get(0).port());
            sets.command("add-replica", "one", fresh.address(), "--discard-data")
                    .failedWith(
                            "holds data, in theirs", "server_id " + set.get(1).port(), "belongs to a replica set");
            assertThat(value(fresh, "SELECT @@read_only")).isEqualTo("0");
            fresh.execute(
                    "DROP DATABASE theirs",
                    "SET GLOBAL server_id = " + fresh.port(),
                    "RESET REPLICA ALL",
                    "ALTER USER root@localhost IDENTIFIED BY 'its-own'");
            sets.command("add-replica", "one", set.get(0).address(), "--discard-data")
                    .failedWith("is the primary");
            sets.command("add-replica", "nine", fresh.address()).failedWith("no replica set nine");
            sets.command("add-replica", "one", fresh.address()).failedWith("--recipient-user");
            Run secret = sets.command("add-replica", "one", "root:hunter2@" + fresh.address());
            secret.failedWith("host:port");
            assertThat(secret.err()).doesNotContain("hunter2");
            try (Connection own = DriverManager.getConnection("jdbc:mysql://" + fresh.address(), "root", "its-own")) {
                run(own, "CREATE USER installer@localhost", "GRANT ALL ON *.* TO installer@localhost");
            }

            Run added = sets.command(
                    "add-replica", "one", fresh.address(), "--zone", "near", "--recipient-user", "installer");
            added.succeeded();
            assertThat(added.err()).contains("Cloning " + set.get(1).address());
            assertThat(value(fresh, SETTINGS)).isEqualTo(LIKE_ITS_PEERS);
            assertThat(value(set.get(1), SETTINGS)).isEqualTo(LIKE_ITS_PEERS);
            sets.awaitReadsOn(fresh);
            assertThat(sets.command("add-replica", "one", fresh.address()).succeeded())
                    .contains("already");

            sets.command("remove-replica", "one", set.get(1).address()).succeeded();
            assertThat(sets.role(set.get(1))).isEmpty();
            assertThat(sets.meters.getMeters())
                    .noneMatch(
                            meter -> set.get(1).address().equals(meter.getId().getTag("server")));
            eventually()
                    .until(() -> value(
                                    set.get(1),
                                    "SELECT COUNT(*) FROM performance_schema.processlist WHERE user = 'root'")
                            .equals("1"));
            // Only the new server is left to acknowledge it.
            sets.write();
            sets.command("remove-replica", "one", fresh.address()).failedWith("--stop-waiting");
            assertThat(sets.command("status", "--json").json("servers"))
                    .extracting("address", "zone")
                    .containsExactly(tuple(set.get(0).address(), "far"), tuple(fresh.address(), "near"));
        }
    }

    @Test
    @Tag("soak")
    void aSetOutlivesAllTheServersThatTheSettingsList() throws Exception {
        List<LocalServer> set = servers.startSemiSynchronous(2).servers();
        LocalServer other = servers.start();
        LocalServer fresh = servers.startUnsupervised();
        try (RunningSets sets = new RunningSets(folder, List.of(set, List.of(other)))) {
            sets.command("add-replica", "one", other.address()).failedWith("belongs to replica set two");
            set.get(1).kill();
            sets.command("add-replica", "one", fresh.address()).failedWith("--stop-waiting");
            sets.command("remove-replica", "one", set.get(1).address(), "--stop-waiting")
                    .succeeded();
            sets.write();

            sets.command("add-replica", "one", fresh.address()).failedWith("Start it, and run this command again");
            eventually().until(() -> !fresh.isRunning());
            fresh.start();
            assertThat(value(fresh, "SELECT @@super_read_only")).isEqualTo("1");
            Run resumed = sets.command("add-replica", "one", fresh.address());
            resumed.succeeded();
            assertThat(resumed.err()).doesNotContain("Cloning");
            assertThat(value(set.get(0), "SELECT @@rpl_semi_sync_source_wait_no_replica"))
                    .isEqualTo("1");

            set.get(1).start();
            set.get(1)
                    .execute(
                            "SET GLOBAL super_read_only = OFF",
                            "CREATE DATABASE errant",
                            "CREATE TABLE errant.t (id INT PRIMARY KEY)",
                            "ALTER SCHEMA errant READ ONLY = 1",
                            "XA START 'left'",
                            "UPDATE app__s1.t SET n = -1",
                            "XA END 'left'",
                            "XA PREPARE 'left'",
                            "SET GLOBAL super_read_only = ON");
            sets.command("add-replica", "one", set.get(1).address()).failedWith("--discard-data");
            sets.command("add-replica", "one", set.get(1).address(), "--discard-data")
                    .succeeded();
            assertThat(value(
                            set.get(1),
                            "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = 'errant'"))
                    .isEqualTo("0");
            sets.command("add-replica", "one", set.get(1).address(), "--discard-data")
                    .succeeded();
            sets.awaitRole(set.get(1), "replica");

            fresh.kill();
            fresh.start();
            assertThat(value(fresh, SETTINGS)).isEqualTo(LIKE_ITS_PEERS);
            sets.command("add-replica", "one", fresh.address()).succeeded();
            sets.write();
            sets.command("switchover", "one", "--to", fresh.address()).succeeded();
            fresh.execute("SET PERSIST rpl_semi_sync_source_enabled = OFF");
            set.forEach(LocalServer::kill);
            try (Library later = Library.open(SettingsLoader.load(sets.config), null, "");
                    Connection client = later.connect(null)) {
                run(client, "UPDATE t SET n = n + 1");
                assertThat(number(client, "SELECT SUM(n) FROM t")).isEqualTo(300);
            }
        }
    }
}

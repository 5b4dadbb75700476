package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.engine.Router;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.frontend.TestProxy;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("soak")
class BackupSoakTest {
    @Test
    void aGroupIsBackedUpFromASecondaryAndRestoredOntoAnother(@TempDir Path scratch) throws Exception {
        try (PrivateServers servers = new PrivateServers()) {
            List<LocalServer> group = servers.startGroup(2).servers();
            List<LocalServer> newGroup = servers.startGroup(2).servers();
            List<LocalServer> plain = servers.start(2);
            Path live = BackupRig.settings(scratch, group, plain.subList(0, 1));
            Path fresh = BackupRig.settings(scratch, newGroup, plain.subList(1, 2));
            Path folder = scratch.resolve("backup");
            try (TestProxy proxy = TestProxy.start(SettingsLoader.load(live));
                    Connection client = proxy.connect()) {
                Jdbc.run(
                        client,
                        "CREATE TABLE wallets (id INT PRIMARY KEY, balance INT)",
                        "INSERT INTO wallets VALUES (1, 0), (2, 0), (3, 0), (4, 0)");
                Run first = Run.of("backup", "--to", folder, "--config", live);
                first.succeeded();
                assertThat(first.err()).contains("from " + group.get(1).address());
                Jdbc.run(
                        client,
                        "UPDATE wallets SET balance = id",
                        "ALTER TABLE wallets ADD owner INT",
                        "INSERT INTO wallets VALUES (5, 5, 5), (6, 6, 6)");
                Run.of("backup", "--to", folder, "--config", live).succeeded();
            }

            Run.of("restore", "--from", folder, "--config", fresh).succeeded();

            assertThat(BackupRig.contents(newGroup.get(1))).isEqualTo(BackupRig.contents(group.get(0)));
            assertThat(BackupRig.contents(plain.get(1))).isEqualTo(BackupRig.contents(plain.get(0)));
        }
    }

    @Test
    void aPrimaryThatNeverPausesIsCopiedExactly(@TempDir Path scratch) throws Exception {
        try (PrivateServers servers = new PrivateServers()) {
            List<LocalServer> all = servers.start(4);
            LocalServer busy = all.get(0);
            Path live = BackupRig.settings(scratch, all.subList(0, 1), all.subList(1, 2));
            Path fresh = BackupRig.settings(scratch, all.subList(2, 3), all.subList(3, 4));
            Path folder = scratch.resolve("backup");
            Router.open(SettingsLoader.load(live), null).close();
            // Without a key, a row that is both copied and replayed is there twice. Each commit waits, so that they
            // overlap.
            busy.execute(
                    "CREATE TABLE shop.hits (n INT)",
                    "SET GLOBAL sync_binlog = 1, GLOBAL binlog_group_commit_sync_delay = 60000");
            long flushes = flushes(busy);
            AtomicBoolean stop = new AtomicBoolean();
            ExecutorService threads = Executors.newCachedThreadPool();
            List<Future<?>> writers = new ArrayList<>();
            for (int i = 0; i < 32; i++) {
                writers.add(threads.submit(() -> {
                    try (Connection connection = busy.connect()) {
                        while (!stop.get()) {
                            Jdbc.run(connection, "INSERT INTO shop.hits VALUES (SLEEP(RAND() / 4))");
                        }
                    }
                    return true;
                }));
            }
            Run first = Run.of("backup", "--to", folder, "--config", live);
            stop.set(true);
            threads.shutdown();
            for (Future<?> writer : writers) {
                writer.get();
            }
            first.succeeded();
            assertThat(flushes(busy)).isGreaterThan(flushes);
            Run.of("backup", "--to", folder, "--config", live).succeeded();

            Run.of("restore", "--from", folder, "--config", fresh).succeeded();

            assertThat(BackupRig.contents(all.get(2))).isEqualTo(BackupRig.contents(busy));
        }
    }

    private static long flushes(LocalServer server) throws SQLException {
        try (Connection connection = server.connect()) {
            return Sql.list(connection, "SHOW GLOBAL STATUS LIKE 'Com_flush'", row -> row.getLong(2))
                    .get(0);
        }
    }
}

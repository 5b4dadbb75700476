package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.frontend.TestProxy;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.PrivateServers;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("soak")
class GroupBackupSoakTest {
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
}

package io.shardrouter.proxy.cli;

import static io.shardrouter.proxy.cli.FailoverRig.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.Processes;
import io.shardrouter.workflow.promotion.PrimaryChange;
import io.shardrouter.workflow.promotion.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What can go wrong around a switchover or a promotion. Each test leaves the set whole for the next. */
@Tag("soak")
@TestInstance(Lifecycle.PER_CLASS)
class PrimaryCommandsSoakTest {
    private FailoverRig rig;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        rig = new FailoverRig(folder);
    }

    @AfterAll
    void stop() {
        rig.close();
    }

    @BeforeEach
    void awaitWholeSet() {
        rig.awaitProtected();
    }

    @AfterEach
    void audit() throws SQLException {
        rig.assertNothingLostOrTorn();
    }

    @Test
    void switchoversGoRoundUnderTransfersAJobAndDdl() throws Exception {
        try (Load load = rig.transfers();
                Load ddl = new Load(1, (worker, random) -> {
                    try (Connection client = rig.connect()) {
                        Jdbc.run(client, "CREATE TABLE passing (id INT)", "DROP TABLE passing");
                    }
                })) {
            load.awaitSteps(50);
            Object shard = rig.run("status", "--json").json("shards").get(0).get("name");
            CompletableFuture<Run> split =
                    CompletableFuture.supplyAsync(() -> rig.run("split", Objects.requireNonNull(shard), "--to", "one"));
            for (int i = 0; i < 6; i++) {
                System.out.println(rig.run(
                                "switchover",
                                "one",
                                "--to",
                                rig.replicas().get(i % 2).address(),
                                "--wait",
                                60,
                                "--hold",
                                3000)
                        .succeeded());
                load.awaitSteps(30);
                ddl.awaitSteps(1);
            }
            split.get().succeeded();
        }
        assertThat(rig.errors).allMatch(error -> error.contains("A shard was split or moved"));
    }

    @Test
    void aSwitchoverGivesUpOnALaggingReplicaAndOnAPreparedTransaction() throws Exception {
        LocalServer primary = rig.primary();
        LocalServer replica = rig.replicas().get(0);
        try (Connection blocking = replica.connect()) {
            Jdbc.run(blocking, "LOCK TABLES bank.notes READ");
            write();
            rig.run("switchover", "one", "--to", replica.address(), "--wait", 1)
                    .failedWith("Nothing was changed", "too far behind");
        }
        primary.execute(
                "XA START 'other'", "INSERT INTO bank.notes VALUES (-1)", "XA END 'other'", "XA PREPARE 'other'");
        rig.run("switchover", "one", "--to", replica.address(), "--wait", 0)
                .failedWith("Nothing was changed", "XA RECOVER");
        primary.execute("XA ROLLBACK 'other'");
        assertThat(rig.primary()).isEqualTo(primary);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "REPLICAS_DETACHED")
    void aKilledSwitchoverResumes(Step step) throws Exception {
        LocalServer heir = rig.replicas().get(0);
        try (Load load = rig.transfers()) {
            load.awaitSteps(10);
            assertThatThrownBy(() ->
                            killedAfter(step).switchOver(heir.address(), Duration.ofMinutes(1), Duration.ofSeconds(3)))
                    .isNotNull();
            rig.run("switchover", "one", "--to", heir.address(), "--wait", 60, "--hold", 3000)
                    .succeeded();
            load.awaitSteps(10);
        }
        assertThat(rig.primary()).isEqualTo(heir);
        assertThat(rig.errors).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"DRAINED", "OLD_PRIMARY_READ_ONLY"})
    void aKilledPromotionResumes(Step step) throws Exception {
        LocalServer dead = rig.primary();
        write();
        killAtRest(dead);
        assertThatThrownBy(() -> killedAfter(step).promote(false)).hasMessage("killed");
        rig.run("promote", "one").succeeded();
        write();
        assertThat(rig.bringBack(dead)).isTrue();
    }

    @Test
    void theCommandsExcludeEachOther() throws Exception {
        Settings settings = SettingsLoader.load(rig.config);
        LocalServer heir = rig.replicas().get(0);
        List<Run> others = new ArrayList<>();
        var unused = new PrimaryChange(settings, "one", step -> {
                    if (step == Step.WRITABLE) {
                        others.add(rig.run("promote", "one", "--accept-loss"));
                    }
                })
                .switchOver(heir.address(), Duration.ofMinutes(1), Duration.ofSeconds(3));
        others.get(0).failedWith("Another switchover or promote");
    }

    @Test
    void theReplicaThatHasReceivedTheMostWinsThoughItHasAppliedLess() throws Exception {
        LocalServer dead = rig.primary();
        List<LocalServer> replicas = rig.replicas();
        replicas.get(0).execute("STOP REPLICA SQL_THREAD");
        write();
        replicas.get(1).execute("STOP REPLICA IO_THREAD");
        try (Load load = rig.transfers()) {
            load.awaitSteps(10);
        }
        dead.kill();
        rig.run("promote", "one").succeeded();
        assertThat(rig.primary()).isEqualTo(replicas.get(0));
        var unused = rig.bringBack(dead);
    }

    @Test
    void aFrozenPrimaryIsReplacedAndFencedWhenItWakes() throws Exception {
        LocalServer frozen = rig.primary();
        try (Load load = rig.transfers()) {
            load.awaitSteps(20);
            Processes.freeze(frozen.processId().orElseThrow());
            try {
                rig.run("promote", "one").succeeded();
                load.awaitSteps(20);
            } finally {
                Processes.thaw(frozen.processId().orElseThrow());
            }
            var unused = rig.bringBack(frozen);
        }
    }

    @Test
    void aStuckPrimaryAcknowledgesNothingMoreAndMustBeCloned() throws Exception {
        LocalServer stuck = rig.primary();
        for (LocalServer replica : rig.replicas()) {
            replica.execute("STOP REPLICA IO_THREAD");
        }
        CompletableFuture<SQLException> direct = CompletableFuture.supplyAsync(() ->
                catchThrowableOfType(SQLException.class, () -> stuck.execute("INSERT INTO bank.notes VALUES (-2)")));
        await().until(() -> value(
                        stuck,
                        "SELECT COUNT(*) > 0 FROM information_schema.processlist WHERE state LIKE '%semi-sync ACK%'")
                .equals("1"));
        assertThat(rig.run("promote", "one").succeeded()).contains("add-replica one " + stuck.address());
        assertThat((Throwable) direct.get()).isNotNull();
        try (Connection client = rig.connect()) {
            assertThat(Jdbc.column(
                            client, "SELECT /* shard-router: consistency=eventual */ id FROM notes WHERE id = -2"))
                    .isEmpty();
        }
        assertThat(rig.bringBack(stuck)).isFalse();
    }

    @Test
    void aRouterThatStartsBesideTwoWritableServersTakesTheHigherTerm() throws Exception {
        LocalServer old = rig.primary();
        rig.stopRouters();
        old.kill();
        rig.run("promote", "one").succeeded();
        LocalServer heir = rig.primary();
        old.start();
        assertThat(rig.writable()).containsExactlyInAnyOrder(old, heir);
        assertThat(rig.run("status", "--json").json("servers"))
                .anyMatch(it -> old.address().equals(it.get("address")) && "deposed".equals(it.get("role")));
        rig.startRouters(rig.config);
        write();
        assertThat(rig.bringBack(old)).isTrue();
        assertThat(rig.primary()).isEqualTo(heir);
    }

    @Test
    void anAcknowledgingReplicaThatIsAwayOrHasRestartedLeavesADoubt() throws Exception {
        LocalServer dead = rig.primary();
        List<LocalServer> replicas = rig.replicas();
        dead.kill();
        replicas.get(0).kill();
        assertRefused("does not answer");
        replicas.get(0).start();
        assertRefused(replicas.get(0).address() + " has restarted");
        dead.start();
    }

    @Test
    void aPrimaryThatHadStoppedWaitingLeavesADoubt() throws Exception {
        LocalServer dead = rig.primary();
        List<LocalServer> replicas = rig.replicas();
        for (LocalServer replica : replicas) {
            replica.execute("STOP REPLICA IO_THREAD");
        }
        dead.execute("SET GLOBAL rpl_semi_sync_source_timeout = 1");
        write();
        dead.kill();
        assertRefused("which routers have seen committed");
        dead.start();
        for (LocalServer replica : replicas) {
            replica.execute("START REPLICA");
        }
        rig.awaitProtected();

        dead.execute("SET GLOBAL rpl_semi_sync_source_timeout = 1000");
        awaitRecord(replicas, "actual LIKE 'true 1000 %'");
        dead.kill();
        assertRefused("may have timed out");
        dead.start();
        awaitRecord(replicas, "actual LIKE 'true 4000000000 %'");
    }

    @Test
    void aPrimaryWithoutReplicasSaysSoAndWaitsAgainOnceItHasThem() throws Exception {
        LocalServer dead = rig.primary();
        List<LocalServer> replicas = rig.replicas();
        dead.execute("SET PERSIST rpl_semi_sync_source_wait_for_replica_count = 2");
        awaitRecord(replicas, "actual LIKE '% 2 true'");
        killAtRest(dead);
        replicas.get(0).kill();
        assertThat(rig.run("promote", "one").succeeded()).contains("commits without waiting");
        write();
        replicas.get(0).start();
        assertThat(rig.bringBack(dead)).isTrue();
        String waits =
                "SELECT CONCAT(@@rpl_semi_sync_source_wait_for_replica_count, @@rpl_semi_sync_source_wait_no_replica)";
        assertThat(value(rig.primary(), waits)).isEqualTo("21");
        rig.primary().execute("SET PERSIST rpl_semi_sync_source_wait_for_replica_count = 1");
        awaitRecord(rig.replicas(), "intended LIKE '% 1 true'");
    }

    @Test
    void aReplicaWithTransactionsOfItsOwnIsPassedOver() throws Exception {
        LocalServer dead = rig.primary();
        List<LocalServer> replicas = rig.replicas();
        LocalServer errant = replicas.get(0);
        errant.execute("SET GLOBAL super_read_only = OFF", "CREATE DATABASE errant", "SET GLOBAL super_read_only = ON");
        rig.run("switchover", "one", "--to", errant.address()).failedWith("cannot take over", "--discard-data");
        killAtRest(dead);
        rig.run("promote", "one").succeeded();
        assertThat(rig.primary()).isEqualTo(replicas.get(1));
        var unused = rig.bringBack(dead);
        rig.run("add-replica", "one", errant.address(), "--discard-data").succeeded();
    }

    @Test
    void aPrimaryThatRestartsReadOnlyIsMadeWritableAgain() throws Exception {
        LocalServer primary = rig.primary();
        primary.execute("SET PERSIST_ONLY super_read_only = ON");
        primary.kill();
        primary.start();
        rig.run("promote", "one").succeeded();
        assertThat(rig.primary()).isEqualTo(primary);
        write();
    }

    @Test
    void aLossIsAcceptedOnlyWhenAskedFor() throws Exception {
        LocalServer dead = rig.primary();
        for (LocalServer replica : rig.replicas()) {
            replica.execute("STOP REPLICA IO_THREAD");
        }
        dead.execute("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
        write();
        dead.kill();
        assertRefused("which routers have seen committed");
        rig.run("promote", "one", "--accept-loss").succeeded();
        await().ignoreExceptions().untilAsserted(this::write);
        assertThat(rig.bringBack(dead)).isFalse();
    }

    @Test
    void theManualsPrivilegesSufficeForRoutersAndForTheCommands() throws Exception {
        Path plain = account("plain", "operations.md");
        Path admin = account("admin", "operations.md", "recovery.md");
        rig.stopRouters();
        rig.startRouters(plain);
        LocalServer dead = rig.replicas().get(0);
        Run.of("switchover", "one", "--to", dead.address(), "--config", plain)
                .failedWith("Nothing was changed", "REPLICATION_SLAVE_ADMIN");
        Run.of("switchover", "one", "--to", dead.address(), "--wait", 60, "--hold", 3000, "--config", admin)
                .succeeded();
        LocalServer restarted = rig.replicas().get(0);
        restarted.kill();
        restarted.start();
        rig.awaitProtected();
        killAtRest(dead);
        Run.of("promote", "one", "--config", admin).succeeded();
        LocalServer heir = rig.primary();
        dead.start();
        write();
        assertThat(rig.run("status").succeeded()).contains("switchover one --to " + heir.address());
        Run.of("switchover", "one", "--to", heir.address(), "--config", admin).succeeded();
        rig.awaitProtected();
        rig.stopRouters();
        rig.startRouters(rig.config);
    }

    /** Settings for an account that has what these pages grant the router. */
    private Path account(String name, String... pages) throws IOException, SQLException {
        List<String> statements = new ArrayList<>(List.of("CREATE USER " + name));
        for (String page : pages) {
            Pattern.compile("(?ms)^(GRANT .*? TO )router@")
                    .matcher(Files.readString(Path.of("..", "docs", page)))
                    .results()
                    .forEach(grant -> statements.add(grant.group(1).replace("shop", "bank") + name));
        }
        rig.primary().execute(statements.toArray(String[]::new));
        rig.other.execute(statements.toArray(String[]::new));
        rig.awaitProtected();
        return Files.writeString(
                rig.config.resolveSibling(name + ".yml"),
                Files.readString(rig.config).replace("username: root", "username: " + name));
    }

    private void assertRefused(String reason) {
        rig.run("promote", "one").failedWith("Nothing was changed", reason, "--accept-loss");
        assertThat(rig.writable()).isEmpty();
    }

    private static void awaitRecord(List<LocalServer> replicas, String condition) {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> replicas.stream()
                        .allMatch(it -> value(it, "SELECT " + condition + " FROM bank__commits.waits")
                                .equals("1")));
    }

    /** So that it has no commit which its replicas lack: routers write for a moment after their clients. */
    private void killAtRest(LocalServer primary) throws SQLException {
        try (Connection holding = primary.connect()) {
            Jdbc.run(holding, "FLUSH TABLES WITH READ LOCK");
            rig.awaitProtected();
            primary.kill();
        }
    }

    private void write() throws SQLException {
        try (Connection client = rig.connect()) {
            Jdbc.run(client, "INSERT INTO notes VALUES ()");
        }
    }

    /** It loses its connections first, so that it can tidy nothing up. */
    private PrimaryChange killedAfter(Step last) {
        return new PrimaryChange(SettingsLoader.load(rig.config), "one", step -> {
            if (step == last) {
                for (LocalServer server :
                        rig.members.stream().filter(LocalServer::isRunning).toList()) {
                    assertThatCode(() -> server.execute("KILL IS_USED_LOCK('shard-router:roles')"))
                            .doesNotThrowAnyException();
                }
                throw new IllegalStateException("killed");
            }
        });
    }
}

package io.shardrouter.proxy.cli;

import static io.shardrouter.proxy.cli.FailoverRig.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.local.LocalServer;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.jr.ob.JSON;

/** The runbook for planned work on a primary, and for a dead one. {@link PrimaryCommandsSoakTest} has the rarer faults. */
@TestInstance(Lifecycle.PER_CLASS)
class PrimaryCommandsTest {
    private FailoverRig rig;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        rig = new FailoverRig(folder);
    }

    @AfterAll
    void stop() {
        rig.close();
    }

    @Test
    void aSwitchoverFailsNoTransaction() throws Exception {
        LocalServer old = rig.primary();
        LocalServer heir = rig.replicas().get(0);
        Run run;
        try (Load load = rig.transfers()) {
            load.awaitSteps(30);
            run = rig.run("switchover", "one", "--to", heir.address(), "--json", "--wait", 60, "--hold", 3000);
            load.awaitSteps(30);
        }
        assertThat(JSON.std.mapFrom(run.succeeded()))
                .containsEntry("primary", heir.address())
                .containsEntry("changed", true)
                .containsEntry("warnings", List.of());
        assertThat(run.out() + run.err()).doesNotContain(FailoverRig.REPLICATION_PASSWORD);
        assertThat(rig.errors).isEmpty();
        assertThat(rig.primary()).isEqualTo(heir);
        assertThat(
                        value(
                                old,
                                "SELECT CONCAT_WS(' ', user, connection_retry_interval, port) FROM performance_schema.replication_connection_configuration"))
                .isEqualTo(
                        value(
                                rig.replicas().stream()
                                        .filter(it -> !it.equals(old))
                                        .findAny()
                                        .orElseThrow(),
                                "SELECT CONCAT_WS(' ', user, connection_retry_interval, port) FROM performance_schema.replication_connection_configuration"));
        String persisted =
                "SELECT GROUP_CONCAT(variable_value ORDER BY variable_name) FROM performance_schema.persisted_variables"
                        + " WHERE variable_name IN ('rpl_semi_sync_source_enabled', 'rpl_semi_sync_source_timeout', 'super_read_only')";
        assertThat(value(heir, persisted)).isEqualTo("ON,4000000000,OFF");
        assertThat(value(old, persisted)).isEqualTo("OFF,4000000000,ON");
        rig.awaitProtected();
        rig.assertNothingLostOrTorn();
        assertThat(rig.run("switchover", "one", "--to", heir.address()).succeeded())
                .contains("already");
    }

    @Test
    void whatCannotBeDoneChangesNothing() throws Exception {
        LocalServer primary = rig.primary();
        LocalServer replica = rig.replicas().get(0);
        try (Connection client = rig.connect()) {
            Jdbc.run(client, "BEGIN", "SELECT * FROM notes");
            rig.run("switchover", "one", "--to", replica.address(), "--wait", 0)
                    .failedWith("Nothing was changed", "keeps a transaction open");
            Jdbc.run(client, "INSERT INTO notes VALUES ()", "COMMIT");
        }
        rig.run("promote", "one").failedWith("lives and works", "switchover one --to");
        rig.run("promote", "three").failedWith("There is no replica set three");
        rig.run("switchover", "one", "--to", rig.other.address()).failedWith("is not in replica set one");
        assertThat(rig.primary()).isEqualTo(primary);
    }

    @Test
    void aDeadPrimaryIsReplacedAndComesBackAsAReplica() throws Exception {
        rig.awaitProtected();
        LocalServer dead = rig.primary();
        try (Load load = rig.transfers()) {
            load.awaitSteps(20);
            dead.kill();
            assertThat(rig.run("promote", "one").succeeded())
                    .contains("is now the primary", dead.address() + " does not answer");
            load.awaitSteps(20);
            var unused = rig.bringBack(dead);
        }
        assertThat(rig.replicas()).contains(dead);
        rig.assertNothingLostOrTorn();
    }
}

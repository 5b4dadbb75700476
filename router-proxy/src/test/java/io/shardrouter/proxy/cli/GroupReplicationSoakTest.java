package io.shardrouter.proxy.cli;

import static io.shardrouter.proxy.cli.RunningSets.eventually;
import static io.shardrouter.proxy.cli.RunningSets.value;
import static io.shardrouter.testing.Jdbc.error;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.local.LocalServer;
import io.shardrouter.local.ReplicationGroup;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.PrivateServers;
import io.shardrouter.testing.Processes;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Home is a group. */
@Tag("soak")
class GroupReplicationSoakTest {
    private final PrivateServers servers = new PrivateServers();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void schemaChangesJobsAndNewMembersWork() throws Exception {
        ReplicationGroup group = servers.startGroup(3);
        LocalServer primary = group.servers().get(0);
        primary.execute("SET GLOBAL group_replication_transaction_size_limit = 5000000");
        try (RunningSets sets = new RunningSets(folder, List.of(group.servers(), List.of(servers.start())));
                Connection client = sets.connect()) {
            run(client, "CREATE TABLE keyless (id INT)");
            assertThat(error(client, "INSERT INTO keyless VALUES (1), (2), (3), (4), (5), (6)")
                            .getMessage())
                    .contains("primary key");
            assertThat(number(client, "SELECT COUNT(*) FROM keyless")).isZero();
            sets.command("move", "s2", "--to", "one").failedWith("keyless cannot move");
            run(
                    client,
                    "ALTER TABLE keyless ADD PRIMARY KEY (id)",
                    "INSERT INTO keyless VALUES (1), (2), (3), (4), (5), (6)",
                    "CREATE TABLE made (id INT PRIMARY KEY) SELECT id FROM t");
            // The group's branch is once the one that decides, and once the prepared one.
            for (int first = 0; first < 6; first++) {
                assertThat(error(
                                        client,
                                        "BEGIN",
                                        "UPDATE t SET n = 7 WHERE id = " + first,
                                        "UPDATE t SET pad = REPEAT('x', 200000)",
                                        "COMMIT")
                                .getMessage())
                        .contains("group_replication_transaction_size_limit");
                assertThat(number(client, "SELECT SUM(n) + COUNT(pad) FROM t")).isZero();
            }
            for (int id = 0; id < 100; id++) {
                run(client, "UPDATE t SET pad = REPEAT('x', 200000) WHERE id = " + id);
            }
            run(
                    client,
                    "ALTER TABLE t MODIFY n SMALLINT NOT NULL DEFAULT 0",
                    "ALTER TABLE t ADD u INT",
                    "ALTER TABLE t ADD UNIQUE (u)");

            try (Load load = new Load(1, (worker, random) -> {
                try (Connection writer = sets.connect()) {
                    run(writer, "UPDATE keyless SET id = id + 10 ORDER BY id DESC");
                }
            })) {
                sets.command("move", "s2", "--to", "one").succeeded();
                sets.command("split", "s1").succeeded();
                load.awaitSteps(1);
            }

            assertThat(number(client, "SELECT COUNT(*) FROM keyless")).isEqualTo(6);
            for (int id = 0; id < 100; id++) {
                run(client, "UPDATE t SET pad = NULL WHERE id = " + id);
            }
            LocalServer fresh = servers.start();
            sets.command("add-replica", "one", fresh.address(), "--zone", "near")
                    .succeeded();
            sets.awaitReadsOn(fresh);
            sets.command("remove-replica", "one", group.servers().get(2).address())
                    .succeeded();
            assertThat(value(fresh, "SELECT COUNT(*) FROM performance_schema.replication_group_members"))
                    .isEqualTo("3");
            sets.command("add-replica", "one", group.servers().get(1).address(), "--discard-data")
                    .succeeded();
            sets.write();
            sets.command("status").succeeded();
            assertThat(value(fresh, """
                    SELECT IFNULL(GROUP_CONCAT(table_name), '') FROM information_schema.tables t
                    WHERE table_schema LIKE 'app%' AND NOT EXISTS (SELECT * FROM information_schema.statistics s
                        WHERE (s.table_schema, s.table_name, index_name) = (t.table_schema, t.table_name, 'PRIMARY'))""")).isEmpty();
        }
    }

    @Test
    void onlyAPrimaryWithAMajorityAndNoBacklogIsUsed() throws Exception {
        ReplicationGroup group = servers.startGroup(3, "group-replication-consistency=EVENTUAL");
        LocalServer first = group.servers().get(0);
        LocalServer second = group.servers().get(1);
        LocalServer third = group.servers().get(2);
        second.execute("SET PERSIST group_replication_member_weight = 90");
        try (RunningSets sets = new RunningSets(folder, List.of(group.servers()));
                Connection client = sets.connect()) {
            eventually().ignoreExceptions().until(() -> value(second, "SELECT COUNT(*) FROM app__s1.t") != null);
            try (Connection blocking = second.connect()) {
                run(blocking, "LOCK TABLES app__s1.t READ");
                run(client, "UPDATE t SET n = 1");
                Processes.freeze(first.processId().orElseThrow());
                eventually()
                        .untilAsserted(
                                () -> assertThat(sets.topology().set("one").problem())
                                        .contains("still applying its backlog"));
                second.execute("SET GLOBAL read_only = OFF");
                sets.topology()
                        .set("one")
                        .recheck(sets.topology().set("one").members().get(1).server());
                assertThat(sets.topology().set("one").primary()).isNull();
            }
            sets.awaitRole(second, "primary");
            assertThat(number(client, "SELECT SUM(n) FROM t")).isEqualTo(100);

            Processes.thaw(first.processId().orElseThrow());
            sets.write();
            first.kill();
            first.start();
            first.execute("SET GLOBAL read_only = OFF");
            sets.awaitRole(first, "stopped");
            sets.write();

            third.kill();
            eventually()
                    .untilAsserted(() -> assertThat(sets.topology().set("one").problem())
                            .contains("cannot reach a majority", "outside its group"));
            third.start();
            assertThat(group.connect()).isEmpty();
            sets.write();
            assertThat(number(client, "SELECT SUM(n) FROM t")).isEqualTo(400);
        }
    }
}

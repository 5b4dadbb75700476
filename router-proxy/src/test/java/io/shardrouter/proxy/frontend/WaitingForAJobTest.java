package io.shardrouter.proxy.frontend;

import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.catalog.Background;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** What becomes of an {@code ALTER}'s job when its client's connection ends. */
class WaitingForAJobTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Test
    void aKillCancelsItButADisconnectDoesNot() throws Exception {
        try (TestDatabase database = TestDatabase.create("tables: {items: {shard-key: id}}");
                Front proxy = new ProxyFront(database.settings(), new SimpleMeterRegistry());
                Connection blocker = proxy.connect()) {
            proxy.run("CREATE TABLE notes (id INT PRIMARY KEY, n INT)", "INSERT INTO notes VALUES (1, 1)");
            Jdbc.run(blocker, "BEGIN", "SELECT * FROM notes");
            try (Connection client = proxy.connect()) {
                long id = Jdbc.number(client, "SELECT CONNECTION_ID()");
                alter(client, proxy);
                proxy.run("KILL " + id);
                awaitPhase(proxy, Job.Phase.CANCELLED);
            }
            try (Connection client = proxy.connect()) {
                long id = Jdbc.number(client, "SELECT CONNECTION_ID()");
                alter(client, proxy);
                client.abort(Runnable::run);
                await().atMost(PATIENCE)
                        .until(() -> !Jdbc.column(blocker, "SHOW PROCESSLIST").contains(Long.toString(id)));
            }
            Jdbc.run(blocker, "ROLLBACK");
            awaitPhase(proxy, Job.Phase.DONE);
        }
    }

    private static void alter(Connection client, Front proxy) {
        Background.start("test", new FutureTask<>(() -> Jdbc.error(client, "ALTER TABLE notes MODIFY n BIGINT")));
        awaitPhase(proxy, Job.Phase.FOLLOWING);
    }

    private static void awaitPhase(Front proxy, Job.Phase phase) {
        await().atMost(PATIENCE)
                .until(() -> JobStore.list(
                                proxy.router().settings(), proxy.router().topology())
                        .stream()
                        .anyMatch(job -> job.phase() == phase));
    }
}

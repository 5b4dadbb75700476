package io.shardrouter.proxy.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.catalog.Background;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.cli.Child;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Under the history checker, a table is altered, placed and put back, again and again. In each phase of each job, its runner,
 * another router or a server is killed. {@code -Dhistory.faults=1} tries one of the three in each phase, by turns.
 */
@Tag("soak")
class TableJobSoakTest {
    private static final int CLIENTS = 4;
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final List<Job.Phase> PHASES = List.of(
            Job.Phase.PREPARING, Job.Phase.COPYING, Job.Phase.VERIFYING, Job.Phase.FOLLOWING, Job.Phase.CUTTING_OVER);

    private enum Victim {
        RUNNER,
        ROUTER,
        SERVER
    }

    private final Random random = new Random(Long.getLong("history.seed", 1));

    /** By the phase that the job was last seen in, which can be a later one than was meant. */
    private final Map<String, Integer> kills = new TreeMap<>();

    private Deployment deployment;
    private Topology topology;

    /** It keeps the routers' logs after a failure. */
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    private interface Kill {
        void run() throws IOException;
    }

    @Test
    void theHistoryHasNoAnomaly() throws Exception {
        try (Deployment started = new Deployment(folder, "read-your-writes");
                Topology servers = new Topology(started.settings())) {
            deployment = started;
            topology = servers;
            ListClients clients = new ListClients(deployment.urls());
            try (Load load = new Load(CLIENTS, Duration.ofHours(2), clients::step)) {
                clients.hurry(load, 100, () -> {});
                int round = 0;
                for (Job.Phase phase : PHASES) {
                    for (int fault = 0; fault < Integer.getInteger("history.faults", 3); fault++, round++) {
                        alter(round % 2 == 0 ? "BIGINT" : "INT", phase, victim(round));
                        command(phase, victim(round + 1), "place", "lists", "--shard-key", "next");
                        command(phase, victim(round + 2), "undo", lastJob().id());
                        clients.hurry(load, 100, () -> {});
                        System.out.printf("%tT, round %d: %s%n", LocalTime.now(ZoneOffset.UTC), round + 1, kills);
                    }
                }
            }
            Map<Integer, List<Long>> lists = clients.listsAtEnd();
            System.out.printf("%d attempts; killed %s; %s%n", clients.history().size(), kills, clients.errors());
            assertThat(lists).hasSize(ListClients.LISTS);
            assertThat(HistoryChecker.check(clients.history(), lists)).isEmpty();
            assertThat(clients.errors()).doesNotContainKeys("error 1412", "error 1146");
        }
    }

    private static Victim victim(int turn) {
        return Victim.values()[turn % Victim.values().length];
    }

    private void alter(String type, Job.Phase phase, Victim victim) throws Exception {
        String sql = "ALTER TABLE lists MODIFY next " + type;
        long before = lastId();
        Background.start("alter", () -> {
            try {
                send(0, sql);
            } catch (SQLException e) {
                System.out.println("The client of an ALTER was told: " + e.getMessage());
            }
        });
        killIn(before, phase, victim, () -> deployment.killAndStart(0));
        await().atMost(PATIENCE).ignoreExceptions().until(() -> !lastJob().isOpen());
        assertThat(lastJob().phase()).as(lastJob().toString()).isEqualTo(Job.Phase.DONE);
    }

    private void send(int router, String sql) throws SQLException {
        try (Connection client = DriverManager.getConnection(deployment.urls().get(router))) {
            Jdbc.run(client, sql);
        }
    }

    private void command(Job.Phase phase, Victim victim, Object... words) throws Exception {
        long before = lastId();
        try (Child runner = deployment.begin(words)) {
            killIn(
                    before,
                    phase,
                    victim,
                    () -> ProcessHandle.of(runner.pid()).ifPresent(ProcessHandle::destroyForcibly));
            if (victim == Victim.RUNNER) {
                deployment.command(words);
            } else {
                runner.exitsWith(0);
            }
        }
        await().atMost(PATIENCE).ignoreExceptions().until(() -> lastJob().phase() == Job.Phase.DONE);
    }

    private void killIn(long before, Job.Phase phase, Victim victim, Kill runner) throws Exception {
        Job job = await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .ignoreExceptions()
                .until(this::lastJob, it -> it.id() > before && it.phase().compareTo(phase) >= 0);
        switch (victim) {
            case RUNNER -> runner.run();
            case ROUTER -> deployment.killAndStart(1 + random.nextInt(Deployment.ROUTERS - 1));
            case SERVER -> {
                LocalServer server = deployment
                        .sets
                        .get(random.nextInt(deployment.sets.size()))
                        .get(0);
                server.kill();
                server.start();
            }
        }
        kills.merge(job.phase().words() + ": " + victim, 1, Integer::sum);
    }

    private long lastId() throws SQLException {
        return jobs().stream().mapToLong(Job::id).max().orElse(0);
    }

    private Job lastJob() throws SQLException {
        return jobs().stream().reduce((earlier, later) -> later).orElseThrow();
    }

    private List<Job> jobs() throws SQLException {
        return JobStore.list(topology.settings(), topology);
    }
}

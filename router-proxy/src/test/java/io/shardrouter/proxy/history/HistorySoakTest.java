package io.shardrouter.proxy.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.history.HistoryChecker.Anomaly;
import io.shardrouter.proxy.history.KeyAudit.Breach;
import io.shardrouter.schema.Shard;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.Processes;
import io.shardrouter.workflow.reshard.ReshardRequest;
import io.shardrouter.workflow.reshard.Resharder;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Clients append to and read lists, or compete for keys, through three routers, while routers and servers are killed and
 * frozen, and shards are split, merged and moved. {@code -Dhistory.minutes} and {@code -Dhistory.seed} vary it.
 */
@Tag("soak")
class HistorySoakTest {
    private static final int CLIENTS = 8;
    private static final int MOST_SHARDS = 8;

    private final Random random = new Random(Long.getLong("history.seed", 1));
    private final Map<String, Integer> events = new ConcurrentHashMap<>();

    /** It keeps the routers' logs after a failure. */
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void theHistoryHasNoAnomaly() throws Exception {
        assertThat(anomalies("read-your-writes", Duration.ofMinutes(Long.getLong("history.minutes", 30))))
                .isEmpty();
    }

    @Test
    void withoutTheMarksItHas() throws Exception {
        assertThat(anomalies("eventual", Duration.ofSeconds(20)))
                .contains(Anomaly.TORN)
                .isSubsetOf(Anomaly.TORN, Anomaly.STALE);
    }

    @Test
    void keysHold() throws Exception {
        Duration length = Duration.ofMinutes(Long.getLong("history.minutes", 30));
        try (Deployment deployment = new Deployment(folder, "read-your-writes");
                Router runner = Router.open(deployment.settings(), null)) {
            KeyClients clients = new KeyClients(deployment.urls());
            long end = System.nanoTime() + length.toNanos();
            Random choices = new Random(random.nextLong());
            try (Load load = new Load(CLIENTS, length, clients::step);
                    Load jobs = new Load(1, length, (worker, unused) -> {
                        clients.addOrDropKey(choices);
                        reshard(runner, choices, events);
                    })) {
                while (System.nanoTime() - end < 0) {
                    load.awaitSteps(100 + random.nextInt(200));
                    events.merge(disturb(deployment, calm -> {}), 1, Integer::sum);
                }
                jobs.awaitSteps(1);
            }
            System.out.printf("keys: %s; %s%n", clients.counts(), new TreeMap<>(events));
            assertThat(clients.breachesAtEnd()).isEmpty();
            assertThat(clients.counts()).containsKeys(KeyClients.WRITES, KeyClients.AUDITS, "error 1062", "error 1452");

            breakKeys(deployment, runner);
            assertThat(clients.breachesAtEnd()).containsOnlyKeys(Breach.values());
        }
    }

    /** Shows that the audit can fail. */
    private static void breakKeys(Deployment deployment, Router runner) throws SQLException {
        try (Connection client = DriverManager.getConnection(deployment.urls().get(0))) {
            Jdbc.run(client, "SET foreign_key_checks = 0", "INSERT INTO likes VALUES (-1, -1)");
        }
        for (Shard shard : runner.catalog().reload().shards().shards()) {
            try (Connection direct = deployment.connectTo(shard.replicaSet())) {
                Jdbc.run(direct, "INSERT INTO " + shard.schema() + ".users (id, email) VALUES (-1, 'planted')");
            }
        }
    }

    private Set<Anomaly> anomalies(String consistency, Duration length) throws Exception {
        try (Deployment deployment = new Deployment(folder, consistency);
                Router runner = Router.open(deployment.settings(), null)) {
            ListClients clients = new ListClients(deployment.urls());
            long end = System.nanoTime() + length.toNanos();
            Random choices = new Random(random.nextLong());
            try (Load load = new Load(CLIENTS, length, clients::step);
                    Load jobs = new Load(1, length, (worker, unused) -> reshard(runner, choices, events))) {
                while (System.nanoTime() - end < 0) {
                    load.awaitSteps(300 + random.nextInt(600));
                    events.merge(disturb(deployment, calm -> clients.calm = calm), 1, Integer::sum);
                }
                jobs.awaitSteps(1);
            }
            Map<Anomaly, List<String>> found = HistoryChecker.check(clients.history(), clients.listsAtEnd());
            System.out.printf(
                    "%s: %s, %d lists read; %s; %s%n",
                    consistency,
                    clients.history().stream()
                            .collect(Collectors.groupingBy(it -> it.outcome, TreeMap::new, Collectors.counting())),
                    clients.history().stream().mapToLong(it -> it.reads.size()).sum(),
                    new TreeMap<>(events),
                    clients.errors());
            found.forEach((anomaly, cases) -> System.out.printf(
                    "%d x %s, such as %s%n", cases.size(), anomaly, cases.subList(0, Math.min(3, cases.size()))));
            assertThat(clients.errors().keySet()).noneMatch(error -> error.endsWith(ListClients.NEVER));
            return found.keySet();
        }
    }

    private String disturb(Deployment deployment, Consumer<Boolean> calm) throws Exception {
        int router = random.nextInt(Deployment.ROUTERS);
        LocalServer server = deployment.mysql.get(random.nextInt(deployment.mysql.size()));
        switch (random.nextInt(9)) {
            case 0, 1 -> {
                deployment.killAndStart(router);
                return "routers killed";
            }
            case 2, 3, 4 -> {
                freeze(deployment.pidOf(router));
                return "routers frozen";
            }
            case 5 -> {
                server.kill();
                server.start();
                return "servers killed";
            }
            case 6, 7 -> {
                freeze(server.processId().orElseThrow());
                return "servers frozen";
            }
            default -> {
                calm.accept(true);
                Thread.sleep(9000);
                calm.accept(false);
                return "calms";
            }
        }
    }

    private void freeze(long pid) throws InterruptedException {
        Processes.freeze(pid);
        try {
            Thread.sleep(100 + random.nextInt(3000));
        } finally {
            Processes.thaw(pid);
        }
    }

    /** A job that a fault has stopped is taken up again. */
    static void reshard(Router runner, Random choices, Map<String, Integer> events) throws InterruptedException {
        Thread.sleep(3000);
        Resharder jobs = new Resharder(runner);
        try {
            Optional<Job> open = jobs.list().stream().filter(Job::isOpen).findAny();
            Job job = open.isPresent()
                    ? open.get()
                    : jobs.submit(request(runner.catalog().reload().shards().shards(), choices));
            events.merge(
                    jobs.run(job.id(), jobs.pace(), progress -> {}).isOpen() ? "jobs stopped" : "jobs done",
                    1,
                    Integer::sum);
        } catch (SQLException e) {
            events.merge("jobs stopped", 1, Integer::sum);
        }
    }

    private static ReshardRequest request(List<Shard> shards, Random choices) {
        int index = choices.nextInt(shards.size() - 1);
        Shard shard = shards.get(index);
        List<String> others = Stream.of("one", "two", "three")
                .filter(set -> !set.equals(shard.replicaSet()))
                .toList();
        if (choices.nextInt(3) == 0) {
            return ReshardRequest.move(shard.name(), others.get(choices.nextInt(others.size())));
        }
        return shards.size() < MOST_SHARDS
                ? ReshardRequest.split(shard.name())
                : ReshardRequest.merge(
                        List.of(shard.name(), shards.get(index + 1).name()));
    }
}

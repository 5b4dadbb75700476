package io.shardrouter.proxy.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.engine.Router;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.history.HistoryChecker.Anomaly;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.Processes;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Clients append to and read lists through three routers, and shards are split, merged and moved, while the primaries of home's
 * set and of another are switched, killed and frozen. {@code -Dhistory.promotions} and {@code -Dhistory.seed} vary it.
 */
@Tag("soak")
class PromotionSoakTest {
    private static final int CLIENTS = 8;
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final Duration POLL = Duration.ofMillis(400);

    private final Random random = new Random(Long.getLong("history.seed", 1));
    private final Map<String, Integer> events = new ConcurrentHashMap<>();

    /** It keeps the routers' logs after a failure. */
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void nothingIsLostOrTorn() throws Exception {
        int promotions = Integer.getInteger("history.promotions", 30);
        Duration longest = PATIENCE.multipliedBy(promotions);
        String small = "innodb-buffer-pool-size=64M";
        Deployment.Sets shape = servers -> List.of(
                servers.startSemiSynchronous(3, small).servers(),
                servers.startSemiSynchronous(2, small).servers(),
                servers.start(1, small));
        try (Deployment deployment = new Deployment(folder, "read-your-writes", shape);
                Router runner = Router.open(deployment.settings(), null)) {
            ListClients clients = new ListClients(deployment.urls());
            Random choices = new Random(random.nextLong());
            try (Load load = new Load(CLIENTS, longest, clients::step);
                    Load jobs = new Load(
                            1, longest, (worker, unused) -> HistorySoakTest.reshard(runner, choices, events))) {
                for (int round = 0; round < promotions; round++) {
                    int set = round % 2;
                    replacePrimary(deployment, set, round % 3 == 2, clients, load);
                    if (round % 3 == 0) {
                        switchOver(deployment, set);
                    }
                    System.out.printf(
                            "%tT, round %d: %s%n", LocalTime.now(ZoneOffset.UTC), round + 1, new TreeMap<>(events));
                }
                clients.hurry(load, 200, () -> {});
                jobs.awaitSteps(1);
            }
            Map<Anomaly, List<String>> found = HistoryChecker.check(clients.history(), clients.listsAtEnd());
            System.out.printf(
                    "%s; %s; %s%n",
                    clients.history().stream()
                            .collect(Collectors.groupingBy(it -> it.outcome, TreeMap::new, Collectors.counting())),
                    new TreeMap<>(events),
                    clients.errors());
            assertThat(found).isEmpty();
        }
    }

    private void replacePrimary(Deployment deployment, int set, boolean byFreezing, ListClients clients, Load load)
            throws Exception {
        String name = Deployment.NAMES.get(set);
        LocalServer old = awaitWhole(deployment.sets.get(set));
        long pid = old.processId().orElseThrow();
        clients.hurry(load, 100 + random.nextInt(200), byFreezing ? () -> Processes.freeze(pid) : old::kill);
        try {
            System.out.println(deployment.command("promote", name));
            clients.hurry(load, 100, () -> {});
        } finally {
            if (byFreezing) {
                Processes.thaw(pid);
            }
        }
        old.start();
        String advice = "add-replica %s %s --discard-data".formatted(name, old.address());
        // Routers fence it first; only then can status know whether it must be cloned.
        await().atMost(PATIENCE)
                .pollInterval(POLL)
                .ignoreExceptions()
                .until(() -> value(old, "SELECT @@read_only").equals("1"));
        await().atMost(PATIENCE)
                .pollInterval(POLL.multipliedBy(4))
                .ignoreExceptions()
                .until(() -> follows(old) || deployment.command("status").contains(advice));
        events.merge(byFreezing ? "frozen" : "killed", 1, Integer::sum);
        events.merge(follows(old) ? "rejoined" : "cloned", 1, Integer::sum);
        if (!follows(old)) {
            deployment.command((Object[]) advice.split(" ", -1));
        }
    }

    private void switchOver(Deployment deployment, int set) throws Exception {
        List<LocalServer> replicas = new ArrayList<>(deployment.sets.get(set));
        replicas.remove(awaitWhole(deployment.sets.get(set)));
        LocalServer heir = replicas.get(random.nextInt(replicas.size()));
        System.out.println(deployment.command(
                "switchover",
                Deployment.NAMES.get(set),
                "--to",
                heir.address(),
                "--wait",
                PATIENCE.toSeconds(),
                "--hold",
                3000));
        events.merge("switched", 1, Integer::sum);
    }

    /** The primary, once its replicas know that it waits for all of them, as they now are. */
    private static LocalServer awaitWhole(List<LocalServer> set) {
        return await().atMost(PATIENCE)
                .pollInterval(POLL)
                .ignoreExceptions()
                .until(
                        () -> {
                            LocalServer primary = set.stream()
                                    .filter(it ->
                                            value(it, "SELECT @@read_only").equals("0"))
                                    .findAny()
                                    .orElseThrow();
                            String known =
                                    ("SELECT source = '%s' AND waiting AND actual = intended AND replica_count = %d AND (source = @@server_uuid OR written_at >="
                                                    + " UNIX_TIMESTAMP() - variable_value) FROM history__commits.waits, performance_schema.global_status WHERE variable_name = 'Uptime'")
                                            .formatted(value(primary, "SELECT @@server_uuid"), set.size() - 1);
                            if (!set.stream()
                                    .allMatch(server -> value(server, known).equals("1"))) {
                                throw new IllegalStateException("The set is not whole.");
                            }
                            return primary;
                        },
                        Objects::nonNull);
    }

    private static boolean follows(LocalServer server) {
        return value(
                        server,
                        "SELECT COUNT(*) FROM performance_schema.replication_connection_status WHERE service_state = 'ON'")
                .equals("1");
    }

    private static String value(LocalServer server, String query) {
        try (Connection connection = server.connect()) {
            return Jdbc.column(connection, query).get(0);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}

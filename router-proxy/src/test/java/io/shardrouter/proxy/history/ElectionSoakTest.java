package io.shardrouter.proxy.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.shardrouter.engine.Router;
import io.shardrouter.local.LocalServer;
import io.shardrouter.local.ReplicationGroup;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import io.shardrouter.testing.Processes;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Clients append to and read lists through three routers, and shards are split, merged and moved, while the primaries of two
 * groups, home's among them, are killed and frozen. {@code -Dhistory.elections} and {@code -Dhistory.seed} vary it.
 */
@Tag("soak")
class ElectionSoakTest {
    private static final int CLIENTS = 8;
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final Duration POLL = Duration.ofMillis(400);
    private static final String SMALL = "innodb-buffer-pool-size=64M";

    private final Random random = new Random(Long.getLong("history.seed", 1));
    private final Map<String, Integer> events = new ConcurrentHashMap<>();

    /** It keeps the routers' logs after a failure. */
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @Test
    void nothingIsLostOrTorn() throws Exception {
        int elections = Integer.getInteger("history.elections", 30);
        Duration longest = PATIENCE.multipliedBy(elections);
        Deployment.Sets shape = servers -> List.of(
                servers.startGroup(3, SMALL).servers(),
                servers.startGroup(3, SMALL, "group-replication-consistency=EVENTUAL")
                        .servers(),
                servers.start(1, SMALL));
        try (Deployment deployment = new Deployment(folder, "read-your-writes", shape);
                Router runner = Router.open(deployment.settings(), null)) {
            ListClients clients = new ListClients(deployment.urls());
            Random choices = new Random(random.nextLong());
            try (Load load = new Load(CLIENTS, longest, clients::step);
                    Load jobs = new Load(
                            1, longest, (worker, unused) -> HistorySoakTest.reshard(runner, choices, events))) {
                AtomicInteger rounds = new AtomicInteger();
                // One for each group, so that their elections also overlap.
                try (Load faults = new Load(2, longest, (group, unused) -> {
                    int round = rounds.incrementAndGet();
                    depose(deployment.sets.get(group), round % 3 == 0, clients, load);
                    System.out.printf(
                            "%tT, round %d: %s%n", LocalTime.now(ZoneOffset.UTC), round, new TreeMap<>(events));
                })) {
                    faults.awaitSteps(elections);
                }
                clients.hurry(load, 200, () -> {});
                jobs.awaitSteps(1);
            }
            var found = HistoryChecker.check(clients.history(), clients.listsAtEnd());
            System.out.printf(
                    "%s; %s; %s%n",
                    clients.history().stream()
                            .collect(Collectors.groupingBy(it -> it.outcome, TreeMap::new, Collectors.counting())),
                    new TreeMap<>(events),
                    clients.errors());
            assertThat(found).isEmpty();
            for (List<LocalServer> set : deployment.sets) {
                for (LocalServer server : set) {
                    await().atMost(PATIENCE)
                            .untilAsserted(() ->
                                    assertThat(column(server, "XA RECOVER")).isEmpty());
                }
            }
        }
    }

    private void depose(List<LocalServer> group, boolean byFreezing, ListClients clients, Load load) throws Exception {
        LocalServer old = awaitPrimary(group);
        long pid = old.processId().orElseThrow();
        clients.hurry(load, 100 + random.nextInt(200), byFreezing ? () -> Processes.freeze(pid) : old::kill);
        try {
            awaitPrimary(group.stream().filter(server -> server != old).toList());
            clients.hurry(load, 100, () -> {});
        } finally {
            if (byFreezing) {
                Processes.thaw(pid);
            }
        }
        if (byFreezing) {
            // For a moment it still takes itself for the primary; then it rejoins by itself.
            await().atMost(PATIENCE)
                    .pollInterval(POLL)
                    .ignoreExceptions()
                    .until(() -> column(old, """
                    SELECT CONCAT(member_state, ' ', member_role) FROM performance_schema.replication_group_members
                    WHERE member_id = @@server_uuid""").equals(List.of("ONLINE SECONDARY")));
        } else {
            old.start();
            assertThat(new ReplicationGroup(group).connect()).isEmpty();
        }
        events.merge(byFreezing ? "frozen" : "killed", 1, Integer::sum);
    }

    private static LocalServer awaitPrimary(List<LocalServer> among) {
        return await().atMost(PATIENCE).pollInterval(POLL).until(() -> writable(among), Objects::nonNull);
    }

    private static @Nullable LocalServer writable(List<LocalServer> among) throws SQLException {
        for (LocalServer server : among) {
            if (column(server, "SELECT @@read_only").equals(List.of("0"))) {
                return server;
            }
        }
        return null;
    }

    private static List<String> column(LocalServer server, String query) throws SQLException {
        try (Connection connection = server.connect()) {
            return Jdbc.column(connection, query);
        }
    }
}

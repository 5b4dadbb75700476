package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.catalog.Sql;
import io.shardrouter.local.LocalServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Keeps many clients open on a proxy with a small heap and two servers. Each has a variable and a prepared statement of
 * its own. In each round every client reads, and commits a transfer that spans the servers half of the time.
 */
public final class OpenClients implements Benchmark {
    private static final int HEAP_MEGABYTES = 256;
    private static final String PEAK_CONNECTIONS =
            "SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Max_used_connections'";

    /** It owns the accounts {@code 2 * number} and the next, so that no client waits for another's locks. */
    private record Client(int number, Connection connection, PreparedStatement balance) {
        static Client open(Endpoint proxy, int number) throws SQLException {
            Connection connection = proxy.connect("useServerPrepStmts=true");
            Sql.execute(connection, "SET @me = " + number);
            return new Client(
                    number, connection, connection.prepareStatement("SELECT balance FROM accounts WHERE id = ?"));
        }

        void transfer(int earlierTransfers) throws SQLException {
            Sql.execute(connection, "BEGIN");
            Sql.execute(connection, "UPDATE accounts SET balance = balance - @me WHERE id = " + 2 * number);
            Sql.execute(connection, "UPDATE accounts SET balance = balance + @me WHERE id = " + (2 * number + 1));
            Sql.execute(connection, "COMMIT");
            balance.setInt(1, 2 * number + 1);
            try (ResultSet row = balance.executeQuery()) {
                Data.requireEqual(
                        "the balance of client " + number,
                        row.next() ? row.getLong(1) : null,
                        (earlierTransfers + 1L) * number);
            }
        }
    }

    @Override
    public String name() {
        return "open-clients";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        int threads = scale.pick(10, 500);
        int each = scale.pick(5, 20);
        int count = threads * each;
        try (Rig rig = new Rig(scale)) {
            List<LocalServer> servers = rig.servers(2, Rig.NO_FLUSHING);
            Rig.Front proxy = rig.proxy(
                    rig.sharded(servers, 4, "tables: {accounts: {shard-key: id}}"), "-Xmx" + HEAP_MEGABYTES + "m");
            try (Connection connection = proxy.endpoint().connect()) {
                Sql.execute(connection, "CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT NOT NULL)");
                Data.insert(connection, "accounts", 0, 2 * count, id -> id + ", 0");
            }
            double heapBefore = proxy.process().liveMegabytes();
            Queue<Client> open = new ConcurrentLinkedQueue<>();
            rig.onClose(() -> {
                for (Client client : open) {
                    client.connection().close();
                }
            });
            Parallel.run(scale.pick(2, 10), thread -> {
                for (int number = thread; number < count; number += scale.pick(2, 10)) {
                    open.add(Client.open(proxy.endpoint(), number));
                }
                return true;
            });
            List<Client> clients = List.copyOf(open);
            System.err.println("  " + count + " clients are open");
            List<Double> heap = new ArrayList<>();
            for (int round = 0; round < scale.pick(1, 2); round++) {
                int earlier = round;
                Parallel.run(threads, thread -> {
                    for (Client client : clients.subList(thread * each, (thread + 1) * each)) {
                        client.transfer(earlier);
                    }
                    return true;
                });
                heap.add(proxy.process().liveMegabytes());
            }
            Data.requireEqual(
                    "the sum of all balances",
                    Data.number(clients.get(0).connection(), "SELECT SUM(balance) FROM accounts"),
                    0L);
            String group = "%,d open clients, %d of them active at a time".formatted(count, threads);
            List<Double> perClient = heap.stream()
                    .map(megabytes -> (megabytes - heapBefore) * 1024 / count)
                    .toList();
            return List.of(
                    Figure.of(group, "live heap", "MB", heap, "runs in " + HEAP_MEGABYTES + " MB"),
                    Figure.of(group, "live heap for a client", "KB", perClient, ""),
                    peak(group, "most connections to home's server", servers.get(0)),
                    peak(group, "most connections to the other server", servers.get(1)));
        }
    }

    /** MySQL's own high-water mark, so it includes the proxy's probes and its catalog connections. */
    private static Figure peak(String group, String name, LocalServer server) throws SQLException {
        try (Connection connection = server.connect()) {
            return Figure.of(
                    group, name, "", List.of((double) Data.number(connection, PEAK_CONNECTIONS)), "at most 64");
        }
    }
}

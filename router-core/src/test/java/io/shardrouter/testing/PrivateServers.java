package io.shardrouter.testing;

import io.shardrouter.config.Server;
import io.shardrouter.local.Folders;
import io.shardrouter.local.LocalServer;
import io.shardrouter.local.MysqlInstallation;
import io.shardrouter.local.Ports;
import io.shardrouter.local.Replication;
import io.shardrouter.local.ReplicationGroup;
import io.shardrouter.local.SemiSynchronous;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Servers of a test's own, which it may kill, freeze and reconfigure. The account is root, without a password. They never
 * sync to disk, but hand each commit to the system, so they lose nothing when killed. Closing, or the JVM's exit, kills
 * them and deletes their data.
 */
public final class PrivateServers implements AutoCloseable {
    private static final List<String> QUICK = List.of(
            "innodb-flush-method=nosync",
            "innodb-flush-log-at-trx-commit=2",
            "sync-binlog=0",
            "innodb-doublewrite=OFF",
            "innodb-use-native-aio=OFF",
            "innodb-log-writer-threads=OFF",
            "innodb-spin-wait-delay=0",
            "innodb-redo-log-capacity=64M",
            "innodb-buffer-pool-size=256M",
            "innodb-buffer-pool-load-at-startup=OFF",
            "innodb-buffer-pool-dump-at-shutdown=OFF",
            // What no test reads costs each start a quarter of its time and of its memory.
            "performance-schema-events-statements-history-long-size=0",
            "performance-schema-events-transactions-history-long-size=0",
            "performance-schema-events-stages-history-long-size=0",
            "performance-schema-events-waits-history-long-size=0",
            "performance-schema-instrument='memory/%=OFF'",
            // Otherwise MySQL 9.6.0 fails an update that cascades through two tables.
            "loose-innodb-native-foreign-keys=ON",
            "max-connections=2000");

    private static final Path IN_MEMORY = Path.of("/dev/shm");
    private static final long ROOM_FOR_DATA = 12L << 30;

    /** Below the ports that systems give to outgoing connections, so none takes a killed server's before its restart. */
    private static final int FIRST_PORT = 12_000;

    private static final int PORTS = 20_000;
    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger((int) (ProcessHandle.current().pid() * 97 % PORTS));
    private static final List<PrivateServers> OPEN = new CopyOnWriteArrayList<>();
    private static @Nullable Template template;

    private record Template(MysqlInstallation mysql, Path scratch, Path data) {}

    private final List<LocalServer> servers = new CopyOnWriteArrayList<>();

    public PrivateServers() {
        OPEN.add(this);
    }

    /** A running server, with further options such as {@code max-connections=20}. */
    public LocalServer start(String... options) {
        return start(1, options).get(0);
    }

    /** Several running servers, started at once. */
    public List<LocalServer> start(int count, String... options) {
        List<LocalServer> started = create(count);
        launch(started, List.of(), server -> List.of(), options);
        return started;
    }

    /** A running server that stays down when it ends in order to restart, as after CLONE. */
    public LocalServer startUnsupervised(String... options) {
        List<LocalServer> started = create(1);
        launch(started, List.of("env", "-u", "MYSQLD_PARENT_PID"), server -> List.of(), options);
        return started.get(0);
    }

    /** As {@code cluster} makes them, the primary first. One that is started again is read-only and idle until {@code connect}. */
    public SemiSynchronous startSemiSynchronous(int count, String... options) throws SQLException {
        return connect(SemiSynchronous::new, count, options);
    }

    /** Likewise, as {@code cluster up --group-replication} makes them. */
    public ReplicationGroup startGroup(int count, String... options) throws SQLException {
        return connect(ReplicationGroup::new, count, options);
    }

    private <T extends Replication> T connect(Function<List<LocalServer>, T> kind, int count, String... options)
            throws SQLException {
        List<LocalServer> started = create(count);
        T set = kind.apply(started);
        launch(started, List.of(), set::options, options);
        List<String> problems = set.connect();
        if (!problems.isEmpty()) {
            throw new IllegalStateException(String.join(" ", problems));
        }
        return set;
    }

    private List<LocalServer> create(int count) {
        List<LocalServer> created = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int port = freePort();
            LocalServer server = new LocalServer(template().scratch().resolve("mysql-" + port), port, "");
            servers.add(server);
            created.add(server);
            server.createFrom(template().data());
        }
        return created;
    }

    private static void launch(
            List<LocalServer> created,
            List<String> wrapper,
            Function<LocalServer, List<String>> ofSet,
            String... options) {
        for (LocalServer server : created) {
            List<String> all = new ArrayList<>(QUICK);
            all.addAll(ofSet.apply(server));
            all.addAll(List.of(options));
            server.configure(template().mysql(), wrapper, all);
            server.launch();
        }
        created.forEach(LocalServer::awaitReady);
    }

    /** A running, read-only replica. */
    public LocalServer startReplicaOf(LocalServer primary, String... options) throws SQLException {
        LocalServer replica = start(options);
        replica.replicateFrom(primary);
        return replica;
    }

    /** As the router's settings know it. */
    public static Server serverOf(LocalServer local) {
        return new Server(local.host(), local.port(), null);
    }

    /** A port on loopback that nothing listens on, and that this JVM has not been given before. */
    public static int freePort() {
        return freePorts(1);
    }

    /** The first of {@code count} such ports in a row. */
    public static int freePorts(int count) {
        for (int i = 0; i < PORTS; i++) {
            int first = FIRST_PORT + NEXT_PORT.getAndAdd(count) % PORTS;
            if (IntStream.range(first, first + count).allMatch(Ports::isFree)) {
                return first;
            }
        }
        throw new IllegalStateException("No port is free.");
    }

    @Override
    public synchronized void close() {
        for (LocalServer server : servers) {
            server.kill();
            Folders.delete(server.log().getParent());
        }
        servers.clear();
        OPEN.remove(this);
    }

    private static synchronized Template template() {
        if (template == null) {
            MysqlInstallation mysql = MysqlInstallation.findOrInstall(System.err::println);
            try {
                template = new Template(mysql, scratchFolder(), DataTemplate.of(mysql));
            } catch (IOException | URISyntaxException e) {
                throw new IllegalStateException("Cannot prepare the servers' folders.", e);
            }
        }
        return template;
    }

    private static Path scratchFolder() throws IOException {
        // DDL syncs folders whatever the options say, and takes half the time in memory. Containers allow little there.
        Path scratch = IN_MEMORY.toFile().getUsableSpace() > ROOM_FOR_DATA
                ? Files.createTempDirectory(IN_MEMORY, "shard-router-test-")
                : Files.createTempDirectory("shard-router-test-");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            OPEN.forEach(PrivateServers::close);
            Folders.delete(scratch);
        }));
        return scratch;
    }
}

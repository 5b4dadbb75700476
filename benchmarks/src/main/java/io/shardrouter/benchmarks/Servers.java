package io.shardrouter.benchmarks;

import io.shardrouter.config.Server;
import io.shardrouter.local.Folders;
import io.shardrouter.local.LocalServer;
import io.shardrouter.local.MysqlInstallation;
import io.shardrouter.local.Ports;
import io.shardrouter.local.Replication;
import io.shardrouter.local.RouterConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The MySQL servers of one run, on loopback. They are copies of one template, and end with the JVM at the latest. */
public final class Servers {
    public static final String USER = "root";
    public static final String PASSWORD = RouterConfig.newPassword();

    /** Below the ports that the kernel gives to outgoing connections. */
    private static final int FIRST_PORT = 22_000;

    private static final int PORTS = 8000;
    private static final List<String> OPTIONS =
            List.of("innodb-buffer-pool-size=512M", "innodb-read-io-threads=2", "innodb-write-io-threads=2");
    private static @Nullable Servers ofThisRun;

    private final Path folder = Files.createTempDirectory("shard-router-benchmarks-");
    private final MysqlInstallation mysql = MysqlInstallation.findOrInstall(System.err::println);
    private final List<LocalServer> running = new ArrayList<>();
    private final List<LocalServer> shared = new ArrayList<>();

    /** Servers that one benchmark has to itself. Closing kills them and deletes their data. */
    public record Own(List<LocalServer> servers) implements AutoCloseable {
        public LocalServer get(int index) {
            return servers.get(index);
        }

        @Override
        public void close() {
            servers.forEach(Servers::remove);
        }
    }

    private Servers() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::removeAll));
        mysql.createTemplate(folder.resolve("template"), PASSWORD);
    }

    /** Servers with 512 MB of buffer pool that all benchmarks use. Drop your databases, and leave global state alone. */
    public static synchronized List<LocalServer> shared(int count) throws IOException {
        Servers run = ofThisRun();
        run.shared.addAll(run.launch(count - run.shared.size(), (all, server) -> List.of()));
        return List.copyOf(run.shared.subList(0, count));
    }

    /** Starts servers with further lines of an option file, such as {@code innodb-buffer-pool-size=32M}. */
    public static synchronized Own start(int count, String... options) throws IOException {
        return new Own(ofThisRun().launch(count, (all, server) -> List.of(options)));
    }

    /** Starts a replica set of this kind, as {@code cluster} would. The first server is its primary. */
    public static synchronized Own startSet(int count, Function<List<LocalServer>, Replication> kind)
            throws IOException, SQLException {
        Own own = new Own(
                ofThisRun().launch(count, (all, server) -> kind.apply(all).options(server)));
        List<String> problems = kind.apply(own.servers()).connect();
        if (!problems.isEmpty()) {
            throw new IllegalStateException(String.join(" ", problems));
        }
        return own;
    }

    /** A new folder for files, which is deleted when the run ends. */
    public static synchronized Path scratch() throws IOException {
        return Files.createTempDirectory(ofThisRun().folder, "scratch-");
    }

    /** As the router's settings know it. */
    public static Server serverOf(LocalServer local) {
        return new Server(local.host(), local.port(), null);
    }

    /** A port on loopback that is free now, as is the next one. */
    public static int freePort() {
        return ThreadLocalRandom.current()
                .ints(PORTS, FIRST_PORT, FIRST_PORT + PORTS)
                .filter(port -> Ports.isFree(port) && Ports.isFree(port + 1))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No port from " + FIRST_PORT + " on is free."));
    }

    private static Servers ofThisRun() throws IOException {
        if (ofThisRun == null) {
            ofThisRun = new Servers();
        }
        return ofThisRun;
    }

    private List<LocalServer> launch(int count, BiFunction<List<LocalServer>, LocalServer, List<String>> options)
            throws IOException {
        List<LocalServer> started = new ArrayList<>();
        while (started.size() < count) {
            int port = freePort();
            // A server that was just launched does not listen yet.
            if (running.stream().noneMatch(other -> other.port() == port)) {
                LocalServer server = new LocalServer(Files.createTempDirectory(folder, "mysql-"), port, PASSWORD);
                server.createFrom(folder.resolve("template"));
                running.add(server);
                started.add(server);
            }
        }
        for (LocalServer server : started) {
            List<String> lines = new ArrayList<>(OPTIONS);
            lines.addAll(options.apply(started, server));
            server.configure(mysql, List.of(), lines);
            server.launch();
        }
        started.forEach(LocalServer::awaitReady);
        return List.copyOf(started);
    }

    private static synchronized void remove(LocalServer server) {
        if (ofThisRun != null && ofThisRun.running.remove(server)) {
            server.kill();
            Folders.delete(server.log().resolve("..").normalize());
        }
    }

    private void removeAll() {
        synchronized (Servers.class) {
            running.forEach(LocalServer::kill);
            running.clear();
            Folders.delete(folder);
        }
    }
}

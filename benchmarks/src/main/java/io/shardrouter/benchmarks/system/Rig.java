package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Build;
import io.shardrouter.benchmarks.Databases;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.local.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** Sets up the servers, databases and processes of one benchmark, and takes them down in reverse order. */
final class Rig implements AutoCloseable {
    /** For servers whose commits are not what is measured. */
    static final List<String> NO_FLUSHING = List.of(
            "innodb-flush-log-at-trx-commit=0",
            "sync-binlog=0",
            "innodb-doublewrite=OFF",
            "innodb-redo-log-capacity=1G");

    private static final AtomicInteger DATABASES = new AtomicInteger();

    private final Scale scale;
    private final Deque<Teardown> teardowns = new ArrayDeque<>();

    /** One step of taking down. */
    interface Teardown {
        void run() throws SQLException;
    }

    /** The settings of a database that the router's first start will create. */
    record Sharded(String database, Path settings, int proxyPort) {}

    /** A process between the clients and MySQL. */
    record Front(Endpoint endpoint, Child process) {}

    Rig(Scale scale) {
        this.scale = scale;
    }

    /** Servers of its own. A smoke run gets the shared ones instead, whatever the options, since starts take most of it. */
    List<LocalServer> servers(int count, List<String> options) throws IOException {
        if (scale == Scale.SMOKE) {
            return Servers.shared(count);
        }
        Servers.Own own = Servers.start(count, options.toArray(String[]::new));
        onClose(own::close);
        return own.servers();
    }

    /** An empty database that no router knows. */
    Endpoint plain(LocalServer server) throws SQLException {
        String database = newDatabase(List.of(server));
        server.execute("CREATE DATABASE " + database);
        return new Endpoint(server.port(), database);
    }

    /** Each server is a replica set. {@code more} holds further settings in YAML, such as the tables. */
    Sharded sharded(List<LocalServer> servers, int shards, String more) throws IOException {
        String sets = servers.stream()
                .map(server -> "%s: {servers: [\"%s\"]}".formatted(replicaSet(server), server.address()))
                .collect(Collectors.joining(", "));
        return sharded(newDatabase(servers), sets, shards, more);
    }

    /** {@code sets} are the entries of {@code replica-sets}. Several routers can have settings for one database. */
    Sharded sharded(String database, String sets, int shards, String more) throws IOException {
        int port = Servers.freePort();
        String yaml = """
                shard-router:
                  database: %1$s
                  username: %2$s
                  password: "%3$s"
                  initial-shards: %4$d
                  replica-sets: {%5$s}
                  proxy: {listen: "127.0.0.1:%6$d", http: "127.0.0.1:0", users: [{name: %2$s, password: "%3$s"}]}
                """.formatted(database, Servers.USER, Servers.PASSWORD, shards, sets, port);
        Path file = Files.writeString(Servers.scratch().resolve("router.yml"), yaml + more.indent(2));
        return new Sharded(database, file, port);
    }

    static String replicaSet(LocalServer server) {
        return "set" + server.port();
    }

    ShardRouterDataSource library(Sharded sharded) throws SQLException {
        ShardRouterDataSource library = ShardRouterDataSource.open(sharded.settings());
        onClose(library::close);
        return library;
    }

    /** Started by the launcher, as from a release. It gets the options in {@code SHARD_ROUTER_JAVA_OPTS} too, such as a profiler's. */
    Front proxy(Sharded sharded, String... javaOptions) throws IOException, InterruptedException {
        Path release = Servers.scratch();
        Path launcher = Files.copy(Build.launcher(), release.resolve("shard-router"));
        Files.createSymbolicLink(
                Files.createDirectory(release.resolve("lib")).resolve("shard-router.jar"), Build.proxyJar());
        List<String> options = new ArrayList<>(List.of(javaOptions));
        if (scale == Scale.SMOKE) {
            options.add("-XX:TieredStopAtLevel=1");
        }
        options.add(Objects.requireNonNullElse(System.getenv("SHARD_ROUTER_JAVA_OPTS"), ""));
        List<String> command = List.of(
                "env",
                "JAVA_HOME=" + System.getProperty("java.home"),
                "SHARD_ROUTER_JAVA_OPTS=" + String.join(" ", options),
                "sh",
                launcher.toString(),
                "serve",
                "--config",
                sharded.settings().toString());
        return front(command, new Endpoint(sharded.proxyPort(), sharded.database()));
    }

    /** HAProxy, passing bytes on without reading them. */
    Front relay(Endpoint to) throws IOException, InterruptedException {
        int port = Servers.freePort();
        Path file = Files.writeString(Servers.scratch().resolve("haproxy.cfg"), """
                global
                  maxconn 400
                listen mysql
                  mode tcp
                  bind 127.0.0.1:%d
                  timeout connect 5s
                  timeout client 1m
                  timeout server 1m
                  server only 127.0.0.1:%d
                """.formatted(port, to.port()));
        return front(List.of("haproxy", "-db", "-f", file.toString()), new Endpoint(port, to.database()));
    }

    private Front front(List<String> command, Endpoint endpoint) throws IOException, InterruptedException {
        Child process = new Child(command);
        onClose(process::close);
        process.awaitListening(endpoint.port());
        return new Front(endpoint, process);
    }

    /** Closes the connection with the rig. */
    Connection keep(Connection connection) {
        onClose(connection::close);
        return connection;
    }

    void onClose(Teardown teardown) {
        teardowns.push(teardown);
    }

    String newDatabase(List<LocalServer> servers) {
        String database = "system" + DATABASES.incrementAndGet();
        // A server of its own takes its data with it.
        if (scale == Scale.SMOKE) {
            servers.forEach(server -> onClose(() -> drop(server, database)));
        }
        return database;
    }

    /** With its shards and its catalog. */
    private static void drop(LocalServer server, String database) throws SQLException {
        Databases.drop(
                Servers.serverOf(server), schema -> schema.equals(database) || schema.startsWith(database + "__"));
    }

    @Override
    public void close() throws SQLException {
        SQLException failure = null;
        while (!teardowns.isEmpty()) {
            try {
                teardowns.pop().run();
            } catch (SQLException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}

package io.shardrouter.proxy.history;

import static org.awaitility.Awaitility.await;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.local.LocalServer;
import io.shardrouter.proxy.cli.Child;
import io.shardrouter.testing.PrivateServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Three proxies in processes of their own, over three replica sets. */
final class Deployment implements AutoCloseable {
    static final int ROUTERS = 3;
    static final List<String> NAMES = List.of("one", "two", "three");

    private final PrivateServers servers = new PrivateServers();
    /** Each with its first primary first. */
    final List<List<LocalServer>> sets;

    final List<LocalServer> mysql;

    private final Path folder;
    private final List<Path> configs = new ArrayList<>();
    private final List<String> urls = new ArrayList<>();
    private final Child[] routers = new Child[ROUTERS];

    /** Starts the servers of the three sets. */
    interface Sets {
        List<List<LocalServer>> start(PrivateServers servers) throws SQLException;
    }

    /** The second set has an asynchronous replica. */
    Deployment(Path folder, String consistency) throws IOException, SQLException {
        this(folder, consistency, servers -> {
            List<LocalServer> all = servers.start(4);
            all.get(3).replicateFrom(all.get(1));
            return List.of(List.of(all.get(0)), List.of(all.get(1), all.get(3)), List.of(all.get(2)));
        });
    }

    Deployment(Path folder, String consistency, Sets shape) throws IOException, SQLException {
        this.folder = folder;
        this.sets = shape.start(servers);
        this.mysql = sets.stream().flatMap(List::stream).toList();
        for (int i = 0; i < ROUTERS; i++) {
            int port = PrivateServers.freePorts(2);
            configs.add(Files.writeString(folder.resolve(i + ".yml"), """
                    shard-router:
                      database: history
                      username: root
                      initial-shards: 6
                      tables: {lists: {shard-key: id}, %s}
                      reads: {consistency: %s}
                      writes: {lock-wait: 2s}
                      reshard: {keep-retired: 2m}
                      replica-sets:
                        one: {servers: [%s]}
                        two: {servers: [%s]}
                        three: {servers: [%s]}
                      proxy: {listen: "127.0.0.1:%d", http: "127.0.0.1:%d", users: [{name: app, password: secret}]}
                    """.formatted(
                            KeyClients.RULES,
                            consistency,
                            listed(sets.get(0)),
                            listed(sets.get(1)),
                            listed(sets.get(2)),
                            port,
                            port + 1)));
            urls.add(
                    "jdbc:mysql://127.0.0.1:%d/history?user=app&password=secret&sslMode=DISABLED&allowPublicKeyRetrieval=true&socketTimeout=60000"
                            .formatted(port));
            start(i);
        }
    }

    private static String listed(List<LocalServer> set) {
        return set.stream()
                .map(server -> "{address: \"" + server.address() + "\"}")
                .collect(Collectors.joining(", "));
    }

    /** Runs a command in a process of its own, and gives what it printed. It must succeed. */
    String command(Object... words) throws IOException, InterruptedException {
        try (Child command = begin(words)) {
            return command.exitsWith(0);
        }
    }

    Child begin(Object... words) throws IOException {
        return Child.shardRouter(
                folder,
                Stream.concat(Stream.of(words), Stream.of("--config", configs.get(0)))
                        .toArray());
    }

    List<String> urls() {
        return urls;
    }

    Settings settings() {
        return SettingsLoader.load(configs.get(0));
    }

    long pidOf(int router) {
        return routers[router].pid();
    }

    void killAndStart(int router) throws IOException {
        routers[router].close();
        start(router);
    }

    private void start(int router) throws IOException {
        routers[router] = Child.shardRouter(folder, "serve", "--config", configs.get(router));
        await().atMost(Duration.ofMinutes(2)).ignoreExceptions().until(() -> {
            DriverManager.getConnection(urls.get(router)).close();
            return true;
        });
    }

    @Override
    public void close() {
        Stream.of(routers).filter(Objects::nonNull).forEach(Child::close);
        servers.close();
    }

    /** A connection past the routers, to the primary of a replica set. */
    Connection connectTo(String replicaSet) throws SQLException {
        return sets.get(NAMES.indexOf(replicaSet)).get(0).connect();
    }
}

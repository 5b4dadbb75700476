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
import java.util.stream.Stream;

/** Three proxies in processes of their own, over three replica sets, of which one has a replica. */
final class Deployment implements AutoCloseable {
    static final int ROUTERS = 3;

    private final PrivateServers servers = new PrivateServers();
    final List<LocalServer> mysql = servers.start(4);

    private final Path folder;
    private final List<Path> configs = new ArrayList<>();
    private final List<String> urls = new ArrayList<>();
    private final Child[] routers = new Child[ROUTERS];

    Deployment(Path folder, String consistency) throws IOException, SQLException {
        this.folder = folder;
        mysql.get(3).replicateFrom(mysql.get(1));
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
                      reshard: {keep-retired: 10s}
                      replica-sets:
                        one: {servers: [{address: "%s"}]}
                        two: {servers: [{address: "%s"}, {address: "%s"}]}
                        three: {servers: [{address: "%s"}]}
                      proxy: {listen: "127.0.0.1:%d", http: "127.0.0.1:%d", users: [{name: app, password: secret}]}
                    """.formatted(
                            KeyClients.RULES,
                            consistency,
                            mysql.get(0).address(),
                            mysql.get(1).address(),
                            mysql.get(3).address(),
                            mysql.get(2).address(),
                            port,
                            port + 1)));
            urls.add(
                    "jdbc:mysql://127.0.0.1:%d/history?user=app&password=secret&sslMode=DISABLED&allowPublicKeyRetrieval=true&socketTimeout=60000"
                            .formatted(port));
            start(i);
        }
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
        return mysql.get(List.of("one", "two", "three").indexOf(replicaSet)).connect();
    }
}

package io.shardrouter.proxy.cli;

import static io.shardrouter.testing.Jdbc.column;
import static io.shardrouter.testing.Jdbc.number;
import static io.shardrouter.testing.Jdbc.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.jdbc.internal.Library;
import io.shardrouter.local.LocalServer;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A router in this JVM on private servers, with a table of 100 rows, and the settings file that it started with. */
final class RunningSets implements AutoCloseable {
    final MeterRegistry meters = new SimpleMeterRegistry();
    final Path config;
    final Library library;

    RunningSets(Path folder, List<List<LocalServer>> sets) throws IOException, SQLException {
        StringBuilder yaml = new StringBuilder("""
                shard-router:
                  database: app
                  username: root
                  zone: near
                  initial-shards: 2
                  tables: {t: {shard-key: id}, keyless: {shard-key: id}}
                  writes: {primary-wait: 30s}
                  replica-sets:
                """);
        for (int i = 0; i < sets.size(); i++) {
            yaml.append(sets.get(i).stream()
                    .map(server -> "{address: '" + server.address() + "', zone: far}")
                    .collect(Collectors.joining(
                            ", ", "    " + List.of("one", "two").get(i) + ": {servers: [", "]}\n")));
        }
        config = Files.writeString(folder.resolve("router.yml"), yaml);
        library = Library.open(SettingsLoader.load(config), meters, "");
        try (Connection client = connect()) {
            run(
                    client,
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL DEFAULT 0, pad LONGTEXT)",
                    IntStream.range(0, 100)
                            .mapToObj(id -> "(" + id + ")")
                            .collect(Collectors.joining(",", "INSERT INTO t (id) VALUES ", "")));
        }
    }

    static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(50));
    }

    static String value(LocalServer server, String sql) throws SQLException {
        try (Connection connection = server.connect()) {
            return column(connection, sql).get(0);
        }
    }

    Connection connect() throws SQLException {
        return library.connect(null);
    }

    Topology topology() {
        return library.router().topology();
    }

    Run command(Object... words) {
        return Run.of(
                Stream.concat(Stream.of(words), Stream.of("--config", config)).toArray());
    }

    /** Empty if the router does not know the server. */
    String role(LocalServer server) throws SQLException {
        return topology().status().stream()
                .filter(it -> it.server().port() == server.port())
                .map(Topology.ServerStatus::role)
                .collect(Collectors.joining());
    }

    void awaitRole(LocalServer server, String role) {
        eventually().untilAsserted(() -> assertThat(role(server)).isEqualTo(role));
    }

    /** A transaction across all shards. */
    void write() throws SQLException {
        try (Connection client = connect()) {
            long before = number(client, "SELECT SUM(n) FROM t");
            run(client, "UPDATE t SET n = n + 1");
            assertThat(number(client, "SELECT SUM(n) FROM t")).isEqualTo(before + 100);
        }
    }

    void awaitReadsOn(LocalServer server) {
        eventually().until(() -> {
            try (Connection client = connect()) {
                for (int id = 0; id < 10; id++) {
                    number(client, "SELECT n FROM t WHERE id = " + id);
                }
            }
            return meters.find("shardrouter.statements")
                            .tag("server", server.address())
                            .timer()
                    != null;
        });
    }

    @Override
    public void close() {
        library.close();
    }
}

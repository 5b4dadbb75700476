package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Build;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.jdbc.internal.Library;
import io.shardrouter.local.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A router on one replica set, with a table {@code t}, and the command line for it. */
final class OneSet implements AutoCloseable {
    private final Path config;
    private final Library library;

    OneSet(List<LocalServer> servers) throws IOException, SQLException {
        config = Files.writeString(Servers.scratch().resolve("router.yml"), """
                shard-router:
                  database: app
                  username: %s
                  password: "%s"
                  tables: {t: {shard-key: id}}
                  writes: {primary-wait: 60s}
                  replica-sets: {one: {servers: [%s]}}
                """.formatted(
                        Servers.USER,
                        Servers.PASSWORD,
                        servers.stream().map(it -> '"' + it.address() + '"').collect(Collectors.joining(", "))));
        library = Library.open(SettingsLoader.load(config), null, "");
        try (Connection client = connect()) {
            Sql.execute(client, "CREATE TABLE t (id INT PRIMARY KEY, pad BLOB)");
        }
    }

    Connection connect() throws SQLException {
        return library.connect(null);
    }

    /** In a JVM of its own, with the options that {@code ./shard-router} gives a command. */
    void command(String... words) throws IOException, InterruptedException {
        List<String> line = new ArrayList<>(List.of(
                Build.java().toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                Build.proxyJar().toString()));
        line.addAll(List.of(words));
        line.addAll(List.of("--config", config.toString()));
        Path output = config.resolveSibling("output");
        Process process = new ProcessBuilder(line)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            if (!process.waitFor(20, TimeUnit.MINUTES) || process.exitValue() != 0) {
                throw new IllegalStateException(words[0] + " failed: " + Files.readString(output));
            }
        } finally {
            process.destroyForcibly();
        }
    }

    @Override
    public void close() {
        library.close();
    }
}

package io.shardrouter.testing;

import io.shardrouter.config.Server;
import io.shardrouter.local.LocalException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.lifecycle.Startables;

/** The last resort on a machine that has Docker but no MySQL. Testcontainers removes them when the JVM ends. */
final class Containers {
    private static final int PORT = 3306;

    private Containers() {}

    static List<Server> start(int count, LocalException noMysql) {
        if (!DockerClientFactory.instance().isDockerAvailable()) {
            throw new LocalException(noMysql.getMessage() + " Docker would do for most tests, too.", noMysql);
        }
        List<GenericContainer<?>> containers =
                Stream.generate(Containers::mysql).limit(count).toList();
        Startables.deepStart(containers).join();
        return containers.stream()
                .map(container -> new Server(container.getHost(), container.getMappedPort(PORT), null))
                .toList();
    }

    private static GenericContainer<?> mysql() {
        GenericContainer<?> container = new GenericContainer<>("mysql:8.4");
        container.addEnv("MYSQL_ALLOW_EMPTY_PASSWORD", "yes");
        // The account has no password, so the port is published on loopback only.
        container.addExposedPort(PORT);
        container.setPortBindings(List.of("127.0.0.1:" + PrivateServers.freePort() + ":" + PORT));
        container.setCommand(
                "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--local-infile=ON", "--max-connections=2000");
        container.setWaitStrategy(Wait.forLogMessage(".*ready for connections.*port: 3306 .*", 1)
                .withStartupTimeout(Duration.ofMinutes(5)));
        return container;
    }
}

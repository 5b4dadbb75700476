package io.shardrouter.frameworks;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.TestDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ConfigurableApplicationContext;

/** The one database that the tests share, and the applications of {@code store.yml} that run on it. */
public final class Store implements AutoCloseable {
    private final TestDatabase database = TestDatabase.create();
    private final Map<Class<?>, ConfigurableApplicationContext> running = new HashMap<>();

    Store() {
        assertThat(SpringBootVersion.getVersion())
                .isEqualTo(System.getProperty("boot.version", SpringBootVersion.getVersion()));
    }

    public String name() {
        return database.name();
    }

    /** Starts one more instance, which the caller closes. */
    public ConfigurableApplicationContext start(Class<?> application, String... options) {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.add("--spring.config.name=store");
        arguments.add("--spring.config.import=" + database.configFile().toUri());
        return SpringApplication.run(application, arguments.toArray(String[]::new));
    }

    ConfigurableApplicationContext shared(Class<?> application) {
        return running.computeIfAbsent(
                application, type -> start(type, "--shard-router.pool.hikari.pool-name=" + type.getSimpleName()));
    }

    @Override
    public void close() {
        running.values().forEach(ConfigurableApplicationContext::close);
        database.close();
    }
}

package io.shardrouter.spring;

import java.util.List;
import java.util.stream.StreamSupport;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/** What an application has left over from its own pool, and would otherwise believe to be in force. */
final class IgnoredProperties {
    private static final List<ConfigurationPropertyName> IGNORED = List.of(
            ConfigurationPropertyName.of("spring.datasource.url"),
            ConfigurationPropertyName.of("spring.datasource.username"),
            ConfigurationPropertyName.of("spring.datasource.password"),
            ConfigurationPropertyName.of("spring.datasource.hikari"));

    private IgnoredProperties() {}

    static void warnOf(Environment environment) {
        List<String> names = in(environment);
        if (!names.isEmpty()) {
            LoggerFactory.getLogger(ShardRouterAutoConfiguration.class)
                    .warn(
                            "shard-router is the DataSource, so these have no effect: {}. Remove them; HikariCP's"
                                    + " options go under shard-router.pool.hikari, and Connector/J's under"
                                    + " shard-router.pool.driver.",
                            String.join(", ", names));
        }
    }

    /** Names only: a value may hold a password. */
    static List<String> in(Environment environment) {
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .filter(IterableConfigurationPropertySource.class::isInstance)
                .flatMap(source -> ((IterableConfigurationPropertySource) source).stream())
                .filter(name -> IGNORED.stream().anyMatch(it -> it.equals(name) || it.isAncestorOf(name)))
                .map(ConfigurationPropertyName::toString)
                .distinct()
                .sorted()
                .toList();
    }
}

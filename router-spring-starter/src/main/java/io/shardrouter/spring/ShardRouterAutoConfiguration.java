package io.shardrouter.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.jdbc.ShardRouterDataSource;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Builds the application's {@link DataSource} from the {@code shard-router.*} properties, or from a {@link Settings} bean.
 * It steps back if the application defines a data source, or names one with {@code spring.datasource} alone.
 * The classes that it is ordered by are named twice, since Spring Boot 4 moved them.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.jdbc.test.autoconfigure.TestDatabaseAutoConfiguration",
            "org.springframework.boot.test.autoconfigure.jdbc.TestDatabaseAutoConfiguration"
        },
        beforeName = {
            "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.JndiDataSourceAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.XADataSourceAutoConfiguration",
            "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
            "org.springframework.boot.autoconfigure.jdbc.JndiDataSourceAutoConfiguration",
            "org.springframework.boot.autoconfigure.jdbc.XADataSourceAutoConfiguration"
        })
@ConditionalOnMissingBean(DataSource.class)
@Conditional(NoOtherDatabaseCondition.class)
@Import({HealthIndicators.Boot4.class, HealthIndicators.Boot3.class})
public final class ShardRouterAutoConfiguration {

    @Bean
    ShardRouterDataSource dataSource(
            ObjectProvider<Settings> own, ObjectProvider<MeterRegistry> metrics, ConfigurableEnvironment environment) {
        Settings settings = own.getIfAvailable(() -> new EnvironmentSettings(environment).read());
        IgnoredProperties.warnOf(environment);
        try {
            return ShardRouterDataSource.open(settings, metrics.getIfUnique(CompositeMeterRegistry::new));
        } catch (SQLException e) {
            throw new StartFailure(e);
        }
    }
}

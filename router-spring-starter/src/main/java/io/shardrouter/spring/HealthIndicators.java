package io.shardrouter.spring;

import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** {@link RouterHealth} for Actuator, whose types moved to another package in Spring Boot 4. */
final class HealthIndicators {
    private static final String BEAN = "shardRouterHealthIndicator";
    private static final String SWITCH = "management.health.shard-router.enabled";

    private HealthIndicators() {}

    @ConditionalOnClass(HealthIndicator.class)
    @ConditionalOnBooleanProperty(name = SWITCH, matchIfMissing = true)
    static final class Boot4 {
        @Bean(BEAN)
        @ConditionalOnMissingBean(name = BEAN)
        HealthIndicator indicator(@Qualifier("dataSource") DataSource dataSource) {
            return () -> {
                RouterHealth health = RouterHealth.of(dataSource);
                return Health.status(health.status())
                        .withDetails(health.details())
                        .build();
            };
        }
    }

    @ConditionalOnClass(org.springframework.boot.actuate.health.HealthIndicator.class)
    @ConditionalOnBooleanProperty(name = SWITCH, matchIfMissing = true)
    static final class Boot3 {
        @Bean(BEAN)
        @ConditionalOnMissingBean(name = BEAN)
        org.springframework.boot.actuate.health.HealthIndicator indicator(
                @Qualifier("dataSource") DataSource dataSource) {
            return () -> {
                RouterHealth health = RouterHealth.of(dataSource);
                return org.springframework.boot.actuate.health.Health.status(health.status())
                        .withDetails(health.details())
                        .build();
            };
        }
    }
}

package io.shardrouter.spring;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Also holds with no properties at all, so that the start fails with the keys to add rather than with Boot's advice. */
final class NoOtherDatabaseCondition extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        ConfigurableEnvironment environment = (ConfigurableEnvironment) context.getEnvironment();
        if (!new EnvironmentSettings(environment).isEmpty()) {
            return ConditionOutcome.match("shard-router properties are set");
        }
        return environment.containsProperty("spring.datasource.url")
                        || environment.containsProperty("spring.datasource.jndi-name")
                ? ConditionOutcome.noMatch("spring.datasource names a database, and no shard-router property is set")
                : ConditionOutcome.match("no other database is named");
    }
}

package io.shardrouter.spring;

import io.shardrouter.config.SettingsException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Shows why the router did not start, in place of a stack trace. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class StartFailureAnalyzer extends AbstractFailureAnalyzer<Throwable> {
    @Override
    protected @Nullable FailureAnalysis analyze(Throwable failure, Throwable same) {
        SettingsException invalid = findCause(failure, SettingsException.class);
        if (invalid != null) {
            return new FailureAnalysis(
                    invalid.getMessage(),
                    "Correct these properties, and check that the profile which holds them is active. To run without"
                            + " shard-router, remove them all and set spring.datasource.url.",
                    invalid);
        }
        StartFailure refused = findCause(failure, StartFailure.class);
        return refused == null
                ? null
                : new FailureAnalysis(
                        "shard-router could not start. " + refused.getMessage(),
                        "Check that the servers under shard-router.replica-sets are running, and that they accept"
                                + " shard-router.username and shard-router.password. Then fix what is listed above.",
                        refused);
    }
}

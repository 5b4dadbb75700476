package io.shardrouter.workflow.promotion;

import io.shardrouter.workflow.loss.LostWrites;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a switchover or a promotion has left a replica set. The names of its components are those of {@code --json}.
 *
 * @param changed false if the server was the primary already
 * @param pauseMillis how long a switchover held transactions back
 * @param replicas those that follow the primary
 * @param warnings sentences on what needs a person
 * @param loss what {@code --accept-loss} gave up
 */
public record NewPrimary(
        String replicaSet,
        String primary,
        boolean changed,
        long term,
        @Nullable Long pauseMillis,
        List<String> replicas,
        List<String> warnings,
        LostWrites.@Nullable Report loss) {

    NewPrimary withPause(Duration pause) {
        return new NewPrimary(replicaSet, primary, changed, term, pause.toMillis(), replicas, warnings, loss);
    }

    NewPrimary withLoss(LostWrites.Report accepted) {
        return new NewPrimary(replicaSet, primary, changed, term, pauseMillis, replicas, warnings, accepted);
    }
}

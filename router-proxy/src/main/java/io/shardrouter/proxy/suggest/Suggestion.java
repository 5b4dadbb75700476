package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The table settings that suit a database, with the reasons. The names are those of the JSON.
 *
 * @param mainKey the column on which most of the data hangs
 * @param workload null if the choice goes by the schema alone
 */
public record Suggestion(
        String database,
        @Nullable String mainKey,
        List<Choice> tables,
        @Nullable Forecast workload,
        List<String> notes) {
    /** {@code placement} is {@code sharded}, {@code broadcast} or {@code home}. */
    public record Choice(
            String name,
            String placement,
            @Nullable String shardKey,
            List<String> globalIndexes,
            long rows,
            long bytes,
            List<String> reasons,
            @Nullable String skew) {
        /** Null for a table in home. */
        @Nullable
        TableRule rule() {
            return placement.equals("home") ? null : new TableRule(shardKey, false, globalIndexes);
        }
    }

    /**
     * How the recorded statements would run. The shares are of those that are understood.
     *
     * @param statements how many ran, of which {@code notUnderstood} were cut short, called a procedure or could not be parsed
     * @param oneShard the share whose rows lie on one shard, or in home
     * @param oneShardTime their share of the time
     * @param withKeys the part of {@code oneShard} that also keeps a key on another shard
     * @param byLookup the share that finds its one shard through a global index
     * @param heaviest of the others, by time
     */
    public record Forecast(
            long statements,
            long notUnderstood,
            double oneShard,
            double oneShardTime,
            double withKeys,
            double byLookup,
            List<Heavy> heaviest) {}

    /** A statement without its values, and where it would go. */
    public record Heavy(String statement, long runs, double timeShare, String reach) {}
}

package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.ExactDefinition;
import io.shardrouter.catalog.RetiredShards;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.Waits;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Gives an undo a head start: the tables of the shards that the undone job retired move into the new shards, so that only
 * what has changed since is written. It saves work and nothing else, since a copy is right whatever its targets held.
 */
record ShardReuse(JobDatabase database, JobClaim claim, ShardDefinitions definitions) {
    /** Gives the sole right to run DDL on a target. */
    interface TargetLocks {
        Connection lock(Shard target) throws SQLException;
    }

    /** The tables that all targets have taken over just now, with their bytes. None for a job that is no undo. */
    Map<String, Long> takeOver(TargetLocks locks) throws SQLException {
        Job job = claim.job();
        if (job.undoes() == null) {
            return Map.of();
        }
        Job undone = database.job(job.undoes());
        Map<String, Long> onAll = null;
        for (int i = 0; i < job.targets().size(); i++) {
            Shard target = job.targets().get(i);
            Shard retired = undone.sources().get(i);
            Map<String, Long> taken = Waits.patiently(() -> takeOver(locks, undone, retired, target));
            if (onAll == null) {
                onAll = taken;
            } else {
                onAll.keySet().retainAll(taken.keySet());
                onAll.replaceAll((table, bytes) -> bytes + taken.getOrDefault(table, 0L));
            }
        }
        return Objects.requireNonNull(onAll);
    }

    private Map<String, Long> takeOver(TargetLocks locks, Job undone, Shard retired, Shard target) throws SQLException {
        RetiredShards shards = new RetiredShards(
                database.topology(),
                database.catalog().names(),
                database.catalog().layout().home().replicaSet());
        boolean unused = shards.awaitUnused(retired, Objects.requireNonNull(undone.endedAt()));
        try (Connection primary = locks.lock(target)) {
            claim.confirm();
            Sql.execute(primary, ShardDefinitions.SESSION + ", lock_wait_timeout = 1");
            Sql.execute(primary, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(target.schema()) + definitions.options());
            boolean taken =
                    unused && sizes(primary, target).isEmpty() && shards.handOver(retired, primary, target.schema());
            // Also where an earlier runner took them, since it may have died before this.
            Map<String, Long> kept = dropOutdated(primary, target);
            return taken ? kept : new HashMap<>();
        }
    }

    /** Drops the tables that have been altered or dropped since, and returns the others. */
    private Map<String, Long> dropOutdated(Connection primary, Shard target) throws SQLException {
        Map<String, Long> kept = sizes(primary, target);
        Set<String> outdated = new HashSet<>(kept.keySet());
        TableReader reader = new TableReader(primary, target.schema());
        for (ShardDefinitions.Entry entry : definitions.tables()) {
            String name = entry.table().name();
            String shown = kept.containsKey(name) ? reader.createStatement(name) : null;
            if (shown != null && CreateText.of(shown).equals(CreateText.of(entry.shown()))) {
                String exact = new ExactDefinition(
                                primary,
                                database.settings().database(),
                                target.schema(),
                                entry.table().definition())
                        .from(shown, new ArrayList<>());
                if (CreateText.of(exact).equals(CreateText.of(entry.exact()))) {
                    outdated.remove(name);
                }
            }
        }
        for (String table : outdated) {
            Sql.execute(primary, "DROP TABLE " + Quote.name(target.schema(), table));
        }
        kept.keySet().removeAll(outdated);
        return kept;
    }

    private static Map<String, Long> sizes(Connection primary, Shard shard) throws SQLException {
        Map<String, Long> sizes = new HashMap<>();
        Sql.list(
                        primary,
                        "SELECT table_name, data_length FROM information_schema.tables WHERE table_schema = ?",
                        row -> Map.entry(row.getString(1), row.getLong(2)),
                        shard.schema())
                .forEach(table -> sizes.put(table.getKey(), table.getValue()));
        return sizes;
    }
}

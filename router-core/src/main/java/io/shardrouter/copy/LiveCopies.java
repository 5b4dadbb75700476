package io.shardrouter.copy;

import io.shardrouter.config.Settings;
import io.shardrouter.copy.binlog.BinlogReaders;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Opens the copies of one process, which share one binlog reader for each source server. */
public final class LiveCopies {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);

    private static final int CHUNKS_IN_A_LIMIT = 16;

    private final ChannelOpener sources;
    private final ChannelOpener targets;
    private final BinlogReaders readers;
    private final String stateSchema;

    /** Epochs and checkpoints lie in {@code stateSchema}, which each target's replica set must have. */
    public LiveCopies(Settings settings, Topology topology, String stateSchema) {
        this(new ChannelOpener(settings, topology), stateSchema);
    }

    public LiveCopies(JobDatabase database) {
        this(
                database.settings(),
                database.topology(),
                database.catalog().names().commits());
    }

    private LiveCopies(ChannelOpener both, String stateSchema) {
        this(both, both, stateSchema);
    }

    private LiveCopies(ChannelOpener sources, ChannelOpener targets, String stateSchema) {
        this.sources = sources;
        this.targets = targets;
        this.readers = new BinlogReaders(sources);
        this.stateSchema = stateSchema;
    }

    /** For sources that are not the router's: their replica sets are looked up here, and these settings log in to them. */
    public LiveCopies withSources(Settings settings, Topology topology) {
        return new LiveCopies(new ChannelOpener(settings, topology), targets, stateSchema);
    }

    /** Starts or resumes a job, and shuts its earlier runners out. */
    public LiveCopy open(CopySpec spec) throws SQLException {
        CopyRun run;
        try {
            run = new CopyRun(fittedToGroups(spec), sources, targets, stateSchema);
        } catch (IllegalArgumentException e) {
            throw new CopyStopped(CopyStopped.Reason.NEEDS_REPAIR, String.valueOf(e.getMessage()), e);
        }
        return LiveCopy.open(run, readers);
    }

    /** A group refuses a transaction that is too large, and a copy's can have several chunks. */
    private CopySpec fittedToGroups(CopySpec spec) throws SQLException {
        long chunkBytes = spec.options().chunkBytes();
        for (String set : spec.mapping().replicaSets) {
            if (targets.topology().set(set).isGroup()) {
                try (Channel primary = targets.connect(targets.primary(set), LONGEST_SILENCE)) {
                    long limit = Long.parseLong(primary.string("SELECT @@group_replication_transaction_size_limit"));
                    chunkBytes = limit == 0 ? chunkBytes : Math.min(chunkBytes, Math.max(1, limit / CHUNKS_IN_A_LIMIT));
                }
            }
        }
        return new CopySpec(
                spec.job(), spec.epoch(), spec.mapping(), spec.options().withChunkBytes(chunkBytes));
    }

    /**
     * Says that the targets of a job on whole shards hold an older state of these tables, with so many bytes. Its copy then
     * leaves them to the comparison, which writes only what differs.
     */
    public void markAsCopied(CopySpec spec, Map<String, Long> tables) throws SQLException {
        if (tables.isEmpty()) {
            return;
        }
        TargetState state = new TargetState(stateSchema, spec.job(), spec.epoch());
        try (Channel channel =
                targets.connect(targets.primary(spec.mapping().replicaSets.get(0)), LONGEST_SILENCE)) {
            state.claim(targets, channel);
            for (Map.Entry<String, Long> table : tables.entrySet()) {
                state.save(channel, table.getKey(), new TargetState.Checkpoint(List.of(), true, table.getValue()));
            }
        }
    }

    /** Lets a job on whole shards go on with the tables that its sources have now. The caller has compared the targets' with them. */
    public void acceptNewTables(CopySpec spec) throws SQLException {
        TargetState state = new TargetState(stateSchema, spec.job(), spec.epoch());
        try (Channel channel =
                targets.connect(targets.primary(spec.mapping().replicaSets.get(0)), LONGEST_SILENCE)) {
            state.claim(targets, channel);
            state.forgetDefinitions(channel);
        }
    }

    /** Shuts all runners of a job out for good. Call it after the swap, or before the targets are dropped. */
    public void seal(String job, List<? extends Location> locations) throws SQLException {
        TargetState state = new TargetState(stateSchema, job, TargetState.SEALED);
        for (String replicaSet : RowMapping.replicaSetsOf(locations)) {
            try (Channel channel = targets.connect(targets.primary(replicaSet), LONGEST_SILENCE)) {
                state.claim(targets, channel);
                state.forgetCheckpoints(channel);
            }
        }
    }
}

package io.shardrouter.reshard.copy;

import io.shardrouter.config.Settings;
import io.shardrouter.replica.Topology;
import io.shardrouter.shard.Shard;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;

/** Opens the migrations of one process, which share one binlog reader for each source server. */
public final class DataPlane {
    /** Epochs and checkpoints lie in {@code stateSchema}, which each target's replica set must have. */
    public DataPlane(Settings settings, Topology topology, String stateSchema) {}

    /** Starts or resumes a job, and shuts its earlier runners out. */
    public Migration open(CopySpec spec) throws SQLException {
        throw new SQLFeatureNotSupportedException("Rows cannot be moved yet.");
    }

    /** Shuts all runners of a job out for good. Call it after the swap, or before the targets are dropped. */
    public void seal(String job, List<Shard> targets) throws SQLException {
        throw new SQLFeatureNotSupportedException("Rows cannot be moved yet.");
    }
}

package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.DiskSpace;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobAdmission;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobDatabase.StoreWork;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobStore;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import io.shardrouter.workflow.reshard.TargetPlanner.Draft;
import io.shardrouter.workflow.reshard.TargetPlanner.PlannedShard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds the job that a request means, or records a new one. Slow checks come before the catalog's lock; tables that
 * change in between are checked again by {@link ReshardWorkflow}.
 */
record ReshardAdmission(JobDatabase database) {
    Job admit(ReshardRequest request) throws SQLException {
        JobErrors.stopOn("Cannot " + request.command(), TargetPlanner.malformed(request));
        // In this order, so that a source which the layout lacks has a job that is found.
        Layout layout = database.catalog().reload();
        StoreWork<Optional<Job>> existing = store -> existing(store, request);
        Optional<Job> known = database.store(existing);
        if (known.isPresent()) {
            return known.get();
        }
        Draft draft = new TargetPlanner(database, layout, request).draft();
        return new JobAdmission(database)
                .admit(request.kind(), request.command(), existing, store -> add(store, request, draft));
    }

    /** The job reversed. Later jobs that were undone have left other shards in the same ranges, so it goes by those. */
    Job admitUndo(Job job) throws SQLException {
        Layout layout = database.catalog().reload();
        Optional<Job> known =
                database.store(store -> store.historyFrom(job.id()).undoToRun(job.id()));
        if (known.isPresent()) {
            return known.get();
        }
        ReshardRequest request = ReshardRequest.reverse(job, layout.shards());
        Draft draft = new TargetPlanner(database, layout, request).draft();
        return new JobAdmission(database).admitUndo(job, request.kind(), store -> {
            for (String shard : request.shards()) {
                Job other = store.replacing(shard);
                if (other != null) {
                    throw inTheWay(request, shard, other);
                }
            }
            return add(store, request, draft);
        });
    }

    private long add(JobStore store, ReshardRequest request, Draft draft) throws SQLException {
        List<JobStore.Part> targets = new ArrayList<>();
        for (PlannedShard piece : draft.pieces()) {
            targets.add(new JobStore.Part(named(store, piece), piece.bytes()));
        }
        long id = store.add(request.kind(), request.command(), request.reason(), draft.sources(), targets);
        new DiskSpace(database).reserve(store, id, draft.diskNeeds());
        return id;
    }

    /** Throws if another job has, or has replaced, one of the shards. */
    private static Optional<Job> existing(JobStore store, ReshardRequest request) throws SQLException {
        for (String shard : request.shards()) {
            Job job = store.replacing(shard);
            if (job == null) {
                continue;
            }
            if (request.isMetBy(job)) {
                return Optional.of(job);
            }
            throw inTheWay(request, shard, job);
        }
        return Optional.empty();
    }

    private static SQLException inTheWay(ReshardRequest request, String shard, Job job) {
        String problem = job.isOpen()
                ? "%s belongs to the unfinished %s. Run that command again to finish it, or: shard-router cancel %s"
                        .formatted(shard, job.title(), job.id())
                : "%s is gone: %s replaced it by %s.".formatted(shard, job.title(), Job.places(job.targets()));
        return JobErrors.failure("Cannot " + request.command() + ": " + problem);
    }

    /** Passes over names that a schema has already, as after the catalog was restored from a backup. */
    private Shard named(JobStore store, PlannedShard piece) throws SQLException {
        try (Connection primary = database.control(piece.replicaSet())) {
            while (true) {
                String name = store.nextShardName();
                String schema = database.catalog().names().shard(name);
                if (Sql.string(primary, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", schema)
                        == null) {
                    return new Shard(name, piece.range(), piece.replicaSet(), schema);
                }
            }
        }
    }
}

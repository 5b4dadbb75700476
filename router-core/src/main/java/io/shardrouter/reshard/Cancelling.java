package io.shardrouter.reshard;

import io.shardrouter.backend.Errors;
import io.shardrouter.catalog.CutOver;
import io.shardrouter.catalog.Sql;
import io.shardrouter.shard.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;

/** Undoes a job that has already been barred from swapping. Every step can be repeated. */
record Cancelling(Site site) implements Jobs.Undo {

    @Override
    public void undo(Job job) throws SQLException {
        for (Shard source : job.sources()) {
            Site.patiently(() -> release(source));
        }
        site.plane().seal(site.copyName(job.id()), job.targets());
        for (Shard target : job.targets()) {
            Site.patiently(() -> drop(target));
        }
    }

    /** A live runner undoes its own attempt, which cannot swap any more. */
    private boolean release(Shard source) throws SQLException {
        CutOver.abortAbandoned(site.catalog(), site.topology());
        if (site.store(store -> store.isCuttingOver(source))) {
            throw Errors.of(
                    Errors.LOCK_WAIT_TIMEOUT,
                    "HY000",
                    "The cut-over of %s is not undone yet. Check the primary of replica set %s."
                            .formatted(source.name(), source.replicaSet()));
        }
        return true;
    }

    private boolean drop(Shard target) throws SQLException {
        try (Connection primary = TargetLock.acquire(site, target)) {
            Sql.execute(primary, "DROP SCHEMA IF EXISTS " + Quote.name(target.schema()));
            return true;
        }
    }
}

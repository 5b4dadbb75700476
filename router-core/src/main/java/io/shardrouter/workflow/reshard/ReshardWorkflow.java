package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CreateText;
import io.shardrouter.catalog.CutOver;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobListener;
import io.shardrouter.job.JobStore;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Switch;
import io.shardrouter.job.Waits;
import io.shardrouter.job.Workflow;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the new shards in the image of the old ones, which any router drops some time after the swap. */
record ReshardWorkflow(JobDatabase database, LiveCopies copies, CopySpec.Options pace, JobListener listener)
        implements Workflow, Workflow.Undo {
    private static final Duration LONGEST_STATEMENT = Duration.ofMinutes(10);
    private static final Logger LOG = LoggerFactory.getLogger(ReshardWorkflow.class);

    @Override
    public RowTransfer prepare(JobClaim claim) throws SQLException {
        Job job = claim.job();
        boolean newTables = database.storePatiently(store -> store.hasNewTables(job.id()));
        if (newTables) {
            Waits.patiently(this::awaitNewTable);
        }
        ShardDefinitions definitions = Waits.patiently(
                () -> ShardDefinitions.read(database, database.catalog().reload(), job.sources()));
        JobErrors.stopOn("The sources cannot be copied", definitions.problems());
        Map<String, Long> reused = new ShardReuse(database, claim, definitions).takeOver(this::lock);
        for (Shard target : job.targets()) {
            JobErrors.stopOn(
                    "A target differs from its source", Waits.patiently(() -> create(claim, target, definitions)));
        }
        List<Table> tables =
                definitions.tables().stream().map(ShardDefinitions.Entry::table).toList();
        CopySpec spec = CopySpec.ofShards(
                database.copyName(job.id()), claim.epoch(), job.sources(), job.targets(), tables, pace);
        return Waits.patiently(() -> {
            copies.markAsCopied(spec, reused);
            if (newTables) {
                copies.acceptNewTables(spec);
            }
            return copies.open(spec);
        });
    }

    /** A table that is begun after this ends the claim again. */
    private boolean awaitNewTable() throws SQLException {
        try (CatalogLock lock = database.lock(JobDatabase.SILENCE, JobDatabase.SILENCE)) {
            if (new JobStore(lock.connection(), database.catalog().names()).hasChangeOfShards()) {
                throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                        "A CREATE TABLE is unfinished. A running router finishes it by itself.");
            }
            return true;
        }
    }

    @Override
    public Switch switchFor(JobClaim claim) {
        return new ShardMapSwitch(database, claim, listener);
    }

    @Override
    public void tidyUp(Job job) {
        try {
            database.catalog().reload();
            copies.seal(database.copyName(job.id()), job.targets());
            database.catalog().dropRetiredShards();
        } catch (SQLException e) {
            LOG.warn("Could not tidy up after {}, which is done: {}", job.title(), e.getMessage());
        }
    }

    private List<String> create(JobClaim claim, Shard target, ShardDefinitions definitions) throws SQLException {
        try (Connection primary = lock(target)) {
            claim.confirm();
            Sql.execute(primary, ShardDefinitions.SESSION);
            Sql.execute(primary, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(target.schema()) + definitions.options());
            Sql.execute(primary, "USE " + Quote.name(target.schema()));
            TableReader reader = new TableReader(primary, target.schema());
            List<String> problems = new ArrayList<>();
            for (ShardDefinitions.Entry entry : definitions.tables()) {
                String name = entry.table().name();
                if (!reader.exists(name)) {
                    Sql.execute(primary, entry.exact());
                }
                String made = reader.createStatement(name);
                if (made == null || !CreateText.of(made).equals(CreateText.of(entry.shown()))) {
                    problems.add("Table %s of %s should be\n%s\nbut is\n%s\nDrop it from %s, or cancel the job."
                            .formatted(name, target.name(), entry.shown(), made, target.schema()));
                }
            }
            // The copy's connections keep the triggers from firing.
            definitions.programs().putOn(primary, target.schema());
            return problems;
        }
    }

    /** The job is barred from swapping by now. */
    @Override
    public void undo(Job job) throws SQLException {
        for (Shard source : job.sources()) {
            Waits.patiently(() -> release(source));
        }
        if (database.job(job.id()).phase() == Job.Phase.DONE) {
            throw JobErrors.failure(
                    "Job %d (%s) had decided to cut over, and is done.".formatted(job.id(), job.command()));
        }
        copies.seal(database.copyName(job.id()), job.targets());
        for (Shard target : job.targets()) {
            Waits.patiently(() -> drop(target));
        }
    }

    /** A live runner undoes its own attempt, which cannot swap any more. */
    private boolean release(Shard source) throws SQLException {
        CutOver.requireSettled(database.catalog(), database.topology(), List.of(source));
        if (database.store(store -> store.isCuttingOver(source))) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                    "The cut-over of %s is not undone yet. Check the primary of replica set %s."
                            .formatted(source.name(), source.replicaSet()));
        }
        return true;
    }

    private boolean drop(Shard target) throws SQLException {
        try (Connection primary = lock(target)) {
            Sql.execute(primary, "DROP SCHEMA IF EXISTS " + Quote.name(target.schema()));
            return true;
        }
    }

    /**
     * A connection with the right to run DDL on a target, which no epoch in a transaction can guard. It has that until it
     * is closed, or has been idle for some seconds. A runner confirms its claim once it has the lock. So whoever has raised
     * the epoch and then got the lock knows that no older runner's DDL will follow.
     */
    private Connection lock(Shard target) throws SQLException {
        Connection primary = database.catalog().lockOn(target.replicaSet(), "t" + target.name(), JobDatabase.SILENCE);
        if (primary == null) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                    "Another process is still creating or dropping " + target.name() + ". Try again later.");
        }
        primary.setNetworkTimeout(Runnable::run, (int) LONGEST_STATEMENT.toMillis());
        return primary;
    }
}

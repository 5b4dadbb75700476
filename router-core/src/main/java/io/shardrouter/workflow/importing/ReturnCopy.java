package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.Sql;
import io.shardrouter.copy.CopySpec;
import io.shardrouter.copy.CopyStopped;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.copy.binlog.Backlog;
import io.shardrouter.copy.binlog.BinlogReaders;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.job.CopyProgress;
import io.shardrouter.job.JobClaim;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.RowTransfer;
import io.shardrouter.job.Waits;
import io.shardrouter.schema.Layout;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Carries rows back to an import's source. The source has most of them, so nothing is copied wholesale: comparing finds what
 * has changed. Splits and DDL do not wait for it. After one, it opens a new copy, which compares everything again.
 */
final class ReturnCopy implements RowTransfer {
    private static final long WATCH_BYTES = 1 << 10;

    private final FormerSource source;
    private final JobClaim claim;
    private final CopySpec.Options pace;
    private final LiveCopies copies;

    /** Guards do not stop DDL, such as {@code TRUNCATE}. It shows here as a doubt. */
    private final Backlog sourceDdl = new Backlog(WATCH_BYTES);

    private final SchemaWatch watch;
    private final BinlogReaders readers;

    private ReturnPlan plan;
    private Layout openedFor;
    private volatile @Nullable RowTransfer rows;
    private volatile boolean closed;

    private interface Step {
        boolean run(RowTransfer current) throws SQLException;
    }

    private ReturnCopy(FormerSource source, JobClaim claim, CopySpec.Options pace, ReturnPlan plan) {
        this.source = source;
        this.claim = claim;
        this.pace = pace;
        this.plan = plan;
        this.openedFor = plan.layout();
        this.copies = source.connections().asTargetsOf(source.target(), source.stateSchema());
        this.watch = new SchemaWatch(
                OriginConnections.setOf(source.origin()), source.origin().schema(), Map.of(), sourceDdl);
        this.readers = source.connections().binlogs();
    }

    /** The source is guarded. */
    static ReturnCopy open(FormerSource source, JobClaim claim, CopySpec.Options pace, ReturnPlan plan)
            throws SQLException {
        ReturnCopy copy = new ReturnCopy(source, claim, pace, plan);
        try {
            copy.reopen(plan);
            return copy;
        } catch (SQLException | RuntimeException e) {
            copy.close();
            throw e;
        }
    }

    ReturnPlan plan() {
        return plan;
    }

    private void reopen(ReturnPlan next) throws SQLException {
        stopRows();
        JobErrors.stopOn("The source cannot be kept up to date", next.problems());
        plan = next;
        openedFor = next.layout();
        String name = source.target().copyName(claim.job().id());
        try (SourceFence right = source.acquire()) {
            claim.confirm();
            Connection connection = right.on(source.origin());
            if (!source.guards(right).areComplete()) {
                throw JobErrors.failure("A table on the source has lost its guards, or is new. Resume the job.");
            }
            SourceFence.set(connection, source.origin().schema(), false);
            source.triggers(right).putAway(next.sourceTables());
            Sql.execute(connection, "CREATE SCHEMA IF NOT EXISTS " + Quote.name(source.stateSchema()));
            JobTables.createCopyTables(connection, source.stateSchema());
            // All rows are compared anew, so what the tables were like before does not matter.
            Sql.update(
                    connection, "UPDATE " + Quote.name(source.stateSchema(), "copy_jobs") + " SET definitions = NULL");
        }
        // Anew, so that it begins behind our own DDL.
        readers.remove(OriginConnections.setOf(source.origin()), watch);
        var unused = readers.add(OriginConnections.setOf(source.origin()), watch);
        CopySpec spec = new CopySpec(name, claim.epoch(), next.mappingTo(source.origin()), pace);
        sourceDdl.take();
        rows = Waits.patiently(() -> copies.open(spec));
        if (closed) {
            close();
        }
    }

    /** Repeats the step until it has run on a copy that fits the tables and shards. */
    private boolean run(Step step, boolean replan) throws SQLException {
        boolean doubted = sourceDdl.take().doubt() != null;
        if (doubted || replan || !isCurrent()) {
            ReturnPlan now = settledPlan();
            if (doubted || !now.copiesAlike(plan) || !now.problems().isEmpty()) {
                reopen(now);
            }
            plan = now;
        }
        while (true) {
            try {
                return step.run(Objects.requireNonNull(rows));
            } catch (CopyStopped e) {
                if (e.reason() == CopyStopped.Reason.CLOSED || e.reason() == CopyStopped.Reason.SUPERSEDED) {
                    throw e;
                }
                ReturnPlan now = settledPlan();
                if (now.layout().equals(openedFor)) {
                    throw e;
                }
                reopen(now);
            }
        }
    }

    /** Whether it reads the shards and tables that the routers use. */
    boolean isCurrent() {
        return plan.layout().equals(source.target().catalog().layout());
    }

    /** Not in the middle of a change. */
    private ReturnPlan settledPlan() throws SQLException {
        return Waits.patiently(() -> {
            source.lockCatalog().close();
            return source.plan();
        });
    }

    @Override
    public void copy() {}

    @Override
    public void analyze() {}

    @Override
    public void verify() throws SQLException {
        var unused = run(
                current -> {
                    current.verify();
                    return true;
                },
                false);
    }

    @Override
    public boolean catchUp(Duration limit) throws SQLException {
        return run(current -> current.catchUp(limit), true);
    }

    @Override
    public boolean applyLastChanges(Duration limit) {
        try {
            String doubt = sourceDdl.take().doubt();
            if (doubt != null) {
                sourceDdl.doubt(doubt);
            }
            return doubt == null && Objects.requireNonNull(rows).applyLastChanges(limit);
        } catch (SQLException e) {
            // A copy stays stopped, so the next catching up meets this again, and knows what to do.
            return false;
        }
    }

    @Override
    public CopyProgress progress() {
        return Objects.requireNonNull(rows).progress();
    }

    private void stopRows() {
        RowTransfer current = rows;
        if (current != null) {
            current.close();
        }
    }

    @Override
    public void close() {
        closed = true;
        stopRows();
        readers.remove(OriginConnections.setOf(source.origin()), watch);
    }
}

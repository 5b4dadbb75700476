package io.shardrouter.copy;

import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.copy.wire.ServerIncarnation;
import io.shardrouter.mysql.ErrorKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the threads of one copy share, and how they stop: the first cause ends all work. */
final class CopyRun {
    private static final Logger LOG = LoggerFactory.getLogger(CopyRun.class);
    private static final long LONGEST_BACKOFF_MILLIS = 1000;

    final CopySpec spec;
    final ChannelOpener sourceServers;
    final ChannelOpener targetServers;
    final RowMapping targets;
    final TargetState state;

    final CopyCounters tally = new CopyCounters();

    /** Set once, before any other thread begins. */
    CopyPlan plan = CopyPlan.NONE;

    private final CompletableFuture<CopyStopped> stopped = new CompletableFuture<>();
    private final AtomicReference<@Nullable String> doubt = new AtomicReference<>();
    private final Set<CopyConnections> links = ConcurrentHashMap.newKeySet();
    private final Map<String, ServerIncarnation> primaries = new ConcurrentHashMap<>();

    /** Something that can be done again from its start. */
    interface Repeatable<T> {
        T run() throws SQLException, InterruptedException;
    }

    /** A step without a result. */
    interface Action {
        void run() throws SQLException, InterruptedException;
    }

    CopyRun(CopySpec spec, ChannelOpener sourceServers, ChannelOpener targetServers, String stateSchema) {
        this.spec = spec;
        this.sourceServers = sourceServers;
        this.targetServers = targetServers;
        this.targets = spec.mapping();
        this.state = new TargetState(stateSchema, spec.job(), spec.epoch());
        if (targets.change == null) {
            plan = CopyPlan.ofSchemas(spec);
        }
    }

    CopyConnections openLinks() {
        CopyConnections opened = new CopyConnections(this, links::remove);
        links.add(opened);
        return opened;
    }

    void doubtAll(String reason) {
        LOG.debug("Job {} compares all tables, because {}", spec.job(), reason);
        doubt.set(reason);
    }

    /** Why the tables are in doubt, if they are. */
    @Nullable
    String doubt() {
        return doubt.get();
    }

    /** Call before a comparison reads its first row, so that a doubt that comes meanwhile stays. */
    void clearDoubt() {
        doubt.set(null);
    }

    /** Nobody may use the connection before the doubt is on record. */
    synchronized void sawPrimary(String role, ServerIncarnation incarnation) {
        ServerIncarnation before = primaries.put(role, incarnation);
        if (before != null && !before.equals(incarnation)) {
            doubtAll("the primary of %s restarted or was replaced".formatted(role));
        }
    }

    void retry(CopyConnections used, Action action) throws CopyStopped {
        compute(used, () -> {
            action.run();
            return true;
        });
    }

    /** Repeats a step through outages and lock conflicts, each time on new connections. Any other error ends the run. */
    <T> T compute(CopyConnections used, Repeatable<T> step) throws CopyStopped {
        long failingSince = 0;
        for (int failures = 0; ; failures++) {
            requireRunning();
            try {
                T result = step.run();
                if (failures > 0) {
                    tally.trouble = null;
                }
                return result;
            } catch (SQLException e) {
                used.reset();
                // Stopping cuts the connections, which is no trouble to report.
                requireRunning();
                if (e instanceof CopyStopped || !ErrorKind.PASSING.covers(e)) {
                    throw stop(e);
                }
                failingSince = failures == 0 ? System.nanoTime() : failingSince;
                if (System.nanoTime() - failingSince > spec.options().patience().toNanos()) {
                    throw stop(e);
                }
                LOG.debug("Job {} tries a step again", spec.job(), e);
                tally.trouble = "trying again: " + e.getMessage();
                long most = Math.min(LONGEST_BACKOFF_MILLIS, 4L << Math.min(failures, 10));
                pause(Duration.ofMillis(ThreadLocalRandom.current().nextLong(most / 2, most)));
            } catch (InterruptedException e) {
                throw interrupted();
            } catch (RuntimeException e) {
                throw stop(e);
            }
        }
    }

    private CopyStopped explained(Throwable cause) {
        if (targets.change != null && cause instanceof SQLException error && ErrorKind.ABOUT_ROW.covers(error)) {
            return Misfits.stop(error);
        }
        return cause instanceof SQLException error && ErrorKind.PASSING.covers(error)
                ? new CopyStopped(Reason.UNAVAILABLE, sentence(cause) + ". Resume the job when that has passed.", cause)
                : new CopyStopped(
                        Reason.NEEDS_REPAIR, sentence(cause) + ". Mend that and resume the job, or cancel it.", cause);
    }

    private static String sentence(Throwable error) {
        return (error instanceof SQLException ? String.valueOf(error.getMessage()) : error.toString())
                .replaceFirst("\\.$", "");
    }

    /** Returns the first cause, to be thrown. */
    CopyStopped stop(Throwable cause) {
        stopped.complete(cause instanceof CopyStopped known ? known : explained(cause));
        links.forEach(CopyConnections::reset);
        return stopped.join();
    }

    CopyStopped interrupted() {
        Thread.currentThread().interrupt();
        return stop(new CopyStopped(Reason.CLOSED, "The job was interrupted. It can be resumed."));
    }

    void onStop(Runnable listener) {
        var unused = stopped.thenRun(listener);
    }

    void requireRunning() throws CopyStopped {
        CopyStopped cause = stopped.getNow(null);
        if (cause != null) {
            throw cause;
        }
    }

    /** Throws as soon as the run stops. */
    void pause(Duration time) throws CopyStopped {
        try {
            throw stopped.get(time.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            requireRunning();
        } catch (InterruptedException e) {
            throw interrupted();
        } catch (ExecutionException e) {
            throw stop(e);
        }
    }
}

package io.shardrouter.ddl;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.HomeReplicas;
import io.shardrouter.catalog.LogicalNames;
import io.shardrouter.config.Server;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.Layout;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a router's DDL, one statement at a time across all routers, and finishes what a dead router left half done. */
public final class SchemaChanges implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaChanges.class);
    private static final Duration RECOVERY_INTERVAL = Duration.ofMillis(200);
    private static final Duration ORPHAN_INTERVAL = Duration.ofSeconds(2);
    private static final Duration BUSY_PAUSE = Duration.ofMillis(250);

    /** A wait for the lock is cut into these, so that it can be cancelled. */
    private static final Duration LOCK_ATTEMPT = Duration.ofSeconds(1);

    private static final List<Column> REPORT_COLUMNS = List.of(
            Column.text("Table", 128),
            Column.text("Op", 10),
            Column.text("Msg_type", 10),
            Column.text("Msg_text", 393_216));

    private final JobDatabase database;
    private final TableJobs tableJobs;
    private final Catalog catalog;
    private final Topology topology;
    private final Consumer<CrashPoint> crashPoints;
    /** Lets one thread at a time ask for the catalog's lock, so that waiting statements hold no connection. */
    private final Semaphore turn = new Semaphore(1, true);

    private final Set<PrimaryConnections> running = ConcurrentHashMap.newKeySet();
    private final IndexReconciler reconciler;
    private final ScheduledExecutorService reconciling = Background.scheduler("global-indexes");
    private final ScheduledExecutorService recovery = Background.scheduler("ddl-recovery");

    /** Work for the holder of the catalog's lock. */
    interface LockedWork<T> {
        T run(LockedRun run, PrimaryConnections servers) throws SQLException;
    }

    public SchemaChanges(Catalog catalog, Topology topology) {
        this(new JobDatabase(topology.settings(), topology, catalog), CrashPoint.SURVIVE);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Recovery handles its own failures.
    SchemaChanges(JobDatabase database, Consumer<CrashPoint> crashPoints) {
        this.database = database;
        this.catalog = database.catalog();
        this.topology = database.topology();
        this.tableJobs = new TableJobs(this, database);
        this.crashPoints = crashPoints;
        topology.onOutage(new ReplicaSetState.Outages() {
            @Override
            public void lost(Server server) {
                running.forEach(servers -> servers.abort(server));
            }

            @Override
            public void stalled(Server server) {
                // Heavy DDL can itself make a server slow to answer.
            }
        });
        this.reconciler = new IndexReconciler(catalog, this::watchedConnections, crashPoints);
        long interval = RECOVERY_INTERVAL.toMillis();
        reconciling.scheduleWithFixedDelay(this::reconcile, interval, interval, TimeUnit.MILLISECONDS);
        recovery.scheduleWithFixedDelay(this::recover, interval, interval, TimeUnit.MILLISECONDS);
        long orphans = ORPHAN_INTERVAL.toMillis();
        recovery.scheduleWithFixedDelay(tableJobs::resumeOrphans, orphans, orphans, TimeUnit.MILLISECONDS);
    }

    public TableJobs tableJobs() {
        return tableJobs;
    }

    /**
     * Runs a statement that concerns no temporary table. Blocks; when it returns, every live router uses the new schema.
     * Refusals are thrown as {@link SQLException} too.
     */
    public Rows run(Ddl ddl, Tokens tokens, DdlClient client) throws SQLException {
        Warning pointless = KeySwitch.noteOf(ddl, tokens, catalog);
        if (pointless != null) {
            client.warn(pointless);
            return Rows.of(Outcome.NONE.withWarnings(1));
        }
        boolean maintenance = switch (ddl.kind()) {
            case ANALYZE_TABLE, OPTIMIZE_TABLE, CHECK_TABLE -> true;
            default -> false;
        };
        PrimaryConnections servers = maintenance ? sharedConnections() : watchedConnections();
        try (servers) {
            client.onCancel(servers::cancel);
            DdlOutcome answer =
                    maintenance ? maintain(ddl, tokens, client, servers) : change(ddl, tokens, client, servers);
            return reply(ddl, answer, client);
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        } catch (SQLException e) {
            throw DriverErrors.forClient(e, catalog.names());
        } finally {
            servers.written().forEach(client::wroteOn);
        }
    }

    /**
     * Does now what routers do in the background: builds and retires the global indexes of the tables whose rules were stored.
     * It leaves those that duplicates, a resharding job or a minute of locks hold up. Blocks.
     */
    public void completeIndexes(HomeReplicas.Meanwhile meanwhile) throws SQLException {
        reconciler.runToEnd(Duration.ofSeconds(PrimaryConnections.LOCK_WAIT_SECONDS), meanwhile);
    }

    private void reconcile() {
        if (turn.availablePermits() > 0 && allSetsHavePrimaries()) {
            reconciler.tick();
        }
    }

    private PrimaryConnections watchedConnections() {
        return PrimaryConnections.exclusive(topology, catalog.names(), running);
    }

    /** For work that runs beside other DDL. */
    PrimaryConnections sharedConnections() {
        return PrimaryConnections.shared(topology, running);
    }

    private DdlOutcome maintain(Ddl ddl, Tokens tokens, DdlClient client, PrimaryConnections servers)
            throws SQLException {
        Layout layout = catalog.reload();
        DdlText text = new DdlText(ddl, tokens, layout.schema());
        new Boundaries(text).check(servers.on(layout.home().replicaSet()));
        DdlOutcome answer = new Maintenance(text, layout, servers, catalog.names()).run(client.settings());
        IndexRebuild rebuild = new IndexRebuild(catalog, text);
        if (!rebuild.isNeeded()) {
            return answer;
        }
        Duration patience = Duration.ofSeconds(DdlSettings.lockWaitSeconds(client.settings()));
        long deadline = System.nanoTime() + patience.toNanos();
        awaitTurn(deadline, servers);
        try (CatalogLock lock = awaitLock(deadline, servers)) {
            rebuild.retire(lock, new IndexLifecycle(catalog, lock, servers, patience, crashPoints));
        } finally {
            turn.release();
        }
        reconciler.runToEnd(patience, servers::checkCancelled);
        return rebuild.amend(answer);
    }

    private DdlOutcome change(Ddl ddl, Tokens tokens, DdlClient client, PrimaryConnections servers)
            throws SQLException {
        LockedRun.Result result = runWhenFree(ddl, tokens, client.settings(), servers, false);
        Long job = result.job();
        if (job == null) {
            return result.answer();
        }
        Layout layout = catalog.layout();
        boolean spread =
                !new DdlText(ddl, tokens, layout.schema()).spreadTargets().isEmpty();
        (spread ? layout.locations() : List.of(layout.home()))
                .forEach(location -> servers.written().add(location.replicaSet()));
        return new DdlOutcome(tableJobs.await(job, client), result.answer().warnings(), List.of());
    }

    /** A statement of a job's own, on the table that it has. No row is checked against a foreign key. */
    void runForJob(String sql) throws SQLException {
        Tokens tokens = Lexer.lex(sql, SqlMode.DEFAULT);
        try (PrimaryConnections servers = watchedConnections()) {
            var unused = runWhenFree(
                    (Ddl) Parser.parse(tokens),
                    tokens,
                    SessionSettings.DEFAULT.with("foreign_key_checks", "0"),
                    servers,
                    true);
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        }
    }

    private LockedRun.Result runWhenFree(
            Ddl ddl, Tokens tokens, SessionSettings session, PrimaryConnections servers, boolean ofJob)
            throws SQLException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(DdlSettings.lockWaitSeconds(session));
        while (true) {
            try {
                return locked(deadline, servers, (run, unused) -> {
                    if (run.involvesShards(ddl, tokens)) {
                        finishInterrupted(run);
                    }
                    return run.run(ddl, tokens, session, servers, ofJob);
                });
            } catch (TableBusy e) {
                if (System.nanoTime() - deadline > 0) {
                    throw e;
                }
                servers.heedCancels();
                Waits.pause(BUSY_PAUSE);
                servers.checkCancelled();
            }
        }
    }

    /** Once all that others have left is finished. Refusals are thrown as {@link SQLException} too. */
    <T> T underLock(Duration wait, LockedWork<T> work) throws SQLException {
        try (PrimaryConnections servers = watchedConnections()) {
            return locked(System.nanoTime() + wait.toNanos(), servers, (run, unused) -> {
                finishInterrupted(run);
                return work.run(run, servers);
            });
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        }
    }

    private <T> T locked(long deadline, PrimaryConnections servers, LockedWork<T> work) throws SQLException {
        awaitTurn(deadline, servers);
        try (CatalogLock lock = awaitLock(deadline, servers)) {
            try {
                return work.run(new LockedRun(database, lock, crashPoints), servers);
            } finally {
                // The next holder needs their locks.
                servers.disconnect();
            }
        } finally {
            turn.release();
        }
    }

    private void awaitTurn(long deadline, PrimaryConnections servers) throws SQLException {
        try {
            while (!turn.tryAcquire(LOCK_ATTEMPT.toMillis(), TimeUnit.MILLISECONDS)) {
                servers.checkCancelled();
                if (System.nanoTime() - deadline > 0) {
                    throw CatalogLock.busy(null);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        }
    }

    private CatalogLock awaitLock(long deadline, PrimaryConnections servers) throws SQLException {
        while (true) {
            try {
                return catalog.lock(LOCK_ATTEMPT);
            } catch (SQLException e) {
                if (!ErrorCode.LOCK_WAIT_TIMEOUT.is(e) || System.nanoTime() - deadline > 0) {
                    throw e;
                }
                servers.checkCancelled();
            }
        }
    }

    /** On connections of its own, since another client's statement is not this client's to cancel. */
    private void finishInterrupted(LockedRun run) throws SQLException {
        try (PrimaryConnections servers = watchedConnections()) {
            run.finishInterrupted(servers);
        } catch (SQLException e) {
            throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                    "An earlier change of tables is unfinished, so this one was not begun: " + DriverErrors.message(e));
        }
    }

    private void recover() {
        boolean canFinish = allSetsHavePrimaries();
        if (!catalog.hasAbandonedChange()
                || !(canFinish || catalog.layout().schema().held().drains())
                || !turn.tryAcquire()) {
            return;
        }
        try (CatalogLock lock = catalog.lock(Duration.ZERO)) {
            LockedRun run = new LockedRun(database, lock, crashPoints);
            if (canFinish) {
                finishInterrupted(run);
            } else {
                run.liftHolds();
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A change of tables is running elsewhere, or cannot be finished yet.", e);
        } finally {
            turn.release();
        }
    }

    /** Otherwise recovery would only keep the lock from DDL on home. */
    private boolean allSetsHavePrimaries() {
        return catalog.layout().shards().replicaSets().stream()
                .allMatch(set -> topology.set(set).primary() != null);
    }

    private Rows reply(Ddl ddl, DdlOutcome answer, DdlClient client) {
        for (Warning warning : answer.warnings()) {
            client.warn(warning.withMessage(new LogicalNames(catalog.names()).message(warning.message())));
        }
        int warnings = answer.warnings().size();
        boolean counts = switch (ddl.kind()) {
            case ALTER_TABLE, CREATE_INDEX, DROP_INDEX -> true;

            default -> false;
        };
        String info = counts ? "Records: " + answer.affectedRows() + "  Duplicates: 0  Warnings: " + warnings : "";
        Outcome outcome = new Outcome(answer.affectedRows(), 0, warnings, info, null);
        if (answer.report().isEmpty()) {
            return Rows.of(outcome);
        }
        ClientCharset charset = client.settings().resultCharset();
        List<byte[][]> rows = answer.report().stream()
                .map(message -> Stream.of(message.table(), message.operation(), message.type(), message.text())
                        .map(charset::encode)
                        .toArray(byte[][]::new))
                .toList();
        return Rows.of(REPORT_COLUMNS, rows, outcome);
    }

    @Override
    public void close() {
        Background.stop(reconciling);
        Background.stop(recovery);
        tableJobs.close();
    }
}

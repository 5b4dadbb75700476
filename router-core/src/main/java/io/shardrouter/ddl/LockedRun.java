package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a router does while it holds the {@link CatalogLock}: finish what others left, then run its own statement. */
final class LockedRun {
    private static final Logger LOG = LoggerFactory.getLogger(LockedRun.class);
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(30);
    private static final Duration REPLICA_WAIT_OF_WRITERS = Duration.ofMillis(250);

    private final JobDatabase database;
    private final Catalog catalog;
    private final CatalogLock lock;

    private final Journal journal;
    private final Consumer<CrashPoint> crashPoints;
    private Layout layout;

    /** What became of a statement. If it was left to a job, the answer lacks that job's rows. */
    record Result(DdlOutcome answer, @Nullable Long job) {}

    LockedRun(JobDatabase database, CatalogLock lock, Consumer<CrashPoint> crashPoints) throws SQLException {
        this.database = database;
        this.catalog = database.catalog();
        this.lock = lock;
        this.layout = catalog.layout();
        this.journal = new Journal(lock, catalog.names());
        this.crashPoints = crashPoints;
    }

    /** Throws if a change remains that is neither ended nor stuck. */
    void finishInterrupted(PrimaryConnections servers) throws SQLException {
        List<Journal.Entry> entries = new ArrayList<>(journal.unfinished());
        // A hold stands until its change has ended.
        entries.sort(Comparator.comparing(entry -> entry.change().kind() == Change.Kind.HOLD));
        for (Journal.Entry entry : entries) {
            if (entry.state() == Journal.State.STUCK) {
                continue;
            }
            try {
                new Rollout(catalog, lock, servers, indexes(servers, SessionSettings.DEFAULT), crashPoints, entry)
                        .resume();
            } catch (SQLException e) {
                if (journal.unfinished().stream()
                        .anyMatch(it -> it.id() == entry.id() && it.state() != Journal.State.STUCK)) {
                    throw e;
                }
                LOG.warn(
                        "An interrupted change of {} failed: {}", entry.change().tables(), e.getMessage());
            } finally {
                servers.disconnect();
                // The change may have made or removed rules.
                layout = catalog.layout();
            }
        }
    }

    /** While a replica set is down, a dead router's change cannot be finished, and its hold would keep out the other sets' clients. */
    void liftHolds() throws SQLException {
        journal.removeHolds(null);
        catalog.peers().spreadSchema(lock);
    }

    /** Whether the statement must wait for interrupted changes. One for home alone need not, if a shard is down. */
    boolean involvesShards(Ddl ddl, Tokens tokens) throws SQLException {
        DdlText text = new DdlText(ddl, tokens, layout.schema());
        ServerDefaults defaults = layout.schema().defaults();
        return text.allTables().stream().anyMatch(text::isSpread)
                || CreatePlanner.maySpread(text, catalog)
                || (ddl.name() != null
                        && journal.unfinished().stream()
                                .anyMatch(entry -> entry.change().kind() == Change.Kind.PROGRAMS))
                || text.allTables().stream().map(defaults::fold).anyMatch(journal.busyTables(defaults)::contains);
    }

    CatalogLock lock() {
        return lock;
    }

    Journal journal() {
        return journal;
    }

    TableAdmission tableAdmission(PrimaryConnections servers) {
        return new TableAdmission(database, lock, servers);
    }

    IndexLifecycle indexes(PrimaryConnections servers, SessionSettings session) {
        return new IndexLifecycle(
                catalog, lock, servers, Duration.ofSeconds(DdlSettings.lockWaitSeconds(session)), crashPoints);
    }

    /** @param ofJob whether a job sends it for its own table, as a part of its work */
    Result run(Ddl ddl, Tokens tokens, SessionSettings session, PrimaryConnections servers, boolean ofJob)
            throws SQLException {
        DdlText text = new DdlText(ddl, tokens, layout.schema());
        new Boundaries(text).check(servers.on(layout.home().replicaSet()));
        TableAdmission jobs = tableAdmission(servers);
        Job open = ofJob ? null : jobs.openOn(text.affectedTables());
        if (open != null) {
            if (jobs.isOf(open, text)) {
                return new Result(DdlOutcome.NONE, open.id());
            }
            throw TableBusy.behind(open);
        }
        IndexLifecycle indexes = indexes(servers, session);
        List<Journal.Entry> stuck = stuckOn(text);
        for (Journal.Entry entry : stuck) {
            if (entry.change().homeStatement().equals(text.unqualified())) {
                journal.setState(entry.id(), Journal.State.APPLYING, null);
                return new Result(rollOut(entry, servers, indexes), null);
            }
            if (ddl.kind() != Ddl.Kind.DROP_TABLE && ddl.kind() != Ddl.Kind.TRUNCATE_TABLE) {
                throw Refusal.of(
                        ("An earlier change of %s is only partly applied, because of: %s. Correct that and run it "
                                        + "again, or drop the table. It was: %s")
                                .formatted(
                                        entry.change().tables().get(0),
                                        entry.error(),
                                        entry.change().homeStatement()));
            }
        }
        ChangePlan plan = new ChangePlanner(text, database, layout, servers, session).plan();
        new ProgramCheck(
                        ddl.kind() == Ddl.Kind.CREATE_TABLE || movesRows(plan) ? text.under(plan.rules()) : text,
                        catalog,
                        servers,
                        DdlSettings.forShards(session))
                .run(DdlSettings.sqlMode(session));
        requireNoProgramOnArrivals(text, plan, session, servers);
        crashPoints.accept(CrashPoint.CHANGE_TRIED);
        Rewrite rewrite = plan.rewrite();
        if (rewrite != null && plan.needsJob()) {
            return new Result(new DdlOutcome(0, plan.notes(), List.of()), jobs.alter(text, rewrite, session));
        }
        ProgramRollout programs = new ProgramRollout(catalog, lock, servers, journal, crashPoints);
        DdlOutcome answer = programs.run(text, session);
        if (answer == null) {
            boolean any = !NotLoaded.loading(layout.schema()::programs).all().isEmpty();
            ShardPrograms before = ShardPrograms.of(layout.schema());
            answer = catalog.changingOnly(text.changedTables(), () -> carryOut(plan, text, session, servers, indexes));
            if (any) {
                programs.follow(before, session);
            }
        }
        if (ddl.kind() == Ddl.Kind.DROP_TABLE && plan.change() != null) {
            for (Journal.Entry entry : stuck) {
                journal.remove(entry);
            }
        }
        Change change = plan.change();
        if (change != null && !change.checks().foreignKeys().isEmpty()) {
            // MySQL would have copied the rows to check them.
            long rows = new TableStock(servers, catalog.layout(), text.newName()).rows();
            answer = new DdlOutcome(rows, answer.warnings(), answer.report());
        }
        if (rewrite != null && !ofJob) {
            var unused = jobs.alter(text, rewrite, session);
        }
        for (Warning note : plan.notes()) {
            answer = answer.with(note);
        }
        return new Result(answer, null);
    }

    private static boolean movesRows(ChangePlan plan) {
        Rewrite rewrite = plan.rewrite();
        return rewrite != null && rewrite.has(Rewrite.Trait.MOVES_ROWS);
    }

    /** A program that was made for a table in home would not find its rows on the shards. */
    private void requireNoProgramOnArrivals(
            DdlText text, ChangePlan plan, SessionSettings session, PrimaryConnections servers) throws SQLException {
        for (RuleEdits.Edit edit : plan.rules().edits()) {
            boolean arrives =
                    text.ddl().kind() != Ddl.Kind.CREATE_TABLE && edit.before() == null && edit.after() != null;
            Program program = arrives
                    ? new ProgramCheck(text, catalog, servers, DdlSettings.forShards(session)).naming(edit.table())
                    : null;
            if (program != null) {
                throw Refusal.of("The %s names %s, whose rows would no longer lie in home. Drop it first."
                        .formatted(program, edit.table()));
            }
        }
    }

    private DdlOutcome carryOut(
            ChangePlan plan, DdlText text, SessionSettings session, PrimaryConnections servers, IndexLifecycle indexes)
            throws SQLException {
        Change change = plan.change();
        RowKeeper keeper = new RowKeeper(database, this, servers, text, session);
        if (change == null) {
            DdlOutcome kept = keeper.run(indexes);
            if (kept != null) {
                return kept;
            }
            try (TableHold hold = new TableHold(catalog, lock, servers)) {
                hold.takeFor(text, session, extentOf(text));
                return runOnHome(
                        text.forHome(),
                        plan.uncheckedInHome() ? session.with("foreign_key_checks", "0") : session,
                        servers);
            }
        }
        admitBesideJobs(change, text);
        // A replica set that is down fails the statement here, while nothing has changed.
        for (Shard shard : layout.shards().shards()) {
            servers.on(shard.replicaSet());
        }
        catalog.replicas().require(lock.connection(), REPLICA_WAIT, servers::checkCancelled);
        return new IndexWork(indexes, servers, journal, text, plan, change).around(() -> {
            DdlOutcome kept = keeper.run(indexes);
            if (kept != null) {
                return kept;
            }
            try (TableHold hold = new TableHold(catalog, lock, servers)) {
                hold.takeFor(text, session, extentOf(text));
                if (plan.onlyIfEmpty() && new TableStock(servers, layout, text.target()).any("TRUE")) {
                    throw new TableBusy("Rows keep coming and going in %s. Try again.".formatted(text.target()));
                }
                return runEverywhere(change, servers, indexes);
            }
        });
    }

    /** A split, merge or move takes a new table along. Any other change of the shards' tables must wait for it. */
    private void admitBesideJobs(Change change, DdlText text) throws SQLException {
        JobStore store = new JobStore(lock.connection(), catalog.names());
        // Such a table would be renamed or dropped next.
        boolean joins = change.kind() == Change.Kind.CREATE && !UnfinishedTables.isUnfinished(text.target());
        if (!joins || store.open().stream().noneMatch(job -> job.kind().replacesShards())) {
            JobTables.requireNoneOnShards(
                    lock.connection(), catalog.names(), "A change of sharded or broadcast tables");
        } else if (!store.restartForNewTable()) {
            throw new TableBusy("A job is cutting over to new shards. Try again.");
        }
        // A cut-over needs no lock.
        if (!catalog.reload().shards().shards().equals(layout.shards().shards())) {
            throw new TableBusy("A job has just cut over to new shards. Try again.");
        }
    }

    /** Even after an instant change of columns, MySQL lets no older snapshot read the table. */
    private static TableHold.Extent extentOf(DdlText text) {
        return switch (text.ddl().kind()) {
            case ALTER_TABLE, CREATE_INDEX, TRUNCATE_TABLE, RENAME_TABLE -> TableHold.Extent.TRANSACTIONS;
            default -> TableHold.Extent.TABLES;
        };
    }

    private List<Journal.Entry> stuckOn(DdlText text) throws SQLException {
        List<String> changed = new ArrayList<>(text.changedTables());
        changed.addAll(text.tables(Ddl.Role.LIKE));
        changed.replaceAll(layout.schema().defaults()::fold);
        return journal.unfinished().stream()
                .filter(entry -> entry.state() == Journal.State.STUCK)
                .filter(entry -> entry.change().tables().stream()
                        .map(layout.schema().defaults()::fold)
                        .anyMatch(changed::contains))
                .toList();
    }

    private DdlOutcome runOnHome(String sql, SessionSettings session, PrimaryConnections servers) throws SQLException {
        servers.at(layout.home(), DdlSettings.forHome(session));
        Journal.Entry entry = journal.record(Change.onHome());
        DdlOutcome answer;
        try {
            answer = servers.run(layout.home(), sql);
        } catch (SQLException e) {
            if (!ErrorKind.OUTAGE.covers(e)) {
                journal.remove(entry);
            }
            throw e;
        }
        crashPoints.accept(CrashPoint.HOME_CHANGED);
        journal.removeHolds(entry);
        catalog.peers().spreadSchema(lock);
        return answer;
    }

    private DdlOutcome runEverywhere(Change change, PrimaryConnections servers, IndexLifecycle indexes)
            throws SQLException {
        revokeIds(change);
        servers.checkCancelled();
        Journal.Entry entry = journal.record(change);
        awaitReplica(entry, servers, catalog.layout().schema().held().drains());
        return rollOut(entry, servers, indexes);
    }

    DdlOutcome rollOut(Journal.Entry entry, PrimaryConnections servers, IndexLifecycle indexes) throws SQLException {
        crashPoints.accept(CrashPoint.CHANGE_RECORDED);
        return new Rollout(catalog, lock, servers, indexes, crashPoints, entry).apply();
    }

    void revokeIds(Change change) throws SQLException {
        boolean revoked = false;
        for (String table : change.restartedIds()) {
            if (change.kind() == Change.Kind.CREATE) {
                catalog.ids().remove(lock, table);
            } else if (change.kind() != Change.Kind.DROP) {
                revoked |= catalog.ids().revoke(lock, table);
            }
        }
        if (revoked) {
            catalog.peers().publishSchema(lock);
        }
    }

    /** Writers must not wait for a replica that has fallen behind since it was checked; the sets' copies do instead. */
    private void awaitReplica(Journal.Entry entry, PrimaryConnections servers, boolean writersWait)
            throws SQLException {
        try {
            if (writersWait) {
                var unused = catalog.replicas().awaitIfShared(lock.connection(), REPLICA_WAIT_OF_WRITERS, () -> {});
            } else {
                catalog.replicas().require(lock.connection(), REPLICA_WAIT, servers::checkCancelled);
            }
        } catch (SQLException e) {
            journal.remove(entry);
            throw e;
        }
    }
}

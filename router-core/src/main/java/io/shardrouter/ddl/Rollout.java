package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.rewrite.Attachments;
import io.shardrouter.ddl.rewrite.DirectSwap;
import io.shardrouter.ddl.rewrite.JobSchemas;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.ddl.rewrite.TableSwap;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Takes a recorded change to one of its ends: applied everywhere, undone everywhere, or stuck and reported. During an
 * outage it stays recorded, and any router takes it up again.
 */
final class Rollout {
    private final Catalog catalog;
    private final CatalogLock lock;
    private final Layout layout;
    private final PrimaryConnections servers;
    private final Journal journal;
    private final Consumer<CrashPoint> crashPoints;
    private final Journal.Entry entry;
    private final Change change;
    private final Steps steps;
    private final List<Location> everywhere;
    private final List<Shard> shards;
    private final IndexLifecycle indexes;

    /** Whether the shards may lack triggers or routines once the rules have changed. */
    private boolean programsFollow;

    Rollout(
            Catalog catalog,
            CatalogLock lock,
            PrimaryConnections servers,
            IndexLifecycle indexes,
            Consumer<CrashPoint> crashPoints,
            Journal.Entry entry)
            throws SQLException {
        this.catalog = catalog;
        this.lock = lock;
        this.layout = catalog.layout();
        this.servers = servers;
        this.journal = new Journal(lock, catalog.names());
        this.crashPoints = crashPoints;
        this.entry = entry;
        this.change = entry.change();
        this.steps = new Steps(servers, journal, catalog, crashPoints, entry);
        this.everywhere = layout.locations();
        this.shards =
                change.shardStatement().isEmpty() ? List.of() : layout.shards().shards();
        this.indexes = indexes;
    }

    /** Goes on from where another router stopped. */
    void resume() throws SQLException {
        if (change.kind() == Change.Kind.HOME || change.kind() == Change.Kind.HOLD) {
            // Connecting waits for that router's statement.
            servers.on(layout.home().replicaSet());
            end();
        } else if (change.kind() == Change.Kind.PROGRAMS) {
            new ProgramRollout(catalog, lock, servers, journal, crashPoints).finish(entry);
        } else if (entry.state() == Journal.State.UNDOING) {
            undo(new SQLException(entry.error(), "HY000"));
        } else {
            apply();
        }
    }

    DdlOutcome apply() throws SQLException {
        try (TableHold hold = new TableHold(catalog, lock, servers)) {
            holdAgain(hold);
            return applyHeld();
        }
    }

    private DdlOutcome applyHeld() throws SQLException {
        Map<Location, DdlOutcome> answers = new ConcurrentHashMap<>();
        if (change.undoStatement() == null) {
            servers.ignoreCancels();
        }
        try {
            if (concernsOtherSets()) {
                catalog.changeCopies().begin(lock, entry.id(), layout);
            }
            earlyRules().store(lock, catalog.names());
            if (change.kind() == Change.Kind.SWAP) {
                swap();
            } else {
                applyInPlace(answers);
            }
            checkRows();
        } catch (SQLException e) {
            servers.ignoreCancels();
            throw settle(e);
        }
        servers.ignoreCancels();
        try {
            switchRules();
            restartIds();
            if (programsFollow) {
                new ProgramRollout(catalog, lock, servers, journal, crashPoints).matchHome(entry);
            }
            if (concernsOtherSets()) {
                catalog.changeCopies().end(entry.id(), layout, true);
            }
            end();
        } catch (SQLException e) {
            throw unfinished(e);
        }
        DdlOutcome home = answers.getOrDefault(layout.home(), DdlOutcome.NONE);
        boolean sharded = change.kind() == Change.Kind.ALTER
                && Placement.of(layout.schema().rule(change.tables().get(0))) == Placement.SHARDED;
        return !sharded
                ? home
                : home.plus(layout.shards().shards().stream()
                        .map(shard -> answers.getOrDefault(shard, DdlOutcome.NONE))
                        .toList());
    }

    private void applyInPlace(Map<Location, DdlOutcome> answers) throws SQLException {
        for (boolean onHome : new boolean[] {change.homeFirst(), !change.homeFirst()}) {
            List<? extends Location> locations = onHome ? List.of(layout.home()) : shards;
            if (!onHome
                    && change.kind() == Change.Kind.TRUNCATE
                    && shards.stream().noneMatch(steps::isBegun)) {
                servers.forEach(shards, shard -> servers.at(shard, change.settings()));
                indexes.empty(change.tables().get(0));
            }
            servers.forEach(locations, location -> answers.put(location, steps.apply(location)));
            crashPoints.accept(onHome ? CrashPoint.HOME_CHANGED : CrashPoint.SHARDS_CHANGED);
        }
    }

    private boolean concernsOtherSets() {
        return change.kind() != Change.Kind.SWAP || !shards.isEmpty();
    }

    private void swap() throws SQLException {
        DirectSwap direct =
                DirectSwap.of(change.homeStatement(), layout.schema().defaults());
        boolean triggers = direct == null ? swapCopies() : swapDirectly(direct);
        catalog.replacedTables().record(lock, change.rules().tables());
        boolean otherRules =
                change.rules().edits().stream().anyMatch(edit -> !Objects.equals(edit.before(), edit.after()));
        // A routine needs the shards once a sharded table that it names has come back.
        boolean otherTables = direct != null && direct.kind() == Job.Kind.RESTORE;
        programsFollow = !shards.isEmpty()
                && (triggers
                        || ((otherRules || otherTables)
                                && !NotLoaded.loading(layout.schema()::programs)
                                        .all()
                                        .isEmpty()));
    }

    /** Whether the tables have triggers. */
    private boolean swapDirectly(DirectSwap swap) throws SQLException {
        swap.run(lock.connection(), catalog.names(), layout, servers, change.settings(), crashPoints);
        // Where it is only being made again for home's set, the entries are those of later rows.
        if (swap.kind() == Job.Kind.TRUNCATE && shards.stream().noneMatch(steps::endedBeforePromotion)) {
            indexes.empty(change.rules().tables().get(0));
        }
        return swap.parts().stream()
                .anyMatch(part -> !part.attachments().triggers().isEmpty());
    }

    /** Whether the table has triggers. */
    private boolean swapCopies() throws SQLException {
        long job = Long.parseLong(change.homeStatement());
        JobStore store = new JobStore(lock.connection(), catalog.names());
        Map<String, String> values = store.values(job);
        if (!store.isDecided(job)) {
            // A promotion has lost the decision, while the other sets knew of the swap.
            store.markAsDecided(job);
        }
        Rewrite rewrite = Rewrite.of(values, layout.schema().defaults());
        Attachments attachments = Attachments.of(values);
        new TableSwap(servers, new JobSchemas(catalog.names(), job, rewrite, layout), attachments, crashPoints)
                .run(change.settings());
        return !attachments.triggers().isEmpty();
    }

    /** A name has its rule before home shows a table under it, or a router would take that for one of home's own. */
    private RuleEdits earlyRules() {
        return change.rules()
                .only(edit -> change.kind() == Change.Kind.CREATE
                        || (change.kind() != Change.Kind.SWAP && edit.before() == null && edit.after() != null));
    }

    private void switchRules() throws SQLException {
        if (change.rules().isEmpty()) {
            return;
        }
        List<Shard> changing = layout.shards().shards().stream()
                .filter(shard -> !steps.endedBeforePromotion(shard))
                .toList();
        ShardForeignKeys keys = new ShardForeignKeys(servers, layout, change);
        keys.add(changing, change.settings());
        change.rules().only(edit -> !earlyRules().edits().contains(edit)).store(lock, catalog.names());
        change.rules().moveIndexes(lock, catalog.names());
        if (keys.anyLost() && !change.holdsTables()) {
            catalog.peers().publishSchema(lock);
        }
        keys.drop(changing, change.settings());
    }

    /** Writers keep the new keys from here on, so the rows need to be looked at only once. */
    private void checkRows() throws SQLException {
        if (!change.checks().isEmpty()) {
            journal.removeHolds(null);
            catalog.peers().spreadSchema(lock);
            change.checks().run(indexes, change.tables().get(0), journal.checkpoint(entry.id()), reached -> {
                journal.setCheckpoint(entry.id(), reached);
                crashPoints.accept(CrashPoint.CHUNK_RECORDED);
            });
        }
    }

    /** Decides what becomes of a change that failed, and gives the error for the client. */
    private SQLException settle(SQLException failure) throws SQLException {
        if (change.kind() == Change.Kind.SWAP
                || ErrorKind.OUTAGE.covers(failure)
                || Thread.currentThread().isInterrupted()
                || lock.connection().isClosed()) {
            return unfinished(failure);
        }
        if (!steps.anyBegun()) {
            catalog.changeCopies().end(entry.id(), layout, false);
            if (change.rules().isEmpty()) {
                journal.remove(entry);
            } else {
                earlyRules().reversed().store(lock, catalog.names());
                end();
            }
            return failure;
        }
        if (change.undoStatement() != null) {
            journal.setState(entry.id(), Journal.State.UNDOING, DriverErrors.message(failure));
            crashPoints.accept(CrashPoint.UNDO_RECORDED);
            undo(failure);
            return failure;
        }
        return ErrorKind.PASSING.covers(failure) ? unfinished(failure) : stuck(failure);
    }

    private void undo(SQLException cause) throws SQLException {
        String statement = change.undoStatement();
        try (TableHold hold = new TableHold(catalog, lock, servers)) {
            holdAgain(hold);
            // Without one, the change had failed at its first step, and a promotion has brought its record back.
            if (statement != null) {
                undoOnHome(statement);
                String onShards = Objects.requireNonNullElse(change.shardUndoStatement(), statement);
                servers.forEach(shards, shard -> steps.undo(shard, onShards));
            }
            earlyRules().reversed().store(lock, catalog.names());
            catalog.changeCopies().end(entry.id(), layout, false);
        } catch (SQLException e) {
            throw ErrorKind.PASSING.covers(e)
                    ? DriverErrors.extend(
                            cause, "The change is still being undone on some shards: " + DriverErrors.message(e))
                    : stuck(cause);
        }
        end();
    }

    /** First, so that routers stop counting on a key before the shards lose it. */
    private void undoOnHome(String statement) throws SQLException {
        if (change.kind() == Change.Kind.CREATE || !steps.isBegun(layout.home())) {
            steps.undo(layout.home(), statement);
            return;
        }
        indexes.forgetOrphaned(change.tables());
        steps.undo(layout.home(), statement);
        catalog.peers().publishSchema(lock);
        indexes.forgetOrphaned(change.tables());
    }

    private SQLException unfinished(SQLException cause) {
        // A router must not keep a definition that home no longer has.
        if (steps.isBegun(layout.home())) {
            try {
                catalog.peers().publishSchema(lock);
            } catch (SQLException alsoFailed) {
                cause.addSuppressed(alsoFailed);
            }
        }
        return DriverErrors.extend(cause, "The change is recorded, and a router will finish it as soon as it can.");
    }

    private SQLException stuck(SQLException cause) throws SQLException {
        if (change.kind() == Change.Kind.TRUNCATE) {
            // Some rows have outlived their entries.
            indexes.store()
                    .setDue(
                            change.tables().stream()
                                    .map(layout.schema().defaults()::fold)
                                    .toList(),
                            true);
            indexes.forget(indexes.indexesOf(change.tables()));
        }
        journal.setState(entry.id(), Journal.State.STUCK, DriverErrors.message(cause));
        catalog.peers().publishSchema(lock);
        String lacking = everywhere.stream()
                .filter(location -> !steps.isBegun(location))
                .limit(10)
                .map(Location::name)
                .collect(Collectors.joining(", "));
        return DriverErrors.extend(
                cause,
                "The change is partly applied and cannot be undone; it is missing on " + lacking
                        + ". Correct the cause and run the same statement again, or drop the table.");
    }

    /** Each copy's own counter is above every id that it ever held, and obeys TRUNCATE and AUTO_INCREMENT = n. */
    private void restartIds() throws SQLException {
        for (String table : change.restartedIds()) {
            if (change.kind() == Change.Kind.CREATE) {
                continue;
            }
            String inHome = change.kind() == Change.Kind.DROP ? null : createStatement(layout.home(), table);
            if (inHome == null
                    || !inHome.contains(" AUTO_INCREMENT")
                    || Placement.of(change.rules().appliedTo(layout.schema()).rule(table)) != Placement.SHARDED) {
                catalog.ids().remove(lock, table);
                continue;
            }
            long next = 1;
            for (Location location : everywhere) {
                long counter = TableReader.counterOf(String.valueOf(createStatement(location, table)));
                next = Long.compareUnsigned(counter, next) > 0 ? counter : next;
            }
            catalog.ids().restart(lock, table, next - 1);
        }
    }

    private @Nullable String createStatement(Location location, String table) throws SQLException {
        return new TableReader(servers.at(location, TableReader.PLAIN_SESSION), location.schema())
                .createStatement(table);
    }

    private void end() throws SQLException {
        if (change.holdsTables() || isHeld()) {
            journal.removeHolds(entry);
            catalog.peers().spreadSchema(lock);
        } else {
            catalog.peers().publishSchema(lock);
            journal.remove(entry);
        }
    }

    /** By this router, or by one that died. */
    private boolean isHeld() {
        return catalog.layout().schema().held().drains();
    }

    /** For an {@code ALTER} that is taken up again or undone, after its hold has ended. */
    private void holdAgain(TableHold hold) throws SQLException {
        if (change.kind() == Change.Kind.ALTER && !change.holdsTables() && !isHeld()) {
            String seconds = Sql.string(servers.at(layout.home(), change.settings()), "SELECT @@lock_wait_timeout");
            hold.take(
                    new IdleTables(servers, layout, change.tables()),
                    Duration.ofSeconds(Long.parseLong(Objects.requireNonNull(seconds))),
                    TableHold.Extent.TRANSACTIONS);
        }
    }
}

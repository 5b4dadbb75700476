package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.ImportSupport;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.CopyChecks;
import io.shardrouter.ddl.rewrite.Rewrite;
import io.shardrouter.ddl.rewrite.TableVersion;
import io.shardrouter.job.DiskSpace;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks and records the jobs that copy one table, for the holder of the catalog's lock. */
final class TableAdmission {
    private static final int LONGEST_COMMAND = 200;

    private final JobDatabase database;
    private final Catalog catalog;
    private final CatalogLock lock;
    private final PrimaryConnections servers;
    private final JobStore store;
    private final Layout layout;

    TableAdmission(JobDatabase database, CatalogLock lock, PrimaryConnections servers) {
        this.database = database;
        this.catalog = database.catalog();
        this.lock = lock;
        this.servers = servers;
        this.store = new JobStore(lock.connection(), catalog.names());
        this.layout = catalog.layout();
    }

    /** The open job that copies one of these tables, or a parent or child of one, also a parent that it is to get. */
    @Nullable
    Job openOn(Collection<String> tables) throws SQLException {
        TableReader home = new TableReader(lock.connection(), layout.home().schema());
        for (Job job : store.open()) {
            if (job.kind().copiesTable()) {
                Set<String> tied = Scratch.withRelatives(home, job.tables());
                rewriteOf(job).after().keys().forEach(key -> tied.add(key.parentTable()));
                if (!Collections.disjoint(folded(tied), folded(tables))) {
                    return job;
                }
            }
        }
        return null;
    }

    private List<String> folded(Collection<String> tables) {
        return tables.stream().map(layout.schema().defaults()::fold).toList();
    }

    /** Whether the job was started by this very statement. */
    boolean isOf(Job job, DdlText text) throws SQLException {
        return text.unqualified().equals(store.values(job.id()).get("statement"));
    }

    /** For an {@code ALTER} that is yet to be made by copying, or has been made in place. */
    long alter(DdlText text, Rewrite rewrite, SessionSettings session) throws SQLException {
        String statement = text.unqualified();
        String command = statement.replaceAll("\\s+", " ");
        boolean made = rewrite.has(Rewrite.Trait.MADE_IN_PLACE);
        if (!made) {
            requireFitServers(rewrite);
        }
        return Sql.transaction(lock.connection(), () -> {
            long id = add(
                    Job.Kind.ALTER,
                    command.length() > LONGEST_COMMAND ? command.substring(0, LONGEST_COMMAND) + "..." : command,
                    rewrite);
            store.put(id, "statement", statement);
            store.putAll(id, TableJobValues.ofSession(session));
            if (made) {
                store.finishAtOnce(id, database.settings().reshard().keepRetired());
            }
            return id;
        });
    }

    @Nullable
    Job place(String table, Placement placement, @Nullable String shardKey) throws SQLException {
        String command = "place " + table + " "
                + switch (placement) {
                    case SHARDED -> "--shard-key " + shardKey;
                    case BROADCAST -> "--broadcast";
                    case HOME -> "--home";
                };
        Job open = openOn(List.of(table));
        if (open != null && open.command().equalsIgnoreCase(command)) {
            return open;
        }
        requireFree(command, open, table);
        Rewrite rewrite = planner().placing(table, placement, shardKey);
        if (rewrite == null) {
            return null;
        }
        requireFitServers(rewrite);
        return store.get(Sql.transaction(lock.connection(), () -> add(Job.Kind.PLACE, command, rewrite)));
    }

    Job undo(Job job) throws SQLException {
        Optional<Job> known = store.historyFrom(job.id()).undoToRun(job.id());
        if (known.isPresent()) {
            return known.get();
        }
        Rewrite made = rewriteOf(job);
        requireFree(job.undoCommand(), openOn(made.tables()), made.after().name());
        Rewrite back = planner().reversing(made, job);
        requireFitServers(back);
        return store.get(Sql.transaction(lock.connection(), () -> {
            long id = add(job.kind(), job.undoCommand(), back);
            store.markAsUndo(id, job);
            return id;
        }));
    }

    /** For a job that copies the rows which another has kept. */
    Job restore(Job job, Rewrite back) throws SQLException {
        requireFitServers(back);
        return store.get(Sql.transaction(lock.connection(), () -> {
            long id = add(back.before().exists() ? Job.Kind.REFILL : Job.Kind.RESTORE, job.undoCommand(), back);
            store.markAsUndo(id, job);
            return id;
        }));
    }

    /** Throws if unfinished work has the table, or a parent that it is to have. */
    void requireFree(String command, Rewrite rewrite) throws SQLException {
        List<String> tables = new ArrayList<>(rewrite.tables());
        rewrite.after().keys().forEach(key -> tables.add(key.parentTable()));
        requireFree(command, openOn(tables), rewrite.after().name());
    }

    List<String> lossesOfUndo(Job job) throws SQLException {
        return planner().lossesOfReversing(rewriteOf(job));
    }

    private Rewrite rewriteOf(Job job) throws SQLException {
        return Rewrite.of(store.values(job.id()), layout.schema().defaults());
    }

    private RewritePlanner planner() {
        return new RewritePlanner(catalog, layout, servers);
    }

    private void requireFree(String command, @Nullable Job open, String table) throws SQLException {
        List<String> problems = new ArrayList<>();
        if (open != null) {
            problems.add(String.valueOf(TableBusy.behind(open).getMessage()));
        }
        if (new Journal(lock, catalog.names())
                .busyTables(layout.schema().defaults())
                .containsAll(folded(List.of(table)))) {
            problems.add("A change of %s is only partly applied. Correct its cause, and run its statement again."
                    .formatted(table));
        }
        JobErrors.stopOn("Cannot " + command, problems);
    }

    private void requireFitServers(Rewrite rewrite) throws SQLException {
        if (store.isReadOnly()) {
            throw ErrorCode.SCHEMA_READ_ONLY.error(
                    "Schema '%s' is in read only mode.".formatted(layout.home().schema()));
        }
        List<String> problems = new CopyChecks(database)
                .ofSources(rewrite.before().holders(layout).stream()
                        .map(Location::replicaSet)
                        .toList());
        if (!problems.isEmpty()) {
            throw Refusal.of("This change copies %s while writers go on, and follows the binary log for that. %s"
                    .formatted(rewrite.before().name(), String.join(" ", problems)));
        }
        requireNoHiddenTrigger(rewrite.before());
    }

    /** One that the account may not see would stop the swap when it is too late. This statement tells, and changes nothing. */
    private void requireNoHiddenTrigger(TableVersion table) throws SQLException {
        Connection home = servers.on(layout.home().replicaSet());
        if (!table.exists()
                || ImportSupport.missingGrants(home, catalog.names(), List.of("TRIGGER"), List.of())
                        .isEmpty()) {
            return;
        }
        try (Scratch scratch =
                        new Scratch(servers, layout, catalog.names(), DdlSettings.forShards(SessionSettings.DEFAULT));
                TableHold hold = new TableHold(catalog, lock, servers)) {
            scratch.clear();
            hold.takeInTurns(
                    new IdleTables(servers, layout, List.of(table.name())),
                    SessionSettings.DEFAULT,
                    TableHold.Extent.TABLES);
            Sql.execute(
                    home,
                    "RENAME TABLE %1$s TO %2$s, %2$s TO %1$s"
                            .formatted(
                                    Quote.name(layout.home().schema(), table.name()),
                                    Quote.name(scratch.schema(), table.name())));
        } catch (SQLException e) {
            if (!ErrorCode.TRG_IN_WRONG_SCHEMA.is(e)) {
                throw e;
            }
            throw Refusal.of(
                    "This change copies %s, which has a trigger that the router's account may not see. Grant it TRIGGER."
                            .formatted(table.name()));
        }
    }

    private long add(Job.Kind kind, String command, Rewrite rewrite) throws SQLException {
        long id = store.add(kind, command, null, List.of(), List.of());
        store.nameTables(id, folded(rewrite.tables()));
        store.putAll(id, rewrite.stored());
        if (!rewrite.has(Rewrite.Trait.MADE_IN_PLACE)) {
            new DiskSpace(database).reserve(store, id, bytesNeeded(rewrite));
        }
        return id;
    }

    /** By replica set. Rows that move are taken to spread evenly over the key space. */
    private Map<String, Long> bytesNeeded(Rewrite rewrite) throws SQLException {
        TableStock stock = new TableStock(servers, layout, rewrite.before().name());
        if (!rewrite.has(Rewrite.Trait.MOVES_ROWS)) {
            return stock.bytesBySet(rewrite.before().holders(layout));
        }
        List<Location> sources = new ArrayList<>(rewrite.before().owners(layout));
        sources.addAll(rewrite.kept().owners(rewrite.after().placement()));
        long all = stock.bytesBySet(sources).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        Map<String, Long> bytes = new HashMap<>();
        for (Location location : rewrite.after().holders(layout)) {
            double share = rewrite.after().placement() == Placement.SHARDED && location instanceof Shard shard
                    ? ((shard.range().last() - shard.range().first()) >>> 1) / (double) Long.MAX_VALUE
                    : 1;
            bytes.merge(location.replicaSet(), (long) (all * share), Long::sum);
        }
        return bytes;
    }
}

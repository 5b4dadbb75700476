package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.JobTables;
import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.catalog.ShardPrograms;
import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.HeldTables;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the shards' triggers and routines in step with home's. A shard gets one only after all routers know of it, and
 * loses it before they forget it. Home alone decides, so an interrupted change is finished by making the shards match.
 */
record ProgramRollout(
        Catalog catalog,
        CatalogLock lock,
        PrimaryConnections servers,
        Journal journal,
        Consumer<CrashPoint> crashPoints) {
    private static final Duration REPLICA_WAIT = Duration.ofSeconds(30);
    private static final Duration REPLICA_WAIT_OF_WRITERS = Duration.ofMillis(750);

    /** The programs after a statement that makes or drops one; null for any other, and if home will make nothing. */
    static @Nullable Programs after(DdlText text, String sqlMode) throws SQLException {
        Ddl ddl = text.ddl();
        if (ddl.name() == null) {
            return null;
        }
        Programs now = NotLoaded.loading(text.schema()::programs);
        String name = ddl.name().name().text();
        Program defined = Program.definedBy(ddl, text.tokens(), sqlMode);
        if (defined == null) {
            return ddl.kind().name().startsWith("DROP") ? now.without(Program.kindIn(ddl), name) : null;
        }
        return ddl.kind() == Ddl.Kind.ALTER_EVENT || now.find(defined.kind(), name) == null ? now.with(defined) : null;
    }

    /** Null, with nothing done, if the shards stay as they are. */
    @Nullable
    DdlOutcome run(DdlText text, SessionSettings session) throws SQLException {
        Programs planned = after(text, DdlSettings.sqlMode(session));
        if (planned == null) {
            return null;
        }
        ShardPrograms wanted = ShardPrograms.of(text.schema().with(planned));
        ShardPrograms present = ShardPrograms.of(text.schema());
        if (wanted.matches(present)) {
            return null;
        }
        Ddl ddl = text.ddl();
        boolean creates = ddl.body() != null;
        Layout layout = catalog.layout();
        JobTables.requireNoneOnShards(
                lock.connection(), catalog.names(), "A change of the shards' triggers or routines");
        List<String> notes = new ArrayList<>();
        for (String set : layout.shards().shards().stream()
                .map(Shard::replicaSet)
                .distinct()
                .toList()) {
            Connection primary = servers.on(set);
            List<String> obstacles = creates ? wanted.obstaclesToAny(primary, set) : List.of();
            if (!obstacles.isEmpty() && !wanted.obstacles(primary, set).isEmpty()) {
                throw Refusal.of(String.join(" ", wanted.obstacles(primary, set)));
            }
            obstacles.forEach(obstacle -> notes.add(
                    "This function will fail in statements on sharded tables. " + obstacle + " Then create it anew."));
        }
        String undo = creates
                ? "DROP %s IF EXISTS %s"
                        .formatted(
                                Program.kindIn(ddl),
                                Quote.name(Objects.requireNonNull(ddl.name())
                                        .name()
                                        .text()))
                : null;
        boolean isTrigger = Program.kindIn(ddl) == Program.Kind.TRIGGER;
        Journal.Entry entry;
        DdlOutcome answer;
        try (TableHold hold = new TableHold(catalog, lock, servers)) {
            if (isTrigger) {
                catalog.replicas().require(lock.connection(), REPLICA_WAIT, servers::checkCancelled);
                hold.takeFor(text, session, TableHold.Extent.TABLES);
            } else if (creates && !present.needed().containsAll(wanted.needed())) {
                // A router that has yet to hear of it would send its calls to home's empty tables.
                hold.takeNames(List.of(HeldTables.ROUTINES));
            }
            entry = journal.record(change(undo, DdlSettings.forShards(session)));
            crashPoints.accept(CrashPoint.CHANGE_RECORDED);
            try {
                if (!creates) {
                    putOnShards(wanted, entry);
                    crashPoints.accept(CrashPoint.SHARDS_CHANGED);
                }
                servers.at(layout.home(), DdlSettings.forHome(session));
                answer = servers.run(layout.home(), text.forHome());
                crashPoints.accept(CrashPoint.HOME_CHANGED);
            } catch (SQLException e) {
                if (creates && !ErrorKind.OUTAGE.covers(e)) {
                    journal.remove(entry);
                    throw e;
                }
                throw ErrorKind.OUTAGE.covers(e) ? unfinished(e) : restore(entry, e);
            }
            if (isTrigger) {
                finish(entry, true);
            }
        }
        if (!isTrigger) {
            finish(entry);
        }
        for (String note : notes) {
            answer = answer.with(new Warning("Note", Refusal.CODE, note));
        }
        return answer;
    }

    /** After a change of tables or views, by which a routine may have come to need the shards. */
    void follow(ShardPrograms before, SessionSettings session) throws SQLException {
        if (!ShardPrograms.of(catalog.layout().schema()).matches(before)) {
            finish(journal.record(change(null, DdlSettings.forShards(session))));
        }
    }

    private static Change change(@Nullable String undo, String settings) {
        return new Change(Change.Kind.PROGRAMS, true, "", "", undo, settings, List.of(), List.of());
    }

    /** Makes the shards match home. If they cannot take a new program, home drops it again. */
    void finish(Journal.Entry entry) throws SQLException {
        finish(entry, false);
    }

    /** {@code held}: no write can set the program off meanwhile, and writers wait. */
    private void finish(Journal.Entry entry, boolean held) throws SQLException {
        // Connecting waits for the statement of a router that died.
        servers.on(catalog.layout().home().replicaSet());
        try {
            catalog.peers().publishSchema(lock);
            catalog.replicas()
                    .require(lock.connection(), held ? REPLICA_WAIT_OF_WRITERS : REPLICA_WAIT, servers::checkCancelled);
            if (!held) {
                catalog.peers().awaitOlderWrites(lock, servers::checkCancelled);
            }
            putOnShards(ShardPrograms.of(catalog.layout().schema()), entry);
        } catch (SQLException e) {
            throw ErrorKind.OUTAGE.covers(e) ? unfinished(e) : restore(entry, e);
        }
        journal.remove(entry);
    }

    /** Within a change that holds its tables, once home and the rules are as they are to be. */
    void matchHome(Journal.Entry entry) throws SQLException {
        catalog.peers().publishSchema(lock);
        putOnShards(ShardPrograms.of(catalog.layout().schema()), entry);
    }

    private SQLException restore(Journal.Entry entry, SQLException cause) throws SQLException {
        servers.ignoreCancels();
        try {
            String undo = entry.change().undoStatement();
            if (undo != null) {
                Sql.execute(servers.at(catalog.layout().home(), entry.change().settings()), undo);
            }
            Schema schema = catalog.reload().schema();
            Programs inHome = new ProgramReader(
                            servers.on(catalog.layout().home().replicaSet()), schema.database())
                    .all(schema.defaults());
            putOnShards(ShardPrograms.of(schema.with(inHome)), entry);
        } catch (SQLException e) {
            if (ErrorKind.PASSING.covers(e)) {
                return unfinished(cause);
            }
            cause.addSuppressed(e);
        }
        catalog.peers().publishSchema(lock);
        journal.remove(entry);
        return cause;
    }

    private void putOnShards(ShardPrograms programs, Journal.Entry entry) throws SQLException {
        servers.forEach(catalog.layout().shards().shards(), shard -> {
            servers.checkCancelled();
            servers.written().add(shard.replicaSet());
            programs.putOn(servers.at(shard, entry.change().settings()), shard.schema());
        });
    }

    private static SQLException unfinished(SQLException cause) {
        return DriverErrors.extend(cause, "The change is recorded, and a router will settle it as soon as it can.");
    }
}

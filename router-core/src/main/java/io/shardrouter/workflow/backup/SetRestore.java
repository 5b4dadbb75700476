package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Server;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.GtidSet;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Brings one replica set to a restore point. If an earlier restore got it there, it is kept; otherwise it starts over. */
final class SetRestore {
    /** Of a smaller load, the speed says more about its tables than about its bytes. */
    private static final long LEAST_MEASURED_BYTES = 64 << 20;

    private static final Pattern XID =
            Pattern.compile("X'(\\p{XDigit}*)',X'(\\p{XDigit}*)'," + PreparedBranches.FORMAT);

    final Target target;
    private final Crew crew;
    private final Folder folder;
    private final Manifest.SetBackup backup;
    private final Definitions copy;
    private final OwnSchemas own;
    private final Progress progress;
    private final DeferredEvents events = new DeferredEvents();
    private final LogApplier applier;
    private final LogReplay replay;
    private final LaterIds laterIds;
    private final List<String> warnings = new ArrayList<>();
    private Marker.State state = new Marker.State("", Marker.Stage.LOADING, 0);

    /** Whether a transaction across sets has committed. */
    interface Decisions {
        boolean hasCommitted(String id, String coordinator) throws SQLException;
    }

    /** Changes nothing. */
    SetRestore(
            Crew crew,
            Folder folder,
            Manifest manifest,
            Definitions copy,
            Target target,
            GtidSet upTo,
            Progress progress)
            throws SQLException {
        this.crew = crew;
        this.folder = folder;
        this.backup = manifest.set(target.set.name());
        this.copy = copy;
        this.own = new OwnSchemas(manifest.databases);
        this.target = target;
        this.progress = progress;
        this.applier = new LogApplier(crew, server(), own, events);
        this.replay = new LogReplay(folder, copy, upTo, applier);
        this.laterIds = new LaterIds(target.primary, own);
        warnings.addAll(copy.warnings);
        target.requireFit(backup, copy);
    }

    /** Once the files are verified, since it sends the start of one. Changes nothing. */
    void requireMayReplay() throws SQLException, IOException {
        try {
            applier.format(LogReplay.format(folder, backup.logs().get(0)));
        } catch (SQLException e) {
            throw ErrorKind.DENIED.covers(e)
                    ? new SQLException(
                            "The router's account on %s may not replay a binlog. GRANT it REPLICATION_APPLIER ON *.*."
                                    .formatted(server()),
                            e)
                    : e;
        }
    }

    private Server server() {
        return target.primary.server();
    }

    /** Takes over where an earlier restore of the same plan has got. With {@code done}, that has taken its marker away. */
    void begin(String plan, boolean done) throws SQLException {
        Marker.State found = target.marker.read();
        state = found != null && found.plan().equals(plan)
                ? found
                : new Marker.State(plan, done && found == null ? Marker.Stage.SETTLED : Marker.Stage.LOADING, 0);
        target.marker.create();
        target.primary.execute(target.marker.writeSql(state));
    }

    private boolean isLoading() {
        return state.stage() == Marker.Stage.LOADING;
    }

    boolean isSettled() {
        return state.stage().isSettled();
    }

    boolean hasCaughtUp() {
        return state.stage() == Marker.Stage.CAUGHT_UP;
    }

    List<StoredFile> files() {
        return Stream.concat(copy.files().stream(), backup.logs().stream()).toList();
    }

    long rowBytes() {
        return isLoading() ? copy.files().stream().mapToLong(StoredFile::bytes).sum() : 0;
    }

    long logBytes() {
        return backup.logs().stream().mapToLong(StoredFile::bytes).sum();
    }

    long speed() {
        return state.speed();
    }

    List<String> warnings() {
        return warnings;
    }

    /** By database and table, the highest id that was stored after the point. */
    Map<String, Map<String, Long>> laterIds() {
        return laterIds.highest();
    }

    void load(int threads) throws SQLException, IOException {
        if (!isLoading()) {
            progress.note("Replica set %s is loaded already.".formatted(target.set.name()));
            return;
        }
        target.clear(own);

        for (Definitions.SchemaCopy schema : copy.schemas) {
            target.primary.execute("CREATE SCHEMA %s COLLATE %s%s"
                    .formatted(
                            Quote.name(schema.name()),
                            Quote.name(schema.collation()),
                            schema.encryption().equals("YES") ? " ENCRYPTION 'Y'" : ""));
        }
        try (Connection ddl = crew.jdbc(server())) {
            // The defaults of a table that exists need not be valid in a strict mode.
            Sql.execute(ddl, TableReader.PLAIN_SESSION + ", sql_mode = 'ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'");
            for (Definitions.TableCopy table : copy.tables) {
                ddl.setCatalog(table.schema());
                Sql.execute(ddl, table.create());
            }
            long start = System.nanoTime();
            loadRows(threads);
            long bytes = bytesOnDisk();
            state = new Marker.State(
                    state.plan(),
                    state.stage(),
                    bytes < LEAST_MEASURED_BYTES ? 0 : (long) (bytes * 1e9 / (System.nanoTime() - start)));
            createPrograms(ddl);
        }
        for (Definitions.SchemaCopy schema : copy.schemas) {
            if (schema.readOnly()) {
                target.primary.execute("ALTER SCHEMA " + Quote.name(schema.name()) + " READ ONLY = 1");
            }
        }
    }

    private void loadRows(int threads) throws SQLException, IOException {
        // Each table's first file, then each one's second: tables fill fastest from their start, and apart from each
        // other.
        Queue<Map.Entry<Definitions.TableCopy, Definitions.Part>> waiting = new ConcurrentLinkedQueue<>();
        List<Definitions.TableCopy> tables = new ArrayList<>(copy.tables);
        Collections.reverse(tables);
        for (int index = 0; !tables.isEmpty(); index++) {
            int part = index;
            tables.removeIf(table -> table.parts().size() <= part);
            tables.forEach(table -> waiting.add(Map.entry(table, table.parts().get(part))));
        }
        crew.forEach(
                IntStream.range(0, Math.min(threads, waiting.size())).boxed().toList(), worker -> {
                    try (Channel channel = crew.connect(server())) {
                        channel.execute(
                                "SET transaction_isolation = 'READ-COMMITTED', innodb_lock_wait_timeout = 3600");
                        RowLoad load = new RowLoad(folder, channel, progress);
                        for (var next = waiting.poll(); next != null; next = waiting.poll()) {
                            load.run(next.getKey(), next.getValue());
                        }
                    }
                });
        // The optimizer, and the budget, would otherwise take the tables for empty at first.
        for (Definitions.TableCopy table : copy.tables) {
            if (table.parts().stream().mapToLong(part -> part.file().bytes()).sum() > RowLoad.PART_BYTES) {
                target.primary.execute("ANALYZE TABLE " + table.sql());
            }
        }
    }

    private long bytesOnDisk() throws SQLException {
        long[] bytes = {0};
        target.primary.query(
                "SELECT table_schema, data_length + index_length FROM information_schema.tables WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')",
                row -> bytes[0] += row.number(1));
        return bytes[0];
    }

    private void createPrograms(Connection ddl) throws SQLException {
        List<Definitions.ProgramCopy> views = new ArrayList<>();
        for (Definitions.ProgramCopy it : copy.programs) {
            switch (it.program().kind()) {
                case VIEW -> views.add(it);
                case EVENT ->
                    events.add(
                            new LoggedText.OfEvent(
                                    "CREATE", it.schema(), it.program().name()),
                            () -> createEvent(it));
                default -> create(ddl, it);
            }
        }
        // A view may need another, so those that fail are tried again for as long as any succeeds.
        for (int before = views.size() + 1; views.size() < before; ) {
            before = views.size();
            for (Definitions.ProgramCopy view : List.copyOf(views)) {
                try {
                    create(ddl, view);
                    views.remove(view);
                } catch (SQLException e) {
                    if (!ErrorKind.OLD_LAYOUT.covers(e)
                            && !ErrorCode.DOES_NOT_EXIST.is(e)
                            && !ErrorCode.VIEW_INVALID.is(e)) {
                        throw e;
                    }
                }
            }
        }
        for (Definitions.ProgramCopy view : views) {
            // It is as broken as it was, and there for a logged statement that drops or replaces it.
            String gone = Quote.name(view.schema(), "~gone");
            Sql.execute(ddl, "CREATE TABLE " + gone + " (gone INT PRIMARY KEY)");
            Sql.execute(
                    ddl,
                    "CREATE VIEW %s AS SELECT gone FROM %s"
                            .formatted(Quote.name(view.schema(), view.program().name()), gone));
            Sql.execute(ddl, "DROP TABLE " + gone);
            warnings.add("The %s used something that was gone, and stays invalid. It was: %s"
                    .formatted(view.program(), view.program().create()));
        }
    }

    private static void create(Connection ddl, Definitions.ProgramCopy it) throws SQLException {
        ddl.setCatalog(it.schema());
        it.program().createOn(ddl);
    }

    private void createEvent(Definitions.ProgramCopy event) throws SQLException {
        try (Connection ddl = crew.jdbc(server())) {
            // MySQL would drop one that has come due since.
            Sql.execute(ddl, "SET timestamp = " + copy.takenAt.getEpochSecond());
            create(ddl, event);
        }
    }

    void replay() throws SQLException, IOException {
        replay.run(backup.logs(), isLoading(), laterIds, progress);
        if (isLoading()) {
            events.run();
            state = new Marker.State(state.plan(), Marker.Stage.REPLAYED, state.speed());
            target.primary.execute(target.marker.writeSql(state));
        }
    }

    /** Once all sets are replayed: commits the prepared branches whose transactions were decided. */
    void settle(Decisions decisions) throws SQLException, IOException {
        if (isSettled()) {
            return;
        }
        for (String xid : replay.prepared()) {
            Matcher ours = XID.matcher(xid);
            if (ours.matches() && decisions.hasCommitted(text(ours.group(1)), text(ours.group(2)))) {
                replay.commit(xid);
            }
        }
        state = new Marker.State(state.plan(), Marker.Stage.SETTLED, state.speed());
        applier.execute(target.marker.writeSql(state).getBytes(StandardCharsets.UTF_8));
        applier.commit();
    }

    /** Once it is settled: runs the statements of each shard's schema. It stops at one that the restored rows do not allow. */
    void catchUp(Map<String, List<StatementEvent>> ddl) throws SQLException {
        for (Map.Entry<String, List<StatementEvent>> shard : ddl.entrySet()) {
            for (StatementEvent statement : shard.getValue()) {
                try {
                    applier.runIn(shard.getKey(), statement, new LoggedText(statement));
                } catch (SQLException e) {
                    if (ErrorKind.OUTAGE.covers(e)) {
                        throw e;
                    }
                    progress.note(
                            "%s cannot repeat the DDL since the backup: %s".formatted(shard.getKey(), e.getMessage()));
                    return;
                }
            }
        }
        state = new Marker.State(state.plan(), Marker.Stage.CAUGHT_UP, state.speed());
        target.primary.execute(target.marker.writeSql(state));
    }

    private static String text(String hex) {
        return new String(HexFormat.of().parseHex(hex), StandardCharsets.UTF_8);
    }
}

package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.CreatedDatabases;
import io.shardrouter.catalog.DatabaseRecords;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.config.Server;
import io.shardrouter.config.Units;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Copies one replica set's schemas from one snapshot. DDL and cut-overs go on meanwhile. If one of them replaces a table that
 * is yet to be read, the copy begins again; from the third try on, DDL waits for it.
 */
final class SetCopy {
    private static final int FREE_TRIES = 2;
    private static final int REPLICA_TRIES = 6;
    private static final int MOST_TRIES = 12;
    private static final Duration LONGEST_PREPARED = Duration.ofSeconds(30);

    private final Sources sources;
    private final Topology topology;
    private final Folder folder;
    private final Manifest manifest;
    private final Progress progress;
    private final OwnSchemas own;
    private final DdlPause ddl;
    private final int threads;
    private final Queue<StoredFile> written = new ConcurrentLinkedQueue<>();

    SetCopy(Sources sources, Folder folder, Manifest manifest, Progress progress, DdlPause ddl, int threads) {
        this.sources = sources;
        this.topology = sources.crew().topology();
        this.folder = folder;
        this.manifest = manifest;
        this.progress = progress;
        this.own = new OwnSchemas(manifest.databases);
        this.ddl = ddl;
        this.threads = threads;
    }

    Manifest.SetBackup run(String lineage) throws SQLException, IOException {
        for (int tries = 1; ; tries++) {
            try (DdlPause.Turn unused = tries > FREE_TRIES ? ddl.begin() : null;
                    Crew crew = sources.crew().branch()) {
                return attempt(crew, lineage, tries <= REPLICA_TRIES);
            } catch (SQLException e) {
                if (!mayPass(e) || Thread.currentThread().isInterrupted()) {
                    throw e;
                } else if (tries == MOST_TRIES) {
                    throw new SQLException(
                            "The copy of replica set %s began %s times, last because: %s. Run the backup again."
                                    .formatted(sources.set(), tries, e.getMessage()),
                            e);
                }
                progress.note("Replica set %s begins again: %s".formatted(sources.set(), e.getMessage()));
            }
            for (StoredFile file = written.poll(); file != null; file = written.poll()) {
                folder.delete(file);
            }
            Waits.pause(Duration.ofMillis(100L * tries));
        }
    }

    private static boolean mayPass(SQLException error) {
        return error instanceof Disturbed
                || ErrorKind.OLD_LAYOUT.covers(error)
                || ErrorKind.OUTAGE_OR_CONFLICT.covers(error)
                || Stream.of(
                                ErrorCode.TABLE_DEF_CHANGED,
                                ErrorCode.KEY_DOES_NOT_EXIST,
                                ErrorCode.DOES_NOT_EXIST,
                                ErrorCode.NO_SUCH_TRIGGER,
                                ErrorCode.NO_SUCH_EVENT)
                        .anyMatch(code -> code.is(error));
    }

    private Manifest.SetBackup attempt(Crew crew, String lineage, boolean fromReplica)
            throws SQLException, IOException {
        Server server = fromReplica
                ? sources.having(Term.without(sources.executed(sources.primary())))
                        .get(0)
                : sources.primary();
        List<Channel> readers = new ArrayList<>();
        while (readers.size() < threads) {
            readers.add(crew.connect(server));
        }
        // The binlog is kept from here on, so it has every branch that is prepared but not committed in the snapshot.
        GtidSet start = sources.executed(server);
        awaitPrepared(server);
        ExactSnapshots snapshots = new ExactSnapshots(crew, sources.settings(), readers);
        GtidSet position = server.equals(sources.primary())
                ? snapshots.onPrimary()
                : topology.set(sources.set()).isGroup()
                        ? snapshots.onSecondary()
                        : snapshots.onReplica(sources.primary());
        LogCheck log = new LogCheck(crew, server, own, start, position);

        Definitions definitions =
                new Definitions(position, Instant.now(), readers.get(0).string("SELECT @@lower_case_table_names"));
        var unused = createdDatabases();
        List<DefinitionReader.Source> tables = new ArrayList<>();
        try (Connection connection = crew.jdbc(server);
                Channel channel = crew.connect(server)) {
            DefinitionReader reader = new DefinitionReader(connection, sources, definitions);
            for (Map.Entry<String, Boolean> schema : own.on(channel).entrySet()) {
                tables.addAll(reader.read(schema.getKey(), schema.getValue()));
            }
        }
        log.run((transaction, text) -> {
            throw new Disturbed("DDL ran while the definitions were read");
        });
        progress.note("Replica set %s: copying about %s from %s"
                .formatted(
                        sources.set(),
                        Units.formatSize(tables.stream()
                                .mapToLong(DefinitionReader.Source::bytes)
                                .sum()),
                        server));

        // The small ones first: tables that come and go are mostly empty.
        tables.sort(Comparator.comparingLong(DefinitionReader.Source::bytes));
        Queue<DefinitionReader.Source> waiting = new ConcurrentLinkedQueue<>(tables);
        Queue<Read> read = new ConcurrentLinkedQueue<>();
        crew.forEach(readers, reader -> {
            for (DefinitionReader.Source table = waiting.poll(); table != null; table = waiting.poll()) {
                read.add(table.transactional() ? inSnapshot(reader, table) : underLock(crew, server, table));
            }
            reader.close();
        });
        log.run((transaction, text) -> {
            for (Read table : read) {
                if (table.endedAt.containsAll(transaction) && text.mayReplace(table.copy.schema(), table.copy.name())) {
                    throw new Disturbed("DDL changed " + table.copy.sql() + " before it was read");
                }
            }
        });

        read.forEach(table -> definitions.tables.add(table.copy));
        return new Manifest.SetBackup(
                lineage,
                definitions.writeTo(folder),
                Term.without(read.stream().map(table -> table.copy.position()).reduce(position, GtidSet::union)),
                Term.without(start),
                read.stream().mapToLong(Read::longestStatement).max().orElse(0),
                List.of());
    }

    /** {@code endedAt} holds all DDL that came before the table's last query. */
    private record Read(Definitions.TableCopy copy, GtidSet endedAt, long longestStatement) {}

    private Read inSnapshot(Channel reader, DefinitionReader.Source table) throws SQLException, IOException {
        return dump(reader, table, GtidSet.EMPTY, "; ROLLBACK TO SAVEPOINT unlocked");
    }

    /** A table that cannot be rolled back is in no snapshot, so it has a position of its own. */
    private Read underLock(Crew crew, Server server, DefinitionReader.Source table) throws SQLException, IOException {
        try (Channel reader = crew.connect(server)) {
            reader.execute("LOCK TABLES " + table.copy().sql() + " READ");
            return dump(reader, table, executed(reader), "");
        }
    }

    private Read dump(Channel reader, DefinitionReader.Source table, GtidSet position, String release)
            throws SQLException, IOException {
        try (TableDump dump = new TableDump(folder, progress, table, written::add)) {
            Definitions.TableCopy empty = table.copy();
            List<Definitions.Part> parts = dump.run(reader, release);
            return new Read(
                    new Definitions.TableCopy(
                            empty.schema(), empty.name(), empty.create(), position, empty.layout(), parts),
                    executed(reader),
                    dump.longestStatement());
        }
    }

    private static GtidSet executed(Channel channel) throws SQLException {
        return GtidSet.parse(channel.string("SELECT @@GLOBAL.gtid_executed"));
    }

    /** Adds them to the manifest's. */
    private List<DatabaseRecords.Entry> createdDatabases() throws SQLException {
        List<DatabaseRecords.Entry> created = new CreatedDatabases(sources.settings(), topology).all();
        created.forEach(entry -> manifest.databases.add(entry.name()));
        return created;
    }

    /** Until the branches that are prepared now have ended. */
    private void awaitPrepared(Server server) throws SQLException {
        List<String> prefixes = Stream.concat(
                        Stream.of(manifest.catalogId),
                        createdDatabases().stream().map(DatabaseRecords.Entry::catalogId))
                .map(PreparedBranches::idPrefix)
                .toList();
        List<PreparedBranches.Name> open = PreparedBranches.on(topology, server, "");
        open.removeIf(name -> prefixes.stream().noneMatch(name.id()::startsWith));
        for (long start = System.nanoTime();
                !open.isEmpty();
                open.retainAll(PreparedBranches.on(topology, server, ""))) {
            if (System.nanoTime() - start > LONGEST_PREPARED.toNanos()) {
                throw new SQLException(
                        "The transaction %s stays prepared on %s. Start a proxy, which finishes it, and run the backup again."
                                .formatted(open.get(0).id(), server));
            }
            Waits.pause(Duration.ofMillis(5));
        }
    }
}

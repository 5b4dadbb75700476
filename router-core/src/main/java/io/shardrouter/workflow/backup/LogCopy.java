package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.DatabaseRecords;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.config.Server;
import io.shardrouter.copy.binlog.BinlogDump;
import io.shardrouter.copy.binlog.InsertedValues;
import io.shardrouter.copy.binlog.LogEvent;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.topology.GtidSet;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes one replica set's transactions up to a position into a binlog file, without what belongs to other databases. */
final class LogCopy {
    static final byte[] MAGIC = {(byte) 0xFE, 'b', 'i', 'n'};

    private final Sources sources;
    private final Manifest manifest;
    private final Progress progress;
    private final Folder.Output file;
    private final PointSink points;
    private final OwnSchemas own;
    private final PhysicalNames names;
    private long longestEvent;

    // Of the transaction that is being read.
    private final List<LogEvent> opening = new ArrayList<>();
    private final Map<Long, LogEvent> tables = new HashMap<>();
    private GtidSet transaction = GtidSet.EMPTY;
    private boolean wanted;
    private boolean open;

    interface PointSink {
        void found(RestorePoint point) throws IOException;
    }

    LogCopy(Sources sources, Manifest manifest, Progress progress, Folder.Output file, PointSink points) {
        this.sources = sources;
        this.manifest = manifest;
        this.progress = progress;
        this.file = file;
        this.points = points;
        this.own = new OwnSchemas(manifest.databases);
        this.names = new PhysicalNames(manifest.database);
    }

    Manifest.SetBackup run(GtidSet upTo) throws SQLException, IOException {
        Manifest.SetBackup known = manifest.set(sources.set());
        GtidSet lost = known.logged().union(known.earliest()).minus(upTo);
        if (!lost.isEmpty()) {
            throw new SQLException(
                    ("Replica set %s lacks transactions that the folder holds (%s), as after a promotion that lost writes."
                                    + " Keep the folder, which restores as it is, and back up into a new one.")
                            .formatted(sources.set(), lost));
        }
        GtidSet needed = upTo.minus(known.logged());
        for (Server server : sources.having(upTo)) {
            GtidSet purged = sources.purged(server);
            if (needed.minus(purged).equals(needed)) {
                copy(server, needed, upTo);
                // In Base64, behind its table map.
                return known.with(file.finish(), upTo, longestEvent * 4 / 3);
            }
        }
        throw new SQLException(
                ("Every server of replica set %s has purged binlogs that the folder lacks. The folder still restores as it is."
                                + " Back up into a new one, and do so more often than binlog_expire_logs_seconds.")
                        .formatted(sources.set()));
    }

    private void copy(Server server, GtidSet needed, GtidSet upTo) throws SQLException, IOException {
        try (Channel channel = sources.crew().connect(server)) {
            BinlogDump log = new BinlogDump(
                    channel,
                    GtidSet.parse(channel.string("SELECT @@GLOBAL.gtid_executed"))
                            .minus(needed));
            long left = needed.count();
            for (LogEvent event = log.next(); event != null; event = log.next()) {
                if (event.kind() == LogEvent.Kind.GTID) {
                    if (left == 0) {
                        break;
                    }
                    transaction = event.gtid();
                    wanted = needed.containsAll(transaction);
                    left -= wanted ? 1 : 0;
                    open = false;
                    tables.clear();
                    opening.clear();
                    opening.add(event);
                } else if (event.kind() == LogEvent.Kind.FORMAT && file.length() == 0) {
                    file.write(MAGIC);
                    file.write(event.bytes());
                } else if (wanted) {
                    take(event);
                }
            }
            if (left > 0) {
                throw new SQLException(
                        "The binlog of %s ends before %s. Run the backup again.".formatted(server, upTo));
            }
        }
    }

    private void take(LogEvent event) throws SQLException, IOException {
        switch (event.kind()) {
            case STATEMENT -> statement(event);
            case TABLE_MAP -> {
                tables.remove(event.tableId());
                if (own.has(event.table().schema())) {
                    tables.put(event.tableId(), event);
                    keep(event);
                }
            }
            case INSERTED_ROWS, CHANGED_ROWS -> {
                LogEvent table = tables.get(event.tableId());
                if (table != null) {
                    keep(event);
                    longestEvent = Math.max(longestEvent, table.bytes().length + event.bytes().length);
                    if (event.kind() == LogEvent.Kind.INSERTED_ROWS) {
                        learnFrom(table, event);
                    }
                }
            }
            case COMMIT, XA_PREPARE -> keepIfBegun(event);
            case UNKNOWN -> throw unusable("has an event of type " + event.type());
            default -> {}
        }
    }

    private void statement(LogEvent event) throws SQLException, IOException {
        StatementEvent statement = new StatementEvent(event);
        LoggedText text = new LoggedText(statement);
        if (statement.text().equals("BEGIN") || text.xid("START") != null) {
            open = true;
            opening.add(event);
        } else if (statement.text().equals("COMMIT") || text.xid("END") != null) {
            keepIfBegun(event);
        } else if (text.xid("COMMIT") != null || text.xid("ROLLBACK") != null) {
            // Its branch may be in an earlier file.
            keep(event);
        } else if (text.isSavepoint()) {
            keep(event);
        } else if (statement.text().equals("ROLLBACK")) {
            if (opening.isEmpty()) {
                throw unusable("was rolled back in part; set binlog_format to ROW in every session");
            }
        } else if (text.isDdl() && text.changes(own)) {
            if (text.renamesAcross(own)) {
                throw unusable("moves a table between this database and another");
            }
            keep(event);
        } else if (open && !text.isDdl() && text.changes(own)) {
            throw unusable("was logged as a statement; set binlog_format to ROW in every session");
        }
    }

    /** A database's record comes before its schemas. */
    private void learnFrom(LogEvent table, LogEvent rows) throws IOException {
        LogEvent.TableName name = table.table();
        if (!name.schema().equalsIgnoreCase(names.catalog())) {
            return;
        } else if (name.table().equals(BackupRecords.POINTS)) {
            for (String point : new InsertedValues(table).texts(rows, 1)) {
                points.found(RestorePoint.parse(point));
            }
        } else if (name.table().equals(DatabaseRecords.NAME)) {
            manifest.databases.addAll(new InsertedValues(table).texts(rows, 0));
        }
    }

    private void keepIfBegun(LogEvent event) throws IOException {
        if (opening.isEmpty()) {
            keep(event);
        }
    }

    private void keep(LogEvent event) throws IOException {
        opening.add(event);
        for (LogEvent kept : opening) {
            file.write(kept.bytes());
            progress.add(kept.bytes().length);
        }
        opening.clear();
    }

    private SQLException unusable(String why) {
        return new SQLException(
                "Transaction %s of replica set %s cannot be replayed: it %s. The folder still restores as it is. Back up into a new one."
                        .formatted(transaction, sources.set(), why));
    }
}

package io.shardrouter.benchmarks.system;

import io.shardrouter.catalog.Sql;
import io.shardrouter.copy.binlog.Backlog;
import io.shardrouter.copy.binlog.ChangedKeys;
import io.shardrouter.copy.binlog.EventFeed;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.schema.Table;
import io.shardrouter.topology.GtidSet;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The newest binlog file of a server, filled with known updates. It can be read any number of times, in two ways. */
final class LoggedUpdates {
    private static final int COM_BINLOG_DUMP = 0x12;
    private static final int END_AT_THE_PRESENT = 1;
    private static final int END = 0xFE;
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    /** Holds all keys, so that nothing has to take them meanwhile. */
    private static final long BACKLOG_BYTES = 64 << 20;

    private final ChannelOpener servers;
    private final String replicaSet;
    private final SchemaWatch.Table watched;
    private final Map<String, Set<List<String>>> changed;
    private final Status before;
    private final Status after;

    /** The end of a server's binlog. */
    record Status(String file, long position, GtidSet executed) {
        static Status of(Connection connection) throws SQLException {
            String sql = "SELECT local ->> '$.binary_log_file', local ->> '$.binary_log_position',"
                    + " @@GLOBAL.gtid_executed FROM performance_schema.log_status";
            return Sql.list(
                            connection,
                            sql,
                            row -> new Status(row.getString(1), row.getLong(2), GtidSet.parse(row.getString(3))))
                    .get(0);
        }

        static Status ofNewFile(Connection connection) throws SQLException {
            Sql.execute(connection, "FLUSH BINARY LOGS");
            return of(connection);
        }
    }

    LoggedUpdates(
            ChannelOpener servers,
            String replicaSet,
            Connection connection,
            Table table,
            Sql.Work<Map<String, Set<List<String>>>> updates)
            throws SQLException {
        this.servers = servers;
        this.replicaSet = replicaSet;
        this.watched = new SchemaWatch.Table(
                table.name(), table.columns(), List.of(table.shardKey()), false, List.of(), false);
        this.before = Status.ofNewFile(connection);
        this.changed = updates.run();
        this.after = Status.of(connection);
        Data.requireEqual("the binlog's file", after.file(), before.file());
    }

    private interface EventHandler {
        void accept(Payload event) throws IOException, InterruptedException;
    }

    /** Receives every event and does nothing with it. In MB/s. */
    double discard() throws SQLException, IOException, InterruptedException {
        return receive(event -> {});
    }

    private double receive(EventHandler handler) throws SQLException, IOException, InterruptedException {
        long start = System.nanoTime();
        long received = 0;
        try (Channel channel = servers.connect(servers.primary(replicaSet), PATIENCE)) {
            channel.execute("SET @master_binlog_checksum = 'CRC32', @source_binlog_checksum = 'CRC32'");
            channel.command(
                    COM_BINLOG_DUMP,
                    new RequestBuffer()
                            .addLittleEndian(before.position(), 4)
                            .addLittleEndian(END_AT_THE_PRESENT, 2)
                            .addLittleEndian(0, 4) // No server id.
                            .add(before.file()));
            channel.read(Integer.MAX_VALUE); // The name of the file.
            for (Payload event = channel.read(Integer.MAX_VALUE);
                    event.int1() != END;
                    event = channel.read(Integer.MAX_VALUE)) {
                received += event.remaining();
                handler.accept(event);
            }
        }
        double speed = speedSince(start);
        Data.requireEqual("whether all events came", received >= after.position() - before.position(), true);
        return speed;
    }

    /** Has the router's decoder hand each schema's keys to a stream of its own. In MB/s. */
    double follow() throws SQLException, IOException, InterruptedException {
        Map<String, Backlog> backlogs = new HashMap<>();
        List<SchemaWatch> watches = new ArrayList<>();
        for (String schema : changed.keySet()) {
            Backlog backlog = new Backlog(BACKLOG_BYTES);
            backlogs.put(schema, backlog);
            watches.add(new SchemaWatch(replicaSet, schema, Map.of(ChangingRows.TABLE, watched), backlog));
        }
        EventFeed feed = new EventFeed(before.executed(), watches);
        double speed = receive(feed::accept);
        Data.requireEqual("whether all transactions were read", feed.hasRead(after.executed()), true);
        backlogs.forEach((schema, backlog) -> {
            ChangedKeys changes = backlog.take();
            Data.requireEqual(
                    "the keys of " + schema + (changes.doubt() == null ? "" : ", since " + changes.doubt()),
                    Set.copyOf(changes.keys(ChangingRows.TABLE, Integer.MAX_VALUE)),
                    changed.getOrDefault(schema, Set.of()));
        });
        return speed;
    }

    private double speedSince(long start) {
        return (after.position() - before.position()) / 1e6 / Rounds.secondsSince(start);
    }
}

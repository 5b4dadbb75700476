package io.shardrouter.copy.binlog;

import io.shardrouter.mysql.protocol.MalformedPacket;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.topology.GtidSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Follows transactions through a server's events, and hands each watch its changes. An event is understood, or is known to
 * change no row, or becomes a doubt; or this throws, and the reader makes it a doubt for all.
 */
final class EventDecoder {
    static final int HEADER = 19;
    /** Of a longer event only the start is kept. */
    static final int LARGEST = 40 << 20;

    static final String EARLY_BRANCH = "an XA transaction committed that was prepared before this run began";

    private static final int QUERY = 2;
    private static final int FORMAT = 15;
    private static final int XID = 16;
    private static final int LOAD_QUERY = 18;
    private static final int TABLE_MAP = 19;
    private static final int FIRST_ROWS_WITH_EXTRA_DATA = 30;
    private static final int GTID = 33;
    private static final int XA_PREPARE = 38;
    private static final int COMPRESSED = 40;
    private static final int TAGGED_GTID = 42;
    private static final int IGNORABLE = 0x80;
    private static final int CHECKSUM_BYTES = 4;
    private static final int TABLE_ID_BYTES = 6;
    private static final int MOST_RECENT_MAPS = 4096;

    private final ReaderPosition position;
    private final Supplier<SchemaWatches> current;
    private final Map<String, LoggedBranch> prepared = new HashMap<>();
    private final Map<Long, List<Mapped>> tables = new HashMap<>();
    /** Every transaction describes its tables again, nearly always in the same bytes. */
    private final Map<Long, TableMap> recentMaps = new HashMap<>();

    private final Gtids gtids = new Gtids();
    private final CRC32 crc = new CRC32();
    private boolean checksums;

    // The transaction that is being read.
    private SchemaWatches watches = SchemaWatches.NONE;
    private boolean open;
    private @Nullable LoggedBranch branch;

    private record Mapped(SchemaWatch watch, String table, RowDecoder decoder) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared as a record.
    private record TableMap(byte[] bytes, String schema, List<Mapped> mapped) {
        boolean holdsFor(Payload event) {
            int from = event.position();
            return Arrays.equals(bytes, 0, bytes.length, event.array(), from, from + event.remaining());
        }
    }

    EventDecoder(ReaderPosition position, Supplier<SchemaWatches> current) {
        this.position = position;
        this.current = current;
    }

    /** An event as the server sends it. */
    void accept(Payload event, boolean truncated) throws InterruptedException, IOException {
        byte[] bytes = event.array();
        int start = event.position();
        int type = bytes[start + 4] & 0xFF;
        if (type == FORMAT) {
            checksums = bytes[start + event.remaining() - CHECKSUM_BYTES - 1] != 0;
        } else if (!changesNothing(type)) {
            if (checksums && !truncated) {
                requireChecksum(event);
            }
            interpret(event, truncated);
        }
    }

    private void requireChecksum(Payload event) throws IOException {
        event.shorten(CHECKSUM_BYTES);
        int end = event.position() + event.remaining();
        crc.reset();
        crc.update(event.array(), event.position(), event.remaining());
        Payload stored = new Payload(event.array(), 0, end + CHECKSUM_BYTES);
        stored.skip(end);
        if (stored.fixed(CHECKSUM_BYTES) != crc.getValue()) {
            throw new IOException("an event's checksum is wrong");
        }
    }

    /** Ends and starts of files, heartbeats, and what only accompanies a statement. */
    private static boolean changesNothing(int type) {
        return switch (type) {
            case 3, 4, 5, 9, 11, 13, 14, 17, 27, 28, 29, 35, 36, 37, 41 -> true;
            default -> false;
        };
    }

    /** An event without its checksum. */
    void interpret(Payload event, boolean truncated) throws InterruptedException, IOException {
        event.skip(4);
        int type = event.int1();
        event.skip(12);
        boolean ignorable = (event.fixed(2) & IGNORABLE) != 0;
        switch (type) {
            case GTID -> begin(gtids.read(event, position.finished));
            case TAGGED_GTID -> begin(Gtids.readTagged(event, position.finished));
            case QUERY -> statement(LoggedStatement.read(event));
            case TABLE_MAP -> map(event);
            case 23, 30 -> rows(RowDecoder.Kind.INSERT, type, event, truncated);
            case 24, 31 -> rows(RowDecoder.Kind.UPDATE, type, event, truncated);
            case 25, 32 -> rows(RowDecoder.Kind.DELETE, type, event, truncated);
            case 39 -> rows(RowDecoder.Kind.PARTIAL_UPDATE, type, event, truncated);
            case XID -> finish();
            case XA_PREPARE -> prepare(event.int1() != 0);
            case COMPRESSED -> {
                if (truncated) {
                    throw new IOException("a compressed transaction takes over %d MB".formatted(LARGEST >> 20));
                }
                CompressedEvents.unpack(event, this);
            }
            case LOAD_QUERY -> doubtAll("LOAD DATA was logged as a statement; set binlog_format to ROW");
            default -> {
                if (!ignorable && !changesNothing(type)) {
                    throw new IOException("it has an event of type " + type);
                }
            }
        }
    }

    /** A watch that comes later misses this transaction, but it starts in doubt and waits until this is visible. */
    private void begin(GtidSet withThisOne) {
        position.begun = withThisOne;
        SchemaWatches now = current.get();
        if (!now.equals(watches)) {
            recentMaps.clear();
            watches = now;
        }
        open = false;
        branch = null;
        tables.clear();
    }

    private void finish() {
        position.finished = position.begun;
    }

    private void statement(LoggedStatement statement) throws InterruptedException {
        String sql = statement.sql();
        if (sql.equals("BEGIN")) {
            open = true;
        } else if (sql.startsWith("XA START ")) {
            open = true;
            branch = new LoggedBranch(xid(sql), watches);
        } else if (sql.startsWith("XA COMMIT ")) {
            commit(prepared.remove(xid(sql)));
        } else if (sql.startsWith("XA ROLLBACK ")) {
            prepared.remove(xid(sql));
        } else if (sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
            open = false;
        } else if (!statement.isHarmless()) {
            doubt(statement);
        }
        if (!open) {
            finish();
        }
    }

    private static String xid(String sql) {
        return sql.substring(sql.indexOf(' ', "XA ".length()));
    }

    private void prepare(boolean onePhase) throws InterruptedException {
        if (onePhase) {
            commit(branch);
        } else if (branch != null) {
            prepared.put(branch.xid, branch);
        }
        finish();
    }

    private void commit(@Nullable LoggedBranch committed) throws InterruptedException {
        if (committed == null) {
            watches.doubt(EARLY_BRANCH);
        } else {
            committed.commit(watches);
        }
    }

    private void doubt(LoggedStatement statement) throws InterruptedException {
        if (branch != null) {
            branch.changesUnknownSchemas();
        }
        for (SchemaWatch watch : watches.all()) {
            if (statement.mayChange(watch.schema, open)
                    && (watch.coversSchema || statement.mayChangeAny(watch.tables.keySet()))) {
                String reason = open
                        ? "a write to %s was logged as a statement; set binlog_format to ROW in every session"
                        : "DDL ran on %s";
                hand(watch, changes -> changes.addDoubt(reason.formatted(watch.schema)));
            }
        }
    }

    private void doubtAll(String reason) throws InterruptedException {
        if (branch != null) {
            branch.changesUnknownSchemas();
        }
        for (SchemaWatch watch : watches.all()) {
            hand(watch, changes -> changes.addDoubt(reason));
        }
    }

    private void map(Payload event) throws InterruptedException {
        long id = event.fixed(TABLE_ID_BYTES);
        TableMap map = recentMaps.get(id);
        if (map == null || !map.holdsFor(event)) {
            map = readMap(id, event);
        }
        if (branch != null) {
            branch.changesSchema(map.schema());
        }
        tables.put(id, map.mapped());
    }

    private TableMap readMap(long id, Payload event) throws InterruptedException {
        byte[] bytes = event.fork().rest();
        event.skip(2); // Flags.
        String schema = name(event);
        String name = name(event);
        List<Mapped> mapped = new ArrayList<>();
        boolean understood = true;
        for (SchemaWatch watch : watches.on(schema)) {
            SchemaWatch.Table table = watch.tables.get(name);
            if (table != null) {
                try {
                    mapped.add(new Mapped(
                            watch,
                            name,
                            new RowDecoder(
                                    table, new Sighting(watch.replicaSet, watch.schema, name, true), event.fork())));
                } catch (IllegalArgumentException e) {
                    hand(watch, changes -> changes.addDoubt(unreadable(name, e)));
                    understood = false;
                }
            }
        }
        TableMap map = new TableMap(bytes, schema, mapped);
        if (recentMaps.size() == MOST_RECENT_MAPS) {
            recentMaps.clear();
        }
        // Otherwise each transaction must raise its own doubt.
        if (understood) {
            recentMaps.put(id, map);
        }
        return map;
    }

    private static String name(Payload event) {
        String name = event.utf8((int) event.varInt());
        event.skip(1);
        return name;
    }

    private void rows(RowDecoder.Kind kind, int type, Payload event, boolean truncated) throws InterruptedException {
        // Rows without a map only mark the end of a statement.
        List<Mapped> mapped = tables.getOrDefault(event.fixed(TABLE_ID_BYTES), List.of());
        event.skip(2); // Flags.
        if (type >= FIRST_ROWS_WITH_EXTRA_DATA) {
            event.skip((int) event.fixed(2) - 2);
        }
        for (Mapped table : mapped) {
            hand(table.watch(), changes -> {
                try {
                    if (truncated) {
                        throw new IllegalArgumentException("it takes over %d MB".formatted(LARGEST >> 20));
                    }
                    table.decoder().decode(kind, event.fork(), changes);
                } catch (IllegalArgumentException | IndexOutOfBoundsException | MalformedPacket e) {
                    changes.addDoubt(unreadable(table.table(), e));
                }
            });
        }
    }

    private static String unreadable(String table, RuntimeException cause) {
        return "a change of %s cannot be read from the binlog: %s".formatted(table, cause.getMessage());
    }

    private void hand(SchemaWatch watch, Consumer<ChangedKeys> addition) throws InterruptedException {
        if (branch == null) {
            watch.backlog.add(addition);
        } else {
            addition.accept(branch.changesFor(watch));
        }
    }
}

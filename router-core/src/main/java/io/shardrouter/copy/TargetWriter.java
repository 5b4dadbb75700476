package io.shardrouter.copy;

import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.PacketRow;
import io.shardrouter.copy.wire.RequestBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thread's transactions on the targets: one on each replica set, all under the epoch. Rows go out in batches, and
 * the next is put together while MySQL stores the last.
 */
final class TargetWriter {
    static final int ALL = -1;

    private static final int BUFFERED_BYTES = 2 << 20;
    private static final int LARGEST_STATEMENT = 512 << 10;

    private final CopyRun run;
    private final CopyConnections links;
    private final RequestBuffer[] statements;
    private final int statementBytes;
    private final Map<String, Channel> channels = new LinkedHashMap<>();
    private final List<Channel> open = new ArrayList<>();
    private @Nullable Numbering numbering;
    private String onDuplicate = "";
    private long largestPacket = Long.MAX_VALUE;
    private boolean localInfile = true;
    private @Nullable TableCopy loading;

    TargetWriter(CopyRun run, CopyConnections links) {
        this.run = run;
        this.links = links;
        this.statements = new RequestBuffer[run.targets.count()];
        this.statementBytes = Math.min(LARGEST_STATEMENT, BUFFERED_BYTES / statements.length);
        for (int i = 0; i < statements.length; i++) {
            statements[i] = new RequestBuffer();
        }
    }

    /** The target that a source's row belongs on, or {@link #ALL}. */
    static int owner(CopyRun run, TableCopy table, PacketRow row) throws CopyStopped {
        if (!table.format.isSharded()) {
            return ALL;
        }
        int owner = run.targets.owner(table.format.hash(row));
        if (owner < 0) {
            String message = "The row %s of %s lies on a shard that does not own its key, so it was not written through"
                    + " the router. Delete it there, insert it through the router, and resume the job.";
            throw new CopyStopped(Reason.NEEDS_REPAIR, message.formatted(table.format.key(row), table.name()));
        }
        return owner;
    }

    /** The assignment is what an insert does on meeting a duplicate; if it is empty, the insert fails. */
    void begin(TableCopy table, String assignment) throws SQLException {
        connect(table, assignment);
        beginOnAll();
    }

    /** For a table on one server: first converts the rows that meet the condition, and returns the stage that has them. */
    String beginStaged(TableCopy table, String assignment, String condition) throws SQLException {
        connect(table, assignment);
        String stage = table.toWrite(channel(table.targets[0]), table.origins.get(0), condition);
        beginOnAll();
        return stage;
    }

    /** Commits, and goes on in a new transaction. */
    void commitSoFar() throws SQLException {
        commit();
        beginOnAll();
    }

    private void beginOnAll() throws SQLException {
        for (Channel channel : open) {
            run.state.begin(channel);
        }
    }

    private void connect(TableCopy table, String assignment) throws SQLException {
        loading = null;
        numbering = table.numbering();
        if (numbering != null) {
            numbering.rollback();
        }
        open.clear();
        onDuplicate = assignment.isEmpty() ? "" : " ON DUPLICATE KEY UPDATE " + assignment;
        for (RequestBuffer statement : statements) {
            statement.clear();
        }
        for (String replicaSet : table.replicaSets) {
            Channel channel = links.target(replicaSet);
            if (!channel.equals(channels.put(replicaSet, channel))) {
                channel.query("SELECT @@max_allowed_packet, @@local_infile", row -> {
                    largestPacket = Math.min(largestPacket, row.number(0));
                    localInfile &= row.number(1) != 0;
                });
            }
            open.add(channel);
        }
    }

    /**
     * Begins a transaction that leaves out a row whose unique key is taken. It uses {@code LOAD DATA} where it can, which
     * costs MySQL far less for each row than {@code INSERT} does.
     */
    void beginBulk(TableCopy table) throws SQLException {
        begin(table, CollisionAssignments.ignoring(table));
        loading = localInfile && table.format.loadClauses() != null ? table : null;
    }

    /** The one that the transaction runs on. */
    Channel channel(String replicaSet) {
        return Objects.requireNonNull(channels.get(replicaSet));
    }

    Channel channel(int target) {
        return channel(run.targets.replicaSet(target));
    }

    void delete(TableCopy table, int target, String condition) throws SQLException {
        String from = run.targets.name(target, table);
        channel(target).submit(new RequestBuffer().add("DELETE FROM " + from + " WHERE " + condition));
    }

    /** Inserts the rows of a {@linkplain #beginStaged stage} that meet a condition. */
    void insertStaged(TableCopy table, String stage, String condition) throws SQLException {
        int target = table.targets[0];
        Objects.requireNonNull(table.converter)
                .insertFromStage(channel(target), run.targets.name(target, table), stage, condition, onDuplicate);
    }

    /** Call when all the rows that meet the condition have been {@linkplain #insert inserted}. It waits for them. */
    void finish(TableCopy table, String condition) throws SQLException {
        flush();
        for (int target : table.targets) {
            String sql = table.converter == null
                    ? null
                    : table.converter.regenerating(
                            run.targets.schema(target), run.targets.name(target, table), condition);
            if (sql != null) {
                channel(target).execute(sql);
            }
        }
    }

    void insert(TableCopy table, PacketRow row, int owner) throws SQLException {
        if (owner != ALL) {
            append(table, row, owner);
            return;
        }
        for (int target : table.targets) {
            append(table, row, target);
        }
    }

    private void append(TableCopy table, PacketRow row, int target) throws SQLException {
        RequestBuffer sql = statements[target];
        if (sql.length() + row.size() > statementBytes) {
            send(target);
        }
        if (loading == null) {
            appendToInsert(table, row, target, sql);
        } else {
            table.format.appendLine(sql, row);
        }
        if (sql.length() >= statementBytes) {
            send(target);
        }
    }

    private void appendToInsert(TableCopy table, PacketRow row, int target, RequestBuffer sql) throws CopyStopped {
        if (sql.length() == 0) {
            sql.add("INSERT INTO ").add(run.targets.name(target, table));
            sql.add(table.format.insertColumns()).add(" VALUES ");
        } else {
            sql.add(',');
        }
        table.format.appendValues(sql, row);
        if (sql.length() + onDuplicate.length() + Long.BYTES > largestPacket) {
            String message = "The row %s of %s takes %d bytes as a statement. Raise max_allowed_packet on the targets,"
                    + " and resume the job.";
            throw new CopyStopped(
                    Reason.NEEDS_REPAIR, message.formatted(table.format.key(row), table.name(), sql.length()));
        }
    }

    private void send(int target) throws SQLException {
        RequestBuffer sql = statements[target];
        TableCopy table = loading;
        if (sql.length() == 0) {
            return;
        }
        if (table == null) {
            channel(target).submit(sql.add(onDuplicate));
        } else {
            String into = run.targets.name(target, table) + table.format.loadClauses();
            channel(target).submitLoad("LOAD DATA LOCAL INFILE 'rows' IGNORE INTO TABLE " + into, sql);
        }
        sql.clear();
    }

    /** Waits until every row has been inserted. */
    void flush() throws SQLException {
        for (int target = 0; target < statements.length; target++) {
            send(target);
        }
        for (Channel channel : open) {
            channel.await();
        }
    }

    /** Not atomic across replica sets, which does no harm to a write that can be repeated. */
    void commit() throws SQLException {
        flush();
        if (numbering != null) {
            numbering.commit();
        }
        end("COMMIT");
    }

    void rollback() throws SQLException {
        end("ROLLBACK");
    }

    private void end(String verb) throws SQLException {
        for (Channel channel : open) {
            channel.submit(new RequestBuffer().add(verb));
        }
        for (Channel channel : open) {
            channel.await();
        }
    }
}

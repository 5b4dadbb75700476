package io.shardrouter.execute.write;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.memory.Work;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.write.LockRows;
import io.shardrouter.plan.write.RowLocator;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.WriteTarget;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the rows that an UPDATE or DELETE changes, and hands them on in batches, target by target. */
final class LockedRows {
    private static final int ROWS_AT_ONCE = 10_000;
    private static final long BYTES_AT_ONCE = ReservingRows.BATCH_BYTES;

    /** What Java adds to each row and value that is held. */
    private static final int OVERHEAD = 24;

    private final RunningWrite running;
    private final WriteBatch.Sink next;

    LockedRows(RunningWrite running, WriteBatch.Sink next) {
        this.running = running;
        this.next = next;
    }

    void run(LockRows operator, Analysis analysis, Bindings bindings) throws SQLException {
        running.validate(analysis, bindings);
        if ("1".equals(running.scope.settings().get("sql_safe_updates")) && !operator.isSafe()) {
            // MySQL would see only our own statements, which always name keys.
            throw Refusal.of("sql_safe_updates cannot be checked for a write that spans shards in this way."
                    + " Add a LIMIT, or SET sql_safe_updates = 0.");
        }
        try (Rows rows = running.select(operator.read().sql().text(bindings))) {
            if (operator.joins()) {
                passJoined(operator.targets(), rows);
            } else {
                passInPieces(operator.targets().get(0), rows);
            }
        }
    }

    private void passInPieces(WriteTarget target, Rows rows) throws SQLException {
        byte[][] row = rows.next();
        while (row != null) {
            List<byte[][]> piece = new ArrayList<>();
            for (long bytes = 0;
                    row != null && piece.size() < ROWS_AT_ONCE && bytes < BYTES_AT_ONCE;
                    row = rows.next()) {
                piece.add(row);
                bytes += StoredRows.size(row);
            }
            pass(target, rows.columns(), piece);
        }
    }

    /** A row changes once, however many rows it joins with. */
    private void passJoined(List<WriteTarget> targets, Rows rows) throws SQLException {
        long limit = running.scope.limits().maxGather();
        Work memory = running.scope.memory().work();
        Map<WriteTarget, Map<String, byte[][]>> chosen = new LinkedHashMap<>();
        targets.forEach(target -> chosen.put(target, new LinkedHashMap<>()));
        long bytes = 0;
        for (byte[][] row = rows.next(); row != null; row = rows.next()) {
            for (Map.Entry<WriteTarget, Map<String, byte[][]>> entry : chosen.entrySet()) {
                String identity = identity(entry.getKey(), row);
                if (identity != null && entry.getValue().putIfAbsent(identity, row) == null) {
                    bytes += StoredRows.size(row) + identity.length() + OVERHEAD * (row.length + 4L);
                }
            }
            if (bytes > limit) {
                throw Refusal.of(
                        ("This statement joins across shards and changes more rows than fit in %s bytes. Narrow it "
                                        + "with a filter, or raise limits.max-gather.")
                                .formatted(limit));
            }
            if (bytes > memory.bytes()) {
                memory.require(bytes + bytes / 8);
            }
        }
        requireOneChangeEach(chosen);
        Map<WriteTarget, List<byte[][]>> changing = new LinkedHashMap<>();
        for (Map.Entry<WriteTarget, Map<String, byte[][]>> entry : chosen.entrySet()) {
            changing.put(
                    entry.getKey(), withTwins(entry.getKey(), entry.getValue().values()));
        }
        for (Map.Entry<WriteTarget, List<byte[][]>> entry : changing.entrySet()) {
            for (List<byte[][]> piece : Batches.of(entry.getValue(), ROWS_AT_ONCE)) {
                pass(entry.getKey(), rows.columns(), piece);
            }
        }
    }

    /** Each target works from the row as it was read, so its keys would be kept for values that it never has. */
    private static void requireOneChangeEach(Map<WriteTarget, Map<String, byte[][]>> chosen) {
        chosen.forEach((target, rows) -> chosen.forEach((other, others) -> {
            if (target != other
                    && target.tied()
                    && target.staged()
                    && target.table() == other.table()
                    && !Collections.disjoint(rows.keySet(), others.keySet())) {
                throw Refusal.of(
                        "This statement changes a row of %s under two names, and a key across shards under one. Use two statements."
                                .formatted(target.table()));
            }
        }));
    }

    /** Null for a row that an outer join made up. */
    private @Nullable String identity(WriteTarget target, byte[][] row) {
        RowLocator locator = target.locator();
        byte[][] stored = target.stored(row);
        if (locator.unique() && stored[locator.columns().get(0).position()] == null) {
            return null;
        }
        return target.location(row, running.layout()).name() + " " + StoredRows.literals(locator.columns(), stored);
    }

    /** Without a key, one chosen row stands for all that equal it. */
    private List<byte[][]> withTwins(WriteTarget target, Collection<byte[][]> distinct) throws SQLException {
        if (target.locator().unique()) {
            return List.copyOf(distinct);
        }
        List<byte[][]> all = new ArrayList<>();
        for (byte[][] row : distinct) {
            Location at = target.location(row, running.layout());
            String sql = "SELECT COUNT(*) FROM %s WHERE %s FOR UPDATE"
                    .formatted(
                            RunningWrite.name(at, target.table()),
                            target.locator().match(target.stored(row)));
            all.addAll(Collections.nCopies(
                    Integer.parseInt(
                            RunningWrite.ascii(running.read(new Leg(at, sql)).get(0)[0])),
                    row));
        }
        return all;
    }

    private void pass(WriteTarget target, List<Column> columns, List<byte[][]> rows) throws SQLException {
        running.scope.checkCancelled();
        next.accept(new WriteBatch.Chosen(target.source(), target, columns, rows));
    }
}

package io.shardrouter.execute;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.execute.route.ReadAgain;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.plan.tree.ByServer;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.SortKey;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Asks the shards of one server in one statement, and gives a cursor for each shard as if it had been asked alone.
 *
 * <p>A query is first sent to each shard, which shows its columns and whether its answers are short. From then on it is
 * united. The whole answer is held back; if it is long after all, or has a warning, an error or other columns, the
 * statement starts again and asks each shard.
 */
final class UnitedRead {
    private static final long SHORT_BYTES = 512 * 1024;
    private static final long SHORT_BYTES_OF_LEG = 4 * 1024;

    private final ByServer query;
    private final List<Leg> legs;
    private final List<SortKey> order;
    private final Scope scope;

    private List<Rows> unions = List.of();
    private List<Column> columns = List.of();
    /** By leg, once the unions have been read. */
    private @Nullable List<List<byte[][]>> answers;

    private @Nullable HeldRows memory;
    private int legsLeft;
    private long room;

    private UnitedRead(ByServer query, List<Leg> legs, List<SortKey> order, Scope scope) {
        this.query = query;
        this.legs = legs;
        this.order = order;
        this.scope = scope;
        this.legsLeft = legs.size();
        this.room = SHORT_BYTES + SHORT_BYTES_OF_LEG * legs.size();
    }

    /** Like {@link Scope#read}, for legs of the remote. {@code order} is what they sort their rows by, if the caller relies on that. */
    static List<Rows> start(Remote remote, List<Leg> legs, List<SortKey> order, Bindings bindings, Scope scope)
            throws SQLException {
        ByServer query = remote.byServer();
        return query == null || legs.size() < 2
                ? scope.read(legs)
                : new UnitedRead(query, legs, order, scope).start(bindings);
    }

    private List<Rows> start(Bindings bindings) throws SQLException {
        List<Column> known = scope.caches().answers().columnsOf(query, scope.settings());
        if (known == null) {
            return scope.read(legs).stream().<Rows>map(Sample::new).toList();
        }
        SqlTemplate items = query.items().bind(bindings);
        SqlTemplate spelledOut = query.spelledOut().bind(bindings);
        List<Rows> united = scope.readUnited(legs, query.probes(), place -> {
            Leg leg = legs.get(place);
            return spelledOut.at(leg.location()) + ", " + place + " AS `~`"
                    + leg.sql().substring(items.at(leg.location()).length());
        });
        if (united == null) {
            return scope.read(legs);
        }
        unions = united;
        columns = known;
        return IntStream.range(0, legs.size()).<Rows>mapToObj(Share::new).toList();
    }

    private List<List<byte[][]>> answers() throws SQLException {
        if (answers == null) {
            List<List<byte[][]>> byLeg = new ArrayList<>(legs.size());
            legs.forEach(leg -> byLeg.add(new ArrayList<>(0)));
            // Twice as much, so that answers near the limit do not keep failing.
            HeldRows held = new HeldRows(scope, 2 * room);
            memory = held;
            for (Rows union : unions) {
                readInto(byLeg, union, held);
            }
            if (!order.isEmpty()) {
                // MySQL ignores an operand's ORDER BY unless that has a LIMIT.
                Comparator<byte[][]> byKeys = SortKey.order(order);
                byLeg.forEach(rows -> rows.sort(byKeys));
            }
            answers = byLeg;
        }
        return answers;
    }

    private void readInto(List<List<byte[][]>> byLeg, Rows union, HeldRows held) throws SQLException {
        SQLException failure = null;
        try {
            if (holdsValues(union.columns())) {
                for (byte[][] row = union.next(); row != null; row = union.next()) {
                    held.hold(row);
                    int place = Integer.parseInt(new String(row[columns.size()], StandardCharsets.US_ASCII));
                    byLeg.get(place).add(Arrays.copyOf(row, columns.size()));
                }
                union.close();
                // Each operand would repeat one about the text; and a date that sql_mode does not allow has been
                // changed.
                if (union.outcome().warnings() == 0) {
                    return;
                }
            }
        } catch (HeldRows.GivenUp tooLong) {
            // Each shard's rows then stream.
        } catch (SQLException e) {
            if (e instanceof ReadAgain || ErrorKind.CIRCUMSTANCE.covers(e) || ErrorKind.PASSING.covers(e)) {
                throw e;
            }
            failure = e;
        }
        held.release();
        scope.caches().answers().unitedInVain(query, scope.settings());
        throw scope.askApart(failure);
    }

    private boolean holdsValues(List<Column> actual) {
        if (actual.size() != columns.size() + 1) {
            return false;
        }
        for (int i = 0; i < columns.size(); i++) {
            Column known = columns.get(i);
            // A stored column's label is its name, which tells whether a star still stands for the same ones.
            if (!printsAlike(known, actual.get(i))
                    || !(known.originalName().isEmpty()
                            || known.name().equalsIgnoreCase(actual.get(i).name()))) {
                return false;
            }
        }
        return true;
    }

    private static boolean printsAlike(Column one, Column other) {
        if (isString(one)) {
            return isString(other) && one.collation() == other.collation();
        }
        return one.type() == other.type()
                && one.decimals() == other.decimals()
                && (one.type() == FieldType.NEWDECIMAL
                        || !ColumnTypes.isExactNumber(one.type())
                        || one.has(Column.UNSIGNED_FLAG) == other.has(Column.UNSIGNED_FLAG));
    }

    private static boolean isString(Column column) {
        return column.type() >= FieldType.TINY_BLOB && column.type() <= FieldType.STRING;
    }

    /** A union drops zeros in front, and a sum can have more digits than any column. */
    private static boolean passesUnion(Column column) {
        return column.has(Column.ZEROFILL_FLAG)
                ? column.type() == FieldType.YEAR
                : column.type() != FieldType.NEWDECIMAL || ColumnTypes.holding(column) != null;
    }

    /** With these, a union would pad an ENUM, and the router would sort by more than MySQL does. */
    private static boolean changesValues(SessionSettings settings) {
        return settings.has("max_sort_length")
                || String.valueOf(settings.get("sql_mode")).contains("PAD_CHAR");
    }

    /** One leg's part of the unions. */
    private final class Share implements Rows {
        private final int place;
        private int given;

        Share(int place) {
            this.place = place;
        }

        @Override
        public List<Column> columns() throws SQLException {
            var unused = answers();
            return columns;
        }

        @Override
        public byte @Nullable [][] next() throws SQLException {
            List<byte[][]> rows = answers().get(place);
            if (given < rows.size()) {
                return rows.get(given++);
            }
            if (given++ == rows.size()) {
                rows.clear();
                if (--legsLeft == 0) {
                    Objects.requireNonNull(memory).release();
                }
            }
            return null;
        }

        @Override
        public Outcome outcome() {
            return Outcome.NONE;
        }

        @Override
        public void close() {}
    }

    /** A leg that was sent alone. The last to end notes whether the query is fit to be united. */
    private final class Sample extends DerivedRows {
        private boolean ended;

        Sample(Rows input) {
            super(input);
        }

        @Override
        public byte @Nullable [][] next() throws SQLException {
            byte[][] row = input.next();
            if (room >= 0 && row != null) {
                room -= Rows.weight(row);
            } else if (room >= 0 && !ended) {
                ended = true;
                end();
            }
            return row;
        }

        private void end() throws SQLException {
            List<Column> own = input.columns();
            columns = columns.isEmpty() ? own : columns;
            boolean alike = own.size() == columns.size()
                    && IntStream.range(0, own.size()).allMatch(i -> printsAlike(columns.get(i), own.get(i)));
            if (alike
                    && input.outcome().warnings() == 0
                    && --legsLeft == 0
                    && columns.stream().allMatch(UnitedRead::passesUnion)
                    && !changesValues(scope.settings())) {
                scope.caches().answers().wasShort(query, scope.settings(), columns);
            }
        }

        @Override
        public void rowDropped() {
            input.rowDropped();
        }
    }
}

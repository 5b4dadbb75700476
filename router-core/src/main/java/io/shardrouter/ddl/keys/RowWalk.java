package io.shardrouter.ddl.keys;

import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.write.RowLocator;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyPart;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through a table's rows in chunks, each share-locked while it is visited. The chunks are ranges of some columns and
 * leave no value out, so only a row that is written meanwhile can be missed.
 *
 * <p>A checkpoint has, line by line, a location's name, its first hash, and the literals of the last range's end.
 */
final class RowWalk {
    private static final int MOST_ROWS = 1000;

    /** What one helper takes at a time. */
    private static final int STRETCH_ROWS = 4 * MOST_ROWS;

    private static final Duration REPORT_INTERVAL = Duration.ofMillis(200);

    private final Attempts attempts;
    private final String table;
    private final List<TableColumn> order;
    private final String condition;
    private final String items;

    /** It runs within the piece that has locked the rows, and so may be repeated; with helpers, on several threads at once. */
    interface Visitor {
        void visit(Attempts piece, Location location, List<byte[][]> rows) throws SQLException;
    }

    /** Hears up to where no row of a location is left. */
    private interface Reached {
        void upTo(List<String> end) throws SQLException;
    }

    /** @param news how far it has come since that was last asked */
    private record Stretch(Future<?> task, AtomicReference<@Nullable List<String>> news) {}

    /**
     * @param order columns that an index is sorted by; if there are several, the rows that are wanted have no NULL in them
     * @param condition which rows are wanted
     */
    RowWalk(Attempts attempts, String table, List<TableColumn> order, String condition, List<String> items) {
        this.attempts = attempts;
        this.table = table;
        this.order = order;
        this.condition = condition;
        this.items = String.join(", ", items);
    }

    /** For the rows that have an entry in the key. */
    static RowWalk of(Attempts attempts, Table table, GlobalKey key, List<String> items) {
        List<TableColumn> own = key.parts().stream()
                .filter(part -> part.prefix() == 0)
                .map(KeyPart::column)
                .filter(Objects::nonNull)
                .toList();
        if (key.unique() && own.size() == key.parts().size()) {
            // In this order a row changes its place only with its value, and then its writer sees to it.
            return new RowWalk(attempts, table.name(), own, notNull(own), items);
        }
        return new RowWalk(attempts, table.name(), identityOr(table, List.of(table.shardKey())), "TRUE", items);
    }

    static List<TableColumn> identityOr(Table table, List<TableColumn> otherwise) {
        RowLocator locator = RowLocator.of(table);
        return locator.unique() ? locator.columns() : otherwise;
    }

    static String notNull(List<TableColumn> columns) {
        return columns.stream()
                .map(column -> Quote.name(column.name()) + " IS NOT NULL")
                .collect(Collectors.joining(" AND "));
    }

    /** Shards are in the order of their ranges, and may be others than at the checkpoint. */
    void run(List<? extends Location> locations, String checkpoint, WalkPosition progress, Visitor visitor)
            throws SQLException {
        List<String> saved = checkpoint.lines().toList();
        for (Location location : locations) {
            if (!saved.isEmpty()
                    && location instanceof Shard shard
                    && Long.compareUnsigned(shard.range().last(), Long.parseUnsignedLong(saved.get(1))) < 0) {
                continue;
            }
            List<String> after = !saved.isEmpty() && saved.get(0).equals(location.name())
                    ? saved.subList(2, saved.size())
                    : List.of();
            String place = location.name() + "\n"
                    + Long.toUnsignedString(
                            location instanceof Shard shard ? shard.range().first() : 0);
            if (after.isEmpty() && !location.equals(locations.get(0))) {
                progress.reached(place);
            }
            Reached reached = end -> progress.reached(place + "\n" + String.join("\n", end));
            WalkHelpers helpers = attempts.helpers();
            if (helpers != null) {
                after = shareOut(helpers, location, after, visitor, reached);
            }
            cover(attempts, location, after, List.of(), visitor, reached);
        }
    }

    /** Has the helpers visit all whole stretches, and gives the end of the last. */
    private List<String> shareOut(
            WalkHelpers helpers, Location location, List<String> start, Visitor visitor, Reached reached)
            throws SQLException {
        Deque<Stretch> running = new ArrayDeque<>();
        List<String> cut = start;
        while (true) {
            List<String> after = cut;
            List<String> upTo = attempts.run(() -> endOfRows(attempts, location, from(location, after), STRETCH_ROWS));
            if (upTo.isEmpty()) {
                break;
            }
            AtomicReference<@Nullable List<String>> news = new AtomicReference<>();
            running.add(
                    new Stretch(helpers.submit(own -> cover(own, location, after, upTo, visitor, news::set)), news));
            cut = upTo;
            if (running.size() > WalkHelpers.THREADS) {
                finish(running.remove(), reached);
            }
        }
        for (Stretch stretch : running) {
            finish(stretch, reached);
        }
        return cut;
    }

    /** All stretches before it have ended. */
    private static void finish(Stretch stretch, Reached reached) throws SQLException {
        for (boolean ended = false; !ended; ) {
            ended = WalkHelpers.await(stretch.task(), REPORT_INTERVAL);
            List<String> end = stretch.news().getAndSet(null);
            if (end != null) {
                reached.upTo(end);
            }
        }
    }

    /** Visits a range chunk by chunk. An empty bound is none. */
    private void cover(
            Attempts own, Location location, List<String> start, List<String> limit, Visitor visitor, Reached reached)
            throws SQLException {
        int[] size = {MOST_ROWS};
        List<String> after = start;
        do {
            String from = from(location, after);
            String nulls = order.size() == 1 && after.isEmpty() ? " OR " + name(0) + " IS NULL" : "";
            after = own.run(() -> {
                size[0] = own.failures() == 0 ? size[0] : Math.max(1, size[0] / 4);
                List<String> found = endOfRows(own, location, from + " AND " + compared(limit, "<", "<="), size[0]);
                List<String> upTo = found.isEmpty() ? limit : found;
                String query = "SELECT " + items + from + " AND (" + compared(upTo, "<", "<=") + nulls + ")";
                List<byte[][]> rows = size[0] == 1 ? own.queueFor(location, query) : own.lock(location, query);
                if (!rows.isEmpty()) {
                    visitor.visit(own, location, rows);
                }
                return upTo;
            });
            size[0] = Math.min(MOST_ROWS, size[0] * 2);
            if (!after.isEmpty()) {
                reached.upTo(after);
            }
        } while (!after.equals(limit));
    }

    private String from(Location location, List<String> after) {
        return " FROM " + Quote.name(location.schema(), table) + " WHERE " + condition + " AND "
                + compared(after, ">", ">");
    }

    /** Where the first so many end; nothing if there are fewer. */
    private List<String> endOfRows(Attempts own, Location location, String from, int size) throws SQLException {
        // Qualified, since ORDER BY would take a bare name for a select item.
        String sorted =
                order.stream().map(column -> Quote.name(table, column.name())).collect(Collectors.joining(", "));
        List<byte[][]> last = own.read(
                location,
                "SELECT " + StoredRows.select(order) + from + " AND " + notNull(order) + " ORDER BY " + sorted
                        + " LIMIT 1 OFFSET " + (size - 1));
        return last.isEmpty()
                ? List.of()
                : IntStream.range(0, order.size())
                        .mapToObj(i -> Transfer.of(order.get(i)).literal(last.get(0)[i]))
                        .toList();
    }

    /** Spelt out, because MySQL scans the whole index for an inequality of rows. An empty bound is none. */
    private String compared(List<String> bound, String before, String last) {
        StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("TRUE");
        StringBuilder equal = new StringBuilder();
        for (int i = 0; i < bound.size(); i++) {
            any.add(equal + name(i) + " " + (i == bound.size() - 1 ? last : before) + " " + bound.get(i));
            equal.append(name(i)).append(" = ").append(bound.get(i)).append(" AND ");
        }
        return any.toString();
    }

    private String name(int column) {
        return Quote.name(order.get(column).name());
    }
}

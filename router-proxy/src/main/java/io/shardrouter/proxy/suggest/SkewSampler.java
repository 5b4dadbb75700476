package io.shardrouter.proxy.suggest;

import io.shardrouter.catalog.Sql;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.schema.Index;
import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks for shard keys of which one value has much of a table. It reads a bounded number of rows, for a bounded time. */
final class SkewSampler {
    /** In each of its statements, so that a later run does not take them for the application's. */
    static final String MARK = "shard_router_sample";

    private static final int MOST_TABLES = 50;
    private static final int SLICES = 20;
    private static final int SLICE_ROWS = 1000;
    private static final int FEWEST_ROWS = 100;
    private static final int FEW_VALUES = 16;
    private static final double HEAVY = 0.1;
    private static final Duration LONGEST = Duration.ofSeconds(20);

    private final Connection source;
    private final SourceSchema schema;

    /** The commonest value in a sample. It is null for NULL, and empty unless it is an integer: others may be personal. */
    private record Commonest(@Nullable String value, long rows, long sampled, long values) {}

    SkewSampler(Connection source, SourceSchema schema) {
        this.source = source;
        this.schema = schema;
    }

    /** A sentence for each uneven key of the largest tables. */
    Map<Place, String> sample(List<Place> keys, List<String> notes) throws SQLException {
        List<Place> wanted = keys.stream()
                .filter(key -> !key.isUnique() || key.column().nullable())
                .sorted(Comparator.comparingLong(key -> -schema.rows(key.table())))
                .toList();
        Map<Place, String> found = new HashMap<>();
        Sql.execute(source, "SET max_execution_time = 3000, lock_wait_timeout = 2");
        long end = System.nanoTime() + LONGEST.toNanos();
        int sampled = 0;
        for (int i = 0; i < Math.min(wanted.size(), MOST_TABLES) && System.nanoTime() - end < 0; i++) {
            try {
                String skew = skewOf(wanted.get(i));
                if (skew != null) {
                    found.put(wanted.get(i), skew);
                }
                sampled++;
            } catch (SQLException e) {
                if (source.isClosed()) {
                    throw e;
                }
                notes.add("%s could not be sampled (error %d).".formatted(wanted.get(i), e.getErrorCode()));
            }
        }
        if (sampled < wanted.size()) {
            notes.add("Skew was looked for in %d of %d tables, the largest first.".formatted(sampled, wanted.size()));
        }
        return found;
    }

    private @Nullable String skewOf(Place key) throws SQLException {
        boolean whole = schema.rows(key.table()) <= SLICES * SLICE_ROWS;
        String column = Quote.name(key.name());
        String select = "SELECT %s AS k FROM %s AS %s".formatted(column, nameOf(key), MARK);
        String sample = whole ? select + " LIMIT " + 2 * SLICES * SLICE_ROWS : slices(key, select);
        List<Commonest> top = Sql.list(
                source,
                "SELECT %s, COUNT(*), SUM(COUNT(*)) OVER (), COUNT(*) OVER () FROM (%s) AS s GROUP BY k ORDER BY 2 DESC LIMIT %d"
                        .formatted(key.column().integerBits() > 0 ? "k" : "IF(k IS NULL, NULL, '')", sample, SLICES),
                row -> new Commonest(row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4)));
        if (top.isEmpty() || top.get(0).sampled() < FEWEST_ROWS) {
            return null;
        }
        Commonest first = top.get(0);
        double share = (double) first.rows() / first.sampled();
        if (!whole && key.leadsPrimaryKey()) {
            return key.column().integerBits() > 0 ? byEstimates(key, top) : null;
        } else if (first.values() < FEW_VALUES && share * first.values() < 2) {
            return "%s has only %d value%s so far, and each lies on one shard."
                    .formatted(key.name(), first.values(), first.values() == 1 ? "" : "s");
        }
        return heavy(key, first.value(), share);
    }

    /** Rows lie in the order of such a key, so slices only name candidates. InnoDB estimates a range without reading it. */
    private @Nullable String byEstimates(Place key, List<Commonest> candidates) throws SQLException {
        String heaviest = null;
        long most = 0;
        for (Commonest candidate : candidates) {
            String sql = "EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM %s AS %s FORCE INDEX (PRIMARY) WHERE %s = %s"
                    .formatted(nameOf(key), MARK, Quote.name(key.name()), new BigInteger(candidate.value()));
            long rows = Sql.list(source, sql, row -> row.getLong("rows")).get(0);
            if (rows > most) {
                most = rows;
                heaviest = candidate.value();
            }
        }
        return heavy(key, heaviest, Math.min(1, (double) most / schema.rows(key.table())));
    }

    private static @Nullable String heavy(Place key, @Nullable String value, double share) {
        String which = value == null
                ? key.name() + " NULL"
                : value.isEmpty() ? "one value of " + key.name() : key.name() + " " + value;
        return share < HEAVY
                ? null
                : "about %s of the rows have %s, and no split can part them.".formatted(Words.percent(share), which);
    }

    /** Runs of rows from evenly spaced places in the primary key; from its two ends if it is no integer. */
    private String slices(Place key, String select) throws SQLException {
        Index primary = key.table().primaryKey();
        if (primary == null) {
            return select + " USE INDEX () LIMIT " + SLICES * SLICE_ROWS;
        }
        Place first = Place.of(key.table(), primary.columns().get(0));
        String order = Quote.name(first.name());
        String ordered = "(%s FORCE INDEX (PRIMARY) %s ORDER BY %s.%s %s LIMIT %d)";
        List<String> bounds = first.column().integerBits() == 0
                ? List.of()
                : Sql.list(
                                source,
                                "SELECT IFNULL(MIN(%1$s), 0), IFNULL(MAX(%1$s), 0) FROM %2$s AS %3$s"
                                        .formatted(order, nameOf(key), MARK),
                                row -> List.of(row.getString(1), row.getString(2)))
                        .get(0);
        if (bounds.isEmpty()) {
            return Stream.of("ASC", "DESC")
                    .map(way -> ordered.formatted(select, "", MARK, order, way, SLICES * SLICE_ROWS / 2))
                    .collect(Collectors.joining(" UNION ALL "));
        }
        BigInteger low = new BigInteger(bounds.get(0));
        BigInteger span = new BigInteger(bounds.get(1)).subtract(low).add(BigInteger.ONE);
        IntFunction<BigInteger> start =
                i -> low.add(span.multiply(BigInteger.valueOf(i)).divide(BigInteger.valueOf(SLICES)));
        return IntStream.range(0, SLICES)
                .mapToObj(i -> ordered.formatted(
                        select,
                        "WHERE %1$s >= %2$s AND %1$s < %3$s".formatted(order, start.apply(i), start.apply(i + 1)),
                        MARK,
                        order,
                        "ASC",
                        SLICE_ROWS))
                .collect(Collectors.joining(" UNION ALL "));
    }

    private String nameOf(Place key) {
        return Quote.name(schema.database(), key.table().name());
    }
}

package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.sql.Redacted;
import io.shardrouter.sql.StatementShape;
import io.shardrouter.sql.Tokens;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the statements that {@code advise} may name, without their literals, and adds the counts to the catalog now and
 * then. Both the counts in memory and the table are bounded. Counts that cannot be stored are dropped.
 */
public final class StatementCounts implements AutoCloseable {
    /** The tier of a statement that one shard answers. */
    public static final String ROUTE = "route";

    /** The tier of a read that asks only the shards which a global index names. */
    public static final String INDEX = "index";

    private static final Logger LOG = LoggerFactory.getLogger(StatementCounts.class);
    private static final String TABLE = "statement_counts";
    private static final String DEFINITION = TABLE + """
             (
              day INT NOT NULL,
              tier VARCHAR(16) NOT NULL,
              digest BINARY(32) NOT NULL,
              shape TEXT NOT NULL,
              calls BIGINT NOT NULL,
              micros BIGINT NOT NULL,
              PRIMARY KEY (day, tier, digest))""";
    private static final String TODAY = "UNIX_TIMESTAMP() DIV 86400";

    private static final Set<String> SEARCHING = Set.of("SELECT", "WITH", "TABLE", "UPDATE", "DELETE");
    private static final int MOST_IN_MEMORY = 200;
    private static final int MOST_A_DAY = 500;
    /** Routed statements are many and cheap, so only one in this many is looked at. */
    private static final int SAMPLING = 16;

    private static final long FLUSH_MILLIS = 10_000;
    private static final long CLOSE_MILLIS = 1000;

    private final Catalog catalog;
    private final Topology topology;
    private final Map<Key, Count> counts = new ConcurrentHashMap<>();
    private final ScheduledExecutorService thread = Background.scheduler("statement-counts");

    /** The calls of one shape of statement in one tier, and the time that they took together. */
    public record Count(String tier, String shape, long calls, long micros) {
        private Count plus(Count other) {
            return new Count(tier, shape, calls + other.calls, micros + other.micros);
        }
    }

    private record Key(String tier, String shape) {}

    @SuppressWarnings("FutureReturnValueIgnored") // The task handles its own failures.
    public StatementCounts(Catalog catalog, Topology topology, Duration checkEvery) {
        this.catalog = catalog;
        this.topology = topology;
        long every = Math.min(FLUSH_MILLIS, checkEvery.toMillis());
        thread.scheduleWithFixedDelay(this::flush, every, every, TimeUnit.MILLISECONDS);
    }

    /** Those of all routers, today and yesterday by UTC, the longest first. */
    public static List<Count> read(Connection home, PhysicalNames names) throws SQLException {
        String sql = """
                SELECT tier, ANY_VALUE(shape), SUM(calls), SUM(micros) FROM %s WHERE day >= %s - 1
                GROUP BY tier, digest ORDER BY 4 DESC""";
        try {
            return Sql.list(
                    home,
                    sql.formatted(names.table(TABLE), TODAY),
                    row -> new Count(row.getString(1), row.getString(2), row.getLong(3), row.getLong(4)));
        } catch (SQLException e) {
            if (ErrorCode.NO_SUCH_TABLE.is(e)) {
                return List.of();
            }
            throw e;
        }
    }

    /** A statement that spanned shards. Inserts do so by their nature, and are left out. Never blocks. */
    public void spread(String tier, Tokens tokens, long nanos) {
        if (tier.equals(INDEX)) {
            routed(tokens, nanos);
        } else if (tokens.is(0, "(") || SEARCHING.contains(tokens.keyword(0))) {
            add(new Count(tier, Redacted.text(tokens), 1, nanos / 1000));
        }
    }

    /** A statement that one shard answered. Only {@code SELECT *} counts. Never blocks. */
    public void routed(Tokens tokens, long nanos) {
        if (ThreadLocalRandom.current().nextInt(SAMPLING) == 0 && StatementShape.selectsAll(tokens)) {
            add(new Count(ROUTE, Redacted.text(tokens), SAMPLING, nanos * SAMPLING / 1000));
        }
    }

    private void add(Count count) {
        Key key = new Key(count.tier(), count.shape());
        if (counts.size() < MOST_IN_MEMORY || counts.containsKey(key)) {
            counts.merge(key, count, Count::plus);
        }
    }

    private void flush() {
        List<Count> taken = new ArrayList<>();
        for (Key key : List.copyOf(counts.keySet())) {
            Count count = counts.remove(key);
            if (count != null) {
                taken.add(count);
            }
        }
        if (taken.isEmpty()) {
            return;
        }
        // In one order for all routers, or their row locks would deadlock.
        taken.sort(Comparator.comparing(Count::tier).thenComparing(Count::shape));
        String table = catalog.names().table(TABLE);
        try (Connection home =
                topology.control(topology.primary(catalog.layout().home().replicaSet()))) {
            try {
                store(home, table, taken);
            } catch (SQLException e) {
                if (!ErrorCode.NO_SUCH_TABLE.is(e)) {
                    throw e;
                }
                CatalogFormat.createTable(home, catalog.schemaName(), DEFINITION);
                store(home, table, taken);
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Could not store the counts of statements.", e);
        }
    }

    private static void store(Connection home, String table, List<Count> taken) throws SQLException {
        List<Object> values = new ArrayList<>();
        for (Count count : taken) {
            Collections.addAll(values, count.tier(), count.shape(), count.shape(), count.calls(), count.micros());
        }
        String rows = String.join(
                ", ", Collections.nCopies(taken.size(), "(" + TODAY + ", ?, UNHEX(SHA2(?, 256)), ?, ?, ?)"));
        Sql.update(
                home,
                "INSERT INTO %s VALUES %s AS fresh (d, t, h, s, c, m) ON DUPLICATE KEY UPDATE calls = calls + c, micros = micros + m"
                        .formatted(table, rows),
                values.toArray());
        String excess = "SELECT SUM(day < %1$s - 1) + GREATEST(0, SUM(day = %1$s) - %2$s) FROM %3$s";
        long surplus = Sql.list(home, excess.formatted(TODAY, MOST_A_DAY, table), row -> row.getLong(1))
                .get(0);
        if (surplus > 0) {
            Sql.update(
                    home,
                    "DELETE FROM %1$s WHERE day <> %2$s - 1 ORDER BY day, micros LIMIT %3$s"
                            .formatted(table, TODAY, surplus));
        }
    }

    @Override
    public void close() {
        try {
            if (!counts.isEmpty() && !thread.isShutdown()) {
                thread.submit(this::flush).get(CLOSE_MILLIS, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("Could not store the last counts of statements.", e);
        }
        Background.stop(thread);
    }
}

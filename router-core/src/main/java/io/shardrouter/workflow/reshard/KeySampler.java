package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology.ServerStatus;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;

/**
 * Weighs a shard's keys by a random sample of each table's rows. It walks the table's smallest index, and reads only the
 * rows that it picks. A table that is too large for its time counts as lying evenly, as hashes do unless a key is very heavy.
 */
final class KeySampler {
    private static final Duration TIME_LIMIT = Duration.ofMinutes(2);
    private static final long SAMPLE_BYTES = 64L << 20;
    private static final long FEWEST_ROWS = 2_000;
    private static final long MOST_ROWS = 20_000;
    /** A row's header, and a rough size for a value of fixed width. */
    private static final int ROW_BYTES = 20;

    private static final int VALUE_BYTES = 6;

    private final Connection server;
    private final Shard shard;
    private final ByteSpread spread;

    private record Size(Table table, long rows, long bytes) {}

    private KeySampler(Connection server, Shard shard) {
        this.server = server;
        this.shard = shard;
        this.spread = new ByteSpread(shard.range());
    }

    static ByteSpread weigh(JobDatabase database, Shard shard) throws SQLException {
        Layout layout = database.catalog().layout();
        List<Table> tables = ShardDefinitions.spreadTables(layout.schema(), new ArrayList<>());
        tables.removeIf(table -> table.placement() != Placement.SHARDED);
        ShardDefinitions.globalIndexes(database, layout).forEach(index -> tables.add(index.table()));
        try (Connection server = database.topology().dedicated(quietest(database, shard))) {
            server.setNetworkTimeout(
                    Runnable::run, (int) TIME_LIMIT.multipliedBy(3).toMillis());
            return new KeySampler(server, shard).weighUntilInterrupted(tables);
        }
    }

    /** On another thread, since the driver ignores interrupts. */
    private ByteSpread weighUntilInterrupted(List<Table> tables) throws SQLException {
        FutureTask<ByteSpread> weighing = new FutureTask<>(() -> weigh(tables));
        Background.start("sampler", weighing);
        try {
            return weighing.get();
        } catch (InterruptedException e) {
            server.abort(Runnable::run);
            Thread.currentThread().interrupt();
            throw Errors.interrupted();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
        }
    }

    /** A replica that has all that its primary has now, or else the primary. */
    private static Server quietest(JobDatabase database, Shard shard) throws SQLException {
        Server primary = database.topology().primary(shard.replicaSet());
        for (ServerStatus status : database.topology().status()) {
            if (status.replicaSet().equals(shard.replicaSet()) && status.role().equals("replica")) {
                ReplicaSetState set = database.topology().set(shard.replicaSet());
                return set.awaitCopy(set.position(), status.server()::equals, Duration.ofSeconds(1))
                        ? status.server()
                        : primary;
            }
        }
        return primary;
    }

    private ByteSpread weigh(List<Table> tables) throws SQLException {
        Sql.execute(server, "SET information_schema_stats_expiry = 0, transaction_isolation = 'READ-UNCOMMITTED'");
        List<Size> sizes = new ArrayList<>();
        for (Table table : tables) {
            sizes.addAll(Sql.list(
                    server,
                    "SELECT table_rows, data_length FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
                    row -> new Size(table, Math.max(1, row.getLong(1)), row.getLong(2)),
                    shard.schema(),
                    table.name()));
        }
        double rows = sizes.stream().mapToLong(Size::rows).sum();
        for (Size size : sizes) {
            sample(size, Math.max(1000, Math.round(TIME_LIMIT.toMillis() * (size.rows() / rows))));
        }
        return spread;
    }

    private void sample(Size size, long millis) throws SQLException {
        Table table = size.table();
        long affordable = SAMPLE_BYTES / Math.max(1, size.bytes() / size.rows());
        double chance = Math.min(1, (double) Math.max(FEWEST_ROWS, Math.min(MOST_ROWS, affordable)) / size.rows());
        long seen = 0;
        try (Statement statement = server.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.setFetchSize(Integer.MIN_VALUE);
            try (ResultSet rows = statement.executeQuery(sql(table, chance, millis))) {
                for (; rows.next(); seen++) {
                    spread.add(table.hasher().ofStored(rows.getBytes(1)), rows.getDouble(2) / chance);
                }
            }
        } catch (SQLException e) {
            if (!ErrorCode.QUERY_TIMEOUT.is(e)) {
                throw e;
            }
            spread.addEvenly(size.bytes() * Math.max(0, 1 - seen / chance / size.rows()));
        }
    }

    private String sql(Table table, double chance, long millis) {
        String name = Quote.name(shard.schema(), table.name());
        String length = table.columns().stream().map(KeySampler::length).collect(Collectors.joining(" + "));
        String stored =
                table.hasher().storedForm("t." + Quote.name(table.shardKey().name()));
        String items = " CAST(" + stored + " AS BINARY), " + ROW_BYTES + " + " + length;
        String hints = "SELECT /*+ MAX_EXECUTION_TIME(" + millis + ")";
        // The limit holds where the statistics are far off.
        String picking = " WHERE RAND() < " + chance + " LIMIT " + 50 * MOST_ROWS;
        Index key = table.primaryKey();
        if (key == null) {
            return hints + " */" + items + " FROM " + name + " t" + picking;
        }
        String columns = key.columns().stream().map(Quote::name).collect(Collectors.joining(", "));
        return hints + " NO_MERGE(picked) JOIN_ORDER(picked, t) */" + items + " FROM (SELECT " + columns + " FROM "
                + name + picking + ") picked JOIN " + name + " t USING (" + columns + ")";
    }

    private static String length(TableColumn column) {
        String value = "t." + Quote.name(column.name());
        if (column.dataType().equals("json")) {
            return "IFNULL(JSON_STORAGE_SIZE(" + value + "), 0)";
        }
        boolean varies =
                column.isText() || column.isBinary() || column.dataType().matches("geom.*|multi.*|line.*|poly.*");
        return varies ? "IFNULL(LENGTH(" + value + "), 0)" : Integer.toString(VALUE_BYTES);
    }
}

package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.catalog.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToLongFunction;

/** Runs one {@link TpcCTerminal} for each warehouse of a database, without pauses, and counts what they have done. */
final class TpcCLoad {
    private final TpcCData data;
    private final List<Connection> connections = new ArrayList<>();
    private final List<TpcCTerminal> terminals = new ArrayList<>();
    private final Map<TpcCTerminal.Done, Long> done = new ConcurrentHashMap<>();
    private final LongAdder rolledBack = new LongAdder();

    /** Loads with the same seed run the same transactions. */
    TpcCLoad(TpcCData data, Sql.Work<Connection> database, long seed) throws SQLException {
        this.data = data;
        for (int warehouse = 1; warehouse <= data.warehouses(); warehouse++) {
            Connection connection = database.run();
            connections.add(connection);
            terminals.add(new TpcCTerminal(data, connection, warehouse, new Dice(seed << 32 | warehouse)));
        }
    }

    /** Transactions a second, without those that a conflict has rolled back. */
    double perSecond(Duration turn) throws InterruptedException, ExecutionException {
        long before = total();
        long start = System.nanoTime();
        Parallel.run(terminals.size(), number -> {
            do {
                transact(number);
            } while (System.nanoTime() - start < turn.toNanos());
            return true;
        });
        return (total() - before) / Rounds.secondsSince(start);
    }

    private void transact(int terminal) throws SQLException {
        try {
            done.merge(terminals.get(terminal).transact(), 1L, Long::sum);
        } catch (SQLException e) {
            if (!"40001".equals(e.getSQLState())) {
                throw e;
            }
            connections.get(terminal).rollback();
            rolledBack.increment();
        }
    }

    private long total() {
        return done.values().stream().mapToLong(Long::longValue).sum();
    }

    double percentRolledBack() {
        return 100.0 * rolledBack.sum() / (rolledBack.sum() + total());
    }

    /** Of all the loads that have run on one database. */
    static void requireConsistent(Connection database, List<TpcCLoad> loads) throws SQLException {
        TpcCData data = loads.get(0).data;
        long first = (long) data.warehouses() * TpcCData.DISTRICTS * data.customers();
        ToLongFunction<TpcCTerminal.Done> count = kind -> loads.stream()
                .mapToLong(load -> load.done.getOrDefault(kind, 0L))
                .sum();
        Data.requireEqual(
                "the count of orders",
                Data.number(database, "SELECT COUNT(*) FROM orders"),
                first + count.applyAsLong(TpcCTerminal.Done.NEW_ORDER));
        Data.requireEqual(
                "the count of payments",
                Data.number(database, "SELECT COUNT(*) FROM history"),
                first + count.applyAsLong(TpcCTerminal.Done.PAYMENT));
        for (String breach : breaches(data)) {
            Data.requireEqual(breach, Data.rows(database, breach + " LIMIT 3"), List.of());
        }
    }

    /**
     * Each finds what breaks some of the specification's twelve consistency conditions. The eleventh holds only until the first
     * delivery, so here it counts the deliveries in. The last query adds that stock and order lines agree.
     */
    private static List<String> breaches(TpcCData data) {
        return List.of("""
                SELECT w_id FROM warehouse WHERE NOT w_ytd <=> (SELECT SUM(d_ytd) FROM district WHERE d_w_id = w_id)
                  OR NOT w_ytd <=> (SELECT SUM(h_amount) FROM history WHERE h_w_id = w_id)""", """
                SELECT d_w_id, d_id FROM district
                WHERE NOT d_next_o_id - 1 <=> (SELECT MAX(o_id) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)
                  OR d_next_o_id - 1 <> (SELECT MAX(no_o_id) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id)
                  OR (SELECT MAX(no_o_id) - MIN(no_o_id) + 1 <> COUNT(*) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id)
                  OR (SELECT SUM(o_ol_cnt) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)
                    <> (SELECT COUNT(*) FROM order_line WHERE ol_w_id = d_w_id AND ol_d_id = d_id)
                  OR NOT d_ytd <=> (SELECT SUM(h_amount) FROM history WHERE h_w_id = d_w_id AND h_d_id = d_id)
                  OR (SELECT COUNT(*) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)
                    - (SELECT COUNT(*) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id)
                    <> %d + (SELECT SUM(c_delivery_cnt) FROM customer WHERE c_w_id = d_w_id AND c_d_id = d_id)""".formatted(data.delivered()), """
                SELECT o_w_id, o_d_id, o_id FROM orders
                WHERE (o_carrier_id IS NULL) <> EXISTS (SELECT 1 FROM new_order WHERE no_w_id = o_w_id AND no_d_id = o_d_id AND no_o_id = o_id)
                  OR (SELECT COUNT(*) <> o_ol_cnt OR COUNT(ol_delivery_d) <> IF(o_carrier_id IS NULL, 0, o_ol_cnt)
                    FROM order_line WHERE ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id)""", """
                SELECT c_w_id, c_d_id, c_id FROM customer WHERE c_balance + c_ytd_payment <> (
                  SELECT COALESCE(SUM(ol_amount), 0) FROM orders JOIN order_line ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
                  WHERE o_w_id = c_w_id AND o_d_id = c_d_id AND o_c_id = c_id AND ol_delivery_d IS NOT NULL)""", """
                SELECT c_w_id, c_d_id, c_id FROM customer WHERE NOT c_ytd_payment <=> (
                  SELECT SUM(h_amount) FROM history WHERE h_c_w_id = c_w_id AND h_c_d_id = c_d_id AND h_c_id = c_id)""", """
                SELECT 1 FROM DUAL WHERE (SELECT SUM(s_ytd) FROM stock)
                  <> (SELECT COALESCE(SUM(ol_quantity), 0) FROM order_line WHERE ol_o_id > %d)""".formatted(data.customers()));
    }
}

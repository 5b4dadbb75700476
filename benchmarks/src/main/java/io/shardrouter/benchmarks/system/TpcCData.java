package io.shardrouter.benchmarks.system;

import static io.shardrouter.benchmarks.system.Dice.row;

import io.shardrouter.catalog.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The tables, foreign keys and first rows of the TPC's benchmark C, with fewer customers and items than it prescribes. */
record TpcCData(int warehouses, int customers, int items) {
    static final int DISTRICTS = 10;

    /** The sharded tables, parents first, each with the column of its warehouse. */
    static final List<Map.Entry<String, String>> SHARD_KEYS = List.of(
            Map.entry("warehouse", "w_id"),
            Map.entry("stock", "s_w_id"),
            Map.entry("district", "d_w_id"),
            Map.entry("customer", "c_w_id"),
            Map.entry("history", "h_w_id"),
            Map.entry("orders", "o_w_id"),
            Map.entry("new_order", "no_w_id"),
            Map.entry("order_line", "ol_w_id"));

    static final String TABLES = SHARD_KEYS.stream()
            .map(table -> "  %s: {shard-key: %s}\n".formatted(table.getKey(), table.getValue()))
            .collect(Collectors.joining("", "tables:\n  item: {type: broadcast}\n", ""));

    /** The two foreign keys that can lead to another warehouse. */
    private static final String PAYER =
            ", FOREIGN KEY (h_c_w_id, h_c_d_id, h_c_id) REFERENCES customer (c_w_id, c_d_id, c_id)";

    private static final String SUPPLY = ", FOREIGN KEY (ol_supply_w_id, ol_i_id) REFERENCES stock (s_w_id, s_i_id)";

    private static final String SCHEMA = """
            CREATE TABLE item (
              i_id INT PRIMARY KEY, i_im_id INT, i_name VARCHAR(24), i_price DECIMAL(5, 2), i_data VARCHAR(50));
            CREATE TABLE warehouse (
              w_id INT PRIMARY KEY, w_name VARCHAR(10), w_street_1 VARCHAR(20), w_street_2 VARCHAR(20),
              w_city VARCHAR(20), w_state CHAR(2), w_zip CHAR(9), w_tax DECIMAL(4, 4), w_ytd DECIMAL(12, 2));
            CREATE TABLE stock (
              s_w_id INT, s_i_id INT, s_quantity INT, s_dist_01 CHAR(24), s_dist_02 CHAR(24), s_dist_03 CHAR(24),
              s_dist_04 CHAR(24), s_dist_05 CHAR(24), s_dist_06 CHAR(24), s_dist_07 CHAR(24), s_dist_08 CHAR(24),
              s_dist_09 CHAR(24), s_dist_10 CHAR(24), s_ytd INT, s_order_cnt INT, s_remote_cnt INT, s_data VARCHAR(50),
              PRIMARY KEY (s_w_id, s_i_id),
              FOREIGN KEY (s_w_id) REFERENCES warehouse (w_id), FOREIGN KEY (s_i_id) REFERENCES item (i_id));
            CREATE TABLE district (
              d_w_id INT, d_id INT, d_name VARCHAR(10), d_street_1 VARCHAR(20), d_street_2 VARCHAR(20),
              d_city VARCHAR(20), d_state CHAR(2), d_zip CHAR(9), d_tax DECIMAL(4, 4), d_ytd DECIMAL(12, 2),
              d_next_o_id INT, PRIMARY KEY (d_w_id, d_id), FOREIGN KEY (d_w_id) REFERENCES warehouse (w_id));
            CREATE TABLE customer (
              c_w_id INT, c_d_id INT, c_id INT, c_last VARCHAR(16), c_middle CHAR(2), c_first VARCHAR(16),
              c_street_1 VARCHAR(20), c_street_2 VARCHAR(20), c_city VARCHAR(20), c_state CHAR(2), c_zip CHAR(9),
              c_phone CHAR(16), c_since DATETIME, c_credit CHAR(2), c_credit_lim DECIMAL(12, 2),
              c_discount DECIMAL(4, 4), c_balance DECIMAL(12, 2), c_ytd_payment DECIMAL(12, 2), c_payment_cnt INT,
              c_delivery_cnt INT, c_data VARCHAR(500), PRIMARY KEY (c_w_id, c_d_id, c_id),
              KEY (c_w_id, c_d_id, c_last, c_first), FOREIGN KEY (c_w_id, c_d_id) REFERENCES district (d_w_id, d_id));
            CREATE TABLE history (
              h_w_id INT, h_d_id INT, h_c_w_id INT, h_c_d_id INT, h_c_id INT, h_date DATETIME, h_amount DECIMAL(6, 2),
              h_data VARCHAR(24), KEY (h_c_w_id, h_c_d_id, h_c_id),
              FOREIGN KEY (h_w_id, h_d_id) REFERENCES district (d_w_id, d_id)%s);
            CREATE TABLE orders (
              o_w_id INT, o_d_id INT, o_id INT, o_c_id INT, o_entry_d DATETIME, o_carrier_id INT, o_ol_cnt INT,
              o_all_local INT, PRIMARY KEY (o_w_id, o_d_id, o_id), KEY (o_w_id, o_d_id, o_c_id, o_id),
              FOREIGN KEY (o_w_id, o_d_id, o_c_id) REFERENCES customer (c_w_id, c_d_id, c_id));
            CREATE TABLE new_order (
              no_w_id INT, no_d_id INT, no_o_id INT, PRIMARY KEY (no_w_id, no_d_id, no_o_id),
              FOREIGN KEY (no_w_id, no_d_id, no_o_id) REFERENCES orders (o_w_id, o_d_id, o_id));
            CREATE TABLE order_line (
              ol_w_id INT, ol_d_id INT, ol_o_id INT, ol_number INT, ol_i_id INT, ol_supply_w_id INT,
              ol_delivery_d DATETIME, ol_quantity INT, ol_amount DECIMAL(6, 2), ol_dist_info CHAR(24),
              PRIMARY KEY (ol_w_id, ol_d_id, ol_o_id, ol_number), KEY (ol_supply_w_id, ol_i_id),
              FOREIGN KEY (ol_w_id, ol_d_id, ol_o_id) REFERENCES orders (o_w_id, o_d_id, o_id)%s);
            """;

    private static final List<String> SYLLABLES =
            List.of("BAR", "OUGHT", "ABLE", "PRI", "PRES", "ESE", "ANTI", "CALLY", "ATION", "EING");
    private static final String LOADED = "2025-01-01 00:00:00";

    /** All tables and rows in one database. */
    void create(Connection connection) throws SQLException {
        create(connection, SCHEMA.formatted(PAYER, SUPPLY), warehouse -> true);
    }

    /** For a router that leaves foreign keys to each shard, and so cannot have those that lead to another. */
    void createShard(Connection connection, IntPredicate ofWarehouses) throws SQLException {
        create(connection, SCHEMA.formatted("", ""), ofWarehouses);
    }

    private void create(Connection connection, String schema, IntPredicate ofWarehouses) throws SQLException {
        Data.script(connection, schema);
        Dice dice = new Dice(0);
        Data.insert(
                connection,
                "item",
                1,
                items,
                id -> row(
                        id, dice.between(1, 10_000), dice.letters(14, 24), dice.hundredths(100, 10_000), brand(dice)));
        for (int warehouse :
                IntStream.rangeClosed(1, warehouses).filter(ofWarehouses).toArray()) {
            fillWarehouse(connection, warehouse, new Dice(warehouse));
        }
        for (Map.Entry<String, String> table : SHARD_KEYS) {
            Sql.execute(connection, "ANALYZE TABLE " + table.getKey());
        }
    }

    /** Three customers share a name, on average. */
    int names() {
        return customers / 3;
    }

    /** Of each district's first orders, one for each customer, so many have been delivered. */
    int delivered() {
        return customers * 7 / 10;
    }

    static String lastName(int number) {
        return SYLLABLES.get(number / 100) + SYLLABLES.get(number / 10 % 10) + SYLLABLES.get(number % 10);
    }

    /** The specification's non-uniform numbers from 0, with a mask that shrinks with their count as its own do. */
    static int skewed(Dice dice, int count, int countToMask) {
        int mask = 2 * Integer.highestOneBit(Math.max(1, count / countToMask)) - 1;
        return ((dice.between(0, mask) | dice.between(0, count - 1)) + 7) % count;
    }

    private void fillWarehouse(Connection connection, int warehouse, Dice dice) throws SQLException {
        int all = DISTRICTS * customers;
        Data.insert(connection, "warehouse", warehouse, 1, id -> row(id) + "," + office(dice) + "," + 10 * all);
        Data.insert(
                connection,
                "stock",
                1,
                items,
                item -> row(warehouse, item, dice.between(10, 100)) + ","
                        + row(Stream.generate(() -> dice.letters(24, 24))
                                .limit(DISTRICTS)
                                .toArray()) + "," + row(0, 0, 0, brand(dice)));
        Data.insert(
                connection,
                "district",
                1,
                DISTRICTS,
                id -> row(warehouse, id) + "," + office(dice) + "," + row(10 * customers, customers + 1));
        IntFunction<String> key = number -> row(warehouse, 1 + number / customers, 1 + number % customers);
        Data.insert(
                connection, "customer", 0, all, number -> key.apply(number) + "," + customer(number % customers, dice));
        Data.insert(
                connection,
                "history",
                0,
                all,
                number -> row(warehouse, 1 + number / customers) + "," + key.apply(number) + ","
                        + row(LOADED, 10, dice.letters(12, 24)));
        List<String> waiting = new ArrayList<>();
        List<String> lines = new ArrayList<>();
        Data.insert(connection, "orders", 0, all, number -> {
            boolean done = number % customers < delivered();
            int count = dice.between(5, 15);
            for (int line = 1; line <= count; line++) {
                lines.add(key.apply(number) + ","
                        + row(
                                line,
                                dice.between(1, items),
                                warehouse,
                                done ? LOADED : null,
                                5,
                                done ? 0 : dice.hundredths(1, 999_999),
                                dice.letters(24, 24)));
            }
            if (!done) {
                waiting.add(key.apply(number));
            }
            // A prime step gives each customer one order.
            return key.apply(number) + ","
                    + row(1 + number * 7919L % customers, LOADED, done ? dice.between(1, 10) : null, count, 1);
        });
        Data.insert(connection, "new_order", 0, waiting.size(), waiting::get);
        Data.insert(connection, "order_line", 0, lines.size(), lines::get);
    }

    private String customer(int number, Dice dice) {
        return row(lastName(number < names() ? number : skewed(dice, names(), 4)), "OE", dice.letters(8, 16)) + ","
                + address(dice) + ","
                + row(
                        dice.letters(16, 16),
                        LOADED,
                        dice.percent(10) ? "BC" : "GC",
                        50_000,
                        BigDecimal.valueOf(dice.between(0, 5000), 4),
                        -10,
                        10,
                        1,
                        0,
                        dice.letters(300, 500));
    }

    private static String office(Dice dice) {
        return row(dice.letters(6, 10)) + "," + address(dice) + "," + BigDecimal.valueOf(dice.between(0, 2000), 4);
    }

    private static String address(Dice dice) {
        return row(
                dice.letters(10, 20),
                dice.letters(10, 20),
                dice.letters(10, 20),
                dice.letters(2, 2),
                dice.between(1000, 9999) + "11111");
    }

    private static String brand(Dice dice) {
        return dice.percent(10) ? dice.lettersWith(26, 50, "ORIGINAL") : dice.letters(26, 50);
    }
}

package io.shardrouter.benchmarks.system;

import io.shardrouter.catalog.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;

/**
 * A chain of stores, sharded by store. Of its transactions, 45% place an order, 45% take a payment and 10% look an order
 * up. One write in ten involves a second store. All lock a till first and stock in the order of its key, so none deadlock.
 */
final class OrderEntry {
    static final String TABLES = """
            tables:
              tills: {shard-key: store}
              customers: {shard-key: store}
              stock: {shard-key: store}
              orders: {shard-key: store}
              order_lines: {shard-key: store}
            """;

    private static final String SCHEMA = """
            CREATE TABLE tills (store INT, id INT, orders INT NOT NULL, takings BIGINT NOT NULL, PRIMARY KEY (store, id));
            CREATE TABLE customers (store INT, id INT, paid BIGINT NOT NULL, PRIMARY KEY (store, id));
            CREATE TABLE stock (store INT, item INT, price INT NOT NULL, sold INT NOT NULL, PRIMARY KEY (store, item));
            CREATE TABLE orders (
              store INT, till INT, id INT, customer INT NOT NULL, total INT NOT NULL,
              PRIMARY KEY (store, till, id), KEY (store, customer));
            CREATE TABLE order_lines (
              store INT, till INT, order_id INT, item INT, price INT NOT NULL, PRIMARY KEY (store, till, order_id, item));
            """;

    private static final int TILLS = 10;
    private static final int CUSTOMERS = 100;
    private static final int ITEMS = 500;
    private static final int LINES = 5;

    private final DataSource database;
    private final int stores;
    private final LongAdder orders = new LongAdder();
    private final LongAdder payments = new LongAdder();

    OrderEntry(DataSource database, int stores) throws SQLException {
        this.database = database;
        this.stores = stores;
        try (Connection connection = database.getConnection()) {
            Data.script(connection, SCHEMA);
            Data.insert(connection, "tills", 0, stores * TILLS, i -> key(i, TILLS) + ", 0, 0");
            Data.insert(connection, "customers", 0, stores * CUSTOMERS, i -> key(i, CUSTOMERS) + ", 0");
            Data.insert(connection, "stock", 0, stores * ITEMS, i -> key(i, ITEMS) + ", " + (1 + i % 99) + ", 0");
        }
    }

    private static String key(int row, int rowsAStore) {
        return row / rowsAStore + ", " + row % rowsAStore;
    }

    void transact(Random random) throws SQLException {
        int store = random.nextInt(stores);
        int other = random.nextInt(10) == 0 ? random.nextInt(stores) : store;
        int kind = random.nextInt(100);
        try (Connection connection = database.getConnection()) {
            connection.setAutoCommit(false);
            if (kind < 45) {
                order(connection, random, store, other);
            } else if (kind < 90) {
                pay(connection, random, store, other);
            } else {
                lookUp(connection, store, random.nextInt(CUSTOMERS));
            }
            connection.commit();
        }
    }

    private void order(Connection connection, Random random, int store, int supplier) throws SQLException {
        int till = random.nextInt(TILLS);
        Sql.update(connection, "UPDATE tills SET orders = orders + 1 WHERE store = ? AND id = ?", store, till);
        int id = number(connection, "SELECT orders FROM tills WHERE store = ? AND id = ?", store, till);
        StringJoiner lines = new StringJoiner(", ", "INSERT INTO order_lines VALUES ", "");
        int total = 0;
        for (int item : random.ints(0, ITEMS).distinct().limit(LINES).sorted().toArray()) {
            int price = number(connection, "SELECT price FROM stock WHERE store = ? AND item = ?", supplier, item);
            Sql.update(connection, "UPDATE stock SET sold = sold + 1 WHERE store = ? AND item = ?", supplier, item);
            lines.add("(" + store + ", " + till + ", " + id + ", " + item + ", " + price + ")");
            total += price;
        }
        Sql.update(
                connection,
                "INSERT INTO orders VALUES (?, ?, ?, ?, ?)",
                store,
                till,
                id,
                random.nextInt(CUSTOMERS),
                total);
        Sql.execute(connection, lines.toString());
        orders.increment();
    }

    private void pay(Connection connection, Random random, int store, int customersStore) throws SQLException {
        int amount = 1 + random.nextInt(500);
        String takings = "UPDATE tills SET takings = takings + ? WHERE store = ? AND id = ?";
        Sql.update(connection, takings, amount, store, random.nextInt(TILLS));
        String paid = "UPDATE customers SET paid = paid + ? WHERE store = ? AND id = ?";
        Sql.update(connection, paid, amount, customersStore, random.nextInt(CUSTOMERS));
        payments.add(amount);
    }

    private static void lookUp(Connection connection, int store, int customer) throws SQLException {
        String sql = """
                SELECT o.total - SUM(l.price) FROM orders o
                JOIN order_lines l ON l.store = o.store AND l.till = o.till AND l.order_id = o.id
                WHERE o.store = ? AND o.customer = ? GROUP BY o.till, o.id, o.total LIMIT 3""";
        for (String difference : Sql.strings(connection, sql, store, customer)) {
            Data.requireEqual("an order's total less its lines", difference, "0");
        }
    }

    private static int number(Connection connection, String sql, int store, int id) throws SQLException {
        return Sql.list(connection, sql, row -> row.getInt(1), store, id).get(0);
    }

    /** Every table must show just the transactions that were run. */
    void requireBalanced() throws SQLException {
        try (Connection connection = database.getConnection()) {
            require(connection, orders.sum(), List.of("SUM(orders) FROM tills", "COUNT(*) FROM orders"));
            require(connection, LINES * orders.sum(), List.of("SUM(sold) FROM stock", "COUNT(*) FROM order_lines"));
            require(connection, payments.sum(), List.of("SUM(takings) FROM tills", "SUM(paid) FROM customers"));
        }
    }

    private static void require(Connection connection, long expected, List<String> totals) throws SQLException {
        for (String total : totals) {
            Data.requireEqual(total, Data.number(connection, "SELECT " + total), expected);
        }
    }
}

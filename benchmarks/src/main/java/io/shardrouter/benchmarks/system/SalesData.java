package io.shardrouter.benchmarks.system;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;

/**
 * Three years of a shop's sales. A customer's orders and their lines lie with the customer. Products and suppliers are
 * sharded by their own ids, so every join to them crosses shards. All but the two smallest tables grow with the lines.
 */
final class SalesData {
    static final String TABLES = """
            tables:
              customers: {shard-key: id}
              orders: {shard-key: customer_id}
              order_lines: {shard-key: customer_id}
              products: {shard-key: id}
              suppliers: {shard-key: id}
              countries: {type: broadcast}
              categories: {type: broadcast}
            """;

    private static final String SCHEMA = """
            CREATE TABLE countries (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, region INT NOT NULL);
            CREATE TABLE categories (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL);
            CREATE TABLE suppliers (id INT PRIMARY KEY, name VARCHAR(30) NOT NULL, country_id INT NOT NULL, KEY (country_id));
            CREATE TABLE products (
              id INT PRIMARY KEY, name VARCHAR(30) NOT NULL, category_id INT NOT NULL, supplier_id INT NOT NULL,
              cost DECIMAL(8, 2) NOT NULL, KEY (category_id), KEY (supplier_id));
            CREATE TABLE customers (
              id INT PRIMARY KEY, name VARCHAR(30) NOT NULL, country_id INT NOT NULL, segment VARCHAR(10) NOT NULL,
              KEY (country_id));
            CREATE TABLE orders (
              customer_id INT, id INT, placed DATE NOT NULL, channel VARCHAR(10) NOT NULL, total DECIMAL(10, 2) NOT NULL,
              PRIMARY KEY (customer_id, id));
            CREATE TABLE order_lines (
              customer_id INT, order_id INT, position INT, product_id INT NOT NULL, quantity INT NOT NULL,
              price DECIMAL(8, 2) NOT NULL, returned BOOLEAN NOT NULL,
              PRIMARY KEY (customer_id, order_id, position));
            """;
    /** Built after the load, which is several times faster. */
    private static final String LARGE_INDEXES =
            "ALTER TABLE orders ADD KEY placed (placed); ALTER TABLE order_lines ADD KEY product (product_id)";

    private static final int COUNTRIES = 20;
    private static final int CATEGORIES = 30;
    private static final int LINES_AN_ORDER = 4;
    private static final int ORDERS_A_CUSTOMER = 10;
    private static final LocalDate FIRST_DAY = LocalDate.of(2022, 1, 1);
    private static final int DAYS = 1096;
    private static final List<String> SEGMENTS = List.of("private", "trade", "public", "charity");
    private static final List<String> CHANNELS = List.of("web", "app", "phone");

    private final Random random = new Random(1);
    private final Connection connection;

    private SalesData(Connection connection) {
        this.connection = connection;
    }

    /** The same number of lines gives the same rows. */
    static void create(Connection connection, int lines) throws SQLException {
        Data.script(connection, SCHEMA);
        new SalesData(connection).fill(lines);
        Data.script(connection, LARGE_INDEXES);
        Data.rows(
                connection, "ANALYZE TABLE countries, categories, suppliers, products, customers, orders, order_lines");
    }

    private void fill(int lines) throws SQLException {
        int orders = lines / LINES_AN_ORDER;
        int products = lines / 50;
        int suppliers = lines / 500;
        Data.insert(connection, "countries", 0, COUNTRIES, id -> row(id, "'country " + id + "'", id % 4));
        Data.insert(connection, "categories", 0, CATEGORIES, id -> row(id, "'category " + id + "'"));
        Data.insert(connection, "suppliers", 0, suppliers, id -> row(id, "'supplier " + id + "'", id % COUNTRIES));
        Data.insert(
                connection,
                "products",
                0,
                products,
                id -> row(id, "'product " + id + "'", id % CATEGORIES, random.nextInt(suppliers), money(50)));
        Data.insert(
                connection,
                "customers",
                0,
                orders / ORDERS_A_CUSTOMER,
                id -> row(id, "'customer " + id + "'", random.nextInt(COUNTRIES), oneOf(SEGMENTS)));
        Data.insert(
                connection,
                "orders",
                0,
                orders,
                id -> row(id / ORDERS_A_CUSTOMER, id, day(), oneOf(CHANNELS), money(2000)));
        Data.insert(connection, "order_lines", 0, lines, line -> {
            int order = line / LINES_AN_ORDER;
            return row(
                    order / ORDERS_A_CUSTOMER,
                    order,
                    line % LINES_AN_ORDER,
                    random.nextInt(products),
                    1 + random.nextInt(20),
                    money(100),
                    random.nextInt(25) == 0);
        });
    }

    private static String row(Object... literals) {
        StringBuilder row = new StringBuilder();
        for (Object literal : literals) {
            row.append(row.isEmpty() ? "" : ",").append(literal);
        }
        return row.toString();
    }

    private String money(int below) {
        return random.nextInt(below) + "." + random.nextInt(10) + "9";
    }

    private String day() {
        return "'" + FIRST_DAY.plusDays(random.nextInt(DAYS)) + "'";
    }

    private String oneOf(List<String> words) {
        return "'" + words.get(random.nextInt(words.size())) + "'";
    }
}

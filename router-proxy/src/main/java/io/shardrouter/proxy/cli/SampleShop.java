package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.jdbc.ShardRouterDataSource;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The made-up data of {@code dev}: two tables that are sharded alike, one that is broadcast and one in home. */
final class SampleShop {
    static final String DATABASE = "shop";
    static final List<String> TABLE_RULES =
            List.of("customers: {shard-key: id}", "orders: {shard-key: customer_id}", "countries: {type: broadcast}");
    static final String EXAMPLES = """
            SELECT * FROM orders WHERE customer_id = 42;
            SELECT status, COUNT(*), SUM(total) FROM orders GROUP BY status;
            EXPLAIN SELECT c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id ORDER BY o.total DESC LIMIT 3;
            """;
    static final int CUSTOMERS = 1_000;
    static final int ORDERS = 5_000;

    private static final int PRODUCTS = 50;
    private static final List<String> COUNTRIES = List.of("BR", "DE", "IN", "JP", "KE", "US");
    private static final List<String> STATUSES = List.of("open", "paid", "shipped");
    private static final List<String> TABLES = List.of(
            "countries (code CHAR(2) PRIMARY KEY, name VARCHAR(60) NOT NULL)",
            "products (id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(100) NOT NULL, price DECIMAL(10,2) NOT NULL)",
            "customers (id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(100) NOT NULL, country CHAR(2))",
            """
            orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, customer_id BIGINT NOT NULL, product_id BIGINT,
              status VARCHAR(10) NOT NULL DEFAULT 'open', total DECIMAL(10,2) NOT NULL DEFAULT 0, placed DATE,
              KEY (customer_id))""");

    private SampleShop() {}

    /** Finishes a load that was interrupted, and leaves a shop that has customers alone. */
    static void load(Settings settings) throws SQLException {
        try (ShardRouterDataSource shop = ShardRouterDataSource.open(settings);
                Connection connection = shop.getConnection();
                Statement statement = connection.createStatement()) {
            for (String table : TABLES) {
                statement.execute("CREATE TABLE IF NOT EXISTS " + table);
            }
            connection.setAutoCommit(false);
            if (!hasCustomers(statement)) {
                fill(statement);
            }
            connection.commit();
        }
    }

    private static boolean hasCustomers(Statement statement) throws SQLException {
        try (ResultSet any = statement.executeQuery("SELECT id FROM customers LIMIT 1")) {
            return any.next();
        }
    }

    private static void fill(Statement statement) throws SQLException {
        Random random = new Random(1);
        statement.execute("""
                INSERT INTO countries VALUES ('BR', 'Brazil'), ('DE', 'Germany'), ('IN', 'India'), ('JP', 'Japan'),
                  ('KE', 'Kenya'), ('US', 'United States')""");
        insert(statement, "products", PRODUCTS, id -> "%s, 'Product %s', %s".formatted(id, id, price(id)));
        insert(
                statement,
                "customers",
                CUSTOMERS,
                id -> "%s, 'Customer %s', '%s'".formatted(id, id, any(COUNTRIES, random)));
        insert(statement, "orders", ORDERS, id -> {
            int product = 1 + random.nextInt(PRODUCTS);
            return "%s, %s, %s, '%s', %s, '%s'"
                    .formatted(
                            id,
                            1 + random.nextInt(CUSTOMERS),
                            product,
                            any(STATUSES, random),
                            price(product).multiply(BigDecimal.valueOf(1L + random.nextInt(4))),
                            LocalDate.of(2025, 1, 1).plusDays(random.nextInt(365)));
        });
    }

    private static void insert(Statement statement, String table, int rows, IntFunction<String> row)
            throws SQLException {
        statement.execute(IntStream.rangeClosed(1, rows)
                .mapToObj(row)
                .collect(Collectors.joining("), (", "INSERT INTO " + table + " VALUES (", ")")));
    }

    private static BigDecimal price(int product) {
        return BigDecimal.valueOf(product * 250L - 1, 2);
    }

    private static String any(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}

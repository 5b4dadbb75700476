package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import java.util.Locale;

/** The tables of a {@link Shop}. Every value follows from its row's id, so a benchmark knows each right answer. */
enum ShopTable {
    CUSTOMERS("id BIGINT PRIMARY KEY, name VARCHAR(40), email VARCHAR(80), credit DECIMAL(10, 2)"),
    PRODUCTS("id BIGINT PRIMARY KEY, name VARCHAR(40)"),
    COUNTRIES("id BIGINT PRIMARY KEY, name VARCHAR(40)"),
    ORDERS("id BIGINT, customer_id BIGINT, product_id BIGINT, country_id BIGINT, PRIMARY KEY (id, customer_id),"
            + " KEY (customer_id)");

    private final String columns;

    ShopTable(String columns) {
        this.columns = columns;
    }

    String table() {
        return name().toLowerCase(Locale.ROOT);
    }

    String create(String name) {
        return "CREATE TABLE " + name + " (" + columns + ")";
    }

    /** Its ids count from 1. */
    int rows(Scale scale) {
        return this == COUNTRIES ? 200 : scale.pick(100, 10_000);
    }

    String nameOf(int id) {
        return table() + " " + id;
    }

    /** The row of this table that an order refers to. No two orders share a customer or a product. */
    int idFor(int order, Scale scale) {
        return order * (this == CUSTOMERS ? 37 : 7919) % rows(scale) + 1;
    }

    int shardKey(int id, Scale scale) {
        return this == ORDERS ? CUSTOMERS.idFor(id, scale) : id;
    }

    String values(int id, Scale scale) {
        return switch (this) {
            case CUSTOMERS -> "(%1$d, '%2$s', 'c%1$d@example.com', 1.5)".formatted(id, nameOf(id));
            case PRODUCTS, COUNTRIES -> "(%d, '%s')".formatted(id, nameOf(id));
            case ORDERS ->
                "(%d, %d, %d, %d)"
                        .formatted(
                                id, CUSTOMERS.idFor(id, scale), PRODUCTS.idFor(id, scale), COUNTRIES.idFor(id, scale));
        };
    }
}

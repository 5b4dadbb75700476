package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A join of the first so many orders with one row each of another table. */
record JoinCase(Kind kind, int rows, int delayMillis) {
    static final List<Integer> DELAYS = List.of(0, 1);

    /** Beyond this, the loop waits over ten seconds a call and shows nothing new. */
    private static final int LONGEST_LOOP_MILLIS = 1000;

    enum Kind {
        COLOCATED("colocated", ShopTable.CUSTOMERS, "customer_id"),
        BROADCAST("broadcast", ShopTable.COUNTRIES, "country_id"),
        CROSS_SHARD("cross-shard", ShopTable.PRODUCTS, "product_id");

        final String label;
        final ShopTable inner;
        final String column;

        Kind(String label, ShopTable inner, String column) {
            this.label = label;
            this.inner = inner;
            this.column = column;
        }
    }

    enum By {
        ONE_MYSQL("one MySQL"),
        LIBRARY("shard-router"),
        PEER("ShardingSphere"),
        LOOP("a row-by-row loop");

        final String label;

        By(String label) {
            this.label = label;
        }
    }

    static List<JoinCase> all(Scale scale) {
        List<JoinCase> all = new ArrayList<>();
        for (Kind kind : Kind.values()) {
            for (int delay : DELAYS) {
                for (int rows : scale.pick(List.of(10), List.of(1, 100, 1000, 10_000))) {
                    all.add(new JoinCase(kind, rows, delay));
                }
            }
        }
        return all;
    }

    static String shop(int delayMillis) {
        return "joins" + delayMillis;
    }

    List<By> entrants() {
        return Arrays.stream(By.values())
                .filter(by -> by != By.LOOP || rows * delayMillis <= LONGEST_LOOP_MILLIS)
                .toList();
    }

    String title() {
        return "%s, %,d outer %s, %d ms".formatted(kind.label, rows, rows == 1 ? "row" : "rows", delayMillis);
    }

    String entrant(By by) {
        return kind + " " + rows + " " + delayMillis + " " + by;
    }
}

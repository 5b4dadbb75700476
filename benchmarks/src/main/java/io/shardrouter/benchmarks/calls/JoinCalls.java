package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.calls.JoinCase.By;
import io.shardrouter.catalog.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** The calls of {@link Joins}. Each checks a sum over all pairs of an order and a name. */
public final class JoinCalls implements Entrants {

    private record Order(long id, long innerId) {}

    @Override
    public Map<String, Call> open(DataSources sources, Scale scale) throws Exception {
        Map<String, Call> calls = new HashMap<>();
        for (int delay : JoinCase.DELAYS) {
            String shop = JoinCase.shop(delay);
            DataSource library = sources.library(shop);
            Map<By, DataSource> through = Map.of(
                    By.ONE_MYSQL,
                    sources.plain(shop, 0),
                    By.LIBRARY,
                    library,
                    By.PEER,
                    sources.shardingSphere(shop, true),
                    By.LOOP,
                    library);
            for (JoinCase each : JoinCase.all(scale)) {
                if (each.delayMillis() == delay) {
                    for (By by : each.entrants()) {
                        calls.put(each.entrant(by), checked(each, by, Objects.requireNonNull(through.get(by)), scale));
                    }
                }
            }
        }
        return calls;
    }

    private static Call checked(JoinCase each, By by, DataSource source, Scale scale) throws SQLException {
        ShopTable inner = each.kind().inner;
        long expected = IntStream.rangeClosed(1, each.rows())
                .mapToLong(order -> digest(order, inner.nameOf(inner.idFor(order, scale))))
                .sum();
        if (by != By.LOOP) {
            // Plans and connections are made before any timing.
            try (Connection connection = source.getConnection()) {
                var unused = join(connection, each);
            }
        }
        return sink -> {
            try (Connection connection = source.getConnection()) {
                if ((by == By.LOOP ? loop(connection, each) : join(connection, each)) != expected) {
                    throw new IllegalStateException(by.label + " gave wrong rows for the join: " + each.title());
                }
            }
        };
    }

    private static long join(Connection connection, JoinCase each) throws SQLException {
        String sql = "SELECT o.id, i.name FROM orders o JOIN "
                + each.kind().inner.table() + " i ON i.id = o." + each.kind().column + " WHERE o.id <= ?";
        long sum = 0;
        try (PreparedStatement join = connection.prepareStatement(sql)) {
            join.setLong(1, each.rows());
            try (ResultSet rows = join.executeQuery()) {
                while (rows.next()) {
                    sum += digest(rows.getLong(1), rows.getString(2));
                }
            }
        }
        return sum;
    }

    /** What an application does when its router cannot join. */
    private static long loop(Connection connection, JoinCase each) throws SQLException {
        List<Order> orders = Sql.list(
                connection,
                "SELECT id, " + each.kind().column + " FROM orders WHERE id <= ?",
                row -> new Order(row.getLong(1), row.getLong(2)),
                each.rows());
        long sum = 0;
        try (PreparedStatement lookup = connection.prepareStatement(
                "SELECT name FROM " + each.kind().inner.table() + " WHERE id = ?")) {
            for (Order order : orders) {
                lookup.setLong(1, order.innerId());
                try (ResultSet rows = lookup.executeQuery()) {
                    while (rows.next()) {
                        sum += digest(order.id(), rows.getString(1));
                    }
                }
            }
        }
        return sum;
    }

    /** Not linear, so that names which change places change the sum. */
    private static long digest(long order, String name) {
        return Long.reverse(order * 0x9E3779B97F4A7C15L) * name.hashCode();
    }
}

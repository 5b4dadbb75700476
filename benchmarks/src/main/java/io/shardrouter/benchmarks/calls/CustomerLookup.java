package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.openjdk.jmh.infra.Blackhole;

/** Reads and checks one customer after another, each from getting a connection to closing it. */
final class CustomerLookup implements Entrants.Call {
    static final String SQL = "SELECT id, name, email, credit FROM customers WHERE id = ?";
    private static final int STRIDE = 7;

    private final List<DataSource> sources;
    private final String[] names;
    private int id = 1;
    private int source;

    /** Several data sources take turns. */
    CustomerLookup(Scale scale, DataSource... sources) {
        this.sources = List.of(sources);
        this.names = IntStream.rangeClosed(0, ShopTable.CUSTOMERS.rows(scale))
                .mapToObj(ShopTable.CUSTOMERS::nameOf)
                .toArray(String[]::new);
    }

    @Override
    public void run(Blackhole sink) throws SQLException {
        id = (id - 1 + STRIDE) % (names.length - 1) + 1;
        source = (source + 1) % sources.size();
        try (Connection connection = sources.get(source).getConnection();
                PreparedStatement lookup = connection.prepareStatement(SQL)) {
            lookup.setLong(1, id);
            try (ResultSet row = lookup.executeQuery()) {
                if (!row.next() || row.getLong("id") != id || !names[id].equals(row.getString("name"))) {
                    throw new IllegalStateException("Customer " + id + " was not found.");
                }
                sink.consume(row.getString("email"));
                sink.consume(row.getBigDecimal("credit"));
            }
        }
    }
}

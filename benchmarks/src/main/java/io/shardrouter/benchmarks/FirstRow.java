package io.shardrouter.benchmarks;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.shardrouter.jdbc.ShardRouterDataSource;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import javax.sql.DataSource;

/** The smallest application: it opens a data source, prints one customer's name, and ends. */
public final class FirstRow {
    static final int CUSTOMER = 42;

    private FirstRow() {}

    /** Takes a file that {@link StartDatabases} has written. */
    public static void main(String[] arguments) throws SQLException {
        System.out.println(nameOf(open(Path.of(arguments[0])), CUSTOMER));
    }

    static DataSource open(Path file) throws SQLException {
        return file.toString().endsWith(".yml")
                ? ShardRouterDataSource.open(file)
                : new HikariDataSource(new HikariConfig(file.toString()));
    }

    static String nameOf(DataSource dataSource, long id) throws SQLException {
        try (Connection connection = dataSource.getConnection();
                PreparedStatement lookup =
                        connection.prepareStatement("SELECT id, name, email, credit FROM customers WHERE id = ?")) {
            lookup.setLong(1, id);
            try (ResultSet row = lookup.executeQuery()) {
                if (!row.next() || row.getLong("id") != id) {
                    throw new IllegalStateException("Customer " + id + " was not found.");
                }
                return row.getString("name");
            }
        }
    }
}

package io.shardrouter.topology;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SchemaNames;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** A table beside the decisions that is made on first use, so that no start has to wait for a replica set that is down. */
public final class CommitsTable {
    private final String name;
    private final String columns;

    /** Reads the current row. */
    public interface Mapper<T> {
        T map(ResultSet row) throws SQLException;
    }

    public CommitsTable(String database, String table, String columns) {
        this.name = Quote.name(SchemaNames.commits(database), table);
        this.columns = columns;
    }

    /** No rows, if the table is not there yet. */
    public <T> List<T> read(Statement statement, String sql, Mapper<T> mapper) throws SQLException {
        List<T> all = new ArrayList<>();
        try (ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                all.add(mapper.map(rows));
            }
        } catch (SQLException e) {
            if (!ErrorKind.MISSING_TABLE.covers(e)) {
                throw e;
            }
        }
        return all;
    }

    public void write(Connection server, String sql) throws SQLException {
        try (Statement statement = server.createStatement()) {
            statement.setEscapeProcessing(false);
            try {
                statement.execute(sql);
            } catch (SQLException e) {
                if (!ErrorCode.NO_SUCH_TABLE.is(e)) {
                    throw e;
                }
                statement.execute("CREATE TABLE IF NOT EXISTS " + name + " " + columns
                        + " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
                statement.execute(sql);
            }
        }
    }

    /** Its name, as SQL. */
    @Override
    public String toString() {
        return name;
    }
}

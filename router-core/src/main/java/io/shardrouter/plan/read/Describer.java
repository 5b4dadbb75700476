package io.shardrouter.plan.read;

import io.shardrouter.backend.Column;
import java.sql.SQLException;
import java.util.List;

/** Asks MySQL for the columns of a query on home's tables, or for its error. It is all the I/O that planning needs. */
public interface Describer {
    List<Column> describe(String sql) throws SQLException;
}

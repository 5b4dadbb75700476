package io.shardrouter.catalog;

import java.sql.Connection;
import java.sql.SQLException;

/** Gives a connection that the caller closes. */
interface Connector {
    Connection connect() throws SQLException;
}

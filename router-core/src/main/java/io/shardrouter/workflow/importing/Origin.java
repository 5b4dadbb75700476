package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A schema that is imported. */
public record Origin(Server server, String schema) {
    @Override
    public String toString() {
        return server + "/" + schema;
    }

    /** Those of the connection's default schema, without the views. */
    static List<String> tablesOn(Connection connection) throws SQLException {
        return Sql.strings(
                connection,
                "SELECT table_name FROM information_schema.tables"
                        + " WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1");
    }
}

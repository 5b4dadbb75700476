package io.shardrouter.topology;

import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SchemaNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Keeps routers off a server that a restore has not finished. Its marker is a schema, which outlasts a restore that is killed.
 * A monitor looks for that on each new connection, and while the restore's lock is taken, so its usual probes cost no more.
 */
public record RestoreWatch(String database) {

    public String marker() {
        return SchemaNames.prefix(database) + "restoring";
    }

    /** The named lock that a restore holds on each of its servers, as SQL. */
    public String lock() {
        return Quote.text(LockNames.ofDatabase(database, "restore"));
    }

    public String markerQuery() {
        return "SELECT 1 FROM information_schema.schemata WHERE schema_name = " + Quote.text(marker());
    }

    void requireFinished(Statement statement) throws SQLException {
        try (ResultSet found = statement.executeQuery(markerQuery())) {
            if (found.next()) {
                throw new SQLException("a restore onto it has not ended; wait for that, or run it again");
            }
        }
    }
}

package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.copy.wire.Channel;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Tells the schemas of some databases from the others on a server. The set may grow. */
record OwnSchemas(Set<String> databases) {
    /** The database whose schema it is, or null. Letter case does not count, since no two databases differ only in that. */
    @Nullable
    String databaseOf(String schema) {
        for (String database : databases) {
            String prefix = new PhysicalNames(database).prefix();
            if (schema.equalsIgnoreCase(database) || schema.regionMatches(true, 0, prefix, 0, prefix.length())) {
                return database;
            }
        }
        return null;
    }

    boolean has(String schema) {
        return databaseOf(schema) != null;
    }

    /** With whether each is read-only. */
    Map<String, Boolean> on(Channel server) throws SQLException {
        Map<String, Boolean> schemas = new TreeMap<>();
        server.query("SELECT schema_name, options FROM information_schema.schemata_extensions", row -> {
            if (has(row.text(0))) {
                schemas.put(row.text(0), row.text(1).contains("READ ONLY=1"));
            }
        });
        return schemas;
    }
}

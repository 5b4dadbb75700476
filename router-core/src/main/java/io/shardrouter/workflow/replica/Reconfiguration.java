package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.job.JobErrors;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/** Changes to one server that are not replicated, and that last over its restarts. */
record Reconfiguration(Server server, Connection connection) {
    /** Installs those that it lacks. The keys are names, and the values libraries. */
    void install(Map<String, String> plugins) throws SQLException {
        Map<String, String> missing = new TreeMap<>(plugins);
        missing.keySet().removeAll(ServerSurvey.plugins(connection).keySet());
        if (missing.isEmpty()) {
            return;
        }
        // It forbids INSTALL PLUGIN. read_only stays on, so that no router takes the server for a primary.
        boolean guarded = "1".equals(Sql.string(connection, "SELECT @@super_read_only"));
        try {
            Sql.execute(connection, "SET GLOBAL super_read_only = OFF");
            for (Map.Entry<String, String> plugin : missing.entrySet()) {
                install(plugin.getKey(), plugin.getValue());
            }
        } finally {
            if (guarded) {
                Sql.execute(connection, "SET GLOBAL super_read_only = ON");
            }
        }
    }

    private void install(String name, String library) throws SQLException {
        try {
            Sql.update(connection, "INSTALL PLUGIN " + Quote.name(name) + " SONAME ?", library);
        } catch (SQLException e) {
            throw JobErrors.failure(
                    "%s lacks the plug-in %s, and cannot install it: %s. Start it with plugin-load-add=%s."
                            .formatted(server, name, e.getMessage(), library));
        }
    }

    /** Sets those that differ. */
    void persist(Map<String, String> variables) throws SQLException {
        Map<String, String> now = ServerSurvey.pairs(connection, "SHOW GLOBAL VARIABLES");
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            if (!variable.getValue().equals(now.get(variable.getKey()))) {
                set("PERSIST", variable.getKey(), variable.getValue());
            }
        }
    }

    void set(String scope, String name, String value) throws SQLException {
        String sql = "SET " + scope + " " + Quote.name(name) + " = ";
        if (value.matches("\\d+")) {
            Sql.execute(connection, sql + value);
        } else {
            Sql.update(connection, sql + "?", value);
        }
    }

    /** Leaves it read-only, following nobody, also after a restart. */
    void isolate() throws SQLException {
        Sql.execute(connection, "SET lock_wait_timeout = 20");
        set("PERSIST", "read_only", "ON");
        set("PERSIST", "super_read_only", "ON");
        set("PERSIST_ONLY", "skip_replica_start", "ON");
        if (!ServerSurvey.groupState(connection).isEmpty()) {
            set("PERSIST", "group_replication_start_on_boot", "OFF");
            Sql.execute(connection, "STOP GROUP_REPLICATION");
        }
        Sql.execute(connection, "STOP REPLICA");
    }
}

package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.replication.ServerState;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * What one server says of itself.
 *
 * @param plugins the libraries of its active plug-ins by their names, apart from those built in
 * @param schemas apart from MySQL's own
 * @param channels of replication, a group's included
 * @param groupState empty without the plug-in
 * @param replicas how many servers read its binary log
 */
record ServerSurvey(
        ServerState state,
        Map<String, String> variables,

        Map<String, String> plugins,
        List<String> schemas,
        List<String> channels,
        String groupState,
        int replicas) {
    private static final Set<String> SYSTEM_SCHEMAS =
            Set.of("mysql", "sys", "information_schema", "performance_schema");

    static ServerSurvey read(Server server, Connection connection) throws SQLException {
        return new ServerSurvey(
                ServerState.read(server, connection),
                pairs(connection, "SHOW GLOBAL VARIABLES"),
                plugins(connection),
                Sql.strings(connection, "SHOW DATABASES").stream()
                        .filter(name -> !SYSTEM_SCHEMAS.contains(name))
                        .toList(),
                Sql.strings(
                        connection, "SELECT channel_name FROM performance_schema.replication_connection_configuration"),
                groupState(connection),
                Sql.strings(connection, "SHOW REPLICAS").size());
    }

    static String groupState(Connection connection) throws SQLException {
        String sql =
                "SELECT member_state FROM performance_schema.replication_group_members WHERE member_id IN (@@server_uuid, '')";
        return Objects.toString(Sql.string(connection, sql), "");
    }

    static Map<String, String> plugins(Connection connection) throws SQLException {
        return pairs(connection, """
                SELECT plugin_name, plugin_library FROM information_schema.plugins
                WHERE plugin_library IS NOT NULL AND plugin_status = 'ACTIVE'""");
    }

    static Map<String, String> pairs(Connection connection, String sql) throws SQLException {
        Map<String, String> pairs = new TreeMap<>();
        Sql.list(connection, sql, row -> Map.entry(row.getString(1), Objects.toString(row.getString(2), "")))
                .forEach(pair -> pairs.put(pair.getKey(), pair.getValue()));
        return pairs;
    }

    Server server() {
        return state.server();
    }

    GtidSet executed() {
        return state.executed();
    }

    /** Empty if it has no such variable. */
    String variable(String name) {
        return variables.getOrDefault(name, "");
    }

    boolean isInGroup() {
        return groupState.equals("ONLINE") || groupState.equals("RECOVERING");
    }

    /** Whether it has nothing that the primary lacks, and can get all the rest from the primary's binary log. */
    boolean canFollow(ServerSurvey primary) {
        return primary.executed().containsAll(Term.without(executed()))
                && executed().containsAll(primary.state.purged());
    }

    /** Its variables can hold paths and addresses. */
    @Override
    public String toString() {
        return server().address();
    }
}

package io.shardrouter.catalog;

import io.shardrouter.analyze.Program;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads the views and stored programs of one schema. */
public record ProgramReader(Connection connection, String schema) {
    public List<Program> all(ServerDefaults defaults) throws SQLException {
        String sql = """
                SELECT LOWER(routine_type), routine_name, routine_definition, sql_mode, '', ''
                FROM information_schema.routines WHERE routine_schema = ?
                UNION ALL SELECT 'event', event_name, event_definition, sql_mode, '', ''
                FROM information_schema.events WHERE event_schema = ?
                UNION ALL SELECT 'trigger', trigger_name, action_statement, sql_mode, event_object_table, event_manipulation
                FROM information_schema.triggers WHERE trigger_schema = ?""";
        int version = SqlMode.versionNumber(defaults.version());
        List<Program> programs =
                new ArrayList<>(Sql.list(connection, sql, row -> program(row, version), schema, schema, schema));
        programs.addAll(views());
        return programs;
    }

    private static Program program(ResultSet row, int serverVersion) throws SQLException {
        String text = row.getString(3);
        Tokens body = text == null ? null : Lexer.lex(text, SqlMode.of(row.getString(4), serverVersion));
        return body != null && row.getString(1).equals("trigger")
                ? Program.trigger(row.getString(2), row.getString(5), row.getString(6), body)
                : Program.routine(row.getString(1), row.getString(2), body);
    }

    public List<Program> views() throws SQLException {
        String sql =
                "SELECT view_name, table_name FROM information_schema.view_table_usage WHERE view_schema = ? AND table_schema = ?";
        Map<String, List<String>> tables = new TreeMap<>();
        Sql.list(connection, sql, row -> Map.entry(row.getString(1), row.getString(2)), schema, schema)
                .forEach(use -> tables.computeIfAbsent(use.getKey(), view -> new ArrayList<>())
                        .add(use.getValue()));
        return tables.entrySet().stream()
                .map(view -> Program.view(view.getKey(), view.getValue()))
                .toList();
    }
}

package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads the stored programs of one schema, and what its views use. */
public record ProgramReader(Connection connection, String schema) {
    private record Listed(
            Program.Kind kind, String name, @Nullable String table) {}

    /** In the order in which they fire. */
    public List<Program> triggersOn(String table) throws SQLException {
        String sql = """
                SELECT trigger_name FROM information_schema.triggers
                WHERE event_object_schema = ? AND event_object_table = ? ORDER BY action_order""";
        List<Program> triggers = new ArrayList<>();
        for (String name : Sql.strings(connection, sql, schema, table)) {
            triggers.addAll(read(new Listed(Program.Kind.TRIGGER, name, table)));
        }
        return triggers;
    }

    public Programs all(ServerDefaults defaults) throws SQLException {
        String sql = """
                SELECT routine_type, routine_name, NULL, 0 FROM information_schema.routines WHERE routine_schema = ?
                UNION ALL SELECT 'EVENT', event_name, NULL, 0 FROM information_schema.events WHERE event_schema = ?
                UNION ALL SELECT 'TRIGGER', trigger_name, event_object_table, action_order FROM information_schema.triggers
                WHERE trigger_schema = ? ORDER BY 4, 2""";
        List<Program> programs = new ArrayList<>();
        for (Listed listed : Sql.list(
                connection,
                sql,
                row -> new Listed(Program.Kind.valueOf(row.getString(1)), row.getString(2), row.getString(3)),
                schema,
                schema,
                schema)) {
            programs.addAll(read(listed));
        }
        return new Programs(List.copyOf(programs), programs.isEmpty() ? Map.of() : views(defaults));
    }

    /** The bodies in {@code information_schema} have lost their escapes. Empty if it has just been dropped. */
    private List<Program> read(Listed listed) throws SQLException {
        Program.Kind kind = listed.kind();
        try {
            return Sql.list(
                    connection,
                    "SHOW CREATE " + kind + " " + Quote.name(schema, listed.name()),
                    row -> new Program(
                            kind,
                            listed.name(),
                            Objects.requireNonNullElse(
                                    row.getString(
                                            kind == Program.Kind.TRIGGER ? "SQL Original Statement" : "Create " + kind),
                                    ""),
                            row.getString("sql_mode"),
                            row.getString("collation_connection"),
                            listed.table()));
        } catch (SQLException e) {
            if (ErrorCode.DOES_NOT_EXIST.is(e) || ErrorCode.NO_SUCH_TRIGGER.is(e) || ErrorCode.NO_SUCH_EVENT.is(e)) {
                return List.of();
            }
            throw e;
        }
    }

    public Map<String, Programs.ViewUse> views(ServerDefaults defaults) throws SQLException {
        String sql = """
                SELECT view_name, table_name, TRUE FROM information_schema.view_table_usage WHERE view_schema = ? AND table_schema = ?
                UNION ALL SELECT table_name, specific_name, FALSE FROM information_schema.view_routine_usage WHERE table_schema = ?""";
        Map<String, Programs.ViewUse> views = new HashMap<>();
        var unused = Sql.list(
                connection,
                sql,
                row -> {
                    Programs.ViewUse use = views.computeIfAbsent(
                            defaults.fold(row.getString(1)),
                            view -> new Programs.ViewUse(new TreeSet<>(), new TreeSet<>()));
                    return (row.getBoolean(3) ? use.tables() : use.functions()).add(row.getString(2));
                },
                schema,
                schema,
                schema);
        return views;
    }
}

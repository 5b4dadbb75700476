package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.schema.Program;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A view, routine, trigger or event, with the settings that it was made under.
 *
 * @param create without its definer; empty if the account may not read it
 * @param unsafeToLog whether it is a function that declares neither that it is deterministic nor that it does not write
 */
public record StoredProgram(
        Kind kind, String name, String create, String sqlMode, String timeZone, String collation, boolean unsafeToLog) {
    /** As a server's version, so that the text in every version comment counts. */
    private static final int LATEST = 99_999;

    /** In an order in which they can be created. */
    public enum Kind {
        FUNCTION(
                "routine_name FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_schema",
                "1"),
        PROCEDURE(
                "routine_name FROM information_schema.routines WHERE routine_type = 'PROCEDURE' AND routine_schema",
                "1"),
        VIEW("table_name FROM information_schema.views WHERE table_schema", "1"),
        TRIGGER("trigger_name FROM information_schema.triggers WHERE trigger_schema", "action_order, 1"),
        EVENT("event_name FROM information_schema.events WHERE event_schema", "1");

        private final String listing;

        Kind(String namesWhereSchema, String order) {
            this.listing = "SELECT " + namesWhereSchema + " = DATABASE() ORDER BY " + order;
        }

        List<String> names(Connection connection) throws SQLException {
            return Sql.strings(connection, listing);
        }
    }

    /** All that the connection's default schema has. */
    public static List<StoredProgram> readAll(Connection connection) throws SQLException {
        List<String> unsafe = Sql.strings(connection, """
                SELECT routine_name FROM information_schema.routines
                WHERE routine_schema = DATABASE() AND routine_type = 'FUNCTION' AND is_deterministic = 'NO'
                  AND sql_data_access NOT IN ('NO SQL', 'READS SQL DATA')""");
        List<StoredProgram> programs = new ArrayList<>();
        for (Kind kind : Kind.values()) {
            for (String name : kind.names(connection)) {
                programs.addAll(Sql.list(
                        connection,
                        "SHOW CREATE " + kind + " " + Quote.name(name),
                        row -> of(kind, name, row, kind == Kind.FUNCTION && unsafe.contains(name))));
            }
        }
        return programs;
    }

    private static StoredProgram of(Kind kind, String name, ResultSet row, boolean unsafeToLog) throws SQLException {
        String mode = kind == Kind.VIEW ? "" : row.getString("sql_mode");
        String create = row.getString(kind == Kind.TRIGGER ? "SQL Original Statement" : "Create " + kind);
        return new StoredProgram(
                kind,
                name,
                withoutDefiner(Lexer.lex(Objects.requireNonNullElse(create, ""), SqlMode.of(mode, LATEST))),
                mode,
                kind == Kind.EVENT ? row.getString("time_zone") : "+00:00",
                row.getString("collation_connection"),
                unsafeToLog);
    }

    /** The definer is an account of another server. */
    private static String withoutDefiner(Tokens tokens) {
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.is(i, "DEFINER") && tokens.is(i + 1, "=")) {
                int last = tokens.kind(i + 3) == TokenKind.USER_VARIABLE ? i + 3 : i + 2;
                return tokens.sql().substring(0, tokens.start(i)) + tokens.sql().substring(tokens.start(last + 1));
            }
        }
        return tokens.sql();
    }

    /** Null for a view. */
    @Nullable
    Program asStored() {
        Tokens tokens = tokens();
        return Program.definedBy((Ddl) Parser.parse(tokens), tokens, sqlMode);
    }

    Tokens tokens() {
        return Lexer.lex(create, SqlMode.of(sqlMode, LATEST));
    }

    /** An event would run if it were created on trial. */
    boolean isRehearsed() {
        return kind != Kind.EVENT;
    }

    /** Creates those that the connection's default schema lacks. It changes the session's settings. */
    static void createAll(Connection connection, List<StoredProgram> programs) throws SQLException {
        for (Kind kind : Kind.values()) {
            List<String> existing = kind.names(connection);
            List<StoredProgram> waiting = programs.stream()
                    .filter(program -> program.kind() == kind && !existing.contains(program.name()))
                    .toList();
            // A view may need another, so those that fail are tried again for as long as any succeeds.
            while (!waiting.isEmpty()) {
                waiting = createSome(connection, waiting);
            }
        }
    }

    private static List<StoredProgram> createSome(Connection connection, List<StoredProgram> programs)
            throws SQLException {
        List<StoredProgram> failed = new ArrayList<>();
        for (StoredProgram program : programs) {
            try {
                program.createOn(connection);
            } catch (SQLException e) {
                failed.add(program);
                if (program.kind() != Kind.VIEW || failed.size() == programs.size()) {
                    throw new SQLException("Cannot create the %s: %s".formatted(program, e.getMessage()), e);
                }
            }
        }
        return failed;
    }

    public void createOn(Connection connection) throws SQLException {
        applySettings(connection);
        try {
            Sql.execute(connection, create);
        } finally {
            resetSettings(connection);
        }
    }

    void applySettings(Connection connection) throws SQLException {
        Sql.update(
                connection, "SET sql_mode = ?, time_zone = ?, collation_connection = ?", sqlMode, timeZone, collation);
    }

    static void resetSettings(Connection connection) throws SQLException {
        Sql.execute(connection, "SET sql_mode = '', collation_connection = utf8mb4_0900_ai_ci");
    }

    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + " " + name;
    }
}

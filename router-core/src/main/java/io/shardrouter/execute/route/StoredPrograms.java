package io.shardrouter.execute.route;

import io.shardrouter.analyze.ProgramReach;
import io.shardrouter.analyze.ProgramUse;
import io.shardrouter.mysql.SessionVariables;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/**
 * What home's routines and triggers may do to the connection that runs them, taken all together. The statement that
 * sets them off does not show it.
 *
 * @param variables the user variables that they mention
 * @param changeSettings whether they may set a system variable, after which the connection is fit for nobody else
 * @param keepConnection whether they use temporary tables or named locks
 * @param inHome false for the programs of one statement on shards
 */
public record StoredPrograms(
        long schemaVersion,
        boolean anyTriggers,
        boolean anyFunctions,
        Set<String> variables,
        boolean changeSettings,
        boolean keepConnection,
        boolean useLastInsertId,
        boolean mayCommit,
        boolean inHome) {
    private static final Set<String> COMMITTING = Set.of("COMMIT", "START", "ALTER", "TRUNCATE", "RENAME", "EXECUTE");

    public static StoredPrograms read(Connection home, String database, long schemaVersion, int serverVersion)
            throws SQLException {
        String sql = ("SELECT routine_type, routine_definition, sql_mode FROM information_schema.routines"
                        + " WHERE routine_schema = %1$s UNION ALL SELECT 'TRIGGER', action_statement, sql_mode"
                        + " FROM information_schema.triggers WHERE trigger_schema = %1$s")
                .formatted(Quote.text(database));
        Set<String> kinds = new HashSet<>();
        Set<String> variables = new HashSet<>();
        boolean changeSettings = false;
        boolean keepConnection = false;
        boolean useLastInsertId = false;
        boolean mayCommit = false;
        try (Statement statement = home.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                kinds.add(rows.getString(1));
                String body = rows.getString(2);
                // The body of another account's routine is hidden.
                changeSettings |= body == null;
                mayCommit |= body == null;
                Tokens tokens = Lexer.lex(body == null ? "" : body, SqlMode.of(rows.getString(3), serverVersion));
                for (int i = 0; i < tokens.count(); i++) {
                    if (tokens.kind(i) == TokenKind.USER_VARIABLE) {
                        variables.add(tokens.name(i));
                    }
                    keepConnection |= tokens.is(i, "TEMPORARY") || tokens.is(i, "GET_LOCK");
                    useLastInsertId |= tokens.is(i, "LAST_INSERT_ID");
                    changeSettings |= changesSetting(tokens, i);
                    mayCommit |= commits(tokens, i);
                }
            }
        }
        return new StoredPrograms(
                schemaVersion,
                kinds.contains("TRIGGER"),
                kinds.contains("FUNCTION"),
                Set.copyOf(variables),
                changeSettings,
                keepConnection,
                useLastInsertId,
                mayCommit,
                true);
    }

    /** Of those that a statement sets off on shards, which are known one by one. */
    public static StoredPrograms onShards(ProgramUse use) {
        return new StoredPrograms(
                0,
                false,
                false,
                use.variables(),
                false,
                false,
                use.has(ProgramReach.Effect.USES_LAST_INSERT_ID),
                use.has(ProgramReach.Effect.CONTROLS_TRANSACTION),
                false);
    }

    private static boolean commits(Tokens tokens, int i) {
        return COMMITTING.contains(tokens.keyword(i))
                || ((tokens.is(i, "CREATE") || tokens.is(i, "DROP")) && !tokens.is(i + 1, "TEMPORARY"));
    }

    private static boolean changesSetting(Tokens tokens, int i) {
        if (tokens.is(i - 1, "SET")
                && Set.of("NAMES", "CHARACTER", "CHARSET", "SESSION", "LOCAL", "TRANSACTION")
                        .contains(tokens.keyword(i))) {
            return true;
        }
        if (!tokens.is(i + 1, "=") && !tokens.is(i + 1, ":=")) {
            return false;
        }
        String text = tokens.text(i).toLowerCase(Locale.ROOT).replace("`", "");
        String name = text.substring(Math.max(text.lastIndexOf('@'), text.lastIndexOf('.')) + 1);
        return text.startsWith("@@")
                || SessionVariables.isCarried(name)
                || SessionVariables.isInert(name)
                || SessionVariables.BASELINE.containsKey(name)
                || name.startsWith("sql_")
                || name.startsWith("transaction_");
    }
}

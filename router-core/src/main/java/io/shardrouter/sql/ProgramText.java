package io.shardrouter.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What tokens alone tell of the statements in stored programs that are not parsed, and of calls. */
public final class ProgramText {
    private static final Set<String> FORBIDDEN = words("""
            GRANT REVOKE KILL LOAD OUTFILE DUMPFILE PURGE SHOW SHUTDOWN RESTART ALTER RENAME CHANGE SONAME JAVASCRIPT""");
    /** These can be names too, but not when another word follows that no name is followed by. */
    private static final Set<String> FORBIDDEN_VERBS = words("""
            PREPARE EXECUTE FLUSH RESET INSTALL UNINSTALL CLONE IMPORT BINLOG XA STOP GLOBAL PERSIST PERSIST_ONLY""");

    private static final Set<String> AFTER_A_NAME = words("FROM AS IS IN INTO AND OR THEN WHERE ASC DESC LIKE BETWEEN");
    private static final Set<String> FORBIDDEN_PAIRS = words("""
            SET_PASSWORD SET_ROLE SET_DEFAULT SET_RESOURCE START_REPLICA START_SLAVE START_GROUP_REPLICATION
            LOCK_INSTANCE""");
    private static final Set<String> FORBIDDEN_VARIABLES = words("SQL_LOG_BIN SQL_LOG_OFF GTID_NEXT BINLOG_FORMAT");

    private ProgramText() {}

    /** For each marker of a call, the argument that it is, counted from 1; or -1 if it is only part of one. */
    public static List<Integer> argumentsOfMarkers(Tokens call) {
        List<Integer> positions = new ArrayList<>();
        int depth = 0;
        int position = 1;
        for (int i = 0; i < call.count(); i++) {
            depth += call.is(i, "(") ? 1 : call.is(i, ")") ? -1 : 0;
            position += depth == 1 && call.is(i, ",") ? 1 : 0;
            if (call.kind(i) == TokenKind.MARKER) {
                boolean wholeArgument = depth == 1
                        && (call.is(i - 1, "(") || call.is(i - 1, ","))
                        && (call.is(i + 1, ")") || call.is(i + 1, ","));
                positions.add(wholeArgument ? position : -1);
            }
        }
        return positions;
    }

    /** Whether this token of a body may begin something that reaches beyond the rows of the database. */
    public static boolean isForbidden(Tokens tokens, int i) {
        if (!tokens.isName(i)) {
            return false;
        }
        String name = tokens.name(i).toUpperCase(Locale.ROOT);
        if (FORBIDDEN_VARIABLES.contains(name)) {
            return true;
        }
        if (tokens.is(i - 1, "@@")) {
            return FORBIDDEN_VERBS.contains(name) && isAssigned(tokens, i);
        }
        String word = tokens.keyword(i);
        if (word.equals("CREATE") || word.equals("DROP")) {
            return !tokens.is(i + 1, "TEMPORARY");
        }
        boolean verb = tokens.kind(i + 1) != TokenKind.SYMBOL
                && tokens.kind(i + 1) != TokenKind.END
                && !AFTER_A_NAME.contains(tokens.keyword(i + 1));
        return FORBIDDEN.contains(word)
                || (verb && FORBIDDEN_VERBS.contains(word))
                || (FORBIDDEN_PAIRS.contains(word + "_" + tokens.keyword(i + 1)) && !isColumnOfUpdate(tokens, i));
    }

    /** Whether {@code =} follows the dotted name that starts here. */
    private static boolean isAssigned(Tokens tokens, int first) {
        int last = first;
        while (tokens.is(last + 1, ".")) {
            last += 2;
        }
        return tokens.is(last + 1, "=") || tokens.is(last + 1, ":=");
    }

    /** Tells {@code UPDATE users SET password = …} from {@code SET PASSWORD = …}. */
    private static boolean isColumnOfUpdate(Tokens tokens, int set) {
        for (int i = set - 1; i >= 0 && !tokens.is(i, ";") && !tokens.is(i, "SET"); i--) {
            // In a trigger's header and in a locking read, UPDATE starts no statement.
            if (tokens.is(i, "UPDATE") && !tokens.is(i + 1, "ON") && !tokens.is(i - 1, "FOR")) {
                return true;
            }
        }
        return false;
    }

    private static Set<String> words(String list) {
        return Set.of(list.split("\\s+"));
    }
}

package io.shardrouter.copy.binlog;

import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A statement in the binlog.
 *
 * @param schemas those that it changed, through triggers and functions too; empty if MySQL does not say
 */
record LoggedStatement(String sql, String defaultSchema, List<String> schemas) {
    private static final int CHANGED_SCHEMAS = 12;
    private static final int TOO_MANY_SCHEMAS = 254;
    private static final Set<String> DDL =
            Set.of("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "OPTIMIZE", "REPAIR");

    /** The fence is among them. */
    private static final Pattern HARMLESS = Pattern.compile(
            "(?is)\\s*+(?:/\\*[^!].{0,1000}?\\*/\\s*+)?(?:SAVEPOINT|ROLLBACK\\s+TO|XA\\s+END|ALTER\\s+(?:SCHEMA|DATABASE)"
                    + "|ANALYZE|FLUSH|GRANT|REVOKE|(?:CREATE|ALTER|DROP)\\s+(?:USER|ROLE))\\b");

    static LoggedStatement read(Payload event) {
        event.skip(8); // Thread and duration.
        int schemaLength = event.int1();
        event.skip(2); // Error code.
        Payload status = event.fork();
        event.skip((int) event.fixed(2));
        String defaultSchema = event.utf8(schemaLength);
        event.skip(1);
        String sql = event.utf8(event.remaining());
        if (sql.equals("BEGIN")) {
            return new LoggedStatement(sql, defaultSchema, List.of());
        }
        byte[] variables = status.bytes((int) status.fixed(2));
        return new LoggedStatement(sql, defaultSchema, changedSchemas(new Payload(variables)));
    }

    /** Status variables do not tell their lengths, so we know those that come before the list. */
    private static List<String> changedSchemas(Payload status) {
        while (status.remaining() > 0) {
            switch (status.int1()) {
                case 7, 8 -> status.skip(2);
                case 0, 3, 10 -> status.skip(4);
                case 4 -> status.skip(6);
                case 1, 9 -> status.skip(8);
                case 5, 6 -> status.skip(status.int1());
                case 11 -> {
                    status.skip(status.int1());
                    status.skip(status.int1());
                }
                case CHANGED_SCHEMAS -> {
                    return names(status);
                }
                default -> {
                    return List.of();
                }
            }
        }
        return List.of();
    }

    private static List<String> names(Payload status) {
        int count = status.int1();
        List<String> names = new ArrayList<>();
        while (count != TOO_MANY_SCHEMAS && names.size() < count) {
            int length = 0;
            while (status.array()[status.position() + length] != 0) {
                length++;
            }
            names.add(status.utf8(length));
            status.skip(1);
        }
        return names.contains("") ? List.of() : names;
    }

    boolean isHarmless() {
        return HARMLESS.matcher(sql).lookingAt();
    }

    /** Outside a transaction it is DDL, which names what it changes. */
    boolean mayChange(String schema, boolean inTransaction) {
        if (schemas.stream().anyMatch(schema::equalsIgnoreCase)) {
            return true;
        }
        if (inTransaction) {
            return schemas.isEmpty();
        }
        String name = Pattern.quote(schema.toLowerCase(Locale.ROOT));
        return (schemas.isEmpty() && defaultSchema.equalsIgnoreCase(schema))
                || Pattern.compile("(?<![\\w$])" + name + "(?![\\w$])")
                        .matcher(sql.toLowerCase(Locale.ROOT))
                        .find();
    }

    /** In a schema that it may change. False only for DDL that is plainly about other tables. */
    boolean mayChangeAny(Set<String> tables) {
        Tokens tokens = Lexer.lex(sql, SqlMode.DEFAULT);
        if (!DDL.contains(tokens.keyword(0)) || tokens.is(1, "DATABASE") || tokens.is(1, "SCHEMA")) {
            return true;
        }
        // These name their table after TABLE or ON. Any other name is a column's, or that of a table which they only
        // refer to.
        boolean hasElements = tokens.is(0, "CREATE") || tokens.is(0, "ALTER");
        for (int i = 1; i < tokens.count(); i++) {
            if (tokens.kind(i) == TokenKind.INVALID) {
                return true;
            }
            int before = tokens.is(i - 1, ".") ? i - 3 : i - 1;
            boolean namesTable = (tokens.isName(i) || tokens.kind(i) == TokenKind.STRING)
                    && !tokens.is(i + 1, ".")
                    && (!hasElements || tokens.is(before, "TABLE") || tokens.is(before, "ON"));
            if (namesTable && mayBeAny(tokens.name(i), tables)) {
                return true;
            }
        }
        return false;
    }

    /** The statement's character set is not known, so any letters beyond ASCII may be the same. */
    private static boolean mayBeAny(String name, Set<String> tables) {
        return tables.stream().anyMatch(table -> table.equalsIgnoreCase(name) || (!isAscii(table) && !isAscii(name)));
    }

    private static boolean isAscii(String name) {
        return name.chars().allMatch(c -> c < 0x80);
    }
}

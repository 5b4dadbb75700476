package io.shardrouter.schema;

import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A trigger, routine or event, as the statement that made it.
 *
 * @param create empty if the account may not read it
 * @param collation that of the connection, which its literals have
 * @param table a trigger's
 */
public record Program(
        Kind kind,
        String name,
        String create,
        String sqlMode,
        String collation,
        @Nullable String table) {
    /** Each has a name space of its own. */
    public enum Kind {
        FUNCTION,
        PROCEDURE,
        TRIGGER,
        EVENT
    }

    /** Null unless the statement gives a program its body. */
    public static @Nullable Program definedBy(Ddl ddl, Tokens tokens, String sqlMode) {
        if (ddl.name() == null || ddl.body() == null) {
            return null;
        }
        Kind kind = kindIn(ddl);
        String table = kind == Kind.TRIGGER ? ddl.tables().get(0).table().name().text() : null;
        return new Program(kind, ddl.name().name().text(), tokens.sql(), sqlMode, "", table);
    }

    /** Of a statement that names a program. */
    public static Kind kindIn(Ddl ddl) {
        return Kind.valueOf(ddl.kind().name().replaceFirst(".*_", ""));
    }

    public boolean is(Kind wanted, String called) {
        return kind == wanted && (kind == Kind.TRIGGER ? name.equals(called) : name.equalsIgnoreCase(called));
    }

    public boolean isStrict() {
        return sqlMode.toUpperCase(Locale.ROOT).matches(".*(STRICT_|TRADITIONAL).*");
    }

    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + " " + name;
    }
}

package io.shardrouter.schema;

import io.shardrouter.sql.ClientCharset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What MySQL gives back of a view.
 *
 * @param query in MySQL's own spelling, with backticks and backslash escapes; empty if it is {@code unreadable}
 * @param materialized whether it has {@code ALGORITHM = TEMPTABLE}
 * @param charset gives the bytes of the query's literals
 * @param collation of its literals, unless they name a character set
 * @param tables the tables and views of the database that it names
 * @param unreadable why the query is not known
 */
public record View(
        String query,
        boolean materialized,
        Check check,
        ClientCharset charset,
        String collation,
        List<String> tables,
        @Nullable String unreadable) {
    /** Its {@code CHECK OPTION}. */
    public enum Check {
        NONE,
        LOCAL,
        CASCADED
    }

    public static View unreadable(List<String> tables, String reason) {
        return new View("", false, Check.NONE, ClientCharset.UTF8, "", tables, reason);
    }
}

package io.shardrouter.plan.view;

import io.shardrouter.schema.View;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import java.util.Set;

/**
 * How a session's statements are read, and so how a view's literals must be written to keep their meaning among them.
 *
 * @param collation the session's {@code collation_connection}
 * @param sqlMode all of it, since it also decides whether a statement is valid
 */
public record Dialect(SqlMode lexing, String sqlMode, ClientCharset charset, String collation) {
    /** After these, MySQL's grammar has a bare string. */
    private static final Set<String> BEFORE_BARE_STRING =
            Set.of("SEPARATOR", "DATE", "TIME", "TIMESTAMP", "ZONE", "PATH");

    Tokens queryOf(View view) {
        Tokens shown = Lexer.lex(view.query(), SqlMode.DEFAULT);
        Splicer query = shown.splicer();
        for (int i = 0; i < shown.count(); i++) {
            if (shown.kind(i) == TokenKind.STRING) {
                query.replace(i, i, string(shown, i, view));
            }
        }
        return Lexer.lex(query.render(), lexing);
    }

    private String string(Tokens shown, int at, View view) {
        String value = shown.name(at);
        String quoted = Quote.text(value, lexing.backslashEscapes());
        boolean ascii = value.chars().allMatch(c -> c < 0x80);
        if (shown.kind(at - 1) == TokenKind.INTRODUCER) {
            return ascii ? quoted : Quote.bytes(view.charset().encode(value));
        }
        boolean sentAsItIs = ascii
                || (charset == ClientCharset.UTF8
                        && view.collation().startsWith("utf8")
                        && !ClientCharset.hasEscapes(value));
        if (BEFORE_BARE_STRING.contains(shown.keyword(at - 1))
                || (sentAsItIs && view.collation().equals(collation))) {
            return quoted;
        }
        // With COLLATE it would no longer give way to a column's collation.
        String name = view.collation().replaceFirst("_.*", "");
        ClientCharset known = ClientCharset.named(name);
        ClientCharset stored =
                known == null ? ClientCharset.UTF8 : known == ClientCharset.BYTES ? view.charset() : known;
        return "_" + (known == null ? "utf8mb4" : name) + " "
                + (sentAsItIs ? quoted : Quote.bytes(stored.encode(value)));
    }
}

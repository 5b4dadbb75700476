package io.shardrouter.sql;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * {@code CREATE}, {@code ALTER} or {@code DROP DATABASE}.
 *
 * @param name null where {@code ALTER} means the session's own
 * @param conditional whether it has {@code IF EXISTS} or {@code IF NOT EXISTS}
 */
public record DatabaseDdl(
        Verb verb,
        @Nullable String name,
        boolean conditional,
        @Nullable String charset,
        @Nullable String collation) {
    private static final Set<String> OPTIONS = Keywords.words("DEFAULT CHARACTER CHAR CHARSET COLLATE ENCRYPTION READ");

    /** The statement's first word. */
    public enum Verb {
        CREATE,
        ALTER,
        DROP
    }

    /** For a statement whose second word is {@code DATABASE} or {@code SCHEMA}. */
    public static DatabaseDdl parse(Tokens tokens) {
        Cursor in = new Cursor(tokens, 0);
        in.expectAny("CREATE", "ALTER", "DROP");
        Verb verb = Verb.valueOf(tokens.keyword(0));
        in.expectAny("DATABASE", "SCHEMA");
        boolean conditional = verb != Verb.ALTER && in.accept("IF");
        if (conditional && verb == Verb.CREATE) {
            in.expect("NOT", "EXISTS");
        } else if (conditional) {
            in.expect("EXISTS");
        }
        String name = verb == Verb.ALTER && OPTIONS.contains(in.keyword())
                ? null
                : in.name().text();
        String charset = null;
        String collation = null;
        while (verb != Verb.DROP && !in.atEnd()) {
            in.accept("DEFAULT");
            if (in.accept("CHARSET") || in.accept("CHARACTER", "SET") || in.accept("CHAR", "SET")) {
                charset = value(in);
            } else if (in.accept("COLLATE")) {
                collation = value(in);
            } else if (!in.at("ENCRYPTION") && !in.at("READ", "ONLY")) {
                throw in.unexpected();
            } else if (!in.accept("ENCRYPTION") || !value(in).equalsIgnoreCase("N")) {
                // Every dump says ENCRYPTION='N'.
                throw Refusal.of(
                        "A database takes only a character set and a collation through the router. Leave the other options out.");
            }
        }
        if (!in.atEnd()) {
            throw in.unexpected();
        }
        return new DatabaseDdl(verb, name, conditional, charset, collation);
    }

    private static String value(Cursor in) {
        in.accept("=");
        return in.tokens.name(in.at("BINARY") ? in.take() : in.nameOrString());
    }

    /** As the end of a {@code CREATE SCHEMA}. */
    public String optionsSql() {
        return (charset == null ? "" : " CHARACTER SET " + Quote.name(charset))
                + (collation == null ? "" : " COLLATE " + Quote.name(collation));
    }
}

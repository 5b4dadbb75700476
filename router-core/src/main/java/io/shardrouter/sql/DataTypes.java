package io.shardrouter.sql;

import java.util.Set;

/** Passes over a data type. Types hold no expressions, and MySQL checks that one is allowed where it stands. */
final class DataTypes {
    private static final Set<String> FURTHER_WORDS = Keywords.words("""
            UNSIGNED SIGNED ZEROFILL INT INTEGER PRECISION VARYING CHAR CHARACTER VARCHAR VARBINARY BINARY ASCII
            UNICODE BYTE
            """);

    private DataTypes() {}

    static void skip(Cursor in) {
        in.take(TokenKind.WORD);
        while (!in.at(1, ":")) {
            if (in.accept("(")) {
                do {
                    if (!in.kind().isLiteral()) {
                        throw in.unexpected();
                    }
                    in.take();
                } while (in.accept(","));
                in.expect(")");
            } else if (in.accept("CHARACTER", "SET")
                    || in.accept("CHAR", "SET")
                    || in.acceptAny("CHARSET", "COLLATE")) {
                in.nameOrString();
            } else if (FURTHER_WORDS.contains(in.keyword())) {
                in.take();
            } else {
                return;
            }
        }
    }
}

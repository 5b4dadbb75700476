package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.View;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Reads a {@link View}. {@code information_schema} would lose its introducers and its characters of four bytes. */
final class ViewReader {
    private ViewReader() {}

    static View read(Connection connection, String schema, String name) throws SQLException {
        List<String> tables = List.copyOf(Sql.strings(
                connection,
                "SELECT table_name FROM information_schema.view_table_usage WHERE view_schema = ? AND view_name = ? AND table_schema = ?",
                schema,
                name,
                schema));
        Sql.execute(
                connection,
                "SET @mode = @@sql_mode, @results = @@character_set_results, @quotes = @@sql_quote_show_create,"
                        + " sql_mode = '', character_set_results = binary, sql_quote_show_create = ON");
        try {
            return Sql.list(connection, "SHOW CREATE VIEW " + Quote.name(schema, name), row -> view(row, tables))
                    .get(0);
        } catch (SQLException e) {
            if (!ErrorCode.TABLEACCESS_DENIED.is(e)
                    && !ErrorCode.VIEW_INVALID.is(e)
                    && !ErrorCode.VIEW_RECURSIVE.is(e)) {
                throw e;
            }
            // Home can still run one that needs no shard, or say what is wrong with it.
            return View.unreadable(tables, String.valueOf(e.getMessage()));
        } finally {
            Sql.execute(
                    connection,
                    "SET sql_mode = @mode, character_set_results = @results, sql_quote_show_create = @quotes");
        }
    }

    private static View view(ResultSet row, List<String> tables) throws SQLException {
        String written = ClientCharset.BYTES.decode(row.getBytes(3));
        ClientCharset known = ClientCharset.named(written);
        ClientCharset charset = known == null ? ClientCharset.BYTES : known;
        String text = charset.decode(row.getBytes(2));
        if (known == null && ClientCharset.hasEscapes(text)) {
            return View.unreadable(tables, "It was written in " + written);
        }
        Tokens tokens = Lexer.lex(text, SqlMode.DEFAULT);
        int as = 0;
        while (as < tokens.count() && !tokens.is(as, "AS")) {
            as++;
        }
        int last = tokens.count() - 1;
        boolean checked = tokens.is(last - 1, "CHECK") && tokens.is(last, "OPTION");
        return new View(
                text.substring(tokens.end(as), checked ? tokens.start(last - 3) : text.length())
                        .strip(),
                tokens.is(3, "TEMPTABLE"),
                checked ? View.Check.valueOf(tokens.keyword(last - 2)) : View.Check.NONE,
                charset,
                ClientCharset.BYTES.decode(row.getBytes(4)),
                tables,
                null);
    }
}

package io.shardrouter.jdbc;

import com.mysql.cj.util.StringUtils;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;

/**
 * A parameter's value as SQL. Text is quoted only when the statement runs, because the session's {@code sql_mode}
 * decides how.
 */
record Literal(String value, boolean isText) {
    static final Literal NULL = sql("null");

    static Literal sql(String sql) {
        return new Literal(sql, false);
    }

    static Literal text(String text) {
        return new Literal(text, true);
    }

    void appendTo(StringBuilder sql, SqlMode mode) {
        if (!isText) {
            sql.append(value);
        } else if (mode.backslashEscapes()) {
            StringUtils.escapeString(sql, value, mode.ansiQuotes(), null);
        } else {
            sql.append(Quote.text(value, false));
        }
    }
}

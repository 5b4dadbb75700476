package io.shardrouter.proxy.suggest;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Redacted;
import io.shardrouter.sql.SqlMode;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Reads what {@code performance_schema} has recorded of a database's statements. */
public final class DigestReader {
    /** A statement that has this name in it is our own, and is not read. */
    public static final String OWN_MARK = SkewSampler.MARK;

    private static final int MOST = 5000;

    /** Sessions without a default database name it in each statement. */
    private static final String DIGESTS = """
        SELECT digest_text, query_sample_text,
            LENGTH(digest_text) < 0.75 * LEAST(@@max_digest_length, @@performance_schema_max_digest_length)
                OR (query_sample_text <> '' AND query_sample_text NOT LIKE '%...'),
            count_star - sum_errors, sum_timer_wait / 1e12, UNIX_TIMESTAMP(first_seen), UNIX_TIMESTAMP(last_seen)
        FROM performance_schema.events_statements_summary_by_digest
        WHERE (schema_name = ? OR (schema_name IS NULL AND LOCATE(?, digest_text))) AND count_star > sum_errors AND NOT LOCATE(?, digest_text)
        ORDER BY count_star DESC LIMIT\s""" + MOST;

    /** Those that are prepared on the server have no digests. */
    private static final String PREPARED = """
        SELECT sql_text, LENGTH(sql_text) < @@performance_schema_max_sql_text_length, SUM(count_execute), SUM(sum_timer_execute) / 1e12
        FROM performance_schema.prepared_statements_instances JOIN performance_schema.threads ON thread_id = owner_thread_id
        WHERE processlist_db = ? AND count_execute > 0 GROUP BY sql_text ORDER BY 3 DESC LIMIT\s""" + MOST;

    private static final String LOST = """
        SELECT IFNULL(SUM(IF(digest IS NULL, count_star, 0)) / SUM(count_star), 0) FROM performance_schema.events_statements_summary_by_digest""";

    private DigestReader() {}

    /** Adds a note for whatever keeps statements from it. */
    public static List<Digest> read(Connection source, String database, List<String> notes) throws SQLException {
        if (!"1".equals(Sql.string(source, "SELECT @@performance_schema"))) {
            notes.add("The source runs without performance_schema, which records the statements.");
            return List.of();
        }
        List<Digest> digests = new ArrayList<>();
        try {
            digests.addAll(Sql.list(
                    source, DIGESTS, DigestReader::digest, database, Quote.name(database) + " .", SkewSampler.MARK));
            double lost = Double.parseDouble(Objects.requireNonNull(Sql.string(source, LOST)));
            if (lost >= 0.01) {
                notes.add(("The source's table of digests is full, and %s of its statements are missing there. TRUNCATE"
                                + " performance_schema.events_statements_summary_by_digest, or raise performance_schema_digests_size.")
                        .formatted(Words.percent(lost)));
            }
            digests.addAll(Sql.list(source, PREPARED, DigestReader::prepared, database));
        } catch (SQLException e) {
            if (!ErrorCode.TABLEACCESS_DENIED.is(e)) {
                throw e;
            }
            notes.add("The account cannot read all recorded statements. Grant it SELECT ON performance_schema.*.");
        }
        return digests;
    }

    private static Digest digest(ResultSet row) throws SQLException {
        return new Digest(
                row.getString(1),
                Objects.requireNonNullElse(row.getString(2), ""),
                row.getBoolean(3),
                row.getLong(4),
                row.getDouble(5),
                row.getDouble(6),
                row.getDouble(7));
    }

    private static Digest prepared(ResultSet row) throws SQLException {
        String sql = row.getString(1);
        // When they ran is not known, so they neither begin the workload nor count as loading.
        double unknown = Double.POSITIVE_INFINITY;
        return new Digest(
                Redacted.text(Lexer.lex(sql, SqlMode.DEFAULT)),
                row.getBoolean(2) ? sql : "",
                false,
                row.getLong(3),
                row.getDouble(4),
                unknown,
                unknown);
    }
}

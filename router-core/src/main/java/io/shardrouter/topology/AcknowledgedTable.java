package io.shardrouter.topology;

import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * The table in which any server keeps how far the acknowledged writes of some replica sets reach. It is a stored format.
 *
 * <p>A row is keyed by the server that wrote it, so that a primary which is given missing transactions meets no duplicate.
 * It counts only on a server that has the GTIDs which its writer had: a dump that was loaded elsewhere says nothing.
 */
final class AcknowledgedTable {
    /** The source of a row that only begins an era. */
    private static final String NO_SOURCE = "";

    private static final String COLUMNS = """
            (replica_set VARCHAR(64) NOT NULL,
             era BIGINT NOT NULL,
             source VARCHAR(69) NOT NULL,
             noted_on CHAR(36) NOT NULL,
             number BIGINT NOT NULL,
             position TEXT NOT NULL,
             noted_at TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
             PRIMARY KEY (replica_set, era, source, noted_on))""";

    private final CommitsTable table;

    /** A set's transactions from one source of GTIDs. Accepting a loss begins a higher era, which voids the earlier. */
    record Series(String set, long era, String source) {}

    /** {@code notedAt} is in seconds, by the server's clock. */
    record Note(Series series, long number, double notedAt) {}

    AcknowledgedTable(String database) {
        this.table = new CommitsTable(database, "acknowledged", COLUMNS);
    }

    /** Fails rather than wait long for a lock, since it is part of a probe. */
    List<Note> read(Statement statement) throws SQLException {
        String sql =
                "SELECT /*+ MAX_EXECUTION_TIME(100) */ replica_set, era, source, number, UNIX_TIMESTAMP(noted_at) FROM "
                        + table + " WHERE GTID_SUBSET(position, @@GLOBAL.gtid_executed)";
        return table.read(
                statement,
                sql,
                row -> new Note(
                        new Series(row.getString(1), row.getLong(2), row.getString(3)),
                        row.getLong(4),
                        row.getDouble(5)));
    }

    void raise(Connection server, Map<Series, Long> numbers) throws SQLException {
        StringJoiner rows = new StringJoiner(", ");
        numbers.forEach((series, number) -> rows.add("(%s, %d, %s, @@server_uuid, %d, @@GLOBAL.gtid_executed)"
                .formatted(Quote.text(series.set), series.era, Quote.text(series.source), number)));
        table.write(
                server,
                "INSERT INTO " + table + " (replica_set, era, source, noted_on, number, position) VALUES " + rows
                        + " AS offered (s, e, u, o, n, p) ON DUPLICATE KEY UPDATE number = GREATEST(number, n)");
    }

    void beginEra(Connection server, String set, long era) throws SQLException {
        raise(server, Map.of(new Series(set, era, NO_SOURCE), 0L));
        table.write(server, "DELETE FROM " + table + " WHERE replica_set = " + Quote.text(set) + " AND era < " + era);
    }
}

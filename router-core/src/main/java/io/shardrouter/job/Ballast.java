package io.shardrouter.job;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Takes up some of a primary's disk, to give it back when the disk is full. MySQL can then drop nothing, but it still
 * empties a session's temporary tablespace when the connection ends, also if this process has died.
 */
final class Ballast implements AutoCloseable {
    private static final int PIECE = 1 << 20;
    private static final int SILENCE_MILLIS = 30_000;

    private final Connection primary;

    /** Throws an error of the kind {@link ErrorKind#NO_DISK_SPACE} if there is no room for it. */
    Ballast(JobDatabase database, String set, long bytes) throws SQLException {
        String table = Quote.name(database.catalog().names().commits(), "~ballast");
        List<String> statements = new ArrayList<>(List.of(
                "SET wait_timeout = " + Duration.ofDays(24).toSeconds(),
                "CREATE TEMPORARY TABLE " + table + " (n SERIAL PRIMARY KEY, filler LONGBLOB) ENGINE = InnoDB"));
        statements.addAll(Collections.nCopies(
                (int) (bytes / PIECE), "INSERT INTO " + table + " (filler) VALUES (REPEAT('x', " + PIECE + "))"));
        primary = database.topology().dedicated(database.topology().primary(set));
        primary.setNetworkTimeout(Runnable::run, SILENCE_MILLIS);
        JobDatabase.setUp(primary, statements.toArray(String[]::new));
    }

    @Override
    public void close() throws SQLException {
        primary.abort(Runnable::run);
    }
}

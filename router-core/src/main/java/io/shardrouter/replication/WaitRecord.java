package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.CommitsTable;
import io.shardrouter.topology.GtidSet;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a primary waited for its replicas. It writes this down for them, because a dead one cannot be asked, and a replica
 * cannot tell whether its acknowledgements were waited for. The table is a stored format.
 *
 * @param source the primary's UUID
 * @param waiting false while it had timed out
 * @param intended what {@code actual} is to become again, if a promotion has left too few replicas for it
 * @param replicas the UUIDs of those that acknowledged, each with its thread, so that a new connection makes a new record; null
 *     if the router's account could not see them
 * @param position what the primary had when it wrote this
 * @param writtenAt in seconds, by its clock
 */
public record WaitRecord(
        String source,
        long term,
        boolean waiting,
        SemiSync actual,
        SemiSync intended,
        int replicaCount,
        @Nullable String replicas,
        GtidSet position,
        long writtenAt) {

    private static final String COLUMNS = """
            (singleton BOOL PRIMARY KEY, source CHAR(36) NOT NULL, term BIGINT NOT NULL, waiting BOOL NOT NULL,
             actual VARCHAR(80) NOT NULL, intended VARCHAR(80) NOT NULL, replica_count INT NOT NULL, replicas TEXT,
             position TEXT NOT NULL, written_at BIGINT NOT NULL)""";

    private static final String REPLICAS = """
            SELECT CONCAT(CAST(variable_value AS CHAR), '=', MAX(thread_id)) FROM performance_schema.user_variables_by_thread
            WHERE variable_name = 'slave_uuid' OR variable_name = 'replica_uuid' GROUP BY variable_value
            HAVING MAX(thread_id) IN (SELECT thread_id FROM performance_schema.user_variables_by_thread
                WHERE variable_name IN ('rpl_semi_sync_slave', 'rpl_semi_sync_replica')) ORDER BY 1""";

    /** A record shows something only until a commit can have timed out. Below this, renewing it is not worth the writes. */
    private static final Duration SHORTEST_RENEWED_TIMEOUT = Duration.ofMinutes(1);

    private static final int RENEWALS_PER_TIMEOUT = 10;

    static @Nullable WaitRecord read(Connection server, String database) throws SQLException {
        CommitsTable table = table(database);
        try (Statement statement = server.createStatement()) {
            List<WaitRecord> all = table.read(
                    statement,
                    "SELECT * FROM " + table,
                    row -> new WaitRecord(
                            row.getString("source"),
                            row.getLong("term"),
                            row.getBoolean("waiting"),
                            SemiSync.parse(row.getString("actual")),
                            SemiSync.parse(row.getString("intended")),
                            row.getInt("replica_count"),
                            row.getString("replicas"),
                            GtidSet.parse(row.getString("position")),
                            row.getLong("written_at")));
            return all.isEmpty() ? null : all.get(0);
        }
    }

    /** What is true of a primary now. */
    static WaitRecord of(Connection connection, ServerState primary, @Nullable WaitRecord last) throws SQLException {
        SemiSync actual = primary.semiSync();
        long term = primary.term().number();
        List<String> replicas = actual.enabled() ? acknowledgingReplicas(connection, primary) : List.of();
        // Whatever else has changed the settings meant it.
        boolean inherited = last != null
                && (last.term < term || last.actual.equals(actual) || actual.waitsForMoreThan(last.actual));
        return new WaitRecord(
                primary.uuid(),
                term,
                primary.waitsForReplicas(),
                actual,
                last != null && inherited && isFitted(actual, last.intended) ? last.intended : actual,
                replicas == null ? primary.acknowledgingConnections() : replicas.size(),
                replicas == null ? null : String.join(" ", replicas),
                primary.executed(),
                primary.now());
    }

    WaitRecord intending(SemiSync other) {
        return new WaitRecord(source, term, waiting, actual, other, replicaCount, replicas, position, writtenAt);
    }

    private static boolean isFitted(SemiSync actual, SemiSync intended) {
        return actual.equals(intended.fittedTo(0)) || actual.equals(intended.fittedTo(actual.count()));
    }

    private static @Nullable List<String> acknowledgingReplicas(Connection connection, ServerState primary)
            throws SQLException {
        try {
            List<String> found = Sql.strings(connection, REPLICAS);
            // With performance_schema off, its tables are empty.
            return found.isEmpty() && primary.acknowledgingConnections() > 0 ? null : found;
        } catch (SQLException e) {
            if (ErrorKind.DENIED.covers(e)) {
                return null;
            }
            throw e;
        }
    }

    /** Whether it is to be written in the place of the last one. Never, if that commit would hang. */
    boolean supersedes(@Nullable WaitRecord last) {
        if (waiting && replicaCount < actual.count()) {
            return false;
        } else if (last == null) {
            return actual.enabled();
        }
        boolean aged = waiting
                && actual.timeoutMillis() >= SHORTEST_RENEWED_TIMEOUT.toMillis()
                && (writtenAt - last.writtenAt) * 1000 > actual.timeoutMillis() / RENEWALS_PER_TIMEOUT;
        return aged
                || !last.equals(new WaitRecord(
                        source,
                        term,
                        waiting,
                        actual,
                        intended,
                        replicaCount,
                        replicas,
                        last.position,
                        last.writtenAt));
    }

    void write(Connection primary, String database) throws SQLException {
        CommitsTable table = table(database);
        table.write(
                primary,
                "REPLACE INTO %s VALUES (TRUE, %s, %s, %s, %s, %s, %s, %s, %s, %s)"
                        .formatted(
                                table,
                                Quote.text(source),
                                term,
                                waiting,
                                Quote.text(actual.text()),
                                Quote.text(intended.text()),
                                replicaCount,
                                replicas == null ? "NULL" : Quote.text(replicas),
                                Quote.text(position.toString()),
                                writtenAt));
    }

    private static CommitsTable table(String database) {
        return new CommitsTable(database, "waits", COLUMNS);
    }
}

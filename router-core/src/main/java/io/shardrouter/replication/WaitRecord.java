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
 * @param replicaCount how many acknowledged
 * @param replicas the UUIDs of all that were connected; null if the router's account may not list them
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
        List<String> replicas = actual.enabled() ? connectedReplicas(connection) : List.of();
        // Whatever else has changed the settings meant it.
        boolean inherited = last != null
                && (last.term < term || last.actual.equals(actual) || actual.waitsForMoreThan(last.actual));
        return new WaitRecord(
                primary.uuid(),
                term,
                primary.waitsForReplicas(),
                actual,
                last != null && inherited && isFitted(actual, last.intended) ? last.intended : actual,
                Math.min(primary.acknowledgingConnections(), replicas == null ? Integer.MAX_VALUE : replicas.size()),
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

    private static @Nullable List<String> connectedReplicas(Connection primary) throws SQLException {
        try {
            return Sql.list(primary, "SHOW REPLICAS", row -> row.getString("Replica_UUID")).stream()
                    .sorted()
                    .toList();
        } catch (SQLException e) {
            if (ErrorKind.DENIED.covers(e)) {
                return null;
            }
            throw e;
        }
    }

    /**
     * Whether it is to be written in the place of the last one. Never, if that commit would hang.
     *
     * @param lastRestart of any replica: whoever has a later record has all that the restart may have cost
     */
    boolean supersedes(@Nullable WaitRecord last, long lastRestart) {
        if (waiting && replicaCount < actual.count()) {
            return false;
        } else if (last == null) {
            return actual.enabled();
        }
        boolean aged = waiting
                && actual.timeoutMillis() >= SHORTEST_RENEWED_TIMEOUT.toMillis()
                && (writtenAt - last.writtenAt) * 1000 > actual.timeoutMillis() / RENEWALS_PER_TIMEOUT;
        return aged
                || (waiting && lastRestart > last.writtenAt)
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

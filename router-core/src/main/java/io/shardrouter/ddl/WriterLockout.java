package io.shardrouter.ddl;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Location;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** MySQL's table locks, on the connections that run a change. */
final class WriterLockout implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriterLockout.class);

    private static final int BRIEF_SECONDS = 2;

    private final PrimaryConnections servers;
    private final String settings;
    private final List<Connection> holders = new ArrayList<>();

    WriterLockout(PrimaryConnections servers, String settings) {
        this.servers = servers;
        this.settings = settings;
    }

    /**
     * False if the account may not lock tables on some server.
     *
     * @param locks gives the items of {@code LOCK TABLES} for a location
     */
    boolean take(List<Location> locations, Function<Location, List<String>> locks) throws SQLException {
        // In the order in which writes take the replica sets.
        Map<String, List<String>> bySet = new TreeMap<>();
        for (Location location : locations) {
            bySet.computeIfAbsent(location.replicaSet(), set -> new ArrayList<>())
                    .addAll(locks.apply(location));
        }

        long start = System.nanoTime();
        for (Iterator<Map.Entry<String, List<String>>> sets = bySet.entrySet().iterator(); sets.hasNext(); ) {
            Map.Entry<String, List<String>> set = sets.next();
            if (!lock(servers.on(set.getKey()), set.getValue(), start)) {
                close();
                sets = bySet.entrySet().iterator();
            }
        }
        return holders.size() == bySet.size();
    }

    /**
     * False if the earlier sets' locks must be given up for a moment: a reader that has the table open here may be
     * waiting for them, and no server sees that deadlock.
     */
    private boolean lock(Connection connection, List<String> tables, long start) throws SQLException {
        Sql.execute(connection, settings);
        long patience = Long.parseLong(Objects.requireNonNull(Sql.string(connection, "SELECT @@lock_wait_timeout")));
        boolean brief = !holders.isEmpty();
        if (brief) {
            Sql.execute(connection, "SET lock_wait_timeout = " + Math.min(patience, BRIEF_SECONDS));
        }
        servers.checkCancelled();
        try {
            Sql.execute(connection, "LOCK TABLES " + String.join(", ", tables));
            holders.add(connection);
        } catch (SQLException e) {
            if (brief
                    && ErrorCode.LOCK_WAIT_TIMEOUT.is(e)
                    && System.nanoTime() - start < TimeUnit.SECONDS.toNanos(patience)) {
                return false;
            } else if (!ErrorCode.SCHEMA_ACCESS_DENIED.is(e)) {
                throw e;
            }
        }
        if (brief) {
            Sql.execute(connection, settings);
        }
        return true;
    }

    @Override
    public void close() {
        for (Connection holder : holders) {
            try {
                Sql.execute(holder, "UNLOCK TABLES");
            } catch (SQLException e) {
                LOG.debug("Table locks end with their connection instead.", e);
            }
        }
        holders.clear();
    }
}

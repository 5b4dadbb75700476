package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.job.JobErrors;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The sole right to make an import's origins read-only or writable again: a named lock on each of their servers. MySQL
 * closes the connections of a holder that falls silent, so one that wakes up late can do neither.
 */
final class SourceFence implements AutoCloseable {
    static final int SILENCE_SECONDS = 30;

    private final JobDatabase target;
    private final long job;
    private final Map<Server, Connection> servers = new HashMap<>();

    /** What stands, as far as this holder knows, so that lifting it needs no catalog. */
    private final List<Origin> raised = new ArrayList<>();

    private SourceFence(JobDatabase target, long job) {
        this.target = target;
        this.job = job;
    }

    /** Waits until an earlier holder has let go, or has fallen silent. It takes over the fences that such a one left. */
    static SourceFence acquire(JobDatabase target, long job, OriginConnections connections, List<Origin> origins)
            throws SQLException {
        SourceFence fence = new SourceFence(target, job);
        try {
            for (Origin origin : origins) {
                if (!fence.servers.containsKey(origin.server())) {
                    fence.servers.put(origin.server(), connections.connect(origin));
                    fence.lock(origin);
                }
            }
            fence.raised.addAll(ImportValues.read(target, job).fenced());
            return fence;
        } catch (SQLException e) {
            fence.close();
            throw e;
        }
    }

    private void lock(Origin origin) throws SQLException {
        Connection source = on(origin);
        // A fence that waits blocks the source's readers, so it waits as briefly as MySQL allows.
        Sql.execute(source, "SET lock_wait_timeout = 1, wait_timeout = " + SILENCE_SECONDS);
        // One server may go by two addresses, and must not wait for itself.
        String lock = target.catalog()
                .names()
                .lock("i" + job + "-" + origin.server().address().hashCode());
        if (!"1".equals(Sql.string(source, "SELECT GET_LOCK(?, ?)", lock, 2 * SILENCE_SECONDS))) {
            throw JobErrors.failure("Another process is finishing this import on " + origin.server() + ". Let it end.");
        }
    }

    Connection on(Origin origin) {
        return Objects.requireNonNull(servers.get(origin.server()));
    }

    /** An origin that its owner has made read-only is not ours to make writable, so it is not recorded. */
    void raise(List<Origin> origins) throws SQLException {
        List<Origin> writable = new ArrayList<>();
        for (Origin origin : origins) {
            if (!isReadOnly(on(origin), origin.schema())) {
                target.storePatiently(store -> store.put(job, ImportValues.fence(origin), ""));
                writable.add(origin);
            }
        }
        raised.addAll(writable);
        for (Origin origin : writable) {
            Sql.execute(on(origin), statement(origin.schema(), 1));
        }
    }

    /** Only for a holder that has seen, since it took the locks, that the import has not committed. */
    void lift() throws SQLException {
        for (Origin origin : raised) {
            set(on(origin), origin.schema(), false);
        }
        for (Origin origin : raised) {
            target.storePatiently(store -> store.remove(job, ImportValues.fence(origin)));
        }
        raised.clear();
    }

    /** It waits for the schema's transactions, so it is not tried where nothing would change. */
    static void set(Connection server, String schema, boolean readOnly) throws SQLException {
        if (isReadOnly(server, schema) != readOnly) {
            String wait = Sql.string(server, "SELECT @@lock_wait_timeout");
            Sql.execute(server, "SET lock_wait_timeout = " + SILENCE_SECONDS);
            Sql.execute(server, statement(schema, readOnly ? 1 : 0));
            Sql.execute(server, "SET lock_wait_timeout = " + wait);
        }
    }

    static boolean isReadOnly(Connection server, String schema) throws SQLException {
        String sql = "SELECT options FROM information_schema.schemata_extensions WHERE schema_name = ?";
        return String.valueOf(Sql.string(server, sql, schema)).contains("READ ONLY=1");
    }

    static String statement(String schema, int readOnly) {
        return "ALTER SCHEMA " + Quote.name(schema) + " READ ONLY = " + readOnly;
    }

    @Override
    public void close() throws SQLException {
        for (Connection source : servers.values()) {
            source.abort(Runnable::run);
        }
    }
}

package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.sql.LockNames;
import io.shardrouter.topology.Term;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A server whose role may be changed: a connection that holds the right to, as a named lock. Each step can be repeated.
 * One thread at a time may use it.
 */
public final class ManagedServer implements AutoCloseable {
    private static final String LOCK = LockNames.OWN + "roles";
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    /** An applier that has got half a transaction waits a minute for the rest before it stops. */
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(70);
    /** MySQL then frees the lock of a holder that froze. */
    private static final Duration LONGEST_SILENCE = STOP_TIMEOUT.plus(TIMEOUT).plus(TIMEOUT);

    private final Server server;
    private final Connection connection;
    private final String database;
    private ServerState state;

    private ManagedServer(Server server, Connection connection, String database) throws SQLException {
        this.server = server;
        this.connection = connection;
        this.database = database;
        this.state = ServerState.read(server, connection);
    }

    /** Null if another keeps the lock for so long. */
    static @Nullable ManagedServer lock(Topology topology, Server server, String database, Duration wait)
            throws SQLException {
        Connection connection = topology.dedicated(server);
        try {
            connection.setNetworkTimeout(Runnable::run, (int) TIMEOUT.plus(wait).toMillis());
            Sql.execute(connection, "SET lock_wait_timeout = 5, wait_timeout = " + LONGEST_SILENCE.toSeconds());
            if ("1".equals(Sql.string(connection, "SELECT GET_LOCK(?, ?)", LOCK, wait.toSeconds()))) {
                return new ManagedServer(server, connection, database);
            }
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
        connection.close();
        return null;
    }

    static boolean isLocked(Connection server) throws SQLException {
        return "0".equals(Sql.string(server, "SELECT IS_FREE_LOCK(?)", LOCK));
    }

    public Server server() {
        return server;
    }

    public Connection connection() {
        return connection;
    }

    /** As of the last {@link #look}. */
    public ServerState state() {
        return state;
    }

    /** It keeps the variables as they were. */
    public ServerState look() throws SQLException {
        state = state.later(connection);
        return state;
    }

    public ServerState lookAtVariables() throws SQLException {
        state = ServerState.read(server, connection);
        return state;
    }

    public @Nullable WaitRecord waitRecord() throws SQLException {
        return WaitRecord.read(connection, database);
    }

    /** For the primary. Gives what is true of it now, which is written unless too few replicas are there to take it. */
    public WaitRecord recordWaits() throws SQLException {
        WaitRecord last = waitRecord();
        WaitRecord now = WaitRecord.of(connection, lookAtVariables(), last);
        if (now.supersedes(last, 0)) {
            now.write(connection, database);
        }
        return now;
    }

    /** Null if it has stored none. */
    public @Nullable ReplicationLogin login() throws SQLException {
        Channel channel = state.channel();
        return channel == null || !channel.hasLogin() ? null : ReplicationLogin.of(connection, channel);
    }

    /** Such as {@code START REPLICA SQL_THREAD}. Does nothing on a server that has no source. */
    public void onChannel(String command) throws SQLException {
        Channel channel = state.channel();
        if (channel != null) {
            connection.setNetworkTimeout(Runnable::run, (int) STOP_TIMEOUT.toMillis());
            Sql.execute(connection, command + channel.clause());
            connection.setNetworkTimeout(Runnable::run, (int) TIMEOUT.toMillis());
        }
    }

    /** Has it replicate from there. {@code login} is asked only if it has stored none. */
    public void follow(Server source, Sql.Work<ReplicationLogin> login) throws SQLException {
        Channel channel = state.channel();
        String clause = channel == null ? "" : channel.clause();
        boolean byGtid = channel != null && channel.byGtid();
        onChannel(byGtid ? "STOP REPLICA IO_THREAD" : "STOP REPLICA");
        if (channel == null || !channel.hasLogin()) {
            login.run().giveTo(connection, clause);
        }
        Sql.update(
                connection,
                "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?"
                        + (byGtid ? "" : ", SOURCE_AUTO_POSITION = 1") + clause,
                source.host(),
                source.port());
        Sql.execute(connection, "START REPLICA" + clause);
    }

    /** MySQL takes an empty transaction even while it is read-only. */
    public void begin(Term term) throws SQLException {
        stopWaiting();
        for (String sql :
                List.of("SET gtid_next = '" + term.gtid() + "'", "BEGIN", "COMMIT", "SET gtid_next = AUTOMATIC")) {
            Sql.execute(connection, sql);
        }
        look();
    }

    /** A replica would otherwise wait for replicas of its own. It lets the commits that are waiting end. */
    void stopWaiting() throws SQLException {
        if (state.canWait()) {
            persist(Map.of("rpl_semi_sync_source_enabled", "OFF"));
        }
    }

    void setTimeout(long millis) throws SQLException {
        persist(Map.of("rpl_semi_sync_source_timeout", Long.toString(millis)));
    }

    /** For a server that {@link ServerState#canWait}. */
    public void waitAs(SemiSync settings) throws SQLException {
        persist(settings.assignments());
    }

    /** For the primary. Its record keeps what it waited for, which routers restore once it has the replicas. */
    public void waitForAtMost(int replicas) throws SQLException {
        WaitRecord before = WaitRecord.of(connection, lookAtVariables(), waitRecord());
        if (replicas == 0 && state.acknowledgingConnections() > 0) {
            // MySQL goes on waiting for one that froze, or whose host died without closing its connection.
            Fencing.letGoOfReplicas(this);
        }
        waitAs(before.intended().fittedTo(replicas));
        WaitRecord now = WaitRecord.of(connection, lookAtVariables(), null);
        now.intending(before.intended()).write(connection, database);
    }

    /** From its next connection to a source on. */
    void acknowledge() throws SQLException {
        if (state.canAcknowledge() && !state.acknowledges()) {
            persist(Map.of("rpl_semi_sync_replica_enabled", "ON"));
            lookAtVariables();
        }
    }

    private void persist(Map<String, String> assignments) throws SQLException {
        StringJoiner sql = new StringJoiner(", ", "SET ", "");
        assignments.forEach((name, value) -> sql.add("PERSIST " + state.nameOf(name) + " = " + value));
        Sql.execute(connection, sql.toString());
    }

    /** Also after a restart. */
    public void setWritable(boolean writable) throws SQLException {
        Sql.execute(
                connection,
                "SET PERSIST super_read_only = %1$s, PERSIST read_only = %1$s".formatted(writable ? "OFF" : "ON"));
    }

    @Override
    public void close() {
        try (connection) {
            // The server notices a closed connection only a little later.
            Sql.execute(connection, "DO RELEASE_LOCK('" + LOCK + "')");
        } catch (SQLException ignored) {
            // The lock goes with the connection.
        }
    }

    @Override
    public String toString() {
        return server.address();
    }
}

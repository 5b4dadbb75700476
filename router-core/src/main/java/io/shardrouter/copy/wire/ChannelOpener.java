package io.shardrouter.copy.wire;

import com.mysql.cj.jdbc.JdbcConnection;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Connects to the servers of a topology, and closes the channels to one that is lost. */
public final class ChannelOpener {
    public static final String SQL_MODE = "ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_BACKSLASH_ESCAPES";

    /**
     * Bytes pass unconverted, and whatever a column holds can be stored again. No strict mode allows that, so we compare
     * what was stored instead. Idle time is short, because a runner that froze may hold locks.
     */
    private static final String SESSION = """
            SET character_set_client = binary, character_set_results = binary,
              sql_mode = '%s',
              transaction_isolation = 'READ-COMMITTED', foreign_key_checks = 0, group_concat_max_len = 4294967295,
              range_optimizer_max_mem_size = 0, information_schema_stats_expiry = 0,
              innodb_lock_wait_timeout = 5, lock_wait_timeout = 5, wait_timeout = 60, net_write_timeout = 60""".formatted(SQL_MODE);

    private final Settings settings;
    private final Topology topology;
    private final Set<Channel> open = ConcurrentHashMap.newKeySet();

    public ChannelOpener(Settings settings, Topology topology) {
        this(topology, settings);
        topology.onOutage(new ReplicaSetState.Outages() {
            @Override
            public void lost(Server server) {
                open.stream().filter(channel -> channel.server().equals(server)).forEach(Channel::close);
            }

            @Override
            public void stalled(Server server) {
                // It may only be slow, and no other can do a primary's work.
            }
        });
    }

    private ChannelOpener(Topology topology, Settings settings) {
        this.settings = settings;
        this.topology = topology;
    }

    /** For work that would lose hours if a server's hiccup closed its channels. Only their own timeouts do. */
    public static ChannelOpener patient(Settings settings, Topology topology) {
        return new ChannelOpener(topology, settings);
    }

    public Topology topology() {
        return topology;
    }

    /** Whatever keeps the set from having one counts as an outage. */
    public Server primary(String replicaSet) throws SQLException {
        try {
            return topology.primary(replicaSet);
        } catch (SQLException e) {
            throw new SQLTransientConnectionException(e.getMessage(), "HY000", ErrorCode.UNREACHABLE.number(), e);
        }
    }

    public Channel connect(Server server, Duration longestSilence) throws SQLException {
        Properties properties = DriverSettings.properties(settings, server);
        properties.setProperty("allowMultiQueries", "true");
        // MySQL files statements under their default schema, and ours must not pass for an application's.
        properties.setProperty("dbname", "information_schema");
        // Announces LOAD DATA LOCAL, yet leaves the driver no file to give away while it logs in.
        properties.setProperty("allowLoadLocalInfileInPath", "no-such-folder-" + UUID.randomUUID());
        Channel channel;
        try {
            JdbcConnection connection = DriverSettings.connect(server, properties);
            connection.setNetworkTimeout(Runnable::run, (int) longestSilence.toMillis());
            channel = new Channel(server, connection, open::remove);
        } catch (SQLException | IOException e) {
            throw Errors.unreachable(
                    server, String.valueOf(e.getMessage()).lines().findFirst().orElse(""), e);
        }
        open.add(channel);
        try {
            channel.execute(SESSION);
            return channel;
        } catch (SQLException e) {
            channel.close();
            throw e;
        }
    }
}

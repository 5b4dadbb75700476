package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.TlsMode;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.sql.Quote;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The account and the options with which a replica connects to its source. It holds a password, and never shows it. */
public final class ReplicationLogin {
    /** Each option, with its column in MySQL's own table. */
    private static final Map<String, String> COLUMNS = Map.ofEntries(
            Map.entry("SOURCE_USER", "User_name"),
            Map.entry("SOURCE_PASSWORD", "User_password"),
            Map.entry("SOURCE_CONNECT_RETRY", "Connect_retry"),
            Map.entry("SOURCE_RETRY_COUNT", "Retry_count"),
            Map.entry("SOURCE_HEARTBEAT_PERIOD", "Heartbeat"),
            Map.entry("SOURCE_SSL", "Enabled_ssl + 0"),
            Map.entry("SOURCE_SSL_CA", "Ssl_ca"),
            Map.entry("SOURCE_SSL_CAPATH", "Ssl_capath"),
            Map.entry("SOURCE_SSL_CERT", "Ssl_cert"),
            Map.entry("SOURCE_SSL_KEY", "Ssl_key"),
            Map.entry("SOURCE_SSL_CIPHER", "Ssl_cipher"),
            Map.entry("SOURCE_SSL_CRL", "Ssl_crl"),
            Map.entry("SOURCE_SSL_CRLPATH", "Ssl_crlpath"),
            Map.entry("SOURCE_SSL_VERIFY_SERVER_CERT", "Ssl_verify_server_cert + 0"),
            Map.entry("SOURCE_TLS_VERSION", "Tls_version"),
            Map.entry("SOURCE_TLS_CIPHERSUITES", "Tls_ciphersuites"),
            Map.entry("SOURCE_PUBLIC_KEY_PATH", "Public_key_path"),
            Map.entry("GET_SOURCE_PUBLIC_KEY", "Get_public_key + 0"),
            Map.entry("SOURCE_COMPRESSION_ALGORITHMS", "Master_compression_algorithm"),
            Map.entry("SOURCE_ZSTD_COMPRESSION_LEVEL", "Master_zstd_compression_level"));

    private final Map<String, Object> options;

    private ReplicationLogin(Map<String, Object> options) {
        this.options = options;
    }

    static ReplicationLogin of(Connection replica, Channel channel) throws SQLException {
        List<String> names = List.copyOf(COLUMNS.keySet());
        String columns = names.stream().map(COLUMNS::get).collect(Collectors.joining(", "));
        Map<String, Object> options = new HashMap<>();
        Sql.Mapper<Boolean> collect = row -> {
            for (int i = 0; i < names.size(); i++) {
                Object value = row.getObject(i + 1);
                if (value instanceof Number number) {
                    options.put(names.get(i), new BigDecimal(number.toString()));
                } else if (value != null && !row.getString(i + 1).isEmpty()) {
                    options.put(names.get(i), row.getString(i + 1));
                }
            }
            return true;
        };
        var unused = Sql.list(
                replica,
                "SELECT " + columns + " FROM mysql.slave_master_info WHERE Channel_name = ?",
                collect,
                channel.name());
        return new ReplicationLogin(options);
    }

    /** The router's own, for a set in which no replica is left to have another. */
    static ReplicationLogin ofRouter(Settings settings, Server source) {
        boolean tls = DriverSettings.tlsMode(settings, source) != TlsMode.DISABLED;
        return new ReplicationLogin(Map.of(
                "SOURCE_USER",
                settings.username(),
                "SOURCE_PASSWORD",
                settings.password().reveal(),
                "SOURCE_CONNECT_RETRY",
                1,
                "SOURCE_RETRY_COUNT",
                Integer.MAX_VALUE,
                tls ? "SOURCE_SSL" : "GET_SOURCE_PUBLIC_KEY",
                1));
    }

    /** The router's account alone, since the channel by which a group's member catches up takes no options. */
    public static void giveRoutersForRecovery(Settings settings, Connection member, String channel)
            throws SQLException {
        new ReplicationLogin(Map.of(
                        "SOURCE_USER",
                        settings.username(),
                        "SOURCE_PASSWORD",
                        settings.password().reveal()))
                .giveTo(member, " FOR CHANNEL " + Quote.text(channel, false));
    }

    void giveTo(Connection replica, String channelClause) throws SQLException {
        List<String> names = List.copyOf(options.keySet());
        String assignments = names.stream().map(name -> name + " = ?").collect(Collectors.joining(", "));
        try {
            Sql.update(
                    replica,
                    "CHANGE REPLICATION SOURCE TO " + assignments + channelClause,
                    names.stream().map(options::get).toArray());
        } catch (SQLException e) {
            // MySQL's message can quote the statement, or the password alone.
            throw new SQLException(
                    "MySQL refused the replication account or its options, with error " + e.getErrorCode() + ".",
                    e.getSQLState(),
                    e.getErrorCode());
        }
    }
}

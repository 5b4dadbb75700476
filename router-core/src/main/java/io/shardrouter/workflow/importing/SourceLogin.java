package io.shardrouter.workflow.importing;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.Secret;
import io.shardrouter.config.Settings.Tls;
import io.shardrouter.mysql.DriverSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** The account that an import has on all its sources. */
public record SourceLogin(String username, Secret password, Tls tls) {
    /** A connection of its own, without a default database. */
    public Connection connect(Settings ours, Server source) throws SQLException {
        Settings settings = OriginConnections.settingsFor(
                ours, this, List.of(new Settings.ReplicaSet(source.address(), List.of(source))));
        Connection connection = DriverSettings.connect(source, DriverSettings.properties(settings, source));
        connection.setNetworkTimeout(Runnable::run, (int) OriginConnections.READ_TIMEOUT.toMillis());
        return connection;
    }
}

package io.shardrouter.workflow.replica;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.MysqlDialer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;

/** Reaches the server that is to join, whose accounts become the set's when it is cloned. */
record Recipient(Settings settings, ReplicaRequest request) {
    private static final int READ_TIMEOUT_MILLIS = 300_000;

    Server server() {
        return request.server();
    }

    Connection connect() throws SQLException {
        ReplicaRequest.Login own = request.login();
        if (own != null) {
            try {
                return connect(own);
            } catch (SQLException e) {
                if (!ErrorCode.ACCESS_DENIED.is(e)) {
                    throw e;
                }
            }
        }
        return connect(new ReplicaRequest.Login(settings.username(), settings.password()));
    }

    private Connection connect(ReplicaRequest.Login login) throws SQLException {
        Properties properties = DriverSettings.properties(settings, server());
        properties.setProperty("user", login.user());
        properties.setProperty("password", login.password().reveal());
        try {
            Connection connection = DriverSettings.connect(server(), properties);
            connection.setNetworkTimeout(Runnable::run, READ_TIMEOUT_MILLIS);
            return connection;
        } catch (SQLException e) {
            if (isRefusal(e)) {
                throw ErrorCode.ACCESS_DENIED.error(
                        "%s refuses the login: %s. Name an account that it has with --recipient-user."
                                .formatted(server(), e.getMessage()));
            }
            throw Errors.unreachable(server(), MysqlDialer.reason(e), e);
        }
    }

    /** MySQL gives an unknown account a random way to log in, and 8.4 has not loaded one of those. */
    private static boolean isRefusal(SQLException error) {
        return ErrorCode.ACCESS_DENIED.is(error) || ErrorCode.PLUGIN_IS_NOT_LOADED.is(error);
    }
}

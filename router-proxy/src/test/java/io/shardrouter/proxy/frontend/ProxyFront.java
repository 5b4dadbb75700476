package io.shardrouter.proxy.frontend;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.testing.Front;
import java.sql.Connection;
import java.sql.SQLException;

/** The proxy as a {@link Front}. */
public final class ProxyFront implements Front {
    static final String OPTIONS = "useServerPrepStmts=true&emulateUnsupportedPstmts=false&allowLoadLocalInfile=true";

    private final TestProxy proxy;

    public ProxyFront(Settings settings, MeterRegistry meters) throws SQLException {
        proxy = TestProxy.start(settings, meters);
    }

    @Override
    public Connection connect() throws SQLException {
        return proxy.connect(OPTIONS);
    }

    @Override
    public Router router() {
        return proxy.router();
    }

    @Override
    public void close() {
        proxy.close();
    }
}

package io.shardrouter.jdbc.internal;

import com.mysql.cj.jdbc.JdbcConnection;
import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.engine.Session;
import io.shardrouter.schema.Layout;
import io.shardrouter.session.Client;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A router with its pools: what the connections of one data source have in common. */
public final class Library implements AutoCloseable {
    private final Router router;
    private final JdbcBackend backend;
    private final PoolOptions options;
    private final Conversions conversions;
    private final DatabaseMetaData constants;
    private final String url;
    private final AtomicLong connectionIds = new AtomicLong();
    private volatile boolean closing;

    private Library(Router router, JdbcBackend backend, PoolOptions options, String url) throws SQLException {
        this.router = router;
        this.backend = backend;
        this.options = options;
        this.url = url;
        Session session = openSession(0);
        JdbcLink link;
        try {
            link = backend.borrow(session.home(), options.plainSettings());
        } finally {
            session.close();
        }
        try {
            JdbcConnection sample = link.driverConnection();
            conversions = new Conversions(sample, router.clientDefaults().word("time_zone"), router::logicalSchema);
            constants = sample.getMetaData();
        } finally {
            link.release();
        }
    }

    public static Library open(Settings settings, @Nullable MeterRegistry metrics, String url) throws SQLException {
        PoolOptions options = new PoolOptions(settings);
        return on(Router.open(settings, metrics), options, metrics, url);
    }

    /** For reports, on a router that {@linkplain Router#openToRead only reads}. */
    public static Library openToRead(Settings settings) throws SQLException {
        PoolOptions options = new PoolOptions(settings);
        return on(Router.openToRead(settings), options, null, standInUrl(settings));
    }

    /** Like {@link #openToRead}, on a copy that no other router uses. Its home's name is the database's there. */
    public static Library openToRead(Settings settings, Layout copy) throws SQLException {
        PoolOptions options = new PoolOptions(settings.withDatabase(copy.home().schema()));
        Router router = Router.openToRead(settings);
        router.catalog().showInstead(copy);
        return on(router, options, null, standInUrl(settings));
    }

    /** No URL leads here. Frameworks tell the vendor from this one, whose host can never resolve. */
    public static String standInUrl(Settings settings) {
        return "jdbc:mysql://shard-router.invalid/" + settings.database();
    }

    private static Library on(Router router, PoolOptions options, @Nullable MeterRegistry metrics, String url)
            throws SQLException {
        options.tag(router.catalog().routerTag());
        JdbcBackend backend = new JdbcBackend(options, router.topology()::capacity, metrics);
        try {
            return new Library(router, backend, options, url);
        } catch (SQLException | RuntimeException e) {
            router.close();
            backend.close();
            throw e;
        }
    }

    /** The connection unwraps to its {@code owner}. */
    public Connection connect(@Nullable DataSource owner) throws SQLException {
        if (closing) {
            throw JdbcErrors.dataSourceClosed();
        }
        Session session = openSession(connectionIds.incrementAndGet());
        // JDBC promises it, whatever the server's default.
        session.enableAutocommit();
        return new RouterConnection(this, owner, session);
    }

    private Session openSession(long id) throws SQLException {
        return router.openSession(
                backend, new Client(id, null, false, options.plainSettings().foundRows(), true));
    }

    public Router router() {
        return router;
    }

    JdbcBackend backend() {
        return backend;
    }

    PoolOptions options() {
        return options;
    }

    Conversions conversions() {
        return conversions;
    }

    /** Connector/J's metadata, only for the answers that were fixed at login. */
    DatabaseMetaData constants() {
        return constants;
    }

    String url() {
        return url;
    }

    boolean isClosing() {
        return closing;
    }

    @Override
    public synchronized void close() {
        if (closing) {
            return;
        }
        closing = true;
        try {
            backend.awaitIdle();
            router.close();
        } finally {
            backend.close();
        }
    }
}

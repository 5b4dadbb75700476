package io.shardrouter.proxy.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.engine.Router;
import io.shardrouter.memory.MemoryBudget;
import io.shardrouter.testing.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;

/** A router and its proxy in this JVM, on two event loops. Closing it fails if the proxy has leaked a buffer. */
public final class TestProxy implements AutoCloseable {
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final @Nullable TestDatabase database;
    private final boolean ownsDatabase;
    private final Router router;
    private final ProxyServer server;

    private TestProxy(@Nullable TestDatabase database, Settings settings, boolean ownsDatabase, MemoryBudget memory)
            throws SQLException {
        this(database, settings, ownsDatabase, memory, new SimpleMeterRegistry());
    }

    private TestProxy(
            @Nullable TestDatabase database,
            Settings settings,
            boolean ownsDatabase,
            MemoryBudget memory,
            MeterRegistry meters)
            throws SQLException {
        this.database = database;
        this.ownsDatabase = ownsDatabase;
        this.router = Router.open(settings, meters, memory);
        try {
            this.server = ProxyServer.start(router, 2, allocator);
        } catch (RuntimeException e) {
            router.close();
            throw e;
        }
    }

    /** On a new database, which it drops when it closes. The YAML is that of {@link TestDatabase#create(String)}. */
    public static TestProxy start(String yaml) throws SQLException {
        TestDatabase database = TestDatabase.create(yaml);
        try {
            return new TestProxy(database, database.settings(), true, MemoryBudget.ofHeap());
        } catch (SQLException | RuntimeException e) {
            database.close();
            throw e;
        }
    }

    /** On servers of the caller's own, so that it has no {@link #database}. */
    public static TestProxy start(Settings settings) throws SQLException {
        return new TestProxy(null, settings, false, MemoryBudget.ofHeap());
    }

    static TestProxy start(Settings settings, MeterRegistry meters) throws SQLException {
        return new TestProxy(null, settings, false, MemoryBudget.ofHeap(), meters);
    }

    /** A further router on the same database, with the keys of {@code yaml} merged into its settings. */
    public TestProxy another(String yaml) throws SQLException {
        return new TestProxy(database, settings(database(), yaml), false, MemoryBudget.ofHeap());
    }

    TestProxy another(MemoryBudget small) throws SQLException {
        return new TestProxy(database, router.settings(), false, small);
    }

    public TestDatabase database() {
        return Objects.requireNonNull(database);
    }

    public Router router() {
        return router;
    }

    public ProxyServer server() {
        return server;
    }

    public int port() {
        return server.port();
    }

    /** Connector/J, in the text protocol. */
    public Connection connect() throws SQLException {
        return connect("");
    }

    /** Connector/J, with options such as {@code useServerPrepStmts=true&user=reader}, which replace the defaults. */
    public Connection connect(String options) throws SQLException {
        return DriverManager.getConnection(url("mysql", "sslMode=DISABLED&" + options));
    }

    /** MariaDB's driver, whose protocol code shares nothing with Connector/J's. */
    public Connection connectMariaDb(String options) throws SQLException {
        return DriverManager.getConnection(url("mariadb", options));
    }

    /** The bytes in the proxy's network buffers. */
    public long bufferedBytes() {
        return allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory();
    }

    @Override
    public void close() {
        try {
            server.close(Duration.ZERO);
            router.close();
        } finally {
            if (ownsDatabase) {
                database().close();
            }
        }
        assertThat(bufferedBytes()).as("bytes of leaked buffers").isZero();
        assertThat(router.memory().taken()).as("bytes still counted as taken").isZero();
    }

    private String url(String driver, String options) {
        return "jdbc:%s://127.0.0.1:%d/%s?user=%s&password=%s&%s"
                .formatted(
                        driver,
                        port(),
                        router.settings().database(),
                        TestDatabase.USER,
                        TestDatabase.PASSWORD,
                        options);
    }

    static Settings settings(TestDatabase database, String yaml) {
        try {
            Object base = new Yaml().load(Files.readString(database.configFile()));
            Object changes = new Yaml().load(yaml);
            return SettingsLoader.parse(new Yaml().dump(merge(base, Map.of("shard-router", changes))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Object merge(Object base, Object changes) {
        if (!(base instanceof Map<?, ?> old && changes instanceof Map<?, ?> changed)) {
            return changes;
        }
        Map<Object, Object> merged = new LinkedHashMap<>(old);
        changed.forEach((key, value) -> merged.merge(key, value, TestProxy::merge));
        return merged;
    }
}

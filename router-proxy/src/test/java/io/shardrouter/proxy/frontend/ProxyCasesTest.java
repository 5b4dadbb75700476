package io.shardrouter.proxy.frontend;

import io.shardrouter.testing.Shop;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.SqlCases.Mode;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** The SQL case files through the proxy, as text and prepared on the server. */
class ProxyCasesTest {
    private static final String SERVER_PREPARED = "useServerPrepStmts=true";

    private static TestProxy proxy;
    private static SqlCases cases;

    @BeforeAll
    static void start() throws SQLException {
        proxy = TestProxy.start(TestDatabase.KEEP_NOTHING + Shop.WIDER_RULES);
        String oracle = "jdbc:mysql://%s/%s?sslMode=DISABLED&%s"
                .formatted(TestServers.oracle(), proxy.database().name(), SERVER_PREPARED);
        cases = new SqlCases(
                () -> DriverManager.getConnection(oracle, "root", ""), () -> proxy.connect(SERVER_PREPARED));
    }

    @AfterAll
    static void stop() {
        proxy.close();
    }

    @TestFactory
    Stream<DynamicContainer> routing() {
        return inBothProtocols("routing.sql");
    }

    @TestFactory
    Stream<DynamicTest> queries() {
        return cases.tests("queries.sql", Mode.PARAMETERS);
    }

    @TestFactory
    @Tag("soak")
    Stream<DynamicTest> writes() {
        return cases.tests("writes.sql", Mode.PARAMETERS);
    }

    @TestFactory
    @Tag("soak")
    Stream<DynamicTest> corners() {
        return cases.tests("corners.sql", Mode.PARAMETERS);
    }

    @TestFactory
    @Tag("soak")
    Stream<DynamicTest> edges() {
        return cases.tests("edges.sql", Mode.PARAMETERS);
    }

    /** Every build runs these as text through the library. */
    @Tag("soak")
    @TestFactory
    Stream<DynamicTest> queriesAndWritesAsText() {
        return Stream.of("queries.sql", "writes.sql").flatMap(file -> cases.tests(file, Mode.TEXT));
    }

    private static Stream<DynamicContainer> inBothProtocols(String file) {
        return Stream.of(Mode.TEXT, Mode.PARAMETERS)
                .map(mode -> DynamicContainer.dynamicContainer(mode.name(), cases.tests(file, mode)));
    }
}

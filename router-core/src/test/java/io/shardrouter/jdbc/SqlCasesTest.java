package io.shardrouter.jdbc;

import io.shardrouter.testing.Shop;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestDatabase;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The SQL cases through the library, as text and as prepared statements with parameters. */
class SqlCasesTest {
    @RegisterExtension
    static final Twins SHOP = new Twins(TestDatabase.KEEP_NOTHING + Shop.WIDER_RULES);

    private static final SqlCases CASES = new SqlCases(SHOP::plain, SHOP::routed);

    @TestFactory
    Stream<DynamicContainer> routing() {
        return inBothModes("routing.sql");
    }

    @TestFactory
    Stream<DynamicTest> queries() {
        return CASES.tests("queries.sql", SqlCases.Mode.TEXT);
    }

    @TestFactory
    Stream<DynamicTest> writes() {
        return CASES.tests("writes.sql", SqlCases.Mode.TEXT);
    }

    @TestFactory
    Stream<DynamicTest> corners() {
        return CASES.tests("corners.sql", SqlCases.Mode.TEXT);
    }

    @TestFactory
    Stream<DynamicTest> edges() {
        return CASES.tests("edges.sql", SqlCases.Mode.TEXT);
    }

    /** Every build runs these with parameters through the proxy. */
    @Tag("soak")
    @TestFactory
    Stream<DynamicTest> queriesAndWritesWithParameters() {
        return Stream.of("queries.sql", "writes.sql").flatMap(file -> CASES.tests(file, SqlCases.Mode.PARAMETERS));
    }

    private static Stream<DynamicContainer> inBothModes(String file) {
        return Stream.of(SqlCases.Mode.TEXT, SqlCases.Mode.PARAMETERS)
                .map(mode -> DynamicContainer.dynamicContainer(mode.name(), CASES.tests(file, mode)));
    }
}

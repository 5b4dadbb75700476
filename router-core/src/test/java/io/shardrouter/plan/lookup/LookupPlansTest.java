package io.shardrouter.plan.lookup;

import io.shardrouter.plan.GoldenPlans;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Where a global index tells a statement its shards, and where it must not. */
class LookupPlansTest {
    @TestFactory
    Stream<DynamicTest> plans() throws Exception {
        return GoldenPlans.tests("lookup/lookups");
    }
}

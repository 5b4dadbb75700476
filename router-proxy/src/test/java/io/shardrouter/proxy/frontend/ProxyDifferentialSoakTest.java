package io.shardrouter.proxy.frontend;

import io.shardrouter.differential.Differential.Subject;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The long run through the proxy; docs/contributing.md has its options. */
@Tag("soak")
class ProxyDifferentialSoakTest {
    @Test
    void generatedStatementsGetTheAnswersOfOneMysql() throws Exception {
        ProxyDifferentialTest.PROXY.checkAtLength(Subject.STATEMENTS);
    }

    @Test
    void keysHoldAsInOneMysql() throws Exception {
        ProxyDifferentialTest.PROXY.checkAtLength(Subject.KEYS);
    }
}

package io.shardrouter.proxy.frontend;

import io.shardrouter.differential.Differential;
import io.shardrouter.differential.Differential.Subject;
import org.junit.jupiter.api.Test;

/** Generated statements through the proxy: as text, or prepared on the server where they have parameters. */
class ProxyDifferentialTest {
    static final Differential PROXY = new Differential(ProxyFront::new, ProxyFront.OPTIONS);

    @Test
    void generatedStatementsGetTheAnswersOfOneMysql() throws Exception {
        PROXY.checkSeeds(Subject.STATEMENTS, 11, 12);
    }
}

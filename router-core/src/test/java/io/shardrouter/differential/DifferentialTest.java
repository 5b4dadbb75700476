package io.shardrouter.differential;

import io.shardrouter.differential.Differential.Subject;
import org.junit.jupiter.api.Test;

class DifferentialTest {
    @Test
    void generatedStatementsGetTheAnswersOfOneMysql() throws Exception {
        Differential.LIBRARY.checkSeeds(Subject.STATEMENTS, 1, 2);
    }

    @Test
    void keysHoldAsInOneMysql() throws Exception {
        Differential.LIBRARY.checkSeeds(Subject.KEYS, 1, 13);
    }
}

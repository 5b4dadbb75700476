package io.shardrouter.differential;

import org.junit.jupiter.api.Test;

class DifferentialTest {
    @Test
    void generatedStatementsGetTheAnswersOfOneMysql() {
        Differential.assertAgreement(Differential.run(1, 2000, 200, 2));
    }
}

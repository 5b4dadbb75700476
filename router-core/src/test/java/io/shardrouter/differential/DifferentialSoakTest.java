package io.shardrouter.differential;

import io.shardrouter.differential.Differential.Subject;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The long run through the library; docs/contributing.md has its options. */
@Tag("soak")
class DifferentialSoakTest {
    @Test
    void generatedStatementsGetTheAnswersOfOneMysql() throws Exception {
        Differential.LIBRARY.checkAtLength(Subject.STATEMENTS);
    }

    @Test
    void keysHoldAsInOneMysql() throws Exception {
        Differential.LIBRARY.checkAtLength(Subject.KEYS);
    }
}

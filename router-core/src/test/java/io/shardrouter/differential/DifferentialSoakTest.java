package io.shardrouter.differential;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The long run. It prints its counts, and leaves a script for each wrong answer in {@code target/differential}, named
 * after the seed of its round.
 *
 * <pre>
 * ./mvnw test -pl router-core -Dgroups=soak -DexcludedGroups=none -Dtest=DifferentialSoakTest \
 *     -Ddifferential.statements=100000 -Ddifferential.seed=1000
 * </pre>
 */
@Tag("soak")
class DifferentialSoakTest {
    @Test
    void generatedStatementsGetTheAnswersOfOneMysql() {
        Report report = Differential.run(
                Long.getLong("differential.seed", 1000),
                Integer.getInteger("differential.statements", 100_000),
                1000,
                2);
        System.out.println(report);
        Differential.assertAgreement(report);
    }
}

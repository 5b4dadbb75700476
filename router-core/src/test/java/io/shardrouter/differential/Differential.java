package io.shardrouter.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Runs rounds, each with a schema of its own, through the library. */
final class Differential {
    private Differential() {}

    /**
     * Round n has the seed {@code seed + n}, so it can be run again alone.
     *
     * @param lanes how many rounds run at once, each in a database of its own
     */
    static Report run(long seed, int statements, int statementsPerSchema, int lanes) {
        Report report = new Report();
        AtomicInteger rounds = new AtomicInteger();
        IntStream.range(0, lanes).parallel().forEach(lane -> {
            MeterRegistry meters = new SimpleMeterRegistry();
            try (TestDatabase database = TestDatabase.create(Table.RULES);
                    ShardRouterDataSource source = ShardRouterDataSource.open(database.settings(), meters)) {
                for (int n = rounds.getAndIncrement();
                        n * statementsPerSchema < statements;
                        n = rounds.getAndIncrement()) {
                    try (Connection router = source.getConnection();
                            Connection mysql = database.oracle()) {
                        new Round(router, meters, mysql, report, seed + n).run(statementsPerSchema);
                    }
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
        return report;
    }

    static void assertAgreement(Report report) {
        assertThat(report.wrong()).as("%s", report).isZero();
        assertThat(report.refusals()).as("%s", report).isLessThanOrEqualTo(report.statements() / 100);
        // Two sides that found or changed nothing would agree too.
        assertThat(report.counted(Round.QUERIES_WITH_ROWS)).as("%s", report).isGreaterThan(report.statements() / 3);
        assertThat(report.counted(Round.WRITES_WITH_ROWS)).as("%s", report).isGreaterThan(report.statements() / 20);
    }
}

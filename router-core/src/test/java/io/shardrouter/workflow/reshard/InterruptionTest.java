package io.shardrouter.workflow.reshard;

import io.shardrouter.workflow.reshard.Interruptions.Fault;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("soak")
class InterruptionTest {
    private static Interruptions interruptions;

    @BeforeAll
    static void start() throws SQLException {
        interruptions = new Interruptions();
    }

    @AfterAll
    static void stop() {
        interruptions.close();
    }

    @ParameterizedTest(name = "{0} at {1}")
    @CsvSource("KILL, DECIDED")
    void theJobFinishesWithExactlyTheAcknowledgedRows(Fault fault, Moment moment) throws Exception {
        interruptions.finishDespite(fault, moment);
    }

    @Test
    void aRunnerThatWakesAfterCancelMakesNoTargets() throws Exception {
        interruptions.cancelWhileFrozen(Moment.PREPARING);
    }

    @ParameterizedTest(name = "{0} at {1}")
    @MethodSource
    void everyFaultAtEveryMoment(Fault fault, Moment moment) throws Exception {
        interruptions.finishDespite(fault, moment);
    }

    /** {@code -Dfaults=REGEX} picks some, such as {@code FREEZE.*} or {@code .* FENCED}. */
    static Stream<Arguments> everyFaultAtEveryMoment() {
        String wanted = System.getProperty("faults", ".*");
        return Arrays.stream(Fault.values())
                .flatMap(fault -> Arrays.stream(Moment.values())
                        .filter(moment -> (fault + " " + moment).matches(wanted))
                        .map(moment -> Arguments.of(fault, moment)));
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"DECIDED", "SWAPPED"})
    void cancelAtEveryMoment(Moment moment) throws Exception {
        interruptions.cancelWhileFrozen(moment);
    }
}

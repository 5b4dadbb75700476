package io.shardrouter.execute.route;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadHabitsTest {
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    @Test
    void aShapeIsLongOnlyAfterTwoLongRunsInARow() {
        ReadHabits habits = new ReadHabits();
        habits.ran(7, SECOND, 1, 1);
        assertThat(habits.pace(7)).isEqualTo(ReadHabits.Pace.UNKNOWN);
        habits.ran(7, 1, 1, 1);
        habits.ran(7, SECOND, 1, 1);
        assertThat(habits.pace(7)).isEqualTo(ReadHabits.Pace.UNKNOWN);
        habits.ran(7, SECOND, 1, 1);
        assertThat(habits.pace(7)).isEqualTo(ReadHabits.Pace.LONG);
    }

    @Test
    void aShapeThatSeemsSlowOnManyLinksIsTriedOnOneEverMoreSeldom() {
        ReadHabits habits = new ReadHabits();
        long nanos = Duration.ofMillis(15).toNanos();
        List<Integer> trials = new ArrayList<>();
        for (int run = 0; run < 4000; run++) {
            boolean due = habits.isDueForOneLink(7);
            if (due) {
                trials.add(run);
            }
            habits.ran(7, due ? 10 * nanos : nanos, due ? 1 : 16, 16);
            habits.ran(8, 10 * nanos, 16, 16);
            assertThat(habits.isDueForOneLink(8)).isFalse();
        }
        assertThat(trials).containsExactly(2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3072);
        habits.ran(7, nanos, 1, 128);
        assertThat(habits.pace(7)).isEqualTo(ReadHabits.Pace.QUICK);
    }
}

package io.shardrouter.execute.route;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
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
}

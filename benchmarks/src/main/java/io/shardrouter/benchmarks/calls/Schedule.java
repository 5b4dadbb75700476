package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Whose turn each of JMH's iterations is, and how long it lasts. A turn is at least one call. */
record Schedule(List<String> warmUp, int warmUpMillis, List<String> measured, int millis) {

    static Schedule of(Scale scale, List<String> names, int warmUpRounds, int rounds, int millis) {
        return scale == Scale.SMOKE
                ? new Schedule(List.of(), 1, names, 1)
                : new Schedule(inRounds(names, warmUpRounds), millis, inRounds(names, rounds), millis);
    }

    /** With another warm-up, for entrants of which a few run the code of all. */
    Schedule warmedBy(Scale scale, List<String> names, int rounds, int turnMillis) {
        return new Schedule(inRounds(names, scale.pick(0, rounds)), turnMillis, measured, millis);
    }

    /** Every other round runs backwards, so that no entrant always follows the same one. */
    private static List<String> inRounds(List<String> names, int rounds) {
        List<String> order = new ArrayList<>(names);
        List<String> turns = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            turns.addAll(order);
            Collections.reverse(order);
        }
        return turns;
    }
}

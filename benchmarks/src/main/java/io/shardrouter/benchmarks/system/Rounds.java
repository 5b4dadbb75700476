package io.shardrouter.benchmarks.system;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** What each side of a comparison measured. The sides take turns, and another goes first in each round. */
final class Rounds<S, R> {
    private final IdentityHashMap<S, List<R>> results = new IdentityHashMap<>();

    /** One side's turn. */
    interface Turn<S, R> {
        R measure(S side) throws Exception;
    }

    private Rounds() {}

    static <S, R> Rounds<S, R> interleave(int rounds, List<S> sides, Turn<S, R> turn) throws Exception {
        Rounds<S, R> all = new Rounds<>();
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < sides.size(); i++) {
                S side = sides.get((round + i) % sides.size());
                all.results.computeIfAbsent(side, absent -> new ArrayList<>()).add(turn.measure(side));
            }
        }
        return all;
    }

    List<R> of(S side) {
        return Objects.requireNonNull(results.get(side));
    }

    /** One number for each round. */
    List<Double> of(S side, ToDoubleFunction<R> number) {
        return of(side).stream().map(number::applyAsDouble).toList();
    }

    static double secondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e9;
    }
}

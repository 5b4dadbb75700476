package io.shardrouter.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Random choices. Literals have a seed of their own, so that a shape can come again with other values. */
final class Dice {
    private final SplittableRandom shape;
    private final SplittableRandom values;

    Dice(long shapeSeed, long valueSeed) {
        shape = new SplittableRandom(shapeSeed);
        values = new SplittableRandom(valueSeed);
    }

    long seed() {
        return shape.nextLong();
    }

    boolean chance(int percent) {
        return shape.nextInt(100) < percent;
    }

    int between(int lowest, int highest) {
        return shape.nextInt(lowest, highest + 1);
    }

    <T> T pick(List<T> choices) {
        return choices.get(shape.nextInt(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    /** The text, or nothing. */
    String maybe(int percent, String text) {
        return chance(percent) ? text : "";
    }

    /** At most so many of the choices, in any order. */
    <T> List<T> some(int count, List<T> choices) {
        List<T> left = new ArrayList<>(choices);
        List<T> taken = new ArrayList<>();
        while (taken.size() < count && !left.isEmpty()) {
            taken.add(left.remove(shape.nextInt(left.size())));
        }
        return taken;
    }

    /** Items between commas. */
    String list(int fewest, int most, Supplier<String> item) {
        return Stream.generate(item).limit(between(fewest, most)).collect(Collectors.joining(", "));
    }

    String literal(List<String> choices) {
        return Trial.bindable(choices.get(values.nextInt(choices.size())));
    }

    String literal(Type type) {
        return literal(type.values());
    }

    String number(int lowest, int highest) {
        return Trial.bindable(String.valueOf(values.nextInt(lowest, highest + 1)));
    }
}

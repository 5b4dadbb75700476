package io.shardrouter.topology;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** An immutable set of transactions, in MySQL's notation: {@code uuid:1-5:7,uuid:tag:1-3}. */
public final class GtidSet {
    public static final GtidSet EMPTY = new GtidSet(Map.of());

    private static final Pattern UUID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    private static final Pattern TAG = Pattern.compile("[a-z_][a-z0-9_]{0,31}");

    /** By source, which is a server's UUID with any tag; sorted, and neither touching nor overlapping. */
    private final Map<String, List<Interval>> intervals;

    private record Interval(long first, long last) {}

    private GtidSet(Map<String, List<Interval>> intervals) {
        this.intervals = intervals;
    }

    /** Throws {@link IllegalArgumentException} for anything else than MySQL's notation. */
    public static GtidSet parse(String text) {
        Map<String, List<Interval>> found = new TreeMap<>();
        for (String entry : text.toLowerCase(Locale.ROOT).split(",", -1)) {
            if (entry.isBlank()) {
                continue;
            }
            String[] parts = entry.strip().split(":", -1);
            if (parts.length < 2 || !UUID.matcher(parts[0]).matches()) {
                throw new IllegalArgumentException("not a GTID set");
            }
            String source = parts[0];
            for (int i = 1; i < parts.length; i++) {
                if (TAG.matcher(parts[i]).matches()) {
                    source = parts[0] + ":" + parts[i];
                } else {
                    found.computeIfAbsent(source, key -> new ArrayList<>()).add(interval(parts[i]));
                }
            }
        }
        found.replaceAll((source, list) -> merged(list));
        return new GtidSet(found);
    }

    /** With one more transaction; quick for the next in line. The source is in lower case. */
    public GtidSet with(String source, long number) {
        List<Interval> known = intervals.getOrDefault(source, List.of());
        if (known.size() != 1 || known.get(0).last != number - 1) {
            return union(new GtidSet(Map.of(source, List.of(new Interval(number, number)))));
        }
        List<Interval> longer = List.of(new Interval(known.get(0).first, number));
        if (intervals.size() == 1) {
            return new GtidSet(Map.of(source, longer));
        }
        Map<String, List<Interval>> all = new TreeMap<>(intervals);
        all.put(source, longer);
        return new GtidSet(all);
    }

    public boolean containsAll(GtidSet other) {
        for (Map.Entry<String, List<Interval>> entry : other.intervals.entrySet()) {
            for (Interval interval : entry.getValue()) {
                if (!contains(entry.getKey(), interval.first, interval.last)) {
                    return false;
                }
            }
        }
        return true;
    }

    boolean contains(String source, long first, long last) {
        for (Interval interval : intervals.getOrDefault(source, List.of())) {
            if (interval.first <= first && last <= interval.last) {
                return true;
            }
        }
        return false;
    }

    /** With the source's transactions that follow its last one here, up to {@code number}, and that one anyway. */
    GtidSet extendedTo(String source, long number) {
        long next = last(source) + 1;
        return union(new GtidSet(Map.of(source, List.of(new Interval(Math.min(next, number), number)))));
    }

    public GtidSet union(GtidSet other) {
        Map<String, List<Interval>> both = new TreeMap<>(intervals);
        other.intervals.forEach((source, added) -> {
            List<Interval> all = new ArrayList<>(both.getOrDefault(source, List.of()));
            all.addAll(added);
            both.put(source, merged(all));
        });
        return new GtidSet(both);
    }

    public GtidSet minus(GtidSet other) {
        Map<String, List<Interval>> left = new TreeMap<>();
        intervals.forEach((source, own) -> {
            List<Interval> kept = new ArrayList<>();
            for (Interval interval : own) {
                long done = interval.first - 1;
                for (Interval cut : other.intervals.getOrDefault(source, List.of())) {
                    if (cut.last > done && cut.first <= interval.last) {
                        if (cut.first - 1 > done) {
                            kept.add(new Interval(done + 1, cut.first - 1));
                        }
                        done = cut.last;
                    }
                }
                if (done < interval.last) {
                    kept.add(new Interval(done + 1, interval.last));
                }
            }
            if (!kept.isEmpty()) {
                left.put(source, List.copyOf(kept));
            }
        });
        return new GtidSet(left);
    }

    /** Those of some sources, each of which is a server's UUID with any tag. */
    public GtidSet from(Predicate<String> sources) {
        Map<String, List<Interval>> some = new TreeMap<>(intervals);
        some.keySet().removeIf(sources.negate());
        return new GtidSet(some);
    }

    public boolean isEmpty() {
        return intervals.isEmpty();
    }

    public long count() {
        return intervals.values().stream()
                .flatMap(List::stream)
                .mapToLong(it -> it.last - it.first + 1)
                .sum();
    }

    int intervalCount() {
        return intervals.values().stream().mapToInt(List::size).sum();
    }

    Set<String> sources() {
        return intervals.keySet();
    }

    /** 0 if it has none of the source. */
    long last(String source) {
        List<Interval> known = intervals.getOrDefault(source, List.of());
        return known.isEmpty() ? 0 : known.get(known.size() - 1).last;
    }

    private static Interval interval(String text) {
        int dash = text.indexOf('-');
        long first = Long.parseLong(dash < 0 ? text : text.substring(0, dash));
        long last = dash < 0 ? first : Long.parseLong(text.substring(dash + 1));
        if (first < 1 || last < first) {
            throw new IllegalArgumentException("not a GTID set");
        }
        return new Interval(first, last);
    }

    private static List<Interval> merged(List<Interval> unsorted) {
        if (unsorted.size() == 1) {
            return List.copyOf(unsorted);
        }
        unsorted.sort(Comparator.comparingLong(Interval::first));
        List<Interval> merged = new ArrayList<>();
        for (Interval next : unsorted) {
            int end = merged.size() - 1;
            if (end >= 0 && next.first - 1 <= merged.get(end).last) {
                merged.set(end, new Interval(merged.get(end).first, Math.max(merged.get(end).last, next.last)));
            } else {
                merged.add(next);
            }
        }
        return Collections.unmodifiableList(merged);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof GtidSet that && intervals.equals(that.intervals);
    }

    @Override
    public int hashCode() {
        return intervals.hashCode();
    }

    @Override
    public String toString() {
        StringJoiner all = new StringJoiner(",");
        intervals.forEach((source, list) -> {
            StringBuilder entry = new StringBuilder(source);
            for (Interval interval : list) {
                entry.append(':').append(interval.first);
                if (interval.last > interval.first) {
                    entry.append('-').append(interval.last);
                }
            }
            all.add(entry);
        });
        return all.toString();
    }
}

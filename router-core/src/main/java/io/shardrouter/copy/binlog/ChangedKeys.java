package io.shardrouter.copy.binlog;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows that have to be copied again, each once however often it changed. A key is a list of SQL literals. What does
 * not fit, or has no key, is remembered as a doubt about all tables, which makes the keys needless.
 */
public final class ChangedKeys {
    /** In the key of a group of rows, stands for a value that the binlog left out. It only widens the group. */
    public static final String ANY = "*";

    private static final int BYTES_PER_KEY = 80;
    private static final int BYTES_PER_VALUE = 48;

    private final long limit;
    private final Map<String, Set<List<String>>> keys = new HashMap<>();
    private final Map<CascadingKey, Set<List<String>>> parents = new HashMap<>();
    private @Nullable String doubt;
    private long bytes;

    /** The limit is in bytes of memory. */
    public ChangedKeys(long limit) {
        this.limit = limit;
    }

    public synchronized void addKey(String table, List<String> key) {
        add(keys, table, key);
    }

    /** The children that refer to these values may have changed. */
    public synchronized void addParent(CascadingKey cascade, List<String> values) {
        if (!values.contains("NULL")) {
            add(parents, cascade, values);
        }
    }

    synchronized void addDoubt(String reason) {
        if (doubt == null) {
            doubt = reason;
        }
        keys.clear();
        parents.clear();
        bytes = 0;
    }

    synchronized void addAll(ChangedKeys other) {
        if (other.doubt != null) {
            addDoubt(other.doubt);
        }
        other.keys.forEach((table, all) -> all.forEach(key -> addKey(table, key)));
        other.parents.forEach((cascade, all) -> all.forEach(values -> addParent(cascade, values)));
    }

    /** Why all tables have to be compared, if they do. */
    public synchronized @Nullable String doubt() {
        return doubt;
    }

    /** Some of a table's keys, which stay until they are {@linkplain #removeKeys removed}. */
    public synchronized List<List<String>> keys(String table, int most) {
        return first(keys, table, most);
    }

    public synchronized List<List<String>> parents(CascadingKey cascade, int most) {
        return first(parents, cascade, most);
    }

    public synchronized void removeKeys(String table, List<List<String>> done) {
        remove(keys, table, done);
    }

    public synchronized void removeParents(CascadingKey cascade, List<List<String>> done) {
        remove(parents, cascade, done);
    }

    synchronized long bytes() {
        return bytes;
    }

    public synchronized boolean hasKeys() {
        return bytes > 0;
    }

    /** Whether a table's own keys wait, or those of its parents. */
    public synchronized boolean hasKeys(String table, Set<CascadingKey> cascades) {
        return !keys(table, 1).isEmpty()
                || cascades.stream().anyMatch(cascade -> !parents(cascade, 1).isEmpty());
    }

    private <K> void add(Map<K, Set<List<String>>> sets, K owner, List<String> values) {
        if (doubt == null
                && sets.computeIfAbsent(owner, absent -> new LinkedHashSet<>()).add(values)) {
            bytes += weight(values);
            if (bytes > limit) {
                addDoubt("more rows changed than the backlog holds");
            }
        }
    }

    private static <K> List<List<String>> first(Map<K, Set<List<String>>> sets, K owner, int most) {
        return sets.getOrDefault(owner, Set.of()).stream().limit(most).toList();
    }

    private <K> void remove(Map<K, Set<List<String>>> sets, K owner, List<List<String>> done) {
        Set<List<String>> set = sets.get(owner);
        for (List<String> values : done) {
            if (set != null && set.remove(values)) {
                bytes -= weight(values);
            }
        }
    }

    /** About the bytes of memory that a key takes in a set. */
    public static long weight(List<String> values) {
        long weight = BYTES_PER_KEY;
        for (String value : values) {
            weight += BYTES_PER_VALUE + value.length();
        }
        return weight;
    }
}

package io.shardrouter.copy.binlog;

import java.util.HashMap;
import java.util.LinkedHashMap;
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
    private final Map<String, Map<List<String>, Sighting>> keys = new HashMap<>();
    private final Map<CascadingKey, Map<List<String>, Sighting>> parents = new HashMap<>();
    private @Nullable String doubt;
    private long bytes;

    /** The limit is in bytes of memory. */
    public ChangedKeys(long limit) {
        this.limit = limit;
    }

    /** Any source may have its row. */
    public void addKey(String table, List<String> key) {
        addKey(table, key, Sighting.ANYWHERE);
    }

    synchronized void addKey(String table, List<String> key, Sighting sighting) {
        add(keys, table, key, sighting);
    }

    /** The children that refer to these values may have changed. */
    public synchronized void addParent(CascadingKey cascade, List<String> values) {
        if (!values.contains("NULL")) {
            add(parents, cascade, values, Sighting.ANYWHERE);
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
        other.keys.forEach((table, all) -> all.forEach((key, sighting) -> addKey(table, key, sighting)));
        other.parents.forEach((cascade, all) -> all.keySet().forEach(values -> addParent(cascade, values)));
    }

    /** Why all tables have to be compared, if they do. */
    public synchronized @Nullable String doubt() {
        return doubt;
    }

    /** Some of a table's keys, which stay until they are {@linkplain #removeKeys removed}. */
    public synchronized List<List<String>> keys(String table, int most) {
        return first(keys, table, most);
    }

    /** Where one of the {@link #keys} has changed. */
    public synchronized Sighting sighting(String table, List<String> key) {
        return keys.getOrDefault(table, Map.of()).getOrDefault(key, Sighting.ANYWHERE);
    }

    /** Puts a table's keys in an order that has those of each source together. */
    public synchronized void groupBySource(String table) {
        Map<Sighting, Map<List<String>, Sighting>> groups = new LinkedHashMap<>();
        Map<List<String>, Sighting> all = keys.computeIfAbsent(table, absent -> new LinkedHashMap<>());
        all.forEach((key, sighting) -> groups.computeIfAbsent(sighting.moved(), absent -> new LinkedHashMap<>())
                .put(key, sighting));
        all.clear();
        groups.values().forEach(all::putAll);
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

    private <K> void add(Map<K, Map<List<String>, Sighting>> sets, K owner, List<String> values, Sighting sighting) {
        if (doubt != null) {
            return;
        }
        Map<List<String>, Sighting> set = sets.computeIfAbsent(owner, absent -> new LinkedHashMap<>());
        int before = set.size();
        set.merge(values, sighting, Sighting::and);
        if (set.size() > before) {
            bytes += weight(values);
            if (bytes > limit) {
                addDoubt("more rows changed than the backlog holds");
            }
        }
    }

    private static <K> List<List<String>> first(Map<K, Map<List<String>, Sighting>> sets, K owner, int most) {
        return sets.getOrDefault(owner, Map.of()).keySet().stream().limit(most).toList();
    }

    private <K> void remove(Map<K, Map<List<String>, Sighting>> sets, K owner, List<List<String>> done) {
        Map<List<String>, Sighting> set = sets.get(owner);
        for (List<String> values : done) {
            if (set != null && set.remove(values) != null) {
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

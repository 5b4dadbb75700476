package io.shardrouter.mysql;

import static io.shardrouter.mysql.SessionVariables.BASELINE;

import io.shardrouter.sql.ClientCharset;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The variables in which a session differs from {@link SessionVariables#BASELINE}: system variables by their lower-case name, user
 * variables as {@code @`name`}, each with its value as ASCII SQL. Immutable, and cheap to compare.
 */
public final class SessionSettings {
    private static final String JOIN_SIZE = "max_join_size";
    private static final String BIG_SELECTS = "sql_big_selects";

    public static final SessionSettings DEFAULT = new SessionSettings(new TreeMap<>(), false);

    /** Sorted, so that the same change is always the same text. */
    private final Map<String, String> values;

    private final boolean foundRows;
    private final int hash;
    private final ClientCharset clientCharset;
    private final ClientCharset resultCharset;

    private SessionSettings(Map<String, String> values, boolean foundRows) {
        this.values = values;
        this.foundRows = foundRows;
        this.hash = 31 * values.hashCode() + Boolean.hashCode(foundRows);
        this.clientCharset = charset(values.get("character_set_client"));
        this.resultCharset = charset(values.get("character_set_results"));
    }

    /** A null value returns the variable to what a new connection has. */
    public SessionSettings with(String name, @Nullable String value) {
        SessionSettings changed = withOnly(name, value);
        // As in MySQL, a limit switches its own check on.
        return name.equals(JOIN_SIZE) ? changed.withOnly(BIG_SELECTS, changed.has(name) ? "0" : "1") : changed;
    }

    private SessionSettings withOnly(String name, @Nullable String value) {
        String differing = value == null || value.equals(BASELINE.get(name)) ? null : value;
        if (Objects.equals(values.get(name), differing)) {
            return this;
        }
        TreeMap<String, String> changed = new TreeMap<>(values);
        changed.compute(name, (key, old) -> differing);
        return new SessionSettings(changed, foundRows);
    }

    public SessionSettings withFoundRows(boolean found) {
        return found == foundRows ? this : new SessionSettings(values, found);
    }

    /** Whether the variable differs from what a new connection has. */
    public boolean has(String name) {
        return values.containsKey(name);
    }

    /** Null where the session has each server's own default. */
    public @Nullable String get(String name) {
        return values.getOrDefault(name, BASELINE.get(name));
    }

    /**
     * Whether an update counts the rows it matched rather than those it changed. MySQL fixes this at login, so a backend
     * must lend a connection that logged in the same way.
     */
    public boolean foundRows() {
        return foundRows;
    }

    /** How statements are encoded. */
    public ClientCharset clientCharset() {
        return clientCharset;
    }

    /** How labels and messages are encoded. */
    public ClientCharset resultCharset() {
        return resultCharset;
    }

    /** The characters that these settings take up, for bounding them. */
    public long weight() {
        return values.entrySet().stream()
                .mapToLong(entry ->
                        (long) entry.getKey().length() + entry.getValue().length())
                .sum();
    }

    /** The {@code SET} that brings a connection from {@code current} to these settings, or null if it has them. */
    public @Nullable String changeFrom(SessionSettings current) {
        if (equals(current)) {
            return null;
        }
        StringJoiner set = new StringJoiner(", ", "SET ", "").setEmptyValue("");
        for (String name : current.values.keySet()) {
            if (!values.containsKey(name)) {
                set.add(assignment(name, initialValue(name)));
            }
        }
        values.forEach((name, value) -> {
            if (!value.equals(current.values.get(name))) {
                set.add(assignment(name, value));
            }
        });
        if (!Objects.equals(get(JOIN_SIZE), current.get(JOIN_SIZE))) {
            set.add(assignment(BIG_SELECTS, Objects.requireNonNull(get(BIG_SELECTS))));
        }
        return set.length() == 0 ? null : set.toString();
    }

    private static String initialValue(String name) {
        // A bare NULL would keep the variable's last type, and a new connection has binary strings.
        return BASELINE.getOrDefault(name, name.startsWith("@") ? "CAST(NULL AS BINARY)" : "DEFAULT");
    }

    private static String assignment(String name, String value) {
        return (name.startsWith("@") ? name : "@@SESSION." + name) + " = " + value;
    }

    private static ClientCharset charset(@Nullable String quoted) {
        // Without conversion, MySQL sends labels and messages in UTF-8.
        if (quoted == null || quoted.equals("NULL")) {
            return ClientCharset.UTF8;
        }
        return Objects.requireNonNullElse(ClientCharset.named(quoted.replace("'", "")), ClientCharset.BYTES);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof SessionSettings that
                        && hash == that.hash
                        && foundRows == that.foundRows
                        && values.equals(that.values));
    }

    @Override
    public int hashCode() {
        return hash;
    }

    /** Names only, since values can be secrets. */
    @Override
    public String toString() {
        return values.keySet().toString();
    }

    public boolean checksForeignKeys() {
        String value = get("foreign_key_checks");
        return value == null
                || !(value.equals("0") || value.equalsIgnoreCase("OFF") || value.equalsIgnoreCase("'OFF'"));
    }
}

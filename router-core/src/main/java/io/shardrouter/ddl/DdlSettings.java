package io.shardrouter.ddl;

import io.shardrouter.mysql.SessionSettings;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Builds the {@code SET} statements that DDL runs under. Text always travels as UTF-8, whatever the client speaks. */
final class DdlSettings {
    /** The router changes these for its own statements on the same connection, so they are always assigned. */
    private static final List<String> ALWAYS = List.of(
            "sql_mode", "time_zone", "foreign_key_checks", "explicit_defaults_for_timestamp", "collation_connection");

    private static final List<String> IF_SET = List.of(
            "default_collation_for_utf8mb4",
            "default_storage_engine",
            "default_week_format",
            "div_precision_increment",
            "innodb_ddl_buffer_size",
            "innodb_ddl_threads",
            "innodb_ft_enable_stopword",
            "innodb_lock_wait_timeout",
            "innodb_strict_mode",
            "lc_messages",
            "lc_time_names",
            "lock_wait_timeout",
            "max_error_count",
            "sql_generate_invisible_primary_key",
            "sql_notes",
            "sql_require_primary_key",
            "timestamp",
            "unique_checks");

    private DdlSettings() {}

    /** Everything that the session has, for a statement that runs on home alone and may hold a query. */
    static String forHome(SessionSettings session) {
        String set = session.with("character_set_client", null)
                .with("character_set_results", null)
                .changeFrom(SessionSettings.DEFAULT);
        // Of two assignments, the later counts.
        return "SET sql_mode = " + session.get("sql_mode") + ", lock_wait_timeout = "
                + PrimaryConnections.LOCK_WAIT_SECONDS + (set == null ? "" : "," + set.substring("SET".length()));
    }

    /**
     * What bears on DDL, fit to be stored and run on any server later. One clock and one {@code sql_mode} hold on all, so
     * that a new column's {@code CURRENT_TIMESTAMP} is the same in every copy.
     */
    static String forShards(SessionSettings session) {
        Instant now = Instant.now();
        Map<String, String> values = new LinkedHashMap<>();
        values.put("lock_wait_timeout", Integer.toString(PrimaryConnections.LOCK_WAIT_SECONDS));
        values.put("timestamp", String.format(Locale.ROOT, "%d.%06d", now.getEpochSecond(), now.getNano() / 1000));
        Stream.concat(ALWAYS.stream(), IF_SET.stream().filter(session::has))
                .forEach(name -> values.put(name, String.valueOf(session.get(name))));
        StringJoiner set = new StringJoiner(", ", "SET ", "");
        values.forEach((name, value) -> set.add(name + " = " + value));
        return set.toString();
    }

    static String sqlMode(SessionSettings session) {
        return String.valueOf(session.get("sql_mode")).replace("'", "");
    }

    /** How long to wait for another router's DDL. */
    static long lockWaitSeconds(SessionSettings session) {
        String value = session.has("lock_wait_timeout") ? session.get("lock_wait_timeout") : null;
        return value != null && value.matches("\\d{1,9}")
                ? Long.parseLong(value)
                : PrimaryConnections.LOCK_WAIT_SECONDS;
    }
}

package io.shardrouter.session;

import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which system variables a client may set. The router's account may have privileges that its clients must not use. */
final class VariableRules {
    /** They follow the session onto every connection that it uses. */
    private static final Set<String> CARRIED = Set.of("""
            big_tables block_encryption_mode bulk_insert_buffer_size character_set_client character_set_connection \
            character_set_results collation_connection cte_max_recursion_depth default_storage_engine \
            default_tmp_storage_engine default_week_format div_precision_increment end_markers_in_json \
            eq_range_index_dive_limit explain_format explain_json_format_version explicit_defaults_for_timestamp \
            foreign_key_checks group_concat_max_len information_schema_stats_expiry innodb_ddl_buffer_size \
            innodb_ddl_threads innodb_lock_wait_timeout innodb_parallel_read_threads innodb_strict_mode \
            join_buffer_size lc_messages lc_time_names lock_wait_timeout long_query_time max_error_count \
            max_execution_time max_heap_table_size max_join_size max_points_in_geometry max_seeks_for_key \
            max_sort_length max_sp_recursion_depth min_examined_row_limit optimizer_prune_level \
            optimizer_search_depth optimizer_switch range_optimizer_max_mem_size read_buffer_size \
            read_rnd_buffer_size set_operations_buffer_size show_create_table_verbosity \
            show_gipk_in_create_table_and_information_schema sort_buffer_size sql_big_selects sql_buffer_result \
            sql_mode sql_notes sql_quote_show_create sql_safe_updates sql_select_limit sql_warnings \
            terminology_use_previous time_zone timestamp tmp_table_size transaction_isolation unique_checks \
            updatable_views_with_limit windowing_use_high_precision""".split(" "));

    /** They are about the client's own connection, so on a pooled one they would only do harm. They read back as set. */
    private static final Set<String> INERT = Set.of(
            "character_set_database",
            "interactive_timeout",
            "net_read_timeout",
            "net_write_timeout",
            "session_track_gtids",
            "session_track_schema",
            "session_track_state_change",
            "session_track_system_variables",
            "session_track_transaction_info",
            "wait_timeout");

    /** The router's answers are only right with MySQL's default, which clients like to restate. */
    private static final Set<String> FIXED_AT_ZERO = Set.of("sql_auto_is_null", "completion_type", "profiling");

    private static final Set<String> FIXED_AT_ONE = Set.of("auto_increment_increment", "auto_increment_offset");

    private VariableRules() {}

    static boolean isCarried(String name) {
        return CARRIED.contains(name);
    }

    static boolean isInert(String name) {
        return INERT.contains(name);
    }

    /** Whether the assignment only restates a value that cannot be changed. Null stands for {@code DEFAULT}. */
    static boolean restatesFixed(String name, @Nullable String value) {
        if (FIXED_AT_ONE.contains(name)) {
            return value == null || value.equals("1");
        }
        return FIXED_AT_ZERO.contains(name)
                && (value == null || Set.of("0", "OFF", "NO_CHAIN").contains(value.toUpperCase(Locale.ROOT)));
    }
}

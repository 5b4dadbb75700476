package io.shardrouter.analyze;

import io.shardrouter.schema.Schema;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableRef;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps statements within the client's database, although the router's own account reaches further. */
public final class Access {
    private static final Pattern SET_VAR = Pattern.compile("SET_VAR\\W*(\\w*)", Pattern.CASE_INSENSITIVE);

    /** They change only how a statement runs, or matter only where its last step runs. */
    private static final Set<String> HARMLESS_VARIABLES = Set.of(
            "bulk_insert_buffer_size",
            "cte_max_recursion_depth",
            "eq_range_index_dive_limit",
            "group_concat_max_len",
            "internal_tmp_mem_storage_engine",
            "join_buffer_size",
            "max_execution_time",
            "max_heap_table_size",
            "max_seeks_for_key",
            "optimizer_prune_level",
            "optimizer_search_depth",
            "optimizer_switch",
            "range_alloc_block_size",
            "range_optimizer_max_mem_size",
            "read_buffer_size",
            "read_rnd_buffer_size",
            "sort_buffer_size",
            "tmp_table_size");

    private Access() {}

    /** Refuses a qualifier other than the database's own name. */
    public static void requireOwn(@Nullable Name qualifier, Schema schema) {
        if (qualifier != null && !schema.isDatabase(qualifier.text())) {
            throw Refusal.of(
                    "Schema %s cannot be reached through the router, which serves only %s. Connect to MySQL itself."
                            .formatted(Quote.name(qualifier.text()), Quote.name(schema.database())));
        }
    }

    /** The qualifiers of tables are checked as they are resolved. */
    static void check(List<Node> nodes, Resolution resolution, Schema schema) {
        for (Node node : nodes) {
            if ((node instanceof Expr.Call call && call.name().equals("LOAD_FILE"))
                    || (node instanceof Query.Into into && into.file())) {
                throw Refusal.of("The servers' files cannot be read or written through the router. "
                        + "Read or write the file in the client.");
            }
            Name qualifier = Rewrites.qualifier(node);
            if (qualifier != null && !SystemViews.isSchema(qualifier.text())) {
                requireOwn(qualifier, schema);
            }
        }
        for (Source source : resolution.sources) {
            if (source.kind() == Source.Kind.SYSTEM) {
                SystemViews.requireServed(((TableRef.Table) source.ref()).name(), resolution.written.contains(source));
            }
        }
    }

    /** Hints are no part of the fingerprint, so they are checked at every execution. */
    static void checkHints(Tokens tokens) {
        for (String hint : tokens.optimizerHints()) {
            Matcher variables = SET_VAR.matcher(hint);
            while (variables.find()) {
                if (!HARMLESS_VARIABLES.contains(variables.group(1).toLowerCase(Locale.ROOT))) {
                    throw Refusal.of("The hint SET_VAR cannot set %s through the router. Use a SET statement."
                            .formatted(variables.group(1)));
                }
            }
            if (hint.toUpperCase(Locale.ROOT).contains("RESOURCE_GROUP")) {
                throw Refusal.of("The hint RESOURCE_GROUP cannot be used through the router. Leave it out.");
            }
        }
    }
}

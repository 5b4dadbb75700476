package io.shardrouter.analyze;

import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.TableRef;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a plan needs from the client's session. Pooled connections do not know these, so plans splice them in. */
public interface SessionFacts {

    /** Those that the statement runs with. */
    SessionSettings settings();

    long lastInsertId();

    long rowCount();

    long foundRows();

    long connectionId();

    /** The ids of this router's clients that hold named locks, by MySQL's id of the connection that each uses. */
    default Map<Long, Long> lockHolders() {
        return Map.of();
    }

    /** The created databases that it may see, with the configured one; empty if it sees only its own. */
    default List<String> databases() {
        return List.of();
    }

    /** Null where the grants of the connection's own account are the client's. */
    default @Nullable Privileges privileges() {
        return null;
    }

    /** For a mention of a {@link SummedView} whose figures the statement can see; otherwise null. */
    default @Nullable ShardTotals totalsFor(TableRef view) {
        return null;
    }

    /** The variables that the router keeps itself, as {@code SHOW VARIABLES} has them. */
    default Map<String, String> shownVariables() {
        return Map.of();
    }

    /** For {@code USER()} and its kin, as {@code name@host}; null where MySQL's own answer is right. */
    @Nullable
    String user();

    /**
     * SQL for a session variable that the router keeps itself, such as {@code autocommit} or {@code warning_count}; null
     * for the others, which the connection has. The name is in lower case.
     */
    @Nullable
    String keptVariable(String name);

    /** SQL for the global value of a variable whose default clients take from home; null for the others. */
    default @Nullable String globalVariable(String name) {
        return null;
    }

    /** The value of a user variable, for routing only. The name has no {@code @}. */
    Value userVariable(String name);

    /** Whether {@code sql_mode} holds this upper-case flag. */
    boolean sqlMode(String flag);

    default boolean isStrict() {
        return sqlMode("STRICT_TRANS_TABLES") || sqlMode("STRICT_ALL_TABLES");
    }

    /** Whether string literals reach a column as the characters we read, so that a text key can be hashed. */
    boolean textIsExact();

    /** {@code sql_select_limit}, or {@link Long#MAX_VALUE}. Legs run without it; a forwarded statement has it. */
    long selectLimit();

    /** Whether reads that span shards skip to tier 4, for cross-checking the other tiers. */
    boolean forceGather();
}

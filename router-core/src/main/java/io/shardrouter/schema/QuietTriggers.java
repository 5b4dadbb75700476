package io.shardrouter.schema;

import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;

/**
 * The user variable that keeps the shards' triggers from firing, while the router moves or copies rows or runs a cascade.
 * Each copy of a trigger tests it, so its name and value are part of the stored format.
 */
public final class QuietTriggers {
    private static final String NAME = "shard_router_quiet";
    private static final String VARIABLE = "@`" + NAME + "`";
    private static final String ON = "7305813640297";

    public static final String SET = "SET " + VARIABLE + " = " + ON;

    /** The condition under which a trigger does its work. */
    public static final String FIRES = "NOT (" + VARIABLE + " <=> " + ON + ")";

    private QuietTriggers() {}

    public static SessionSettings on(SessionSettings settings) {
        return settings.with(VARIABLE, ON);
    }

    /** Keeps the variable from clients and their programs. */
    public static void refuseIn(Tokens tokens) {
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.kind(i) == TokenKind.USER_VARIABLE
                    && Programs.plain(tokens.name(i)).equalsIgnoreCase(NAME)) {
                throw Refusal.of("The variable @" + NAME + " is the router's own. Choose another name.");
            }
        }
    }
}

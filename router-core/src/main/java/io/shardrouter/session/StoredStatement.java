package io.shardrouter.session;

import io.shardrouter.memory.Account;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The text of a prepared statement. Tokens can take twenty times its memory, so many are not kept, but made again. */
public final class StoredStatement {
    private static final int MOST_TOKENS_KEPT = 4096;
    private static final int OVERHEAD = 400;

    private final String sql;
    private final String database;
    private final SqlMode mode;
    private final int parameterCount;
    private final @Nullable Tokens tokens;
    private final long bytes;

    public StoredStatement(Tokens lexed, String database) {
        this.database = database;
        sql = lexed.sql();
        mode = lexed.mode();
        parameterCount = lexed.parameterCount();
        tokens = lexed.count() + lexed.commentCount() <= MOST_TOKENS_KEPT ? lexed : null;
        bytes = OVERHEAD + Tokens.heapBytes(sql) + 2L * parameterCount + (tokens == null ? 0 : tokens.heapBytes());
    }

    public String sql() {
        return sql;
    }

    /** The default database when it was prepared, which stays its own. */
    public String database() {
        return database;
    }

    public int parameterCount() {
        return parameterCount;
    }

    /** What it takes on the heap. */
    public long bytes() {
        return bytes;
    }

    public boolean keepsTokens() {
        return tokens != null;
    }

    /** Blocks, unless it {@link #keepsTokens}. */
    public Tokens tokens(Account memory) throws SQLException {
        return tokens != null ? tokens : Lexer.lex(sql, mode, memory.work()::require);
    }
}

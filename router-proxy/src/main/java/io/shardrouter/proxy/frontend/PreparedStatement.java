package io.shardrouter.proxy.frontend;

import io.shardrouter.execute.spool.SpooledRows;
import io.shardrouter.proxy.wire.ParameterTypes;
import io.shardrouter.session.StoredStatement;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the proxy remembers of a statement that a client has prepared. No server holds anything for it. */
final class PreparedStatement {
    ParameterTypes types = ParameterTypes.NONE;

    // Kept by PreparedStatements, which counts them against the client's limits.
    @Nullable
    Map<Integer, List<byte[]>> longData;

    /** Sending long data has no answer, so its error waits for the execute. */
    @Nullable
    SQLException longDataError;

    @Nullable
    SpooledRows cursor;

    final long bytes;

    private final boolean mayHaveFloats;
    private StoredStatement text;
    final boolean isCall;

    PreparedStatement(Tokens tokens, String database, boolean mayHaveFloats) {
        this.text = new StoredStatement(tokens, database);
        this.isCall = tokens.is(0, "CALL");
        this.bytes = text.bytes();
        this.mayHaveFloats = mayHaveFloats;
    }

    StoredStatement text() {
        return text;
    }

    void reread(Tokens underNewMode) {
        text = new StoredStatement(underNewMode, text.database());
    }

    boolean mayHaveFloats() {
        return mayHaveFloats;
    }
}

package io.shardrouter.proxy.frontend;

import io.shardrouter.proxy.wire.ParameterTypes;
import io.shardrouter.session.SpooledRows;
import io.shardrouter.sql.Tokens;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the proxy remembers of a statement that a client has prepared. No server holds anything for it. */
final class PreparedStatement {
    ParameterTypes types = ParameterTypes.NONE;

    // Kept by PreparedStatements, which counts them against the client's limits.
    @Nullable
    Map<Integer, ByteArrayOutputStream> longData;

    /** Sending long data has no answer, so its error waits for the execute. */
    @Nullable
    SQLException longDataError;

    @Nullable
    SpooledRows cursor;

    private final boolean mayHaveFloats;
    private Tokens tokens;

    PreparedStatement(Tokens tokens, boolean mayHaveFloats) {
        this.tokens = tokens;
        this.mayHaveFloats = mayHaveFloats;
    }

    Tokens tokens() {
        return tokens;
    }

    void reread(Tokens underNewMode) {
        tokens = underNewMode;
    }

    boolean mayHaveFloats() {
        return mayHaveFloats;
    }
}

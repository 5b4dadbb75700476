package io.shardrouter.session;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.memory.Work;
import io.shardrouter.plan.Plan;
import io.shardrouter.schema.Placement;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;

/** Takes the memory that parsing, planning and sending a session's statement will need, besides its text and tokens. */
public final class StatementCost {
    /** Shorter statements are weighed by their length alone. */
    private static final int SHORT = 1024;

    /** For a name, a keyword or an operator: its node, and what the analysis and the plan make of it. */
    private static final int BYTES_PER_WORD = 250;
    /** For a value, or the punctuation around it. */
    private static final int BYTES_PER_VALUE = 48;

    /** A value is read, written in hexadecimal, and copied into a statement twice. */
    private static final int COPIES_AS_LITERAL = 7;
    /** Text is rewritten, encoded, and copied for the socket. */
    private static final int COPIES_TO_SEND = 3;

    private final SessionState session;
    private final Work work;

    StatementCost(SessionState session) {
        this.session = session;
        this.work = session.memory.work();
    }

    /** Blocks. */
    public void beforeParsing(Tokens tokens) throws SQLException {
        work.require(ofOneLeg(tokens));
    }

    public void beforeSending(Tokens tokens, Parameters parameters, Plan plan, Analysis analysis, int shards)
            throws SQLException {

        long bytes = ofOneLeg(tokens);

        boolean inlined =
                !(plan instanceof Plan.Route route && route.keepsMarkers()) || parameters instanceof ExecuteArguments;
        bytes += parameters.bytes() * (inlined ? COPIES_AS_LITERAL + 1 : 1);
        if (!(plan instanceof Plan.Route || plan instanceof Plan.Numbered) && !dividesItsRows(analysis)) {
            // Writes are encoded one at a time.
            int copies = analysis.statement() instanceof Write ? 1 : COPIES_TO_SEND;
            bytes += (Tokens.heapBytes(tokens.sql()) + 2 * parameters.bytes()) * copies * shards;
        }
        if (!work.tryRequire(bytes)) {
            session.holdings.requireWorker();
            work.require(bytes);
        }
    }

    /** For a statement that is only parsed. */
    public void release() {
        work.release();
    }

    private static boolean dividesItsRows(Analysis analysis) {
        return analysis.statement() instanceof Write.Insert insert
                && insert.query() == null
                && analysis.traits().written().stream().allMatch(table -> table.placement() == Placement.SHARDED);
    }

    private long ofOneLeg(Tokens tokens) {
        // The session's variables go to each connection that it gets.
        long bytes = COPIES_TO_SEND * session.variableBytes();
        String sql = tokens.sql();
        if (sql.length() <= SHORT) {
            return bytes + (long) (Work.FREE / SHORT / 2) * sql.length();
        }
        for (int i = 0; i < tokens.count(); i++) {
            bytes += isValue(tokens, i) ? BYTES_PER_VALUE : BYTES_PER_WORD;
        }
        long text = Tokens.heapBytes(sql);
        bytes += text + 2 * ClientCharset.UTF8.encodedLength(sql);
        return tokens.is(0, "SET") ? bytes + COPIES_AS_LITERAL * text : bytes;
    }

    private static boolean isValue(Tokens tokens, int i) {
        TokenKind kind = tokens.kind(i);
        return kind.isLiteral()
                || kind == TokenKind.MARKER
                || tokens.is(i, ",")
                || tokens.is(i, "(")
                || tokens.is(i, ")")
                || tokens.is(i, "NULL");
    }
}

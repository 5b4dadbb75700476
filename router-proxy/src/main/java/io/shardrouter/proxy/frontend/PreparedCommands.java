package io.shardrouter.proxy.frontend;

import io.shardrouter.engine.Session;
import io.shardrouter.execute.spool.SpooledRows;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.proxy.backend.Description;
import io.shardrouter.proxy.backend.NettyLink;
import io.shardrouter.proxy.wire.BoundParameters;
import io.shardrouter.proxy.wire.PrepareOk;
import io.shardrouter.proxy.wire.RowWriter;
import io.shardrouter.proxy.wire.ServerStatus;
import io.shardrouter.session.Describable;
import io.shardrouter.session.StoredStatement;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The commands of the binary protocol. */
final class PreparedCommands {
    private static final int MAX_PARAMETERS = 0xFFFF;
    private static final int READ_ONLY_CURSOR = 1;
    private static final Column ANY_PARAMETER = Column.text("?", 16_383);

    private final ClientSession client;
    private final Session session;
    private final PreparedStatements statements;
    private final Responder out;

    PreparedCommands(ClientSession client) {
        this.client = client;
        this.session = client.session;
        this.statements = client.statements;
        this.out = client.out;
    }

    void prepare(Payload in) {
        client.onWorker(() -> {
            String sql = client.text(in);
            statements.checkRoomFor(sql);
            Tokens tokens = client.lex(sql);
            if (tokens.parameterCount() > MAX_PARAMETERS) {
                throw ErrorCode.TOO_MANY_PARAMETERS.error("Prepared statement contains too many placeholders");
            }
            if (Set.of("LOAD", "PREPARE", "EXECUTE").contains(tokens.keyword(0))) {
                // Drivers then send it as text.
                throw ErrorCode.NOT_PREPARABLE.error(
                        "This command is not supported in the prepared statement protocol yet");
            }
            answerPrepare(tokens);
            client.end();
        });
    }

    void execute(Payload in) throws SQLException {
        PreparedStatement statement = statements.get(in.int4(), "mysqld_stmt_execute");
        StoredStatement text = statement.text();
        if (in.remaining() + text.sql().length() > ClientSession.LARGE
                || !text.keepsTokens()
                || statement.longData != null) {
            client.onWorker(() -> bind(statement, in).start(true));
        } else {
            bind(statement, in).start(false);
        }
    }

    void fetch(Payload in) throws SQLException {
        int id = in.int4();
        long wanted = in.fixed(4);
        PreparedStatement statement = statements.get(id, "mysqld_stmt_fetch");
        SpooledRows cursor = statement.cursor;
        if (cursor == null) {
            throw ErrorCode.STMT_HAS_NO_OPEN_CURSOR.error("The statement (" + id + ") has no open cursor.");
        }
        client.onWorker(() -> {
            boolean more = false;
            try {
                more = sendRows(cursor, wanted);
            } finally {
                if (!more) {
                    statements.closeCursor(statement);
                }
            }
            out.endRows(0, more ? ServerStatus.CURSOR_EXISTS : ServerStatus.LAST_ROW_SENT);
            client.end();
        });
    }

    void appendLongData(Payload in) {
        statements.appendLongData(in.int4(), in.int2(), in);
        client.end();
    }

    void reset(Payload in) throws SQLException {
        statements.reset(statements.get(in.int4(), "mysqld_stmt_reset"));
        out.ok(Outcome.NONE, 0);
        client.end();
    }

    void close(Payload in) {
        statements.close(in.int4());
        client.end();
    }

    /** Has home, whose tables are empty copies, say whether the statement is valid and what it returns. Blocks. */
    Description describe(Tokens tokens) throws SQLException {
        Describable what = session.describable(tokens);
        if (what == null) {
            return Description.UNKNOWN;
        }
        // A transaction uses its own link: if all did wait for a second, none would get one.
        NettyLink held = client.borrower.heldOn(what.server());
        if (held != null) {
            held.apply(session.settings());
            return withLogicalNames(held.prepare(what.sql()));
        }
        NettyLink link = client.borrower.borrow(what.server(), session.settings());
        try {
            return withLogicalNames(link.prepare(what.sql()));
        } finally {
            link.release();
        }
    }

    private Description withLogicalNames(Description physical) {
        return new Description(physical.parameters(), client.withLogicalSchemas(physical.columns()));
    }

    private void answerPrepare(Tokens tokens) throws SQLException {
        Description description;
        boolean mayHaveFloats;
        try {
            description = describe(tokens);
            mayHaveFloats = description.roundsInText();
        } catch (SQLException e) {
            if (!ErrorKind.CONNECTION_FAILURE.covers(e)) {
                throw e;
            }
            // The statement may not need home at all, and every execute brings its columns anyway.
            description = Description.UNKNOWN;
            mayHaveFloats = true;
        }
        int count = tokens.parameterCount();
        int id = statements.add(new PreparedStatement(tokens, session.database(), mayHaveFloats));
        new PrepareOk(id, description.columns().size(), count, 0).write(out.packets());
        boolean known = description.parameters().size() == count;
        writeDefinitions(known ? description.parameters() : Collections.nCopies(count, ANY_PARAMETER));
        writeDefinitions(description.columns());
    }

    private void writeDefinitions(List<Column> columns) {
        if (!columns.isEmpty()) {
            out.definitions(columns);
            out.endDefinitions(0);
        }
    }

    private ClientStatement bind(PreparedStatement statement, Payload in) throws SQLException {
        statements.closeCursor(statement);
        Map<Integer, byte[]> longData = statements.takeLongData(statement);
        // As in MySQL, a CALL gets no cursor, since it may have several results.
        boolean cursor = (in.int1() & READ_ONLY_CURSOR) != 0 && !statement.isCall;
        int count = statement.text().parameterCount();
        BoundParameters parameters = BoundParameters.read(
                in.skip(4), count, statement.types, longData, session.settings().clientCharset());
        statement.types = parameters.types();
        return ClientStatement.ofPrepared(client, statement, tokensOf(statement), parameters, cursor);
    }

    /** Servers read the text under the session's present mode, so the router must too. */
    private Tokens tokensOf(PreparedStatement statement) throws SQLException {
        StoredStatement text = statement.text();
        Tokens old = text.tokens(session.memory());
        if (old.mode().equals(session.sqlMode())) {
            return old;
        }
        Tokens now = text.keepsTokens() ? session.lex(old.sql()) : client.lex(old.sql());
        boolean same = now.count() == old.count();
        for (int i = 0; same && i < old.count(); i++) {
            same = now.kind(i) == old.kind(i)
                    && now.text(i).equals(old.text(i))
                    && (old.mode().backslashEscapes() == now.mode().backslashEscapes()
                            || !old.text(i).contains("\\"))
                    && (old.mode().pipesAsConcat() == now.mode().pipesAsConcat() || !old.is(i, "||"))
                    && (old.mode().highNotPrecedence() == now.mode().highNotPrecedence() || !old.is(i, "NOT"));
        }
        if (!same) {
            throw Refusal.of("sql_mode has changed how this prepared statement is read. Prepare it again.");
        }
        statement.reread(now);
        return now;
    }

    /** Returns whether the cursor stays open. As in MySQL, only a fetch that comes up short closes it. */
    private boolean sendRows(SpooledRows cursor, long wanted) throws SQLException {
        RowWriter writer = new RowWriter(out.packets(), cursor.columns(), true, out::flushAndAwaitRoom);
        for (long sent = 0; sent < wanted; sent++) {
            if (!writer.writeNext(cursor)) {
                return false;
            }
            if (out.packets().size() >= RowWriter.SLICE_BYTES) {
                out.flushAndAwaitRoom();
                client.checkInterrupted();
            }
        }
        return true;
    }
}

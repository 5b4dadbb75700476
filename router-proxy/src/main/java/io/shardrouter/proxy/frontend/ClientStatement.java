package io.shardrouter.proxy.frontend;

import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.proxy.backend.NettyLink;
import io.shardrouter.proxy.backend.Request;
import io.shardrouter.proxy.wire.BoundParameters;
import io.shardrouter.proxy.wire.ServerStatus;
import io.shardrouter.session.Forward;
import io.shardrouter.session.Reply;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One statement, from the session's first reply to the end of the client's answer. */
final class ClientStatement {
    /** Their answer is an OK packet, which is the same in both protocols. */
    private static final Set<String> WITHOUT_ROWS = Set.of("INSERT", "REPLACE", "UPDATE", "DELETE");

    private final ClientSession client;
    private final Tokens tokens;
    private final BoundParameters parameters;
    private final @Nullable PreparedStatement prepared;
    private final boolean cursor;
    private final @Nullable Runnable following;

    private ClientStatement(
            ClientSession client,
            Tokens tokens,
            BoundParameters parameters,
            @Nullable PreparedStatement prepared,
            boolean cursor,
            @Nullable Runnable following) {
        this.client = client;
        this.tokens = tokens;
        this.parameters = parameters;
        this.prepared = prepared;
        this.cursor = cursor;
        this.following = following;
    }

    /** {@code following} starts the query's next statement, if it has one. */
    static ClientStatement ofText(ClientSession client, Tokens tokens, @Nullable Runnable following) {
        return new ClientStatement(client, tokens, BoundParameters.EMPTY, null, false, following);
    }

    static ClientStatement ofPrepared(
            ClientSession client,
            PreparedStatement statement,
            Tokens tokens,
            BoundParameters parameters,
            boolean cursor) {
        return new ClientStatement(client, tokens, parameters, statement, cursor, null);
    }

    void start(boolean mayBlock) throws SQLException {
        client.runs(tokens.sql());
        client.borrower.exactFloats(prepared != null && prepared.mayHaveFloats());
        if (mayBlock) {
            execute();
            return;
        }
        Reply reply = client.session.tryExecute(tokens, parameters, preparedIn());
        if (reply == null) {
            client.onWorker(this::execute);
        } else if (reply instanceof Forward forward && !cursor) {
            relay(forward);
        } else if (reply instanceof Reply.Done done) {
            end(done.outcome(), false, 0);
        } else if (reply instanceof Reply.Pending pending) {
            await(pending);
        } else {
            client.onWorker(() -> follow(reply));
        }
    }

    private void await(Reply.Pending pending) {
        pending.whenAnswered(complete -> client.attempt(() -> resume(pending, complete && !cursor)));
    }

    /** On the loop of the last link to answer, which is nearly always the client's own. */
    private void resume(Reply.Pending pending, boolean complete) throws SQLException {
        Reply reply = complete ? pending.tryResume() : null;
        if (reply instanceof Reply.Result result) {
            write(result, writer(client.out::flush));
        } else if (reply instanceof Reply.Pending further) {
            await(further);
        } else {
            client.onWorker(() -> follow(pending.resume()));
        }
    }

    /** The flags that the answer's packets carry. */
    int flags() {
        return following != null ? ServerStatus.MORE_RESULTS : 0;
    }

    /** Writes the last packet of the answer. */
    void end(Outcome outcome, boolean hadRows, int serverFlags) {
        if (hadRows) {
            client.out.endRows(outcome.warnings(), flags() | serverFlags);
        } else {
            client.out.ok(outcome, flags() | serverFlags);
        }
        if (following == null) {
            client.end();
        } else {
            client.out.flush();
            client.out.whenRoom(following);
        }
    }

    /** Blocks. Whatever the failure, the session must hear of it, to take its link back. */
    void recover(Forward forward, Throwable failure, boolean answerBegun) throws SQLException {
        if (ClientErrors.endsConnection(failure)) {
            client.connection.closeAfterCommand();
        }
        follow(forward.recover(ClientErrors.toError(failure), answerBegun));
    }

    /** Blocks. Decodes the rows of a forwarded statement, where they cannot be relayed as they are. */
    void pull(Forward forward, @Nullable NettyLink ready) throws SQLException {
        ResultWriter writer = writer(client.out::flushAndAwaitRoom);
        Outcome outcome;
        try {
            NettyLink link = ready != null ? ready : (NettyLink) forward.connect();
            Rows rows = forward.keepsParameters() ? link.send(request(forward)) : link.send(forward.sql());
            outcome = writer.copy(rows, link::cancel);
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            recover(forward, e, writer.retract());
            return;
        }
        try {
            outcome = forward.finish(outcome, writer.rowCount());
        } catch (SQLException | RuntimeException e) {
            writer.retract();
            throw e;
        }
        end(outcome, writer.rowCount() >= 0, writer.endFlags());
    }

    private void execute() throws SQLException {
        client.checkInterrupted();
        follow(client.session.execute(tokens, parameters, preparedIn()));
    }

    private @Nullable String preparedIn() {
        return prepared == null ? null : prepared.text().database();
    }

    /** Blocks. */
    private void follow(Reply reply) throws SQLException {
        if (reply instanceof Reply.Done done) {
            end(done.outcome(), false, 0);
        } else if (reply instanceof Reply.Result result) {
            write(result, writer(client.out::flushAndAwaitRoom));
        } else if (cursor) {
            pull((Forward) reply, null);
        } else {
            relay((Forward) reply);
        }
    }

    private void write(Reply.Result result, ResultWriter writer) throws SQLException {
        Outcome outcome;
        try {
            outcome = writer.copy(result.rows(), client.session::cancel);
        } catch (SQLException | RuntimeException e) {
            writer.retract();
            throw e;
        }
        end(outcome, writer.rowCount() >= 0, writer.endFlags());
    }

    private void relay(Forward forward) {
        Relay relay = new Relay(client, this, forward);
        try {
            relay.start(request(forward), prepared != null && !forward.keepsParameters());
        } catch (RuntimeException | OutOfMemoryError e) {
            relay.abort(e);
        }
    }

    private Request request(Forward forward) {
        String sql = forward.sql();
        if (prepared == null || (!forward.keepsParameters() && WITHOUT_ROWS.contains(tokens.keyword(0)))) {
            return Request.text(sql, forward.settings());
        }
        return Request.prepared(
                sql, forward.keepsParameters() ? parameters : BoundParameters.EMPTY, forward.settings());
    }

    private ResultWriter writer(Runnable flush) {
        return new ResultWriter(client, prepared != null, cursor ? prepared : null, flags(), flush);
    }
}

package io.shardrouter.proxy.frontend;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.protocol.OkPacket;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.mysql.protocol.ServerPackets;
import io.shardrouter.proxy.backend.Answer;
import io.shardrouter.proxy.backend.NettyLink;
import io.shardrouter.proxy.backend.Request;
import io.shardrouter.proxy.wire.ColumnDefinition;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.ServerStatus;
import io.shardrouter.session.Forward;
import io.shardrouter.sql.ClientCharset;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Forwards one statement and passes its answer on as bytes, without blocking. It runs on the event loop of its link,
 * which is nearly always the client's own. A small answer leaves in one write, after the session has finished it.
 */
final class Relay implements Answer, UnaryOperator<String> {
    /** Less is held back, so that a statement that fails early can still be tried elsewhere. */
    private static final int FLUSH_BYTES = 8 * 1024;

    private final ClientSession client;
    private final ClientStatement execution;
    private final Forward forward;
    private final Responder out;
    private final PacketWriter packets;
    private final AnswerStart start;
    private @Nullable Request request;
    private boolean textWillDo;
    private @Nullable NettyLink link;
    private int columnsLeft;
    private long rows = -1;
    private boolean inRow;

    Relay(ClientSession client, ClientStatement execution, Forward forward) {
        this.client = client;
        this.execution = execution;
        this.forward = forward;
        this.out = client.out;
        this.packets = out.packets();
        this.start = new AnswerStart(out);
    }

    /** {@code withoutMarkers}: the statement is prepared only so that its rows come in the binary protocol. */
    void start(Request statement, boolean withoutMarkers) {
        request = statement;
        textWillDo = withoutMarkers;
        Link held = forward.heldLink();
        if (held != null) {
            use((NettyLink) held);
            return;
        }
        NettyLink idle = client.borrower.poll(forward.server(), forward.settings());
        if (idle != null) {
            attach(idle);
        } else {
            // As a task, so that it does not run inside the statement that has freed the link.
            client.borrower.request(
                    forward.server(),
                    forward.settings(),
                    lent -> client.connection.loop().execute(() -> attach(lent)),
                    this::abort);
        }
    }

    /** Ends the attempt, which has no statement running. */
    void abort(Throwable failure) {
        boolean begun = start.retract();
        if (begun && inRow) {
            // An error packet would be read as the rest of the row.
            client.connection.close();
        }
        client.onWorker(() -> execution.recover(forward, failure, begun));
    }

    @Override
    public void columnCount(int count) {
        out.columnCount(count);
        columnsLeft = count;
        rows = 0;
    }

    @Override
    public void column(ByteBuf in, int index, int length) {
        ClientCharset charset = forward.settings().resultCharset();
        List<Column> origins = forward.origins();
        if (origins.size() < columnsLeft) {
            ColumnDefinition.copy(in, index, length, charset, this, packets);
        } else {
            Column column = ServerPackets.column(new Payload(ByteBufUtil.getBytes(in, index, length)), charset)
                    .withOrigin(origins.get(origins.size() - columnsLeft));
            ColumnDefinition.write(packets, column.withOrigin(apply(column.schema()), column.originalTable()), charset);
        }
        if (--columnsLeft == 0) {
            out.endDefinitions(execution.flags());
        }
    }

    /** Renames a column's schema. */
    @Override
    public String apply(String physical) {
        return client.session.logicalSchema(physical);
    }

    @Override
    public void rowPacket(int length) {
        inRow = true;
        packets.header(length);
    }

    @Override
    public void rowBytes(ByteBuf in, int index, int length) {
        packets.bytes(in, index, length);
    }

    @Override
    public void rowEnded() {
        inRow = false;
        rows++;
    }

    @Override
    public void resultEnded(OkPacket end) {
        int flags = ServerStatus.MORE_RESULTS | (end.status() & ServerStatus.OUT_PARAMETERS);
        if (rows >= 0) {
            out.amendDefinitions(flags);
            out.endRows(end.outcome().warnings(), flags);
        } else {
            out.ok(end.outcome(), flags);
        }
        rows = -1;
        out.flush();
    }

    @Override
    public boolean wantsMore() {
        if (packets.size() >= FLUSH_BYTES) {
            out.flush();
        }
        if (out.hasRoom()) {
            return true;
        }
        out.whenRoom(Objects.requireNonNull(link)::resume);
        return false;
    }

    @Override
    public void ended(OkPacket end) {
        try {
            if (forward.finishBlocks(end.outcome())) {
                client.onWorker(() -> finish(end.outcome()));
            } else {
                finish(end.outcome());
            }
        } catch (SQLException | RuntimeException | Error e) {
            client.fail(e);
        }
    }

    @Override
    public void failed(SQLException error) {
        if (textWillDo && ErrorCode.NOT_PREPARABLE.is(error) && !start.retract()) {
            client.onWorker(() -> execution.pull(forward, link));
        } else {
            abort(error);
        }
    }

    private void finish(Outcome outcome) throws SQLException {
        execution.end(forward.finish(outcome, rows), rows >= 0, 0);
    }

    private void attach(NettyLink lent) {
        try {
            forward.attach(lent);
        } catch (RuntimeException e) {
            lent.discard();
            abort(e);
            return;
        }
        use(lent);
    }

    private void use(NettyLink ready) {
        link = ready;
        try {

            forward.ready();
            client.checkInterrupted();
        } catch (SQLException | RuntimeException e) {
            abort(e);
            return;
        }
        ready.start(Objects.requireNonNull(request), this);
    }
}

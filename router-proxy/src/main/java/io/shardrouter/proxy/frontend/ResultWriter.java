package io.shardrouter.proxy.frontend;

import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.proxy.wire.RowWriter;
import io.shardrouter.proxy.wire.ServerStatus;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Encodes the engine's rows for a client, all but the last packet. Its flush may block while the client is behind. */
final class ResultWriter {
    private final ClientSession client;
    private final Responder out;
    private final boolean binary;
    private final @Nullable PreparedStatement cursorOwner;
    private final int flags;
    private final Runnable flush;
    private final AnswerStart start;
    private long rowCount = -1;

    /** With a {@code cursorOwner}, the rows are kept for that statement's fetches instead of being sent. */
    ResultWriter(
            ClientSession client, boolean binary, @Nullable PreparedStatement cursorOwner, int flags, Runnable flush) {
        this.flush = flush;
        this.client = client;
        this.out = client.out;
        this.binary = binary;
        this.cursorOwner = cursorOwner;
        this.flags = flags;
        this.start = new AnswerStart(out);
    }

    /** Reads the rows to their end and closes them. If it gives up before that, it calls {@code cancel} first. */
    Outcome copy(Rows source, Runnable cancel) throws SQLException {
        try (Rows rows = source) {
            try {
                List<Column> columns = rows.columns();
                if (columns.isEmpty()) {
                    return rows.drain();
                }
                copyRows(rows, client.withLogicalSchemas(columns));
                return rows.outcome();
            } catch (SQLException | RuntimeException | OutOfMemoryError e) {
                cancel.run();
                throw e;
            }
        }
    }

    /** -1 if there was no result set. */
    long rowCount() {
        return rowCount;
    }

    int endFlags() {
        return cursorOwner != null && rowCount >= 0 ? ServerStatus.CURSOR_EXISTS : 0;
    }

    /** Undoes what it can after a failure, and returns whether the client has been sent part of the answer. */
    boolean retract() {
        if (cursorOwner != null) {
            client.statements.closeCursor(cursorOwner);
        }
        return start.retract();
    }

    private void copyRows(Rows rows, List<Column> columns) throws SQLException {
        out.columnCount(columns.size());
        out.definitions(columns);
        if (cursorOwner != null) {
            rowCount = client.statements.openCursor(cursorOwner, rows).unreadRows();
            return;
        }
        out.endDefinitions(flags);
        rowCount = 0;
        RowWriter writer = new RowWriter(out.packets(), columns, binary, flush);
        while (writer.writeNext(rows)) {
            rowCount++;
            if (out.packets().size() >= RowWriter.SLICE_BYTES) {
                flush.run();
                client.checkInterrupted();
            }
        }
    }
}

package io.shardrouter.proxy.frontend;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.Errors;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rows of a result that a client fetches in parts. As in MySQL, all are stored first, so that the client can run
 * other statements between fetches and holds no connection meanwhile. All but the first few go to a file. It blocks.
 */
final class Cursor {
    private static final Logger LOG = LoggerFactory.getLogger(Cursor.class);
    private static final int MEMORY_BYTES = 16 * 1024;
    private static final int WRITE_FAILED = 1026;
    private static final int FULL = 1114;

    private final List<Column> columns;
    private final long limit;
    private final Queue<byte[][]> first = new ArrayDeque<>();
    private long size;
    private long rowsInFile;
    private @Nullable FileChannel file;
    private @Nullable DataOutputStream writing;
    private @Nullable DataInputStream reading;

    Cursor(List<Column> columns, long limit) {
        this.columns = columns;
        this.limit = limit;
    }

    List<Column> columns() {
        return columns;
    }

    long size() {
        return size;
    }

    boolean hasFile() {
        return file != null;
    }

    void add(byte[][] row) throws SQLException {
        for (int i = 0; i < columns.size(); i++) {
            size += Integer.BYTES + (row[i] == null ? 0 : row[i].length);
        }
        if (size > limit) {
            String message = "This connection's cursors pass limits.max-spool. Stream the result, or raise the limit.";
            throw Errors.of(FULL, "HY000", message);
        }
        if (size <= MEMORY_BYTES) {
            first.add(row);
            return;
        }
        try {
            write(row);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    /** Null at the end. Nothing may be added after the first call. */
    byte @Nullable [][] next() throws SQLException {
        if (!first.isEmpty() || file == null || rowsInFile == 0) {
            return first.poll();
        }
        try {
            return read(file);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            LOG.warn("Cannot delete the file of a cursor", e);
        }
    }

    private void write(byte[][] row) throws IOException {
        if (writing == null) {
            file = FileChannel.open(Files.createTempFile("shard-router-cursor", ""), READ, WRITE, DELETE_ON_CLOSE);
            writing = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), MEMORY_BYTES));
        }
        for (int i = 0; i < columns.size(); i++) {
            writing.writeInt(row[i] == null ? -1 : row[i].length);
            if (row[i] != null) {
                writing.write(row[i]);
            }
        }
        rowsInFile++;
    }

    private byte[][] read(FileChannel from) throws IOException {
        if (writing != null) {
            writing.flush();
            writing = null;
        }
        if (reading == null) {
            reading = new DataInputStream(
                    new BufferedInputStream(Channels.newInputStream(from.position(0)), MEMORY_BYTES));
        }
        byte[][] row = new byte[columns.size()][];
        for (int i = 0; i < row.length; i++) {
            int length = reading.readInt();
            if (length >= 0) {
                row[i] = new byte[length];
                reading.readFully(row[i]);
            }
        }
        rowsInFile--;
        return row;
    }

    private static SQLException failed(IOException cause) {
        String message = "Cannot keep a cursor's rows in the proxy's temporary folder: %s. Make room there.";
        return new SQLException(message.formatted(cause.getMessage()), "HY000", WRITE_FAILED, cause);
    }
}

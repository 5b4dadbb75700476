package io.shardrouter.session;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.shardrouter.backend.Errors;
import io.shardrouter.config.Units;
import io.shardrouter.sql.Refusal;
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
import org.jspecify.annotations.Nullable;

/** Parks the rest of a result, so that its connection can serve another shard: first in memory, then in a file. */
final class Spool implements AutoCloseable {
    private static final int DISK_ERROR = 1026;
    private static final int OBJECT_OVERHEAD = 24;

    private final Budget budget;
    private final ArrayDeque<byte[][]> memory = new ArrayDeque<>();
    private @Nullable FileChannel file;
    private @Nullable DataOutputStream out;
    private @Nullable DataInputStream in;
    private long rowsInFile;
    private long fileBytes;
    private int width;

    /** What all spools of one statement may hold. */
    static final class Budget {
        private final long diskLimit;
        private long memoryLeft;
        private long diskUsed;

        Budget(long diskLimit) {
            this(diskLimit, 2 << 20);
        }

        Budget(long diskLimit, long memoryLimit) {
            this.diskLimit = diskLimit;
            this.memoryLeft = memoryLimit;
        }
    }

    Spool(Budget budget) {
        this.budget = budget;
    }

    /** About what a row takes up on the heap. */
    static long weight(byte[][] row) {
        long bytes = OBJECT_OVERHEAD;
        for (byte[] value : row) {
            bytes += value == null ? Integer.BYTES : OBJECT_OVERHEAD + value.length;
        }
        return bytes;
    }

    void add(byte[][] row) throws SQLException {
        long weight = weight(row);
        if (out == null && weight <= budget.memoryLeft) {
            budget.memoryLeft -= weight;
            memory.add(row);
            return;
        }
        try {
            write(row);
        } catch (IOException e) {
            throw diskError(e);
        }
        if (budget.diskUsed > budget.diskLimit) {
            throw Refusal.of(
                    ("This statement parks more than %s of rows while their connection serves other shards. Read fewer"
                                    + " rows, read them outside a transaction, or raise limits.max-spool.")
                            .formatted(Units.formatSize(budget.diskLimit)));
        }
    }

    private void write(byte[][] row) throws IOException {
        if (out == null) {
            file = FileChannel.open(Files.createTempFile("shard-router-", ".rows"), READ, WRITE, DELETE_ON_CLOSE);
            out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
            width = row.length;
        }
        for (byte[] value : row) {
            out.writeInt(value == null ? -1 : value.length);
            if (value != null) {
                out.write(value);
            }
            long bytes = Integer.BYTES + (value == null ? 0L : value.length);
            fileBytes += bytes;
            budget.diskUsed += bytes;
        }
        rowsInFile++;
    }

    long rowCount() {
        return memory.size() + rowsInFile;
    }

    long fileBytes() {
        return fileBytes;
    }

    boolean isEmpty() {
        return memory.isEmpty() && (file == null || !file.isOpen());
    }

    /** Nothing may be added once reading has begun. */
    byte @Nullable [][] next() throws SQLException {
        byte[][] row = memory.poll();
        if (row != null) {
            budget.memoryLeft += weight(row);
            return row;
        }
        if (rowsInFile == 0 || file == null || out == null) {
            close();
            return null;
        }
        try {
            if (in == null) {
                out.flush();
                in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
            }
            row = new byte[width][];
            for (int i = 0; i < width; i++) {
                int length = in.readInt();
                if (length >= 0) {
                    row[i] = new byte[length];
                    in.readFully(row[i]);
                }
            }
            rowsInFile--;
            return row;
        } catch (IOException e) {
            throw diskError(e);
        }
    }

    private static SQLException diskError(IOException cause) {
        String message = "Cannot park rows in the router's temporary folder: %s. Free space, or set java.io.tmpdir.";
        return Errors.of(DISK_ERROR, "HY000", message.formatted(cause.getMessage()));
    }

    @Override
    public void close() {
        memory.forEach(row -> budget.memoryLeft += weight(row));
        memory.clear();
        budget.diskUsed -= fileBytes;
        fileBytes = 0;
        rowsInFile = 0;
        if (file != null) {
            try {
                file.close();
            } catch (IOException ignored) {
                // Nothing more will be read from it.
            }
        }
    }
}

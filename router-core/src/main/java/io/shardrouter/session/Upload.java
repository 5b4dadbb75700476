package io.shardrouter.session;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.shardrouter.config.Units;
import io.shardrouter.sql.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/**
 * A client's file, on this host's disk. It is taken whole before a row is written, so that a slow client holds no lock,
 * and so that the load can start again after a cut-over.
 */
final class Upload extends OutputStream {
    private final FileChannel file;
    private final long limit;

    Upload(long limit) throws IOException {
        this.file = FileChannel.open(Files.createTempFile("shard-router-", ".load"), READ, WRITE, DELETE_ON_CLOSE);
        this.limit = limit;
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (file.position() + length > limit) {
            throw Refusal.of("The file of LOAD DATA is larger than %s. Load it in parts, or raise limits.max-spool."
                    .formatted(Units.formatSize(limit)));
        }
        Channels.newOutputStream(file).write(bytes, offset, length);
    }

    /** From its start. It is closed with this. */
    InputStream content() throws IOException {
        return Channels.newInputStream(file.position(0));
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}

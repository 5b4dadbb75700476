package io.shardrouter.workflow.backup;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.RequestBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.Arrays;

/** Loads files of rows over one connection. The next part is read while MySQL stores the last. */
final class RowLoad {
    static final int PART_BYTES = 1 << 20;

    private final Folder folder;
    private final Channel target;
    private final Progress progress;
    private final boolean localInfile;
    private final RequestBuffer request = new RequestBuffer();
    private final int partBytes;

    RowLoad(Folder folder, Channel target, Progress progress) throws SQLException {
        this.folder = folder;
        this.target = target;
        this.progress = progress;
        this.localInfile = target.string("SELECT @@local_infile").equals("1");
        // An INSERT is longer than its lines.
        this.partBytes = (int) Math.min(PART_BYTES, Long.parseLong(target.string("SELECT @@max_allowed_packet")) / 16);
    }

    void run(Definitions.TableCopy table, Definitions.Part part) throws SQLException, IOException {
        boolean asLines = localInfile && table.layout().isLoadable();
        String load = asLines ? table.layout().loadSql(table.sql()) : "";
        long stored = 0;
        boolean running = false;
        byte[] bytes = new byte[(int) Math.min(partBytes, part.file().bytes() + 1)];
        int length = 0;
        try (InputStream in = folder.read(part.file())) {
            while (true) {
                int read = in.readNBytes(bytes, length, Math.min(partBytes, bytes.length - length));
                length += read;
                int whole = RowLayout.wholeLines(bytes, length);
                if (whole == 0 && read == 0) {
                    break;
                } else if (whole == 0) {
                    bytes = length < bytes.length
                            ? bytes
                            : Arrays.copyOf(bytes, (int)
                                    Math.min(2L * length, part.file().bytes() + 1));
                    continue;
                }
                request.clear();
                if (asLines) {
                    request.add(bytes, 0, whole);
                } else {
                    table.layout().appendInsert(request, table.sql(), bytes, whole);
                }
                stored += running ? rowCount() : 0;
                if (asLines) {
                    target.submitLoad(load, request);
                } else {
                    target.submit(request);
                }
                running = true;
                length -= whole;
                System.arraycopy(bytes, whole, bytes, 0, length);
                progress.add(whole);
            }
        }
        stored += running ? rowCount() : 0;
        // LOAD DATA LOCAL skips what it cannot store.
        if (stored != part.rows()) {
            throw new SQLException(
                    "%s stored %s of the %s rows of %s in %s. Give it the old servers' version and settings."
                            .formatted(
                                    target.server(),
                                    stored,
                                    part.rows(),
                                    table.sql(),
                                    part.file().name()));
        }
    }

    private long rowCount() throws SQLException {
        return Long.parseLong(target.string("SELECT ROW_COUNT()"));
    }
}

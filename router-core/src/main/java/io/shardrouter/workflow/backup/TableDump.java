package io.shardrouter.workflow.backup;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.PacketRow;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one table's rows to files. It reads a few megabytes at a time and then lets go of the table, though not of its
 * snapshot, so that no DDL or cut-over has to wait for it, with every other statement behind.
 */
final class TableDump implements AutoCloseable {
    private static final int WRITE_BYTES = 256 << 10;
    private static final long QUERY_BYTES = 4 << 20;
    private static final long FIRST_LIMIT = 1000;

    /** A restore loads several files at once. */
    private static final long FILE_BYTES = 32 << 20;

    private final Folder folder;
    private final Progress progress;
    private final Definitions.TableCopy table;
    private final List<TableColumn> key;
    private final Consumer<StoredFile> written;
    private final List<Definitions.Part> parts = new ArrayList<>();
    private final RequestBuffer lines = new RequestBuffer();
    private Folder.@Nullable Output file;
    private long rowsInFile;
    private long longestRow;

    // Of the running query.
    private long limit = FIRST_LIMIT;
    private long rows;
    private long bytes;
    private List<String> lastKey = List.of();

    /** {@code written} hears of each file when it is whole. */
    TableDump(Folder folder, Progress progress, DefinitionReader.Source source, Consumer<StoredFile> written) {
        this.folder = folder;
        this.progress = progress;
        this.table = source.copy();
        this.key = source.transactional() ? source.key() : List.of();
        this.written = written;
    }

    /** {@code release} ends each query. */
    List<Definitions.Part> run(Channel reader, String release) throws SQLException, IOException {
        StringJoiner select =
                new StringJoiner(", ", "SELECT ", " FROM " + table.sql()).setEmptyValue("SELECT 0 FROM " + table.sql());
        table.layout().columns().forEach(column -> select.add(column.select()));
        key.forEach(column -> select.add(Transfer.of(column).select(Quote.name(column.name()))));
        // With the table's name, so that no item of the select list is meant.
        String order = key.stream()
                .map(column -> table.sql() + "." + Quote.name(column.name()))
                .collect(Collectors.joining(", "));
        try {
            while (true) {
                rows = 0;
                bytes = 0;
                String part = key.isEmpty()
                        ? ""
                        : " FORCE INDEX (PRIMARY) WHERE %s ORDER BY %s LIMIT %s"
                                .formatted(afterLastKey(), order, limit);
                reader.query(select + part + release, this::take);
                if (key.isEmpty() || rows < limit) {
                    break;
                }
                limit = Math.max(1, Math.min(4 * limit, QUERY_BYTES * rows / bytes));
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        write(true);
        return parts;
    }

    /** What an {@code INSERT} of its longest row may take; 0 if it needs none. */
    long longestStatement() {
        return table.layout().isLoadable() ? 0 : longestRow;
    }

    private String afterLastKey() {
        String condition = "TRUE";
        for (int i = lastKey.size() - 1; i >= 0; i--) {
            String name = Quote.name(key.get(i).name());
            String greater = name + " > " + lastKey.get(i);
            condition = i == lastKey.size() - 1
                    ? greater
                    : "(%s OR %s = %s AND %s)".formatted(greater, name, lastKey.get(i), condition);
        }
        return condition;
    }

    private void take(PacketRow row) {
        table.layout().appendLine(lines, row);
        rowsInFile++;
        bytes += row.size();
        longestRow = Math.max(longestRow, row.size());
        if (++rows == limit) {
            int first = table.layout().columns().size();
            lastKey = IntStream.range(0, key.size())
                    .mapToObj(i -> Transfer.of(key.get(i)).literal(row.bytes(first + i)))
                    .toList();
        }
        if (lines.length() >= WRITE_BYTES) {
            try {
                write(false);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void write(boolean last) throws IOException {
        if (rowsInFile == 0) {
            return;
        } else if (file == null) {
            file = folder.create("rows");
        }
        file.write(lines.bytes());
        progress.add(lines.length());
        lines.clear();
        if (last || file.length() >= FILE_BYTES) {
            StoredFile whole = file.finish();
            written.accept(whole);
            parts.add(new Definitions.Part(whole, rowsInFile));
            file = null;
            rowsInFile = 0;
        }
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }
}

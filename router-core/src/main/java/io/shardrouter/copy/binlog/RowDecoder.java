package io.shardrouter.copy.binlog;

import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes keys from the row events of one table, under any {@code binlog_row_image}, and steps over all else. */
final class RowDecoder {
    private static final int PARTIAL_JSON = 1;

    private final SchemaWatch.Table table;
    private final Sighting updated;
    private final Sighting moved;
    private final LoggedColumn[] columns;
    private int jsonColumns;

    enum Kind {
        INSERT,
        UPDATE,
        /** An update that may hold differences of JSON documents. */
        PARTIAL_UPDATE,
        DELETE
    }

    /** The table map is read from its column count on. */
    RowDecoder(SchemaWatch.Table table, Sighting updated, Payload map) {
        this.table = table;
        this.updated = updated;
        this.moved = updated.moved();
        byte[] types = map.bytes((int) map.varInt());
        if (types.length < table.columns.size()) {
            throw new IllegalArgumentException("it has fewer columns than it had");
        }
        map.varInt(); // The metadata's length.
        columns = new LoggedColumn[types.length];
        for (int i = 0; i < types.length; i++) {
            columns[i] = LoggedColumn.of(types[i] & 0xFF, map);
            jsonColumns += columns[i].form() == LoggedColumn.Form.JSON ? 1 : 0;
        }
    }

    /** The event is read from its column count on. */
    void decode(Kind kind, Payload event, ChangedKeys changes) {
        int bitmap = ((int) event.varInt() + 7) / 8;
        byte[] inBefore = kind == Kind.INSERT ? null : event.bytes(bitmap);
        byte[] inAfter = kind == Kind.DELETE ? null : event.bytes(bitmap);
        do {
            @Nullable String[] before = inBefore == null ? null : image(event, inBefore, new String[columns.length]);
            if (kind == Kind.PARTIAL_UPDATE && (event.varInt() & PARTIAL_JSON) != 0) {
                event.skip((jsonColumns + 7) / 8);
            }
            // What an update leaves out has not changed.
            @Nullable
            String[] after = inAfter == null
                    ? null
                    : image(event, inAfter, before == null ? new String[columns.length] : before.clone());
            record(before, after, changes);
        } while (event.remaining() > 0 && changes.doubt() == null);
    }

    private void record(
            @Nullable String @Nullable [] before, @Nullable String @Nullable [] after, ChangedKeys changes) {
        boolean keepsKey = before != null && after != null && !differ(before, after, table.key);
        if (table.name != null && before != null) {
            changes.addKey(table.name, key(before), keepsKey ? updated : moved);
        }
        // Few updates change the key, and adding it is a third of a row's cost.
        if (table.name != null && after != null && !keepsKey) {
            changes.addKey(table.name, key(after), moved);
        }
        for (CascadingKey cascade : table.cascades) {
            List<TableColumn> referenced = cascade.parentColumns();
            boolean cascaded = before != null && (after == null || differ(before, after, referenced));
            if (before != null && cascaded) {
                changes.addParent(cascade, values(before, referenced));
            }
            // A cascade may take a new row and its children away before the row has been copied.
            if (after != null && (cascaded || (before == null && table.relaysCascades))) {
                changes.addParent(cascade, values(after, referenced));
            }
        }
    }

    private static boolean differ(@Nullable String[] before, @Nullable String[] after, List<TableColumn> columns) {
        for (TableColumn column : columns) {
            String value = after[column.position()];
            if (value != null && !value.equals(before[column.position()])) {
                return true;
            }
        }
        return false;
    }

    /** Under {@code binlog_row_image = MINIMAL}, an insert has only the columns that it names. */
    private List<String> key(@Nullable String[] image) {
        if (!table.keyNamesGroups) {
            return values(image, table.key);
        }
        return table.key.stream()
                .map(column -> Objects.requireNonNullElse(image[column.position()], ChangedKeys.ANY))
                .toList();
    }

    private static List<String> values(@Nullable String[] image, List<TableColumn> columns) {
        String[] values = new String[columns.size()];
        for (int i = 0; i < values.length; i++) {
            String value = image[columns.get(i).position()];
            if (value == null) {
                throw new IllegalArgumentException("it lacks the column %s; set binlog_row_image to FULL"
                        .formatted(columns.get(i).name()));
            }
            values[i] = value;
        }
        return List.of(values);
    }

    /** Fills in the literals of the wanted columns that the image has. */
    private @Nullable String[] image(Payload event, byte[] present, @Nullable String[] literals) {
        int count = 0;
        for (int i = 0; i < columns.length; i++) {
            count += isSet(present, 0, i) ? 1 : 0;
        }
        int nulls = event.position();
        event.skip((count + 7) / 8);
        int index = 0;
        for (int i = 0; i < columns.length; i++) {
            if (!isSet(present, 0, i)) {
                continue;
            }
            boolean isNull = isSet(event.array(), nulls, index++);
            Transfer transfer = i < table.wanted.length ? table.wanted[i] : null;
            if (transfer != null) {
                literals[i] =
                        isNull ? transfer.literal(null) : columns[i].literal(event, table.columns.get(i), transfer);
            } else if (!isNull) {
                columns[i].skip(event);
            }
        }
        return literals;
    }

    private static boolean isSet(byte[] bits, int start, int index) {
        return ((bits[start + index / 8] >> (index % 8)) & 1) != 0;
    }
}

package io.shardrouter.copy;

import io.shardrouter.copy.wire.PacketRow;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.plan.JsonTransfer;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are selected, compared and inserted. Every select list begins with the key, so that {@link
 * #key} and {@link #hash} can read any of them.
 */
final class RowFormat {
    private static final String KEPT_CHECKSUM = "`~checksum`";
    private static final String SIZED_DIGEST = "COUNT(*), SUM(%s), SUM(%s)";
    private static final String SIZE = "`~size`";

    private final @Nullable Table routed;
    private final KeyColumns key;
    private final int shardKeyAt;
    private final int checksumAt;
    private final StoredColumn[] stored;
    private final String values;
    private final String checkedValues;
    private final String summary;
    private final String sourceSummary;
    private final String digest;
    private final String sourceDigest;
    private final String writtenDigest;
    private final String insertColumns;
    private final @Nullable String loadClauses;

    /** The common types go from packet to packet as they are. */
    private enum Way {
        BARE,
        ORDINAL,
        QUOTED,
        STRING,
        JSON,
        CONVERTED
    }

    private record StoredColumn(int at, Way way, Transfer transfer) {}

    /** For a table that has the same columns on both sides. Generated ones are compared too. */
    static RowFormat of(Table table, KeyColumns key, boolean routed) {
        List<TableColumn> written =
                table.columns().stream().filter(column -> !column.generated()).toList();
        return new RowFormat(key, routed ? table : null, written, table.columns(), List.of(), false);
    }

    /**
     * Rows are compared by their kept and their converted columns.
     *
     * @param routed the table whose shard key picks a row's target; null if a row goes to all
     * @param narrow whether a source's summaries are read from a table that has {@link #figures} in place of the kept columns
     */
    RowFormat(
            KeyColumns key,
            @Nullable Table routed,
            List<TableColumn> written,
            List<TableColumn> kept,
            List<TableColumn> converted,
            boolean narrow) {
        this.routed = routed;
        this.key = key;
        List<String> items = new ArrayList<>(key.selectItems());
        shardKeyAt = routed == null
                ? -1
                : place(
                        items,
                        routed.hasher().storedForm(Quote.name(routed.shardKey().name())));
        checksumAt = items.size();
        String head = items.stream().map(item -> item + ", ").collect(Collectors.joining());
        items.add("0");
        stored = written.stream()
                .map(column -> new StoredColumn(place(items, select(column)), way(column), Transfer.of(column)))
                .toArray(StoredColumn[]::new);
        values = String.join(", ", items);
        String checksum = converted.isEmpty() ? checksum("0", kept) : checksum(checksum("0", kept), converted);
        items.set(checksumAt, checksum);
        checkedValues = String.join(", ", items);
        String sourceChecksum = narrow ? checksum(KEPT_CHECKSUM, converted) : checksum;
        String size = narrow
                ? SIZE
                : size(Stream.concat(kept.stream(), converted.stream()).toList());
        summary = head + checksum;
        sourceSummary = head + sourceChecksum + ", " + size;
        digest = "COUNT(*), SUM(%s)".formatted(checksum);
        sourceDigest = SIZED_DIGEST.formatted(sourceChecksum, size);
        writtenDigest = "SUM(%s)".formatted(checksum("0", written));
        insertColumns = names(written);
        loadClauses = written.stream().anyMatch(column -> way(column) == Way.JSON) ? null : loadClauses(written);
    }

    /** What stands for the kept columns in a narrow table: by their quoted names, expressions on a source's columns. */
    static Map<String, String> figures(List<TableColumn> kept, List<TableColumn> sourceColumns) {
        return Map.of(KEPT_CHECKSUM, checksum("0", kept), SIZE, size(sourceColumns));
    }

    /** As {@link #sourceDigest}, with expressions on a source's columns in place of the converted ones. */
    static String digestOf(List<TableColumn> kept, List<String> converted, List<TableColumn> sourceColumns) {
        return SIZED_DIGEST.formatted(checksumOf(checksum("0", kept), converted), size(sourceColumns));
    }

    /** In parentheses. */
    static String names(List<TableColumn> columns) {
        return columns.stream().map(column -> Quote.name(column.name())).collect(Collectors.joining(", ", "(", ")"));
    }

    private static String loadClauses(List<TableColumn> columns) {
        StringJoiner fields = new StringJoiner(", ", "(", ")");
        StringJoiner numbers = new StringJoiner(", ", " SET ", "").setEmptyValue("");
        for (int i = 0; i < columns.size(); i++) {
            TableColumn column = columns.get(i);
            String name = Quote.name(column.name());
            if (way(column) == Way.ORDINAL) {
                // As text, the digits would be a member's name or a string of bits.
                numbers.add("%s = CAST(@c%s AS UNSIGNED)".formatted(name, i));
                name = "@c" + i;
            }
            fields.add(name);
        }
        return " CHARACTER SET binary FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' " + fields
                + numbers;
    }

    /** The select item for a column. Results are not converted, so text needs no cast, which would copy it. */
    static String select(TableColumn column) {
        String name = Quote.name(column.name());
        return switch (way(column)) {
            case STRING -> name;
            default -> Transfer.of(column).select(name);
        };
    }

    private static Way way(TableColumn column) {
        return switch (column.dataType()) {
            case "tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "year" -> Way.BARE;
            case "enum", "set", "bit" -> Way.ORDINAL;
            case "date", "time", "datetime" -> Way.QUOTED;
            case "float", "double", "timestamp" -> Way.CONVERTED;
            case "json" -> Way.JSON;
            default -> Way.STRING;
        };
    }

    private static int place(List<String> items, String item) {
        if (!items.contains(item)) {
            items.add(item);
        }
        return items.indexOf(item);
    }

    /** Column by column, since a whole row may be longer than a string can be. */
    private static String checksum(String start, List<TableColumn> columns) {
        return checksumOf(start, columns.stream().map(RowFormat::select).toList());
    }

    private static String checksumOf(String start, List<String> values) {
        return values.stream()
                .map(value -> ", IFNULL(CRC32(" + value + "), 'n')")
                .collect(Collectors.joining("", "CRC32(CONCAT_WS(',', " + start, "))"));
    }

    /** Near enough for progress and for the rate limit. */
    static String size(List<TableColumn> columns) {
        StringBuilder sql = new StringBuilder(Integer.toString(Long.BYTES * columns.size()));
        for (TableColumn column : columns) {
            if (!column.generated() && (way(column) == Way.STRING || way(column) == Way.JSON)) {
                String function = way(column) == Way.JSON ? "JSON_STORAGE_SIZE" : "LENGTH";
                sql.append(" + IFNULL(%s(%s), 0)".formatted(function, Quote.name(column.name())));
            }
        }
        return sql.toString();
    }

    static long largestSize(List<TableColumn> columns) {
        // JSON and geometry have no length. A character takes up to four bytes.
        return columns.stream()
                .mapToLong(column -> Long.BYTES
                        + (column.isText() || column.isBinary()
                                ? 4 * column.maxLength()
                                : way(column) == Way.STRING || way(column) == Way.JSON ? Integer.MAX_VALUE : 0))
                .sum();
    }

    /** The select list for {@link #appendValues}. */
    String values() {
        return values;
    }

    /** The select list for {@link #appendValues} and {@link #checksum}. */
    String checkedValues() {
        return checkedValues;
    }

    /** The select list for {@link #checksum}. */
    String summary() {
        return summary;
    }

    /** The select list for {@link #checksum} and {@link #size}, on what a source has {@linkplain TableCopy#toCompare to compare}. */
    String sourceSummary() {
        return sourceSummary;
    }

    /** The number of rows and the sum of their checksums. */
    String digest() {
        return digest;
    }

    /** The same for a source, and the sum of the rows' sizes. */
    String sourceDigest() {
        return sourceDigest;
    }

    /** A sum that covers the columns which no source has too. */
    String writtenDigest() {
        return writtenDigest;
    }

    String insertColumns() {
        return insertColumns;
    }

    /** What follows the table's name in {@code LOAD DATA}; null if values need expressions. */
    @Nullable
    String loadClauses() {
        return loadClauses;
    }

    List<String> key(PacketRow row) {
        return key.of(row);
    }

    boolean isSharded() {
        return shardKeyAt >= 0;
    }

    long hash(PacketRow row) {
        return Objects.requireNonNull(routed).hasher().ofStored(row.bytes(shardKeyAt));
    }

    long checksum(PacketRow row) {
        return row.number(checksumAt);
    }

    long size(PacketRow row) {
        return row.number(checksumAt + 1);
    }

    void appendLine(RequestBuffer lines, PacketRow row) {
        for (int i = 0; i < stored.length; i++) {
            StoredColumn column = stored[i];
            if (row.isNull(column.at)) {
                lines.add("\\N");
            } else if (column.way == Way.CONVERTED) {
                lines.add(column.transfer.literal(row.bytes(column.at)).replace("'", ""));
            } else {
                row.fieldTo(lines, column.at);
            }
            lines.add(i == stored.length - 1 ? '\n' : '\t');
        }
    }

    void appendValues(RequestBuffer sql, PacketRow row) {
        char separator = '(';
        for (StoredColumn column : stored) {
            sql.add(separator);
            separator = ',';
            if (row.isNull(column.at)) {
                sql.add("NULL");
                continue;
            }
            switch (column.way) {
                case BARE, ORDINAL -> row.copyTo(sql, column.at);
                case QUOTED -> row.quoteTo(sql, column.at);
                case STRING -> row.quoteTo(sql.add("_binary"), column.at);
                case JSON -> JsonTransfer.append(sql, Objects.requireNonNull(row.bytes(column.at)));
                case CONVERTED -> sql.add(column.transfer.literal(row.bytes(column.at)));
            }
        }
        sql.add(')');
    }
}

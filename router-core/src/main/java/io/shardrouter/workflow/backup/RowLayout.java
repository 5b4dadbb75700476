package io.shardrouter.workflow.backup;

import io.shardrouter.copy.wire.PacketRow;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.plan.JsonTransfer;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * How a table's rows lie in a file: as lines for {@code LOAD DATA}, with each value's own bytes, and times in UTC. This is
 * a stored format.
 *
 * @param columns all but the generated ones
 */
record RowLayout(List<Column> columns) {
    private enum Form {
        NUMBER,
        APPROXIMATE,
        ORDINAL,
        TEMPORAL,
        JSON,
        BYTES
    }

    /** {@code type} is such as {@code int}. */
    record Column(String name, String type) {
        private Form form() {
            return switch (type) {
                case "tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "year" -> Form.NUMBER;
                case "float", "double" -> Form.APPROXIMATE;
                case "enum", "set", "bit" -> Form.ORDINAL;
                case "date", "time", "datetime", "timestamp" -> Form.TEMPORAL;
                case "json" -> Form.JSON;
                default -> Form.BYTES;
            };
        }

        private Transfer transfer() {
            return Transfer.of(TableColumn.ofType(type, type, null));
        }

        String select() {
            return form() == Form.TEMPORAL || form() == Form.BYTES
                    ? Quote.name(name)
                    : transfer().select(Quote.name(name));
        }

        /** Whether MySQL finds a range of its values in an index. */
        boolean isOrdered() {
            return form() == Form.NUMBER || form() == Form.TEMPORAL || form() == Form.BYTES;
        }
    }

    static RowLayout of(TableDefinition table) {
        return new RowLayout(table.columns().stream()
                .filter(column -> !column.generated())
                .map(column -> new Column(column.name(), column.dataType()))
                .toList());
    }

    /** The row begins with each column's {@link Column#select}. */
    void appendLine(RequestBuffer lines, PacketRow row) {
        for (int i = 0; i < columns.size(); i++) {
            if (i > 0) {
                lines.add('\t');
            }
            if (row.isNull(i)) {
                lines.add('\\').add('N');
            } else {
                row.fieldTo(lines, i);
            }
        }
        lines.add('\n');
    }

    /** JSON values need expressions, which keep the type of each scalar. */
    boolean isLoadable() {
        return !columns.isEmpty() && columns.stream().noneMatch(column -> column.form() == Form.JSON);
    }

    String loadSql(String table) {
        StringJoiner fields = new StringJoiner(", ", "(", ")");
        StringJoiner numbers = new StringJoiner(", ", " SET ", "").setEmptyValue("");
        for (int i = 0; i < columns.size(); i++) {
            String name = Quote.name(columns.get(i).name);
            if (columns.get(i).form() == Form.ORDINAL) {
                // As text, the digits would be a member's name or a string of bits.
                numbers.add("%s = CAST(@c%s AS UNSIGNED)".formatted(name, i));
                name = "@c" + i;
            }
            fields.add(name);
        }
        return "LOAD DATA LOCAL INFILE 'rows' INTO TABLE " + table
                + " CHARACTER SET binary FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' "
                + fields + numbers;
    }

    /** Appends an {@code INSERT} of the whole lines that the bytes begin with. */
    void appendInsert(RequestBuffer sql, String table, byte[] lines, int length) {
        sql.add("INSERT INTO " + table
                + columns.stream()
                        .map(column -> Quote.name(column.name))
                        .collect(Collectors.joining(", ", " (", ") VALUES ")));
        Form[] forms = columns.stream().map(Column::form).toArray(Form[]::new);
        for (int at = 0; at < length; ) {
            sql.add(at == 0 ? "(" : ",(");
            for (int i = 0; i < forms.length; i++) {
                at = appendValue(i == 0 ? sql : sql.add(','), forms[i], lines, at) + 1;
            }
            at += forms.length == 0 ? 1 : 0;
            sql.add(')');
        }
    }

    /** Unescapes the field in place, and gives where it ends. */
    private static int appendValue(RequestBuffer sql, Form form, byte[] lines, int start) {
        if (lines[start] == '\\' && lines[start + 1] == 'N') {
            sql.add("NULL");
            return start + 2;
        }
        int at = start;
        int end = start;
        for (; lines[at] != '\t' && lines[at] != '\n'; at++) {
            at += lines[at] == '\\' ? 1 : 0;
            lines[end++] = lines[at];
        }
        switch (form) {
            case NUMBER, ORDINAL -> sql.add(lines, start, end - start);
            case APPROXIMATE -> {
                String number = new String(lines, start, end - start, StandardCharsets.US_ASCII);
                sql.add(number).add(number.contains("e") ? "" : "e0");
            }
            case TEMPORAL -> sql.addQuoted(lines, start, end - start);
            case BYTES -> sql.add("_binary").addQuoted(lines, start, end - start);
            case JSON -> JsonTransfer.append(sql, Arrays.copyOfRange(lines, start, end));
        }
        return at;
    }

    /** The length of the whole lines that the bytes begin with. */
    static int wholeLines(byte[] bytes, int length) {
        for (int end = length; end > 0; end--) {
            if (bytes[end - 1] == '\n') {
                int escapes = 0;
                while (end - escapes > 1 && bytes[end - escapes - 2] == '\\') {
                    escapes++;
                }
                if (escapes % 2 == 0) {
                    return end;
                }
            }
        }
        return 0;
    }
}

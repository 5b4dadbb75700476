package io.shardrouter.workflow.backup;

import io.shardrouter.topology.GtidSet;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;

/** The text of a folder's manifest and definitions: a record on each line, with its fields between tabs. */
final class Lines {
    private static final Pattern ESCAPED = Pattern.compile("\\\\(.)");

    private final StringBuilder text = new StringBuilder();

    /** One record, whose fields are taken in order. */
    static final class Line {
        private final Iterator<String> fields;

        private Line(String line) {
            fields = List.of(line.split("\t", -1)).iterator();
        }

        String text() {
            return ESCAPED.matcher(fields.next()).replaceAll(match -> switch (match.group(1)) {
                case "t" -> "\t";
                case "n" -> "\n";
                case "r" -> "\r";
                default -> "\\\\";
            });
        }

        /** Unsigned. */
        long number() {
            return Long.parseUnsignedLong(text());
        }

        GtidSet position() {
            return GtidSet.parse(text());
        }

        StoredFile file() {
            return new StoredFile(text(), number(), number());
        }
    }

    static List<Line> read(String text) {
        return text.lines().map(Line::new).toList();
    }

    void add(String kind, Object... fields) {
        text.append(kind);
        for (Object field : fields) {
            if (field instanceof StoredFile file) {
                text.append('\t')
                        .append(file.name())
                        .append('\t')
                        .append(file.bytes())
                        .append('\t')
                        .append(file.checksum());
            } else {
                String value = field instanceof Long number ? Long.toUnsignedString(number) : field.toString();
                text.append('\t')
                        .append(value.replace("\\", "\\\\")
                                .replace("\t", "\\t")
                                .replace("\n", "\\n")
                                .replace("\r", "\\r"));
            }
        }
        text.append('\n');
    }

    byte[] bytes() {
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }
}

package io.shardrouter.plan.explain;

import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.FieldType;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.tree.Step;
import io.shardrouter.sql.ClientCharset;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The steps of one execution: those that lock rows first, then the root of its tree. */
public record Explanation(int tier, List<Subtree> parts) {
    private static final int WIDTH = 65_535;
    private static final Pattern ESCAPED_IN_JSON = Pattern.compile("[\"\\\\\\p{Cntrl}]");
    private static final List<Column> COLUMNS = List.of(
            Column.unsigned("tier", FieldType.LONG, 1),
            Column.text("step", 64),
            Column.text("shards", WIDTH),
            Column.text("sql", WIDTH));

    /** An operator's step, and those that feed it. */
    public record Subtree(Step step, List<Subtree> inputs) {
        private Stream<Step> steps() {
            return Stream.concat(inputs.stream().flatMap(Subtree::steps), Stream.of(step));
        }

        private void appendTo(StringBuilder text, int depth) {
            text.append("    ".repeat(depth)).append("-> ").append(step.name());
            text.append(step.shards().isEmpty() ? "" : " on " + step.shards());
            text.append(step.sql().isEmpty() ? "" : ": " + step.sql()).append('\n');
            inputs.forEach(input -> input.appendTo(text, depth + 1));
        }
    }

    /** The answer to {@code EXPLAIN}: a row for each operator, after those of its inputs. */
    public Rows rows(ClientCharset charset) {
        return Rows.of(
                COLUMNS,
                parts.stream()
                        .flatMap(Subtree::steps)
                        .map(step -> Stream.of(Integer.toString(tier), step.name(), step.shards(), step.sql())
                                .map(charset::encode)
                                .toArray(byte[][]::new))
                        .toList());
    }

    /** The answer to {@code EXPLAIN FORMAT=TREE}: each step above those that feed it. */
    public Rows tree(String measured, ClientCharset charset) {
        StringBuilder text = new StringBuilder("-> tier " + tier + measured + "\n");
        parts.forEach(part -> part.appendTo(text, 1));
        return document(text.toString(), charset);
    }

    public Rows json(ClientCharset charset) {
        return document("{\"tier\": %s, \"steps\": %s}".formatted(tier, json(parts)), charset);
    }

    private static String json(List<Subtree> subtrees) {
        return subtrees.stream()
                .map(subtree -> "{\"step\": %s, \"shards\": %s, \"sql\": %s, \"inputs\": %s}"
                        .formatted(
                                json(subtree.step.name()),
                                json(subtree.step.shards()),
                                json(subtree.step.sql()),
                                json(subtree.inputs)))
                .collect(Collectors.joining(", ", "[", "]"));
    }

    private static String json(String text) {
        return '"'
                + ESCAPED_IN_JSON
                        .matcher(text)
                        .replaceAll(found ->
                                "\\\\u%04x".formatted((int) found.group().charAt(0)))
                + '"';
    }

    private static Rows document(String text, ClientCharset charset) {
        return Rows.of(List.of(Column.text("EXPLAIN", WIDTH)), List.<byte[][]>of(new byte[][] {charset.encode(text)}));
    }
}

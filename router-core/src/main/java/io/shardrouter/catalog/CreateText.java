package io.shardrouter.catalog;

import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The output of {@code SHOW CREATE TABLE}, line by line. Two are equal if they differ at most in the order of keys and in
 * the id counter.
 *
 * @param columns each column's line, in order
 * @param others the lines of keys and constraints, and the rest, sorted
 */
public record CreateText(List<String> columns, List<String> others) {
    private static final String NAME = "(`(?:[^`]|``)+`)";
    private static final Pattern COLUMN = Pattern.compile(NAME + " ");
    private static final Pattern KEY = Pattern.compile("(?:UNIQUE |FULLTEXT |SPATIAL )?KEY " + NAME);
    private static final Pattern CONSTRAINT = Pattern.compile("CONSTRAINT " + NAME + " (FOREIGN KEY|CHECK)");
    private static final Pattern DEMAND = Pattern.compile(
            "(PRIMARY|UNIQUE|FULLTEXT|SPATIAL|CONSTRAINT) |KEY .*[(,]\\(|\\) .* (ROW_FORMAT|KEY_BLOCK_SIZE)=");
    private static final Pattern TABLE_COLLATION = Pattern.compile("(?m)^\\).*? ENGINE=.*? COLLATE=(\\w+)");

    /** MySQL prints the character set only if it was spelt out, and the collation implies it. */
    private static final Pattern IMPLIED_CHARSET = Pattern.compile(" CHARACTER SET \\w+(?= COLLATE )");

    public static CreateText of(String createStatement) {
        List<String> columns = new ArrayList<>();
        List<String> others = new ArrayList<>();
        for (String raw : TableReader.withoutCounter(createStatement).split("\n", -1)) {
            String line = raw.strip().replaceFirst(",$", "");
            if (line.startsWith("`") || line.startsWith("\"")) {
                columns.add(IMPLIED_CHARSET.matcher(line).replaceFirst(""));
            } else {
                others.add(line);
            }
        }
        others.sort(null);
        return new CreateText(columns, others);
    }

    /**
     * The statement without the collations that MySQL prints only because they are the table's. A table made from it is
     * printed alike; with them, it would also show their character sets.
     */
    public static String asFirstWritten(String createStatement) {
        Matcher table = TABLE_COLLATION.matcher(createStatement);
        if (!table.find()) {
            return createStatement;
        }
        return createStatement.replaceAll(
                "(?m)^(  " + NAME + " \\w+(?:\\(\\d+\\))?) COLLATE " + table.group(1) + "\\b", "$1");
    }

    /** The names of the columns that are not generated. */
    public List<String> storedColumns() {
        return columnsByName().entrySet().stream()
                .filter(column -> !column.getValue().contains(" GENERATED ALWAYS AS "))
                .map(column -> column.getKey()
                        .substring(1, column.getKey().length() - 1)
                        .replace("``", "`"))
                .toList();
    }

    /** An {@code ALTER TABLE} that should lead from this back to {@code before}, or null. It must be tried out. */
    @Nullable
    public String alterTo(CreateText before, String table) {
        List<String> actions = new ArrayList<>();
        for (String line : others) {
            if (!before.others.contains(line)) {
                String drop = dropOf(line);
                if (drop == null) {
                    return null;
                }
                actions.add(drop);
            }
        }
        Map<String, String> old = before.columnsByName();
        columnsByName().forEach((name, line) -> {
            if (!old.containsKey(name)) {
                actions.add("DROP COLUMN " + name);
            } else if (!line.equals(old.get(name))) {
                actions.add("MODIFY COLUMN " + old.get(name));
            }
        });
        before.others.stream().filter(line -> !others.contains(line)).forEach(line -> actions.add("ADD " + line));
        return "ALTER TABLE " + Quote.name(table) + " " + String.join(", ", actions);
    }

    /** Whether rows can violate a key, constraint, expression or row size that this has and {@code before} lacks. */
    public boolean demandsMoreThan(CreateText before) {
        boolean computes = columns.stream().anyMatch(line -> line.contains(" GENERATED "));
        return columns.stream().anyMatch(line -> line.contains(" GENERATED ") && !before.columns.contains(line))
                || others.stream()
                        .filter(line -> !before.others.contains(line))
                        .anyMatch(line -> DEMAND.matcher(line).lookingAt() || (computes && line.startsWith("KEY ")));
    }

    private Map<String, String> columnsByName() {
        Map<String, String> byName = new LinkedHashMap<>();
        for (String line : columns) {
            Matcher matcher = COLUMN.matcher(line);
            byName.put(matcher.lookingAt() ? matcher.group(1) : line, line);
        }
        return byName;
    }

    private static @Nullable String dropOf(String line) {
        Matcher key = KEY.matcher(line);
        if (key.lookingAt()) {
            return "DROP KEY " + key.group(1);
        }
        Matcher constraint = CONSTRAINT.matcher(line);
        if (constraint.lookingAt()) {
            return "DROP " + constraint.group(2) + " " + constraint.group(1);
        }
        return line.startsWith("PRIMARY KEY") ? "DROP PRIMARY KEY" : null;
    }
}

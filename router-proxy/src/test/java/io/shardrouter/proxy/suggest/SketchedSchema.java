package io.shardrouter.proxy.suggest;

import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes a schema of the short notation that {@code choices.txt} describes. */
final class SketchedSchema {
    private static final Pattern TABLE = Pattern.compile("(\\w+) (\\d+): (.*)");
    private static final Pattern KEY = Pattern.compile("(\\w+)\\(([\\w,]+)(?:>(\\w+))?\\)");
    private static final Pattern COLUMN = Pattern.compile("(\\w+)(\\$?)(\\??)(?:>(\\w+))?");

    private SketchedSchema() {}

    static boolean isTable(String line) {
        return TABLE.matcher(line).matches();
    }

    static SourceSchema of(List<String> lines, boolean withRows, boolean withForeignKeys) {
        Map<String, List<String>> parts = new LinkedHashMap<>();
        Map<String, SourceSchema.Size> sizes = new HashMap<>();
        for (MatchResult table : all(TABLE, lines)) {
            parts.put(table.group(1), List.of(table.group(3).split(" ", -1)));
            long rows = withRows ? Long.parseLong(table.group(2)) : 0;
            sizes.put(table.group(1), new SourceSchema.Size(rows, 100 * rows));
        }
        List<ForeignKey> keys = parts.keySet().stream()
                .flatMap(name -> foreignKeys(name, parts).stream())
                .toList();
        List<Table> tables = parts.entrySet().stream()
                .map(table -> new Table(
                        new TableDefinition(
                                table.getKey(),
                                "InnoDB",
                                columns(table.getValue()),
                                indexes(table.getKey(), table.getValue(), keys),
                                keys.stream()
                                        .filter(key ->
                                                withForeignKeys && key.table().equals(table.getKey()))
                                        .toList(),
                                keys.stream()
                                        .filter(key -> withForeignKeys
                                                && key.parentTable().equals(table.getKey()))
                                        .toList()),
                        null,
                        null))
                .toList();
        return new SourceSchema(
                "app", new ServerDefaults("8.4.2", "utf8mb4", "utf8mb4_0900_ai_ci", false), tables, sizes, Map.of());
    }

    private static List<MatchResult> all(Pattern pattern, List<String> texts) {
        return texts.stream()
                .map(pattern::matcher)
                .filter(Matcher::matches)
                .map(Matcher::toMatchResult)
                .toList();
    }

    private static List<String> names(MatchResult key) {
        return List.of(key.group(2).split(",", -1));
    }

    private static List<String> primary(List<String> parts) {
        return all(KEY, parts).stream()
                .filter(key -> key.group(1).equals("primary"))
                .map(SketchedSchema::names)
                .findFirst()
                .orElse(parts.subList(0, 1));
    }

    private static List<TableColumn> columns(List<String> parts) {
        boolean hasId = parts.stream().noneMatch(part -> part.startsWith("primary("));
        List<TableColumn> columns = new ArrayList<>();
        for (MatchResult column : all(COLUMN, parts)) {
            boolean text = !column.group(2).isEmpty();
            columns.add(new TableColumn(
                    column.group(1),
                    columns.size(),
                    text ? "varchar" : "int",
                    text ? "varchar(50)" : "int",
                    text ? "utf8mb4" : null,
                    text ? "utf8mb4_0900_ai_ci" : null,
                    text ? 50 : 0,
                    !column.group(3).isEmpty(),
                    null,
                    false,
                    hasId && columns.isEmpty(),
                    false,
                    false,
                    false));
        }
        return columns;
    }

    private static List<Index> indexes(String table, List<String> parts, List<ForeignKey> keys) {
        List<Index> indexes = new ArrayList<>(List.of(index("PRIMARY", true, primary(parts))));
        all(KEY, parts).stream()
                .filter(key -> key.group(1).matches("key|unique"))
                .forEach(
                        key -> indexes.add(index(names(key).get(0), key.group(1).equals("unique"), names(key))));
        keys.stream()
                .filter(key ->
                        key.table().equals(table) && Collections.indexOfSubList(primary(parts), key.columns()) != 0)
                .forEach(key -> indexes.add(index(key.columns().get(0), false, key.columns())));
        return indexes;
    }

    private static Index index(String name, boolean unique, List<String> columns) {
        return new Index(
                name,
                unique,
                "BTREE",
                columns.stream().map(column -> new Index.Part(column, 0)).toList());
    }

    private static List<ForeignKey> foreignKeys(String table, Map<String, List<String>> parts) {
        Map<List<String>, String> parents = new LinkedHashMap<>();
        List<String> own = Objects.requireNonNull(parts.get(table));
        all(COLUMN, own).stream()
                .filter(column -> column.group(4) != null)
                .forEach(column -> parents.put(List.of(column.group(1)), column.group(4)));
        all(KEY, own).stream()
                .filter(key -> key.group(3) != null)
                .forEach(key -> parents.put(names(key), key.group(3)));
        return parents.entrySet().stream()
                .map(key -> new ForeignKey(
                        table + key.getKey(),
                        table,
                        key.getKey(),
                        "app",
                        key.getValue(),
                        primary(Objects.requireNonNull(parts.get(key.getValue()))),
                        "RESTRICT",
                        "RESTRICT"))
                .toList();
    }
}

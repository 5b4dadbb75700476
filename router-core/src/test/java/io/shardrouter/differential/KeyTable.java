package io.shardrouter.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A generated table whose keys need not hold its shard key {@code k}. {@link KeySchema} adds its foreign keys. */
final class KeyTable {
    /** Beyond those of {@link Types}: several levels, contractions, expansions and wide characters. */
    private static final List<String> COLLATIONS = List.of(
            "utf8mb4_0900_as_ci",
            "utf8mb4_cs_0900_ai_ci",
            "utf8mb4_hu_0900_as_cs",
            "utf8mb4_de_pb_0900_ai_ci",
            "utf8mb4_es_trad_0900_ai_ci",
            "utf8mb4_ja_0900_as_cs_ks",
            "utf8mb4_czech_ci",
            "utf8mb4_unicode_520_ci",
            "latin1_german2_ci",
            "latin2_czech_cs",
            "utf16_general_ci",
            "utf32_bin");

    /** Within a group, some collation finds the values equal, or their first two characters. */
    private static final List<List<String>> ALIKE = List.of(
            List.of("'a'", "'A'", "'á'", "'a '"),
            List.of("'ch'", "'Ch'", "'cH'", "'cha'"),
            List.of("'ae'", "'ä'", "'a'", "'AE '"),
            List.of("'ss'", "'ß'", "'s'", "'ssa'"),
            List.of("''", "' '", "'ll'", "'LL'"));

    private static final int VALUES = 8;

    /** @param values the few that statements use */
    record Column(String name, Type type, boolean nullable, List<String> values) {
        String value(Dice dice) {
            return nullable && dice.chance(20) ? "NULL" : dice.literal(values);
        }

        String definition() {
            return name + " " + type.ddl() + (nullable ? " NULL" : " NOT NULL");
        }
    }

    final String name;

    /** Those that statements may assign. */
    final List<Column> columns = new ArrayList<>();

    /** Unique keys of whole columns, which a foreign key can refer to. */
    final List<List<Column>> candidateKeys = new ArrayList<>();

    /** The columns of each index and foreign key. */
    final List<List<Column>> indexed = new ArrayList<>();

    /** Conditions that an index on an expression or a generated column serves. */
    final List<String> computedLookups = new ArrayList<>();

    /** The visible primary key; empty without one. */
    List<Column> primaryKey = List.of();

    /** What follows the columns in its definition. */
    final List<String> parts = new ArrayList<>();

    private boolean autoIncrement;

    KeyTable(String name, Type shardKey, Dice dice) {
        this.name = name;
        Column k = add("k", shardKey, false, dice);
        Column id = add("id", Types.INT, false, List.of("1", "2", "3", "4", "5", "6", "7", "8", "9", "70000"));
        Column u = add("u", keyType(dice), dice.chance(60), dice);
        Column w = add("w", Types.INT, dice.chance(60), dice);
        Column v = add("v", dice.chance(50) ? Types.INT : keyType(dice), true, dice);
        add("n", Types.INT, true, dice);
        addPrimaryKey(k, id, u, dice);
        for (int kind : dice.some(dice.between(0, 2), List.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10))) {
            addUniqueKey(kind, k, u, w, dice);
        }
        List<Column> looked = dice.chance(75) ? List.of(v) : List.of(v, w);
        parts.add("KEY by_v " + list(looked));
        indexed.add(looked);
    }

    private static Type keyType(Dice dice) {
        if (dice.chance(45)) {
            String collation = dice.pick(dice.chance(50) ? COLLATIONS : Types.COLLATIONS);
            return Types.text(dice.pick("VARCHAR(12)", "VARCHAR(12)", "CHAR(6)"), collation);
        }
        return Stream.generate(() -> Types.any(dice, dice.pick(Types.COLLATIONS)))
                .filter(Type::indexable)
                .findFirst()
                .orElseThrow();
    }

    private void addPrimaryKey(Column k, Column id, Column u, Dice dice) {
        int kind = dice.between(1, name.equals("d") ? 8 : 10);
        autoIncrement = kind <= 3;
        primaryKey = switch (kind) {
            case 1, 2, 3, 4 -> List.of(id);
            case 5, 6 -> List.of(k);
            case 7 -> dice.some(2, List.of(k, id));
            case 8 -> u.nullable() ? List.of(id) : List.of(u, id);
            default -> List.of();
        };
        if (!primaryKey.isEmpty()) {
            parts.add("PRIMARY KEY " + list(primaryKey));
            candidateKeys.add(primaryKey);
            indexed.add(primaryKey);
        } else if (kind == 9) {
            // The router's generated ids are not MySQL's, so this column is never read.
            parts.add("serial_id BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY");
        }
    }

    private void addUniqueKey(int kind, Column k, Column u, Column w, Dice dice) {
        String start = "UNIQUE KEY once_" + kind;
        boolean string = u.type().is(Type.Family.TEXT, Type.Family.BINARY);
        if (kind == 6 && string) {
            parts.add(start + " (u(2))");
            indexed.add(List.of(u));
        } else if (kind == 7) {
            boolean text = u.type().is(Type.Family.TEXT);
            String expression = text ? "LOWER(u)" : "ABS(w)";
            parts.add(start + " ((" + expression + "))");
            (text ? u : w).values().forEach(value -> computedLookups.add(expression + " = " + value));
        } else if (kind == 8) {
            parts.add("g INT AS (NULLIF(n % 7, 0)) " + dice.pick("STORED", "VIRTUAL"));
            parts.add(start + " (g)");
            w.values().forEach(value -> computedLookups.add("g = " + value));
        } else if (kind == 9) {
            parts.add(start + " (w DESC, u)");
            indexed.add(List.of(w, u));
        } else {
            unique(start, kind == 4 ? List.of(u, w) : kind == 5 ? List.of(w) : kind == 10 ? List.of(k, w) : List.of(u));
        }
    }

    void unique(String start, List<Column> key) {
        if (!candidateKeys.contains(key)) {
            parts.add(start + " " + list(key));
            candidateKeys.add(key);
            indexed.add(key);
        }
    }

    private Column add(String column, Type type, boolean nullable, Dice dice) {
        List<String> values = new ArrayList<>();
        if (type.is(Type.Family.TEXT) && !type.ddl().equals("CHAR(36)")) {
            dice.some(2, ALIKE).forEach(values::addAll);
            values.addAll(dice.some(4, type.values()));
        } else {
            values.addAll(dice.some(VALUES, type.values()));
        }
        return add(column, type, nullable, values);
    }

    Column add(String column, Type type, boolean nullable, List<String> values) {
        Column added = new Column(column, type, nullable, values);
        columns.add(added);
        return added;
    }

    Column column(String column) {
        return columns.stream()
                .filter(it -> it.name().equals(column))
                .findFirst()
                .orElseThrow();
    }

    String create() {
        Stream<String> definitions = columns.stream()
                .map(it -> it.definition() + (autoIncrement && it.name().equals("id") ? " AUTO_INCREMENT" : ""));
        return Stream.concat(definitions, parts.stream())
                .collect(Collectors.joining(", ", "CREATE TABLE " + name + " (", ")"));
    }

    static String names(List<Column> columns) {
        return columns.stream().map(Column::name).collect(Collectors.joining(", "));
    }

    static String list(List<Column> columns) {
        return "(" + names(columns) + ")";
    }
}

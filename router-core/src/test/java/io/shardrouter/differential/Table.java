package io.shardrouter.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A generated table. Each has the shard key {@code k}, the numbers {@code id} and {@code n}, the text {@code s}, and
 * {@code r}, which refers to the key of table {@code a}.
 *
 * @param identity the columns that tell its rows apart, if any do
 */
record Table(String name, List<Column> columns, List<String> identity, String create) {
    static final String RULES = """
            tables:
              a: {shard-key: k}
              b: {shard-key: k}
              c: {shard-key: k}
              d: {shard-key: k}
              everywhere: {type: broadcast}
            """;

    record Column(String name, Type type, boolean nullable, boolean generated) {
        String value(Dice dice) {
            return generated ? "DEFAULT" : nullable && dice.chance(15) ? "NULL" : dice.literal(type);
        }
    }

    /** Tables a and b have keys of one type, so their rows lie together. */
    static List<Table> schema(Dice dice) {
        String collation = dice.pick(Types.COLLATIONS);
        Type key = Types.key(dice, collation);
        List<Table> tables = new ArrayList<>();
        for (String name : List.of("a", "b", "c", "d", "everywhere", "unsharded")) {
            Type ownKey = switch (name) {
                case "c" -> Types.key(dice, dice.chance(50) ? collation : dice.pick(Types.COLLATIONS));
                case "d" -> Types.INT;
                default -> key;
            };
            tables.add(generate(dice, name, ownKey, key, collation));
        }
        return tables;
    }

    private static Table generate(Dice dice, String name, Type key, Type reference, String collation) {
        boolean keyless = name.matches("[bc]") && dice.chance(20);
        List<String> identity = keyless
                ? List.of()
                : name.equals("a") || dice.chance(25) ? List.of("k") : dice.some(2, List.of("k", "id"));
        List<Column> columns = new ArrayList<>(List.of(
                new Column("k", key, keyless, false),
                new Column("id", Types.INT, false, false),
                new Column("n", Types.INT, true, false),
                new Column("s", Types.text("VARCHAR(12)", collation), true, false),
                new Column("r", reference, true, false)));
        for (int i = 1; i <= 4; i++) {
            columns.add(new Column(name.charAt(0) + "_" + i, Types.any(dice, collation), true, false));
        }
        if (dice.chance(20)) {
            columns.add(new Column("g", Types.INT, true, true));
        }
        columns = dice.some(columns.size(), columns);
        List<String> parts = new ArrayList<>();
        columns.forEach(column -> parts.add(definition(column, dice)));
        if (!keyless && dice.chance(20)) {
            // The router's ids are not MySQL's, so this column is never read.
            parts.add("serial_id BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY");
            parts.add("UNIQUE KEY (" + String.join(", ", identity) + ")");
        } else if (!keyless) {
            parts.add("PRIMARY KEY (" + String.join(", ", identity) + ")");
        }
        dice.some(dice.between(0, 2), columns).stream()
                .filter(column -> column.type().indexable())
                .forEach(column -> parts.add("KEY (" + column.name() + ")"));
        return new Table(name, columns, identity, "CREATE TABLE " + name + " (" + String.join(", ", parts) + ")");
    }

    private static String definition(Column column, Dice dice) {
        String start = column.name() + " " + column.type().ddl();
        if (column.generated()) {
            return start + " AS (n % 3) " + dice.pick("STORED", "VIRTUAL");
        }
        boolean takesDefault = column.type().indexable() && !column.type().ddl().equals("BINARY(16)");
        return start
                + (column.nullable() ? " NULL" : " NOT NULL")
                + dice.maybe(
                        takesDefault ? 25 : 0,
                        " DEFAULT " + dice.pick(column.type().values()));
    }

    boolean hasView() {
        return name.matches("[ab]");
    }

    String view() {
        return name + "_view";
    }

    String createView() {
        return "CREATE OR REPLACE VIEW %s AS SELECT * FROM %s WHERE NOT n <=> 2".formatted(view(), name);
    }

    static String row(List<Column> columns, Dice dice) {
        return columns.stream().map(column -> column.value(dice)).collect(Collectors.joining(", ", "(", ")"));
    }

    /** @param prefix what stands before a column's name: nothing, or an alias and a dot */
    Source source(String sql, String prefix) {
        List<Term> terms = columns.stream()
                .map(column -> new Term(prefix + column.name(), column.type()))
                .toList();
        List<Term> identifying = terms.stream()
                .filter(term -> identity.contains(term.sql().substring(prefix.length())))
                .toList();
        return new Source(sql, terms, identifying);
    }
}

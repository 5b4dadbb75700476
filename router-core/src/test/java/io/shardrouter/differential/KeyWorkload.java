package io.shardrouter.differential;

import io.shardrouter.differential.KeySchema.Reference;
import io.shardrouter.differential.KeyTable.Column;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Statements that meet the keys of a {@link KeySchema}. They depend on the seed alone, never on an answer. */
final class KeyWorkload {
    /** Holds what {@code LOAD DATA} reads. */
    static final Path FILES = Path.of("target", "differential", "files").toAbsolutePath();

    private static final int STATEMENTS_PER_LOAD = 50;

    private final long seed;
    private final Dice dice;
    private final KeySchema schema;
    private int files;

    KeyWorkload(long seed) {
        this.seed = seed;
        dice = new Dice(seed, ~seed);
        schema = new KeySchema(dice);
    }

    KeySchema schema() {
        return schema;
    }

    /** For empty tables. It leaves the session as it found it. */
    List<Trial> statements() {
        List<Trial> trials = new ArrayList<>();
        // Twice, so that rows of a cycle find parents.
        for (int pass = 0; pass < 2; pass++) {
            for (KeyTable table : schema.tables) {
                trials.add(write("INSERT IGNORE INTO " + into(table) + " VALUES " + rows(table, 4, 8)));
            }
        }
        while (trials.size() < STATEMENTS_PER_LOAD) {
            int kind = dice.between(1, 200);
            if (kind <= 10) {
                transaction(trials);
            } else if (kind <= 14) {
                trials.add(Trial.write("SET foreign_key_checks = 0"));
                Stream.generate(this::statement).limit(dice.between(1, 3)).forEach(trials::add);
                trials.add(Trial.write("SET foreign_key_checks = 1"));
            } else {
                trials.add(kind == 15 ? write("TRUNCATE " + dice.pick(schema.tables).name) : statement());
            }
        }
        return trials;
    }

    private void transaction(List<Trial> trials) {
        if (dice.chance(30)) {
            trials.add(Trial.write("SET TRANSACTION ISOLATION LEVEL "
                    + dice.pick("READ COMMITTED", "READ COMMITTED", "SERIALIZABLE")));
        }
        trials.add(Trial.write("BEGIN"));
        trials.add(Trial.write("SAVEPOINT p"));
        for (int n = dice.between(2, 8); n > 0; n--) {
            trials.add(dice.chance(75) ? statement() : write(dice.pick("SAVEPOINT p", "ROLLBACK TO p")));
        }
        trials.add(write(dice.pick("COMMIT", "COMMIT", "ROLLBACK")));
    }

    private Trial statement() {
        KeyTable table = dice.pick(schema.tables);
        Trial trial = switch (dice.between(1, 20)) {
            case 1, 2, 3, 4, 5 -> write(insert(table, "VALUES " + rows(table, 1, dice.chance(65) ? 1 : 5)));
            case 6 -> write(table.primaryKey.isEmpty() || dice.chance(50) ? load(table) : insertSelect(table));
            case 7, 8, 9, 10, 11, 12 -> write(update(table));
            case 13, 14 -> write("DELETE " + dice.maybe(15, "IGNORE ") + "FROM " + table.name + chosen(table));
            case 15, 16 -> Trial.write(join());
            default -> Trial.write(lookup(table));
        };
        return !trial.sql().startsWith("LOAD") && dice.chance(25) ? trial.withParameters() : trial;
    }

    private Trial write(String sql) {
        return Trial.write(sql, schema.names());
    }

    private static String into(KeyTable table) {
        return table.name + " " + KeyTable.list(table.columns);
    }

    private String rows(KeyTable table, int fewest, int most) {
        return dice.list(fewest, most, () -> "(" + each(table.columns, column -> column.value(dice), ", ") + ")");
    }

    private String insert(KeyTable table, String rows) {
        String rest = " INTO " + into(table) + " " + rows;
        return switch (dice.between(1, 8)) {
            case 1, 2, 3 -> "INSERT" + rest;
            case 4 -> "INSERT IGNORE" + rest;
            case 5, 6 -> "REPLACE" + rest;
            default ->
                "INSERT" + dice.maybe(15, " IGNORE") + rest + " ON DUPLICATE KEY UPDATE "
                        + each(
                                dice.some(dice.between(1, 2), table.columns),
                                it -> dice.chance(50)
                                        ? "%1$s = VALUES(%1$s)".formatted(it.name())
                                        : assignment(table, it),
                                ", ");
        };
    }

    private String insertSelect(KeyTable table) {
        String items = each(table.columns, it -> dice.chance(50) ? "t1." + it.name() : it.value(dice), ", ");
        return insert(
                table,
                "SELECT %s FROM %s t1 WHERE n < %s ORDER BY %s"
                        .formatted(
                                items,
                                table.name,
                                dice.number(0, 5),
                                each(table.primaryKey, it -> "t1." + it.name(), ", ")));
    }

    /** With this quote, the literal of a number, a text or a time is a field as it stands. */
    private String load(KeyTable table) {
        if (table.columns.stream().anyMatch(it -> it.type().is(Type.Family.BINARY, Type.Family.BIT))) {
            return insert(table, "VALUES " + rows(table, 6, 12));
        }
        List<String> lines = Stream.generate(() -> each(table.columns, column -> column.value(dice), ","))
                .map(line -> Trial.write(line).sql())
                .limit(dice.between(1, 6))
                .toList();
        try {
            Path file = Files.write(Files.createDirectories(FILES).resolve(seed + "-" + ++files + ".csv"), lines);
            return "LOAD DATA LOCAL INFILE '%s' %sINTO TABLE %s CHARACTER SET utf8mb4"
                            .formatted(file, dice.maybe(40, "REPLACE "), table.name)
                    + " FIELDS TERMINATED BY ',' ENCLOSED BY '''' " + KeyTable.list(table.columns);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String update(KeyTable table) {
        List<Column> assigned =
                dice.chance(60) ? dice.pick(table.indexed) : dice.some(dice.between(1, 2), table.columns);
        return "UPDATE " + dice.maybe(20, "IGNORE ") + table.name + " SET "
                + each(assigned, it -> assignment(table, it), ", ") + chosen(table);
    }

    private String assignment(KeyTable table, Column column) {
        String own = table.name + "." + column.name();
        if (column.type().equals(Types.INT) && dice.chance(35)) {
            // An id stays above 0, which would ask for a generated one when the row is copied.
            return column.name() + " = " + dice.pick(own + " + 1", own + " + 10", "ABS(" + own + " - 9) + 1");
        }
        return column.name() + " = " + (dice.chance(8) ? own : column.value(dice));
    }

    /** The rows of an UPDATE or DELETE, and perhaps their order. */
    private String chosen(KeyTable table) {
        String where = dice.chance(95) ? " WHERE " + condition(table, "") : "";
        if (table.primaryKey.isEmpty() || dice.chance(70)) {
            return where;
        }
        return where + " ORDER BY " + each(table.primaryKey, it -> it.name() + dice.maybe(40, " DESC"), ", ")
                + dice.maybe(40, " LIMIT " + dice.between(1, 3));
    }

    private String condition(KeyTable table, String alias) {
        List<Column> key = dice.pick(table.indexed);
        Column first = key.get(0);
        String name = alias + first.name();
        List<Reference> outward = schema.references.stream()
                .filter(it -> it.child() == table && it.parent() != table)
                .toList();
        int kind = dice.between(1, 14);
        if (kind == 1 && alias.isEmpty() && !table.computedLookups.isEmpty()) {
            return dice.pick(table.computedLookups);
        }
        if (kind == 2 && alias.isEmpty() && !outward.isEmpty()) {
            Reference to = dice.pick(outward);
            return "%s IN (SELECT %s FROM %s t3 WHERE t3.n < %s)"
                    .formatted(
                            KeyTable.list(to.columns()),
                            each(to.key(), it -> "t3." + it.name(), ", "),
                            to.parent().name,
                            dice.number(0, 9));
        }
        return switch (kind) {
            case 3, 4, 5 -> name + " IN (" + dice.list(2, 4, () -> first.value(dice)) + ")";
            case 6 -> name + " <=> " + first.value(dice);
            case 7 -> alias + "n < " + dice.number(0, 9);
            case 8 -> "(" + equal(key, alias) + " OR " + equal(dice.pick(table.indexed), alias) + ")";
            case 9 -> alias + "k = " + table.column("k").value(dice);
            default -> equal(key, alias) + dice.maybe(10, " AND " + alias + "n > 2");
        };
    }

    private String equal(List<Column> key, String alias) {
        return each(key, it -> alias + it.name() + " = " + dice.literal(it.values()), " AND ");
    }

    private String lookup(KeyTable table) {
        // A value of another type is compared in another way than the index stores it.
        String condition = dice.chance(10)
                ? dice.pick(table.indexed).get(0).name() + " = " + dice.pick("1", "'1'", "'1.0'", "2.0", "1e0", "0")
                : condition(table, "");
        return "SELECT " + dice.pick("*", "*", "*", "k, n", "COUNT(*)") + " FROM " + table.name + " WHERE " + condition
                + dice.maybe(15, dice.pick(" FOR UPDATE", " FOR SHARE"));
    }

    /** Along a foreign key in either direction, or from a table to itself by an index. */
    private String join() {
        KeyTable table = dice.pick(schema.tables);
        List<Column> key = dice.pick(table.indexed);
        Reference by = schema.references.isEmpty() || dice.chance(30)
                ? new Reference(table, key, table, key)
                : dice.pick(schema.references);
        Reference way = dice.chance(60) ? by : new Reference(by.parent(), by.key(), by.child(), by.columns());
        String on = IntStream.range(0, way.key().size())
                .mapToObj(i -> "t2." + way.key().get(i).name() + " = t1."
                        + way.columns().get(i).name())
                .collect(Collectors.joining(" AND "));
        return "SELECT t1.k, t1.id, t2.* FROM %s t1 %sJOIN %s t2 ON %s WHERE %s"
                .formatted(
                        way.child().name,
                        dice.maybe(30, "LEFT "),
                        way.parent().name,
                        on,
                        condition(way.child(), "t1."));
    }

    private static String each(List<Column> columns, Function<Column, String> text, String between) {
        return columns.stream().map(text).collect(Collectors.joining(between));
    }
}

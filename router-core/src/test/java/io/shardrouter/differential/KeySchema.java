package io.shardrouter.differential;

import io.shardrouter.differential.KeyTable.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A few tables of any placement, with foreign keys at random: chains, diamonds, cycles and self-references. */
final class KeySchema {
    static final String RULES = """
            tables:
              a: {shard-key: k}
              b: {shard-key: k}
              c: {shard-key: k, global-indexes: [by_v]}
              d: {shard-key: k, global-indexes: [PRIMARY, by_v]}
              everywhere: {type: broadcast}
            """;

    static final List<String> NAMES = List.of("a", "b", "c", "d", "everywhere", "unsharded");

    record Reference(KeyTable child, List<Column> columns, KeyTable parent, List<Column> key) {}

    final List<KeyTable> tables = new ArrayList<>();
    final List<Reference> references = new ArrayList<>();

    /** They add the foreign keys whose parent is created after the child. */
    private final List<String> alterations = new ArrayList<>();

    KeySchema(Dice dice) {
        // Shard keys of one type let some foreign keys stay MySQL's own, in a chain with those that cannot.
        Type usual = dice.chance(60) ? Types.INT : Types.key(dice, dice.pick(Types.COLLATIONS));
        for (String name : dice.some(dice.between(2, 4), NAMES)) {
            tables.add(new KeyTable(name, dice.chance(85) ? usual : Types.INT, dice));
        }
        int count = dice.chance(20) ? 0 : dice.between(1, tables.size() + 1);
        for (int i = 1; i <= count; i++) {
            int one = dice.between(0, tables.size() - 1);
            int other = dice.between(0, tables.size() - 1);
            boolean forward = dice.chance(15);
            KeyTable parent = tables.get(forward ? Math.max(one, other) : Math.min(one, other));
            KeyTable child = tables.get(forward ? Math.min(one, other) : Math.max(one, other));
            if (!parent.candidateKeys.isEmpty()) {
                refer(i, child, parent, forward && one != other, dice);
            }
        }
    }

    private void refer(int number, KeyTable child, KeyTable parent, boolean later, Dice dice) {
        List<Column> key = dice.pick(parent.candidateKeys);
        // Without NULLs, the first row of a cycle could not be inserted.
        boolean cyclic = later || child == parent;
        List<Column> columns = new ArrayList<>();
        for (Column part : key) {
            Column own = child.column(part.name().equals("k") || dice.chance(50) ? "k" : "w");
            boolean reuse = !cyclic
                    && own.type().equals(part.type())
                    && !columns.contains(own)
                    && dice.chance(part.name().equals("k") ? 60 : 25);
            String name = "r" + number + (columns.isEmpty() ? "" : "_" + part.name());
            columns.add(reuse ? own : child.add(name, part.type(), cyclic || dice.chance(80), part.values()));
        }
        if (dice.chance(25)) {
            child.unique("UNIQUE KEY once_r" + number, columns);
        }
        String constraint = "CONSTRAINT fk%d FOREIGN KEY %s REFERENCES %s %s%s%s"
                .formatted(
                        number,
                        KeyTable.list(columns),
                        parent.name,
                        KeyTable.list(key),
                        action(" ON DELETE ", columns, dice),
                        action(" ON UPDATE ", columns, dice));
        if (later) {
            alterations.add("ALTER TABLE " + child.name + " ADD " + constraint);
        } else {
            child.parts.add(constraint);
        }
        child.indexed.add(columns);
        references.add(new Reference(child, columns, parent, key));
    }

    private static String action(String event, List<Column> columns, Dice dice) {
        String clear = columns.stream().allMatch(Column::nullable) ? "SET NULL" : "CASCADE";
        return dice.maybe(85, event + dice.pick("CASCADE", "CASCADE", "CASCADE", clear, clear, "RESTRICT"));
    }

    List<String> ddl() {
        return Stream.concat(tables.stream().map(KeyTable::create), alterations.stream())
                .toList();
    }

    String[] names() {
        return tables.stream().map(table -> table.name).toArray(String[]::new);
    }
}

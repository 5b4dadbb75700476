package io.shardrouter.differential;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The parts that generate one statement, and what they share. */
final class Grammar {
    /** How many tables a statement may refer to. Most are small, so that a fault shows in a short one too. */
    private static final List<Integer> SIZES = List.of(1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5);

    final Dice dice;
    final List<Table> tables;
    final Map<String, Query> commonTables = new LinkedHashMap<>();
    final Expressions expressions;
    final Conditions conditions;
    final Aggregates aggregates;
    final Sources sources;
    final Selects selects;
    final Queries queries;

    /** In a write, a doubtful conversion is an error on just the rows that the plan happens to look at. */
    final boolean writing;

    private int tablesLeft;
    private int names;

    Grammar(Dice dice, List<Table> tables, boolean writing) {
        this.dice = dice;
        this.tables = new ArrayList<>(tables);
        this.writing = writing;
        tablesLeft = dice.pick(SIZES);
        expressions = new Expressions(this, dice);
        conditions = new Conditions(this, dice);
        aggregates = new Aggregates(this, dice);
        sources = new Sources(this, dice);
        selects = new Selects(this, dice);
        queries = new Queries(this, dice);
    }

    int tablesLeft() {
        return tablesLeft;
    }

    /** Whether to refer to one more table. */
    boolean grows(int percent) {
        return tablesLeft > 0 && dice.chance(percent);
    }

    /** Tables a and b come up more often. */
    Table takeTable() {
        tablesLeft--;
        return dice.pick(dice.chance(30) ? tables.subList(0, 2) : tables);
    }

    String name(String prefix) {
        return prefix + ++names;
    }

    boolean hasNamedNothing() {
        return names == 0;
    }
}

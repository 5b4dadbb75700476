package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.Conversion;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.ServerDefaults;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One table's way from one definition and placement to another, with all that any router needs to make it, or to take
 * it back.
 *
 * @param sourceColumns by each column that has values from before, the column that they come from
 * @param settings the {@code SET} statement that values are converted under
 * @param rules they have an edit for each of the table's names, also if its rule stays
 * @param keptKeys the global keys whose indexes stay right
 * @param checks the new keys that no one MySQL can check on its own rows
 * @param kept where a {@code DROP} or {@code TRUNCATE} puts the rows, and its undo finds them
 */
public record Rewrite(
        TableVersion before,
        TableVersion after,
        Map<String, String> sourceColumns,
        String settings,
        RuleEdits rules,
        List<String> keptKeys,
        KeyChecks checks,
        Set<Trait> traits,
        KeptRows kept) {
    public Rewrite(
            TableVersion before,
            TableVersion after,
            Map<String, String> sourceColumns,
            String settings,
            RuleEdits rules,
            List<String> keptKeys,
            KeyChecks checks,
            Set<Trait> traits) {
        this(before, after, sourceColumns, settings, rules, keptKeys, checks, traits, KeptRows.NONE);
    }

    /** Stored by name. */
    public enum Trait {
        /** Rows can belong elsewhere afterwards. */
        MOVES_ROWS,
        /** The statement names the next id, so the old counter does not count. */
        SETS_COUNTER,
        /** The ids that routers hold may no longer be right. */
        AFFECTS_IDS,
        /** MySQL itself would copy the table, and so check more, and answer with the number of rows. */
        COPIED_BY_MYSQL,
        /** It was made without a copy, so no old rows are kept. */
        MADE_IN_PLACE,
        /** The new table gets the kept rows, besides those of the old one. */
        RESTORES
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** Whether the rows only move. */
    public boolean keepsDefinition() {
        return TableReader.withoutCounter(before.create()).equals(TableReader.withoutCounter(after.create()))
                && sourceColumns.entrySet().stream()
                        .allMatch(column -> column.getKey().equals(column.getValue()));
    }

    public Conversion conversion() {
        return new Conversion(sourceColumns, settings, has(Trait.COPIED_BY_MYSQL));
    }

    public boolean involvesShards() {
        return before.rule() != null || after.rule() != null;
    }

    public List<Location> locations(Layout layout) {
        return involvesShards() ? layout.locations() : List.of(layout.home());
    }

    /** The table's names, before and after. */
    public List<String> tables() {
        return Stream.of(before.name(), after.name()).distinct().toList();
    }

    /** Another table's foreign key, as it is to be afterwards. */
    public ForeignKey following(ForeignKey key) {
        Map<String, String> heirs = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        sourceColumns.forEach((heir, source) -> heirs.put(source, heir));
        return new ForeignKey(
                key.name(),
                key.table(),
                key.columns(),
                key.parentSchema(),
                after.name(),
                key.parentColumns().stream()
                        .map(column -> heirs.getOrDefault(column, column))
                        .toList(),
                key.onUpdate(),
                key.onDelete());
    }

    /** As the values of a job. */
    public Map<String, String> stored() {
        Map<String, String> values = new HashMap<>(kept.stored());
        put(values, "before", before);
        put(values, "after", after);
        values.put(
                "columns",
                StoredLists.ofRows(sourceColumns.entrySet().stream()
                        .map(column -> List.of(column.getKey(), column.getValue()))
                        .toList()));
        values.put("settings", settings);
        values.put("rules", Objects.requireNonNull(rules.stored()));
        values.put("kept keys", StoredLists.of(keptKeys));
        values.put("checks", Objects.requireNonNullElse(checks.stored(), ""));
        values.put("traits", StoredLists.of(traits.stream().map(Trait::name).toList()));
        return values;
    }

    private static void put(Map<String, String> values, String side, TableVersion table) {
        values.put(side + " name", table.name());
        values.put(side + " text", table.create());
        values.put(side + " foreign keys", StoredLists.ofKeys(table.keys()));
    }

    public static Rewrite of(Map<String, String> values, ServerDefaults defaults) {
        UnaryOperator<String> value = name -> Objects.requireNonNull(values.get(name), name);
        RuleEdits rules = RuleEdits.of(value.apply("rules"));
        Function<String, RuleEdits.Edit> edit =
                side -> rules.only(it -> it.table().equals(defaults.fold(value.apply(side + " name"))))
                        .edits()
                        .get(0);
        return new Rewrite(
                version(value, "before").under(edit.apply("before").before()),
                version(value, "after").under(edit.apply("after").after()),
                StoredLists.rows(value.apply("columns")).stream()
                        .collect(Collectors.toMap(pair -> pair.get(0), pair -> pair.get(1))),
                value.apply("settings"),
                rules,
                StoredLists.items(value.apply("kept keys")),
                KeyChecks.of(value.apply("checks")),
                StoredLists.items(value.apply("traits")).stream()
                        .map(Trait::valueOf)
                        .collect(Collectors.toSet()),
                KeptRows.of(values));
    }

    private static TableVersion version(UnaryOperator<String> value, String side) {
        return new TableVersion(
                value.apply(side + " name"),
                value.apply(side + " text"),
                StoredLists.keys(value.apply(side + " foreign keys")),
                null);
    }

    public Rewrite checking(KeyChecks other) {
        return new Rewrite(before, after, sourceColumns, settings, rules, keptKeys, other, traits, kept);
    }
}

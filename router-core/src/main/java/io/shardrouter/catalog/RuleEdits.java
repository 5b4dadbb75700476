package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Schema;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a change of tables does to their rules. It is stored with the change and names no steps, only both ends, so any
 * router can apply it again, or take it back.
 */
public record RuleEdits(List<Edit> edits) {
    public static final RuleEdits NONE = new RuleEdits(List.of());

    /**
     * One name's rule before and after; null for none.
     *
     * @param table folded
     * @param indexes the hidden tables of the global indexes that a renamed table brings along
     */
    public record Edit(
            String table,
            @Nullable TableRule before,
            @Nullable TableRule after,
            List<String> indexes) {}

    /** The edit that gives a name this rule, unless it has it. */
    public static RuleEdits giving(Schema schema, String table, @Nullable TableRule rule) {
        return Objects.equals(schema.rule(table), rule) ? NONE : NONE.and(schema, table, rule, List.of());
    }

    public RuleEdits and(Schema schema, String table, @Nullable TableRule rule, List<String> indexes) {
        List<Edit> all = new ArrayList<>(edits);
        all.add(new Edit(schema.defaults().fold(table), schema.rule(table), rule, indexes));
        return new RuleEdits(all);
    }

    /** The line to change in settings that list a table as it was placed once. {@code now} is null for a table in home. */
    public static String correction(String table, TableRule listed, @Nullable TableRule now) {
        if (now == null) {
            return "Table %1$s now lies in home. In the settings, remove tables.%1$s.".formatted(table);
        }
        String change = listed.shardKey() != null && now.shardKey() != null
                ? "tables.%s.shard-key from %s to %s".formatted(table, listed.shardKey(), now.shardKey())
                : "tables.%s to {%s}"
                        .formatted(table, now.shardKey() == null ? "type: broadcast" : "shard-key: " + now.shardKey());
        return "Table %s is now %s. In the settings, change %s.".formatted(table, RuleChanges.describe(now), change);
    }

    public boolean isEmpty() {
        return edits.isEmpty();
    }

    public List<String> tables() {
        return edits.stream().map(Edit::table).toList();
    }

    public RuleEdits only(Predicate<Edit> which) {
        return new RuleEdits(edits.stream().filter(which).toList());
    }

    public RuleEdits reversed() {
        return new RuleEdits(edits.stream()
                .map(edit -> new Edit(edit.table(), edit.after(), edit.before(), List.of()))
                .toList());
    }

    /** The same tables under the rules that these edits lead to. */
    public Schema appliedTo(Schema schema) {
        Map<String, TableRule> rules = new HashMap<>(schema.rules());
        edits.forEach(edit -> rules.compute(edit.table(), (table, old) -> edit.after()));
        return isEmpty() ? schema : schema.under(rules);
    }

    /** Routers that read a table from now on find its new rule. */
    public void store(CatalogLock lock, PhysicalNames names) throws SQLException {
        RuleStore store = new RuleStore(lock.connection(), names);
        for (Edit edit : edits) {
            if (edit.after() == null) {
                store.remove(edit.table(), edit.before());
            } else {
                store.put(edit.table(), edit.after());
            }
        }
    }

    /** Call it once home has the tables under their new names. The search for repeated ids follows too. */
    public void moveIndexes(CatalogLock lock, PhysicalNames names) throws SQLException {
        for (Edit edit : edits) {
            for (String index : edit.indexes()) {
                new GlobalIndexStore(lock.connection(), names).move(index, edit.table());
            }
        }
        if (edits.size() > 1) {
            new RepeatedIds(lock.connection(), names)
                    .followRenames(tables(), only(edit -> edit.after() != null).tables());
        }
    }

    /** A line for each edit; null if there is none. */
    public @Nullable String stored() {
        return isEmpty()
                ? null
                : edits.stream()
                        .map(edit -> Stream.concat(
                                        Stream.of(edit.table(), text(edit.before()), text(edit.after())),
                                        edit.indexes().stream())
                                .map(part -> URLEncoder.encode(part, StandardCharsets.UTF_8))
                                .collect(Collectors.joining(" ")))
                        .collect(Collectors.joining("\n"));
    }

    public static RuleEdits of(@Nullable String stored) {
        return stored == null
                ? NONE
                : new RuleEdits(stored.lines()
                        .map(line -> Stream.of(line.split(" ", -1))
                                .map(part -> URLDecoder.decode(part, StandardCharsets.UTF_8))
                                .toList())
                        .map(parts -> new Edit(
                                parts.get(0), rule(parts.get(1)), rule(parts.get(2)), parts.subList(3, parts.size())))
                        .toList());
    }

    private static String text(@Nullable TableRule rule) {
        return rule == null ? "" : RuleCopies.text(rule);
    }

    private static @Nullable TableRule rule(String text) {
        return text.isEmpty() ? null : RuleCopies.rule(text);
    }
}

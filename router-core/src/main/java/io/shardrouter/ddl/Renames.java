package io.shardrouter.ddl;

import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.RuleEdits;
import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows each table through a chain of renames. Only where it ends matters, so a swap may pass through any name. */
final class Renames {
    private final DdlText text;
    private final @Nullable TableRule first;
    private final List<String> shardPairs = new ArrayList<>();
    private final Set<String> names = new LinkedHashSet<>();
    private final Map<String, String> origins = new LinkedHashMap<>();

    Renames(DdlText text) {
        this(text, text.schema().rule(text.target()));
    }

    /** The first table brings this rule, since the statement may change its shard key too. */
    Renames(DdlText text, @Nullable TableRule first) {
        this.text = text;
        this.first = first;
        List<String> sources = text.tables(Ddl.Role.TARGET);
        List<String> targets =
                text.ddl().kind() == Ddl.Kind.RENAME_TABLE ? text.tables(Ddl.Role.RENAME_TO) : List.of(text.newName());

        for (int i = 0; i < targets.size(); i++) {
            String moved = origins.remove(text.schema().defaults().fold(sources.get(i)));
            String origin = moved == null ? sources.get(i) : moved;
            origins.put(text.schema().defaults().fold(targets.get(i)), origin);
            if (text.isSpread(origin)) {
                shardPairs.add(Quote.name(sources.get(i)) + " TO " + Quote.name(targets.get(i)));
            }
            names.add(text.schema().defaults().fold(sources.get(i)));
            names.add(text.schema().defaults().fold(targets.get(i)));
        }
    }

    private @Nullable TableRule broughtBy(String origin) {
        return origin.equals(text.target()) ? first : text.schema().rule(origin);
    }

    /** Refuses a rename to a name that the settings place differently. */
    private void check() {
        origins.forEach((name, origin) -> requireAlike(broughtBy(origin), origin, name));
    }

    /** By each folded name that a table has in the end, the name that it has now. */
    Map<String, String> origins() {
        return origins;
    }

    /** Tables that stay in home are {@linkplain #check checked} here, and all others with their {@link #rules}. */
    boolean touchShards() {
        if (shardPairs.isEmpty()) {
            check();
        }
        return !shardPairs.isEmpty();
    }

    String shardStatement() {
        return "RENAME TABLE " + String.join(", ", shardPairs);
    }

    /** Every name on the way, folded. */
    List<String> names() {
        return List.copyOf(names);
    }

    /** An edit for each name. A table takes its rule and its global indexes along; a listed rule also stays behind. */
    RuleEdits rules(GlobalIndexStore indexes) throws SQLException {
        check();
        Schema schema = text.schema();
        RuleEdits edits = RuleEdits.NONE;
        for (String name : names) {
            String origin = origins.get(name);
            edits = origin == null
                    ? edits.and(schema, name, listed(name), List.of())
                    : edits.and(
                            schema,
                            name,
                            ruleAt(name, broughtBy(origin)),
                            indexes.of(List.of(origin), schema.defaults()).stream()
                                    .map(GlobalIndex::name)
                                    .toList());
        }
        return edits;
    }

    /** The rule of a name once a table with this rule has it. */
    private @Nullable TableRule ruleAt(String name, @Nullable TableRule brought) {
        TableRule listed = listed(name);
        if (listed == null) {
            return brought == null ? null : brought.asDerived();
        }
        return brought != null && listed.hasEverPlacedLike(brought) ? listed.withKey(brought.shardKey()) : listed;
    }

    private @Nullable TableRule listed(String name) {
        TableRule rule = text.schema().rule(name);
        return rule == null || rule.derived() ? null : rule;
    }

    private void requireAlike(@Nullable TableRule brought, String from, String to) {
        TableRule rule = ruleAt(to, brought);
        if (rule != null
                && (brought == null
                        || !rule.placesLike(brought)
                        || (brought.uniquePerShard() && !rule.uniquePerShard()))) {
            throw Refusal.of(("%s cannot be renamed to %s, because the settings place the two differently. "
                            + "Give both names the same entry under tables, or copy the rows with INSERT ... SELECT.")
                    .formatted(from, to));
        }
    }
}

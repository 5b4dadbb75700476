package io.shardrouter.ddl;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Ddl;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Follows each table through a chain of renames. Only where it ends matters, so a swap may pass through any name. */
final class Renames {
    private final List<String> shardPairs = new ArrayList<>();
    private final List<String> spreadNames = new ArrayList<>();
    private final Map<String, String> origins = new LinkedHashMap<>();

    /** Refuses a rename that would put a table under another rule. */
    Renames(DdlText text) {
        List<String> sources = text.tables(Ddl.Role.TARGET);
        List<String> targets =
                text.ddl().kind() == Ddl.Kind.RENAME_TABLE ? text.tables(Ddl.Role.RENAME_TO) : List.of(text.newName());

        for (int i = 0; i < targets.size(); i++) {
            String moved = origins.remove(text.schema().defaults().fold(sources.get(i)));
            String origin = moved == null ? sources.get(i) : moved;
            origins.put(text.schema().defaults().fold(targets.get(i)), origin);
            if (text.isSpread(origin)) {
                shardPairs.add(Quote.name(sources.get(i)) + " TO " + Quote.name(targets.get(i)));
                spreadNames.addAll(List.of(sources.get(i), targets.get(i)));
            }
        }
        origins.forEach((name, origin) -> requireSameRule(text, origin, name));
    }

    /** By each folded name that a table has in the end, the name that it has now. */
    Map<String, String> origins() {
        return origins;
    }

    boolean touchShards() {
        return !shardPairs.isEmpty();
    }

    String shardStatement() {
        return "RENAME TABLE " + String.join(", ", shardPairs);
    }

    /** Every name that a sharded or broadcast table has on the way. */
    List<String> spreadNames() {
        return spreadNames.stream().distinct().toList();
    }

    private static void requireSameRule(DdlText text, String from, String to) {
        TableRule old = text.schema().rule(from);
        TableRule changed = text.schema().rule(to);
        boolean same = (old == null || changed == null)
                ? old == null && changed == null
                : String.valueOf(old.shardKey()).equalsIgnoreCase(String.valueOf(changed.shardKey()))
                        && (changed.uniquePerShard() || !old.uniquePerShard());
        if (!same) {
            throw Refusal.of(("%s cannot be renamed to %s, because the settings place the two differently. "
                            + "Give both names the same entry under tables, or copy the rows with INSERT ... SELECT.")
                    .formatted(from, to));
        }
    }
}

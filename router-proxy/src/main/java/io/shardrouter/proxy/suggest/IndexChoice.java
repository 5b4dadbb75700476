package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Chooses the {@code global-indexes}: those that spare more than their upkeep costs. */
record IndexChoice(SourceSchema schema, Workload workload, References references, Placements placements) {
    /** Of all statements, and of the writes that would have to keep the index. */
    private static final double LEAST_SHARE = 0.005;

    private static final double LEAST_PER_WRITE = 0.2;

    /** Tells the reason for each. */
    Map<Table, Set<Index>> choose(BiConsumer<Table, String> reasons) {
        Map<Table, Set<Index>> chosen = new HashMap<>();
        for (Table table : schema.tables()) {
            Place key = placements.keyOf(table);
            if (key == null) {
                continue;
            }
            Map<Index, Double> uses = uses(key);
            for (Index index : table.indexes()) {
                String reason = canBeNamed(index, key) ? reasonFor(table, index, uses.getOrDefault(index, 0.0)) : null;
                if (reason != null) {
                    chosen.computeIfAbsent(table, it -> new HashSet<>()).add(index);
                    reasons.accept(
                            table,
                            "Global index %s: %s, and would otherwise ask every shard."
                                    .formatted(index.name(), reason));
                }
            }
        }
        return chosen;
    }

    private boolean canBeNamed(Index index, Place key) {
        TableRule rule = new TableRule(key.name(), false, List.of(index.name()));
        return !Placements.isAlwaysGlobal(index, key)
                && new GlobalKeys(key.table().definition(), rule, key.table().expressions()).canBeNamed(index)
                && schema.accepts(key.table(), rule);
    }

    /** How often each index would find rows that the shard key does not. */
    private Map<Index, Double> uses(Place key) {
        Map<Index, Double> uses = new HashMap<>();
        for (Usage usage : workload.on(key.table())) {
            for (Usage.Read read : usage.reads) {
                if (read.table() == key.table()
                        && !read.inserted()
                        && !read.given().contains(key.column())) {
                    Index index = placements.lookupFor(read);
                    if (index == null
                            && read.given().isEmpty()
                            && usage.narrowing(read, key.column()).isEmpty()
                            && isSelectedByOthers(usage)) {
                        index = placements.joinedBy(usage, read);
                    }
                    if (index != null) {
                        uses.merge(index, (double) usage.digest.runs(), Double::sum);
                    }
                }
            }
        }
        return uses;
    }

    private static boolean isSelectedByOthers(Usage usage) {
        return usage.reads.stream().anyMatch(read -> !read.given().isEmpty());
    }

    private @Nullable String reasonFor(Table table, Index index, double uses) {
        double upkeep = Workload.runs(
                workload.on(table),
                usage -> usage.reads.stream()
                        .anyMatch(read -> read.table() == table && usage.changes(read, index.columns())));
        if (uses > 0 && uses >= LEAST_SHARE * workload.runs() && uses >= LEAST_PER_WRITE * upkeep) {
            return "%s%% of all statements find rows by it".formatted(Words.number(100 * uses / workload.runs()));
        }
        for (Table child : references.childrenOf(table)) {
            boolean checked = child.foreignKeys().stream()
                    .anyMatch(key -> schema.table(key.parentTable()) == table
                            && key.parentColumns().equals(index.columns())
                            && placements.spans(key));
            if (checked && (workload.isEmpty() || workload.writes(child) > LEAST_PER_WRITE * upkeep)) {
                return "the foreign key of %s looks for its parent by it".formatted(child.name());
            }
            boolean refers = index.parts().size() == 1
                    && references.from(child).stream()
                            .map(references::parent)
                            .anyMatch(parent -> parent != null && parent.table() == table && parent.leads(index));
            if (refers && index.unique() && workload.isEmpty()) {
                return "joins from %s go by it".formatted(child.name());
            }
        }
        return null;
    }
}

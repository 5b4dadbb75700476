package io.shardrouter.proxy.suggest;

import io.shardrouter.schema.Table;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the column by which each table would best be sharded, if it is. Columns with one {@linkplain References#origin origin}
 * form a family. A table takes the column whose family matters most and to which it belongs most closely, and then
 * follows that parent into the parent's own family if it has a column for it.
 */
final class KeyChoice {
    private static final int FEW_VALUES = 300;
    private static final double MOST_TABLES = 0.6;

    private final SourceSchema schema;
    private final Workload workload;
    private final References references;
    private final Map<Table, List<Place>> candidates = new HashMap<>();
    private final Map<Place, List<Place>> families = new HashMap<>();
    private final Map<Place, Double> fitness = new HashMap<>();
    private final Map<Place, Double> importance = new HashMap<>();
    private final Map<Table, Place> keys = new HashMap<>();
    private final Set<Table> visited = new HashSet<>();

    KeyChoice(SourceSchema schema, Workload workload, References references) {
        this.schema = schema;
        this.workload = workload;
        this.references = references;
        for (Table table : schema.tables()) {
            List<Place> own = table.columns().stream()
                    .map(column -> new Place(table, column))
                    .filter(place -> references.refers(place)
                            || place.leadsPrimaryKey()
                            || (place.isUnique()
                                    && references.childrenOf(table).isEmpty()
                                    && workload.shareGiving(place) > 0))
                    .filter(place -> schema.accepts(table, place.asRule()))
                    .toList();
            candidates.put(table, own);
            own.forEach(place -> families.computeIfAbsent(references.origin(place), origin -> new ArrayList<>())
                    .add(place));
        }
        families.keySet().forEach(origin -> fitness.put(origin, fitness(origin)));
        families.keySet().forEach(origin -> importance.put(origin, importance(origin)));
        schema.tables().forEach(this::choose);
    }

    /** Null if no column will do. */
    @Nullable
    Place keyOf(Table table) {
        return keys.get(table);
    }

    /** Those that would spread its rows well. */
    List<Place> alternatives(Table table) {
        return Objects.requireNonNull(candidates.get(table)).stream()
                .filter(this::spreads)
                .toList();
    }

    boolean spreads(Place place) {
        return fitness.getOrDefault(references.origin(place), 1.0) >= 0.5;
    }

    /** The origin that most of the data and the work hang on; null if no table can be sharded. */
    @Nullable
    Place mainOrigin() {
        Map<Place, Double> totals = new LinkedHashMap<>();
        for (Table table : schema.tables()) {
            Place head = headOf(table);
            if (head != null) {
                totals.merge(head, weight(table) * fitness.getOrDefault(head, 1.0), Double::sum);
            }
        }
        return totals.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(null);
    }

    /** The origin of its key, or of the key of the table that this leads to, and so on: the customer, for an order's lines. */
    @Nullable
    Place headOf(Table table) {
        Place head = null;
        Set<Table> seen = new HashSet<>();
        for (Place key = keys.get(table);
                key != null && (head == null || spreads(key)) && seen.add(key.table());
                key = keys.get(head.table())) {
            head = references.origin(key);
            if (references.lacksTable(head)) {
                break;
            }
        }
        return head;
    }

    private double weight(Table table) {
        double writes = workload.writes(table) / Math.max(1, workload.runs());
        return 1 + Math.log10(1 + schema.rows(table)) + 5 * workload.share(table) + 10 * writes;
    }

    /** How well the values of an origin serve as a key: 1 if nothing speaks for or against them. */
    private double fitness(Place origin) {
        List<Place> members = Objects.requireNonNull(families.get(origin));
        boolean hasTable = !references.lacksTable(origin);
        Vocabulary.Kind kind =
                hasTable ? Vocabulary.kindOf(origin.table()) : Vocabulary.kindOf(Vocabulary.referent(origin.name()));
        if (hasTable && !origin.isUnique()) {
            return origin.leadsPrimaryKey() ? 0.5 : 0.1;
        } else if (kind == Vocabulary.Kind.LOOKUP) {
            return 0.1;
        } else if (kind == Vocabulary.Kind.TENANT) {
            return 4;
        }
        long tables = members.stream()
                .filter(place -> !place.column().nullable())
                .map(Place::table)
                .distinct()
                .count();
        long leading = members.stream()
                .filter(place -> place.leadsPrimaryKey() && !place.isUnique())
                .count();
        boolean pervades =
                tables >= 3 && tables >= MOST_TABLES * schema.tables().size();
        if (kind == Vocabulary.Kind.CATALOG) {
            return 0.6;
        } else if (kind == Vocabulary.Kind.CONVERSATION) {
            return 2.5;
        } else if (kind == Vocabulary.Kind.PARTY) {
            return 2;
        } else if (pervades && (leading >= 2 || tables >= 5)) {
            return 4;
        }
        long values = hasTable ? schema.rows(origin.table()) : Long.MAX_VALUE;
        boolean few = values <= FEW_VALUES
                && members.stream().anyMatch(place -> schema.rows(place.table()) >= 50 * Math.max(1, values));
        return few && leading < 2 && !pervades ? 0.2 : 1;
    }

    /** The weight of the family's tables, and half that of their children. */
    private double importance(Place origin) {
        Map<Table, Double> parts = new HashMap<>();
        for (Place member : Objects.requireNonNull(families.get(origin))) {
            double part = certainty(member);
            parts.merge(member.table(), part, Math::max);
            references.childrenOf(member.table()).forEach(child -> parts.merge(child, part / 2, Math::max));
        }
        return parts.entrySet().stream()
                .mapToDouble(part -> part.getValue() * weight(part.getKey()))
                .sorted()
                .sum();
    }

    /** How sure it is that each row belongs to what the column names. */
    double certainty(Place place) {
        return (place.column().nullable() ? 0.6 : 1)
                * (references.refers(place) && Vocabulary.isAside(place.name()) ? 0.2 : 1);
    }

    private double closeness(Place place) {
        Table table = place.table();
        Place parent = references.parent(place);
        double closeness = 1;
        if (references.refers(place)) {
            closeness += place.leadsPrimaryKey() ? 1 : 0;
            closeness += table.indexes().stream()
                            .anyMatch(index -> index.parts().size() > 1 && !index.primary() && place.leads(index))
                    ? 0.3
                    : 0;
            closeness += references.cascades(place) ? 0.4 : 0;
            closeness += parent != null && Vocabulary.isNamedAfter(table, parent.table()) ? 1.5 : 0;
            closeness += references.origin(references.from(table).get(0)).equals(references.origin(place)) ? 0.2 : 0;
            closeness *= Vocabulary.namesUser(Vocabulary.referent(place.name())) ? 0.6 : 1;
        }
        return closeness * certainty(place) * (1 + 3 * workload.shareGiving(place) + workload.shareJoining(place));
    }

    private double merit(Place place) {
        Place origin = references.origin(place);
        return closeness(place) * fitness.getOrDefault(origin, 1.0) * Math.sqrt(importance.getOrDefault(origin, 1.0));
    }

    private Optional<Place> best(Stream<Place> places) {
        return places.max(Comparator.comparingDouble(this::merit)
                .thenComparingInt(place -> -place.name().length()));
    }

    private void choose(Table table) {
        if (!visited.add(table)) {
            return;
        }
        List<Place> own = Objects.requireNonNull(candidates.get(table));
        Place key = best(own.stream()).orElse(null);
        if (key == null) {
            return;
        }
        Place parent = references.parent(key);
        if (parent != null) {
            choose(parent.table());
            Place parents = keys.get(parent.table());
            if (parents != null) {
                Place origin = references.origin(parents);
                key = best(own.stream()
                                .filter(place -> references.origin(place).equals(origin) && certainty(place) >= 0.5))
                        .orElse(key);
            }
        }
        keys.put(table, key);
    }
}

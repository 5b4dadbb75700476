package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Suggestion} of what was read from a source. Pure. */
final class Suggester {
    private static final int HEAVIEST = 10;
    private static final int LONGEST_STATEMENT = 300;

    private final SourceSchema schema;
    private final Workload workload;
    private final Chooser chooser;

    Suggester(SourceSchema schema, List<Digest> digests) {
        this.schema = schema;
        this.workload = new Workload(schema, digests);
        this.chooser = new Chooser(schema, workload);
    }

    /** See {@link Chooser#makeRoomFor}. */
    List<String> makeRoomFor(SourcePrograms programs) throws SQLException {
        return chooser.makeRoomFor(programs);
    }

    List<Place> shardKeys() {
        return schema.tables().stream()
                .map(chooser.placements::keyOf)
                .filter(Objects::nonNull)
                .toList();
    }

    /** {@code skew} has a sentence for each key that is uneven. */
    Suggestion suggestion(Map<Place, String> skew, List<String> sourceNotes) {
        List<String> notes = new ArrayList<>(sourceNotes);
        List<Suggestion.Choice> choices = new ArrayList<>();
        for (Table table : schema.tables()) {
            TableRule rule = chooser.placements.ruleOf(table);
            Place key = chooser.placements.keyOf(table);
            choices.add(new Suggestion.Choice(
                    table.name(),
                    Placement.of(rule).name().toLowerCase(Locale.ROOT),
                    key == null ? null : key.name(),
                    rule == null ? List.of() : Objects.requireNonNullElse(rule.globalIndexes(), List.of()),
                    schema.rows(table),
                    schema.size(table).bytes(),
                    chooser.reasons(table),
                    key == null ? null : skew.get(key)));
            if (table.primaryKey() == null) {
                notes.add("%s has no primary key, which import needs. Add one, or --skip it.".formatted(table.name()));
            } else if (!"InnoDB".equalsIgnoreCase(table.definition().engine())) {
                notes.add("%s is not on InnoDB, which import needs. Convert it, or --skip it.".formatted(table.name()));
            }
        }
        return new Suggestion(schema.database(), chooser.mainKey(), choices, forecast(), notes);
    }

    private Suggestion.@Nullable Forecast forecast() {
        List<Usage> understood =
                workload.all().stream().filter(Usage::isUnderstood).toList();
        if (understood.isEmpty()) {
            return null;
        }
        Map<Usage, Placements.Reach> reaches = new HashMap<>();
        understood.forEach(usage -> reaches.put(usage, chooser.placements.reach(usage)));
        Predicate<Usage> stays = usage ->
                reaches.get(usage) == Placements.Reach.ONE_SHARD || reaches.get(usage) == Placements.Reach.KEYS;
        double runs = Workload.runs(understood, usage -> true);
        double time = Math.max(Double.MIN_NORMAL, seconds(understood.stream()));
        List<Suggestion.Heavy> heaviest = understood.stream()
                .filter(stays.negate())
                .sorted(Comparator.comparingDouble(usage -> -usage.digest.seconds()))
                .limit(HEAVIEST)
                .map(usage -> new Suggestion.Heavy(
                        shortened(usage.digest.shown()),
                        usage.digest.runs(),
                        usage.digest.seconds() / time,
                        Objects.requireNonNull(reaches.get(usage)).words))
                .toList();
        return new Suggestion.Forecast(
                (long) workload.runs(),
                (long) (workload.runs() - runs),
                Workload.runs(understood, stays) / runs,
                seconds(understood.stream().filter(stays)) / time,
                Workload.runs(understood, usage -> reaches.get(usage) == Placements.Reach.KEYS) / runs,
                Workload.runs(understood, usage -> reaches.get(usage) == Placements.Reach.LOOKUP) / runs,
                heaviest);
    }

    private static double seconds(Stream<Usage> usages) {
        return usages.mapToDouble(usage -> usage.digest.seconds()).sum();
    }

    /** The end has the conditions. */
    private static String shortened(String statement) {
        int[] points = statement.codePoints().toArray();
        int end = LONGEST_STATEMENT * 3 / 4;
        return points.length <= LONGEST_STATEMENT
                ? statement
                : new String(points, 0, LONGEST_STATEMENT - end) + " ... "
                        + new String(points, points.length - end, end);
    }
}

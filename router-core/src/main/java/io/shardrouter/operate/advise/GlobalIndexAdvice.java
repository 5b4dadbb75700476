package io.shardrouter.operate.advise;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Ties;
import io.shardrouter.catalog.StatementCounts;
import io.shardrouter.catalog.StatementCounts.Count;
import io.shardrouter.config.Settings;
import io.shardrouter.operate.decide.Words;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKeys;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** The indexes by which frequent or heavy statements ask every shard, and that {@code global-indexes} could name. */
final class GlobalIndexAdvice {
    private static final int MOST = 10;
    private static final long HEAVY_MICROS = 10_000_000;

    private final Schema schema;
    private final Map<Candidate, List<Count>> uses = new LinkedHashMap<>();

    private record Candidate(Table table, Index index) {}

    private GlobalIndexAdvice(Schema schema) {
        this.schema = schema;
    }

    /** The counts come longest first. */
    static List<Advice> find(List<Count> counts, Schema schema) throws SQLException {
        GlobalIndexAdvice search = new GlobalIndexAdvice(schema);
        for (Count count : counts) {
            Analysis analysis =
                    count.tier().equals(StatementCounts.ROUTE) ? null : StatementAdvice.analyze(count, schema);
            for (Candidate candidate : analysis == null
                    ? Set.<Candidate>of()
                    : NotLoaded.loading(() -> search.candidates(analysis, count))) {
                search.uses
                        .computeIfAbsent(candidate, unused -> new ArrayList<>())
                        .add(count);
            }
        }
        return search.uses.entrySet().stream()
                .filter(use -> sum(use.getValue(), Count::calls) >= StatementAdvice.FREQUENT
                        || sum(use.getValue(), Count::micros) >= HEAVY_MICROS)
                .sorted(Comparator.comparingLong(use -> -sum(use.getValue(), Count::micros)))
                .limit(MOST)
                .map(use -> search.advice(use.getKey(), use.getValue()))
                .toList();
    }

    private static long sum(List<Count> counts, ToLongFunction<Count> figure) {
        return counts.stream().mapToLong(figure).sum();
    }

    private Set<Candidate> candidates(Analysis analysis, Count count) {
        Set<Candidate> found = new LinkedHashSet<>();
        boolean joins = !count.tier().equals("scatter");
        for (Analysis.Pin pin : analysis.pins()) {
            Source source = pin.source();
            if (StatementAdvice.findsShards(pin, analysis)) {
                continue;
            }
            bestOf(source, analysis::givesValues)
                    .or(() -> bestOf(
                            source,
                            fields -> joins
                                    && fields.size() == 1
                                    && isLookedUp(fields.get(0), analysis)
                                    && !isLookedUp(source.key(), analysis)))
                    .ifPresent(found::add);
        }
        if (analysis.statement() instanceof Write.Delete) {
            analysis.traits().written().forEach(parent -> addChildren(parent, found));
        }
        return found;
    }

    /** Whether a join can take its values from a table that has conditions of its own. */
    private static boolean isLookedUp(Field field, Analysis analysis) {
        return analysis.equalities().narrowing(field).stream()
                .map(Field::source)
                .anyMatch(other -> other != field.source()
                        && other.fields().stream().anyMatch(given -> analysis.givesValues(List.of(given))));
    }

    /** Empty also where the best one is global already. */
    private Optional<Candidate> bestOf(Source source, Predicate<List<Field>> haveValues) {
        return best(
                source.table(),
                columns -> haveValues.test(columns.stream()
                        .map(name -> Objects.requireNonNull(source.field(name)))
                        .toList()));
    }

    private Optional<Candidate> best(Table table, Predicate<List<String>> haveValues) {
        GlobalKeys keys = new GlobalKeys(table.definition(), rule(table), table.expressions());
        List<Index> serving = table.indexes().stream()
                .filter(index -> {
                    List<Index.Part> needed = isUnique(table, index)
                            ? index.parts()
                            : index.parts().subList(0, 1);
                    List<String> columns = needed.stream()
                            .map(Index.Part::column)
                            .filter(Objects::nonNull)
                            .toList();
                    return columns.size() == needed.size() && keys.canBeNamed(index) && haveValues.test(columns);
                })
                .toList();
        boolean served = serving.stream().map(table::globalKey).anyMatch(key -> key != null && key.wantsIndex());
        return served
                ? Optional.empty()
                : serving.stream()
                        .min(Comparator.comparing(index -> !isUnique(table, index)))
                        .map(index -> new Candidate(table, index));
    }

    private static boolean isUnique(Table table, Index index) {
        return index.unique() && (!table.uniquePerShard() || table.globalKey(index) != null);
    }

    /** Deleting a parent searches for its children. */
    private void addChildren(Table parent, Set<Candidate> found) {
        for (ForeignKey key : new Ties(parent, schema).children()) {
            Table child = schema.table(key.table());
            if (child != null
                    && child.placement() == Placement.SHARDED
                    && !child.columns(key.columns()).contains(child.shardKey())) {
                best(child, columns -> child.columns(key.columns()).containsAll(child.columns(columns)))
                        .ifPresent(found::add);
            }
        }
    }

    private Settings.TableRule rule(Table table) {
        return Objects.requireNonNullElseGet(
                schema.rule(table.name()),
                () -> new Settings.TableRule(table.shardKey().name(), table.uniquePerShard()));
    }

    private Advice advice(Candidate candidate, List<Count> counts) {
        List<String> names =
                new ArrayList<>(Objects.requireNonNullElse(rule(candidate.table).globalIndexes(), List.of()));
        names.add(candidate.index.name());
        return new Advice(
                "global-index",
                candidate.table.name() + "." + candidate.index.name(),
                "Since yesterday, statements have asked every shard for rows by (%s) %s times, for %ss in all. Longest together: %s"
                        .formatted(
                                String.join(", ", candidate.index.columns()),
                                sum(counts, Count::calls),
                                Words.number(sum(counts, Count::micros) / 1e6),
                                counts.get(0).shape()),
                "Under tables.%s in the settings, put global-indexes: [%s]. Each row that is inserted or deleted then writes an entry too."
                        .formatted(
                                candidate.table.name(),
                                names.stream().map(GlobalIndexAdvice::inYaml).collect(Collectors.joining(", "))));
    }

    private static String inYaml(String name) {
        return name.matches("[A-Za-z_]\\w*") ? name : "'" + name.replace("'", "''") + "'";
    }
}

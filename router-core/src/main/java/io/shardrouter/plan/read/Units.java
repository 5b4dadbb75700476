package io.shardrouter.plan.read;

import io.shardrouter.backend.Column;
import io.shardrouter.plan.Block;
import io.shardrouter.plan.Field;
import io.shardrouter.plan.Filter;
import io.shardrouter.plan.Resolution;
import io.shardrouter.plan.Source;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableRef;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Divides a block's tables into {@link Unit}s, joining on the shards what can be joined there. */
final class Units {
    private final Reading reading;
    private final Locality locality;
    /** The types of derived tables' columns. */
    private final Map<Field, TableColumn> computed = new HashMap<>();

    Units(Reading reading) {
        this.reading = reading;
        this.locality = new Locality(reading);
    }

    /** Each table on its own. */
    static List<Unit> apart(Block block) {
        return block.sources().stream()
                .filter(source -> source.kind() == Source.Kind.TABLE)
                .map(source -> alone(source, source.isSharded() ? source : null))
                .toList();
    }

    /** A source that is in none of them is left to the final query. */
    List<Unit> of(Block block) throws SQLException {
        List<Unit> units = new ArrayList<>(apart(block));
        for (Source source : block.sources()) {
            Source anchor = source.kind() == Source.Kind.DERIVED ? anchorOfDerived(source) : null;
            if (anchor != null) {
                units.add(alone(source, anchor));
            }
        }
        QueryBody.Select select = block.select();
        if (units.size() < 2 || select == null) {
            return units;
        }
        Unit whole = units.size() == block.sources().size() ? whole(block, select) : null;
        if (whole != null) {
            return List.of(whole);
        }
        if (canReorder(block)) {
            // Sharded tables first: a broadcast table can join only one of the units that it is linked to.
            join(units, unit -> unit.anchor != null);
            join(units, unit -> true);
        }
        return units;
    }

    TableColumn typeOf(Field field) {
        TableColumn origin = field.origin();
        return origin != null ? origin : Objects.requireNonNull(computed.get(field));
    }

    private static Unit alone(Source source, @Nullable Source anchor) {
        return new Unit(List.of(source), List.of(source.ref()), anchor);
    }

    /** Null unless the shards can compute the derived table, and its columns' types are certain. */
    private @Nullable Source anchorOfDerived(Source source) throws SQLException {
        List<Source> anchors =
                standsAlone(source.ref()) ? locality.anchors(List.of(source), List.of(source.ref())) : List.of();
        if (anchors.isEmpty()) {
            return null;
        }
        if (source.fields().stream().anyMatch(field -> field.origin() == null)) {
            List<Column> columns =
                    reading.describe("SELECT *" + alone(source, null).fromSql(reading));
            for (int i = 0; i < columns.size(); i++) {
                Field field = source.fields().get(i);
                TableColumn type = field.origin() != null ? field.origin() : ColumnTypes.holding(columns.get(i));
                if (type == null || reading.hasHiddenDigits(field)) {
                    return null;
                }
                computed.put(field, type);
            }
        }
        return anchors.get(0);
    }

    private boolean standsAlone(Node part) {
        Resolution.Reach reach = reading.resolution().reach(part);
        return reach.movable() && reach.outer().isEmpty() && reading.isStable(part);
    }

    /** The FROM clause as it is written, outer joins and all. */
    private @Nullable Unit whole(Block block, QueryBody.Select select) {
        for (TableRef ref : select.from()) {
            if (!standsAlone(ref)) {
                return null;
            }
        }
        // A product would move more rows than its tables have.
        Set<Source> linked = new HashSet<>(block.sources().subList(0, 1));
        for (int round = 0; round < block.sources().size(); round++) {
            for (Filter filter : block.filters()) {
                for (List<Field> pair : reading.analysis().equalities().equated(filter)) {
                    List<Source> ends = pair.stream().map(Field::source).toList();
                    if (block.sources().containsAll(ends) && ends.stream().anyMatch(linked::contains)) {
                        linked.addAll(ends);
                    }
                }
            }
        }
        return linked.size() == block.sources().size() ? located(block.sources(), select.from()) : null;
    }

    /** Null if no one place has the rows that belong together. */
    private @Nullable Unit located(List<Source> sources, List<TableRef> from) {
        if (locality.sourcesWithin(from).stream().noneMatch(Source::isSharded)) {
            return new Unit(sources, from, null);
        }
        Unit draft = new Unit(sources, from, null);
        List<Node> roots = new ArrayList<>(from);
        for (Filter filter : draft.block.filters()) {
            Expr condition = filter.condition();
            if (condition != null
                    && Conditions.dropsRows(filter)
                    && !Reading.hasSubquery(condition)
                    && draft.covers(condition, reading)) {
                roots.add(condition);
            }
        }
        List<Source> anchors = locality.anchors(
                sources.stream().filter(source -> !source.nullable()).toList(), roots);
        return anchors.isEmpty() ? null : new Unit(sources, from, anchors.get(0));
    }

    private static boolean canReorder(Block block) {
        return block.filters().stream().allMatch(filter -> filter.condition() != null)
                && Nodes.all(block.node(), TableRef.Join.class).stream().noneMatch(TableRef.Join::natural)
                && block.sources().stream()
                        .noneMatch(source -> source.kind() == Source.Kind.JSON_TABLE
                                || (source.ref() instanceof TableRef.Derived derived && derived.lateral()));
    }

    private void join(List<Unit> units, Predicate<Unit> eligible) {
        List<List<Field>> pairs = units.get(0).block.filters().stream()
                .filter(Conditions::dropsRows)
                .flatMap(filter -> reading.analysis().equalities().equated(filter).stream())
                .toList();
        for (int before = Integer.MAX_VALUE; units.size() < before; ) {
            before = units.size();
            for (List<Field> pair : pairs) {
                Unit left = holding(units, pair.get(0));
                Unit right = holding(units, pair.get(1));
                if (left != null
                        && right != null
                        && left != right
                        && eligible.test(left)
                        && eligible.test(right)
                        && !multiplies(left, pair.get(0), right)
                        && !multiplies(right, pair.get(1), left)) {
                    Unit joined = located(concat(left.sources, right.sources), concat(left.from, right.from));
                    if (joined != null) {
                        units.set(units.indexOf(left), joined);
                        units.remove(right);
                    }
                }
            }
        }
    }

    /** Whether joining a broadcast table by this field could make more rows to move. */
    private static boolean multiplies(Unit unit, Field field, Unit other) {
        return unit.anchor == null && other.anchor != null && !Indexes.isUnique(field);
    }

    private static @Nullable Unit holding(List<Unit> units, Field field) {
        return units.stream()
                .filter(unit -> unit.has(field) && !unit.isNullable())
                .findFirst()
                .orElse(null);
    }

    private static <T> List<T> concat(List<T> left, List<T> right) {
        return Stream.concat(left.stream(), right.stream()).toList();
    }
}

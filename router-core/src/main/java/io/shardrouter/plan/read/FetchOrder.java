package io.shardrouter.plan.read;

import io.shardrouter.plan.Field;
import io.shardrouter.sql.ast.Expr;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Orders the fetches so that few rows move: each can be narrowed by the keys that earlier ones have brought. It goes by
 * the schema alone. Tables that others refer to are taken to be the smaller ones.
 */
final class FetchOrder {
    private final Reading reading;
    private final @Nullable Unit paged;
    private final List<Link> links = new ArrayList<>();
    private final Set<Unit> pinpointed = new HashSet<>();
    private final Set<Unit> narrowed = new HashSet<>();

    /** Only those rows of {@code to} matter whose {@code field} is among the values of {@code key}. */
    record Link(Unit from, Field key, Unit to, Field field) {
        boolean refersToUnique() {
            return Indexes.isUnique(field) && !Indexes.isUnique(key);
        }
    }

    /** Of the {@code paged} unit, only the first rows are tried. */
    FetchOrder(Reading reading, List<Unit> units, @Nullable Unit paged) {
        this.paged = paged;
        this.reading = reading;
        for (Unit to : units) {
            for (Field field : to.carried) {
                // A condition in WHERE would also drop the rows that the unit's own outer joins make up.
                if (to.top.isEmpty() && !(to.isJoin() && field.source().nullable())) {
                    findLinks(to, field, units);
                }
            }
        }
    }

    private void findLinks(Unit to, Field field, List<Unit> units) {
        for (Field key : reading.analysis().equalities().narrowing(field)) {
            for (Unit from : units) {
                if (from != to
                        && from.carried.contains(key)
                        && (from.grouping == null || from.grouping.exact.contains(key))) {
                    links.add(new Link(from, key, to, field));
                }
            }
        }
    }

    List<Link> linksTo(Unit unit) {
        return links.stream().filter(link -> link.to() == unit).toList();
    }

    /** How many of the unit's columns refer to other units' unique keys. */
    private long references(Unit unit) {
        return links.stream()
                .filter(link -> link.from() == unit && link.refersToUnique())
                .map(Link::key)
                .distinct()
                .count();
    }

    List<Unit> sorted(List<Unit> units) {
        List<Unit> open = new ArrayList<>(units);
        List<Unit> done = new ArrayList<>();
        while (!open.isEmpty()) {
            Unit next = open.stream()
                    .filter(unit -> unit.bounds.stream().allMatch(bound -> bound.isReady(open)))
                    .min(Comparator.comparingLong(unit -> cost(unit, open)))
                    .orElseThrow();
            if (isPinpointed(next) || next == paged) {
                pinpointed.add(next);
            }
            if (isNarrowed(next)) {
                narrowed.add(next);
            }
            open.remove(next);
            done.add(next);
        }
        return done;
    }

    private long cost(Unit unit, List<Unit> open) {
        if (isPinpointed(unit)) {
            return 0;
        }
        if (unit == paged) {
            return 2;
        }
        if (linksTo(unit).stream().noneMatch(link -> open.contains(link.from()))) {
            // Waiting would gain it nothing.
            return 1;
        }
        if (links.stream().noneMatch(link -> link.from() == unit && open.contains(link.to()))) {
            // Nobody waits for its keys.
            return 2000;
        }
        return isNarrowed(unit) ? 100 + references(unit) : 1000 - references(unit);
    }

    /** Whether it is expected to have a handful of rows. */
    private boolean isPinpointed(Unit unit) {
        return !unit.top.isEmpty()
                || unit.absorbed.stream().anyMatch(this::namesKeys)
                || linksTo(unit).stream()
                        .anyMatch(link -> pinpointed.contains(link.from()) && Indexes.finds(link.field()));
    }

    private boolean isNarrowed(Unit unit) {
        return unit.isFiltered() || linksTo(unit).stream().anyMatch(link -> narrowed.contains(link.from()));
    }

    private boolean namesKeys(Expr condition) {
        Expr operand = null;
        if (condition instanceof Expr.InList in && !in.negated()) {
            operand = in.operand();
        } else if (condition instanceof Expr.Comparison equal
                && equal.operator() == Expr.Comparison.Operator.EQUAL
                && reading.resolution().reach(equal).outer().size() == 1) {
            operand = equal.left() instanceof Expr.ColumnRef ? equal.left() : equal.right();
        }
        Field field = operand == null ? null : reading.resolution().field(operand);
        return field != null
                && !field.source().isBroadcast()
                && (Indexes.isUnique(field)
                        || (field.source().isSharded() && field.source().key() == field));
    }
}

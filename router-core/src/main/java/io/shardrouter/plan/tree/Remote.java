package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.schema.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One query on some locations, all at once. Its rows are theirs, one location after the other.
 *
 * @param head where the query can be narrowed, it ends with a {@code WHERE} clause
 * @param tail the rest, up to the locking clauses
 * @param byServer null unless a union is sure to pass its values on as they are
 */
public record Remote(
        Targets targets,
        SlottedSql head,
        SlottedSql tail,
        SlottedSql locks,
        @Nullable ByServer byServer) implements Operator {
    public Remote(Targets targets, SlottedSql head, SlottedSql tail, SlottedSql locks) {
        this(targets, head, tail, locks, null);
    }

    public Remote with(@Nullable ByServer united) {
        return new Remote(targets, head, tail, locks, united);
    }

    public Remote followedBy(SlottedSql clauses) {
        return new Remote(targets, head, tail.followedBy(clauses), locks, byServer);
    }

    public Bound bind(Bindings bindings) {
        return new Bound(
                targets.locations(bindings),
                head.bind(bindings),
                tail.followedBy(locks).bind(bindings));
    }

    /** With the values of one execution. Each of the conditions that its methods take starts with {@code AND}. */
    public record Bound(List<? extends Location> locations, SqlTemplate head, SqlTemplate tail) {
        public Leg leg(Location location, String conditions) {
            return new Leg(location, head.at(location) + conditions + tail.at(location));
        }

        public List<Leg> legs(String conditions) {
            List<Leg> legs = new ArrayList<>(locations.size());
            for (Location location : locations) {
                legs.add(leg(location, conditions));
            }
            return legs;
        }
    }

    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public boolean asksOnce() {
        return true;
    }

    @Override
    public Step step(Bindings bindings) {
        return step("scatter", "", bindings);
    }

    Step step(String name, String conditions, Bindings bindings) {
        Bound bound = bind(bindings);
        return Step.at(
                name,
                bound.locations,
                bound.leg(bindings.layout().home(), conditions).sql());
    }
}

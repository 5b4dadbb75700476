package io.shardrouter.plan;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.GivenId;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Traits;
import io.shardrouter.analyze.WriteShape;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Write;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Decides whether one location can do a write. */
public final class WriteRouter {
    private WriteRouter() {}

    static Plan plan(Analysis analysis, Bindings bindings) {
        WriteShape write = analysis.writeShape();
        InsertShape insert = write.insert();
        Plan plan = null;
        if (write.touchesTies() || write.isChecked()) {
            plan = insert == null || write.parentsByKey().isEmpty() ? null : besideParents(insert, analysis, bindings);
        } else if (write.onlyShards() && analysis.statement() instanceof Write.Insert) {
            plan = insert == null ? null : planInsert(insert, analysis, bindings);
        } else if (write.onlyShards() || write.onlyHome()) {
            plan = planByConditions(analysis, bindings);
        }
        return plan != null ? plan : new Plan.SpreadWrite(analysis, bindings);
    }

    private static @Nullable Plan planByConditions(Analysis analysis, Bindings bindings) {
        Plan.Route route = Planner.route(analysis, bindings);
        if (route == null) {
            return null;
        }
        if (route.location() == null) {
            return new Plan.Route(analysis, bindings, bindings.layout().home(), OptionalLong.empty());
        }
        if (analysis.writeShape().onlyHome()) {
            return route.location() instanceof Location.Home ? route : null;
        }
        return analysis.writeShape().assignsKeyOrId() ? withAssignments(route) : route;
    }

    /** An ORM restates the key, which is fine as long as the row stays on its shard. */
    private static @Nullable Plan withAssignments(Plan.Route byConditions) {
        Analysis analysis = byConditions.analysis();
        Bindings bindings = byConditions.bindings();
        Plan.Route route = byConditions;
        Table numbered = null;
        long floor = 0;
        for (WriteShape.KeyAssignment assignment : analysis.writeShape().keyAssignments()) {
            if (assignment.table().isShardKey(assignment.column())) {
                OptionalLong hash = hashOf(assignment.value(), assignment.table(), analysis, bindings);
                if (hash.isEmpty()
                        || !bindings.layout().shards().shardOf(hash.getAsLong()).equals(route.location())) {
                    return null;
                }
                if (hash.equals(byConditions.keyHash())) {
                    // Its rows have that value already, so it is no new id either.
                    continue;
                }
                route = new Plan.Route(analysis, bindings, route.location(), OptionalLong.empty());
            }
            if (assignment.column().autoIncrement()) {
                Value value = bindings.tokens().value(assignment.value(), bindings.parameters());
                GivenId id = GivenId.of(value, assignment.column(), true);
                if (id.kind() == GivenId.Kind.UNSURE || (numbered != null && numbered != assignment.table())) {
                    return null;
                }
                numbered = assignment.table();
                floor = GivenId.higher(floor, id.floor());
            }
        }
        return numbered == null || floor == 0 ? route : new Plan.Numbered(route, numbered, floor);
    }

    private static @Nullable Plan planInsert(InsertShape shape, Analysis analysis, Bindings bindings) {
        List<List<Expr>> rows = shape.rows();
        if (rows.isEmpty()
                || !shape.upsertStaysInPlace()
                || analysis.needsHome()
                || analysis.traits().storedFunctions()) {
            return null;
        }
        Table table = shape.table();
        long floor = 0;
        if (table.autoIncrement() != null) {
            for (int i = 0; i < rows.size(); i++) {
                GivenId id = shape.idOf(rows.get(i), bindings);
                if (id.kind() == GivenId.Kind.GENERATED && rows.size() == 1) {
                    return planGenerated(shape, analysis, bindings);
                }
                if (id.kind() != GivenId.Kind.EXPLICIT
                        || table.globalKeys().stream().anyMatch(GlobalKey::unique)) {
                    return null;
                }
                floor = GivenId.higher(floor, id.floor());
            }
        }
        Plan.Route route = routeByKeys(shape, analysis, bindings);
        return route == null || floor == 0 ? route : new Plan.Numbered(route, table, floor);
    }

    private static @Nullable Plan besideParents(InsertShape shape, Analysis analysis, Bindings bindings) {
        if (!(planInsert(shape, analysis, bindings) instanceof Plan.Route route)) {
            return null;
        }
        ParentCheck check = ParentCheck.of(analysis, bindings, Objects.requireNonNull(route.location()));
        return check == null ? null : new Plan.Route(analysis, bindings, route.location(), route.keyHash(), 0, check);
    }

    private static @Nullable Plan planGenerated(InsertShape shape, Analysis analysis, Bindings bindings) {
        if (shape.valuesReadGivenId()) {
            return null;
        }
        if (shape.table().shardKey().autoIncrement()) {
            Plan.Route unplaced = new Plan.Route(analysis, bindings, null, OptionalLong.empty());
            return analysis.pins().length == 1 ? new Plan.Numbered(unplaced, shape.table(), 0) : null;
        }
        Plan.Route route = routeByKeys(shape, analysis, bindings);
        return route == null ? null : new Plan.Numbered(route, shape.table(), 0);
    }

    private static Plan.@Nullable Route routeByKeys(InsertShape shape, Analysis analysis, Bindings bindings) {
        ShardMap map = bindings.layout().shards();
        OptionalLong sole = keyHashOf(shape, shape.rows().get(0), analysis, bindings);
        if (sole.isEmpty()) {
            return null;
        }
        Shard shard = map.shardOf(sole.getAsLong());
        for (int i = 1; i < shape.rows().size(); i++) {
            OptionalLong hash = keyHashOf(shape, shape.rows().get(i), analysis, bindings);
            if (hash.isEmpty() || !map.shardOf(hash.getAsLong()).equals(shard)) {
                return null;
            }
            sole = hash.equals(sole) ? sole : OptionalLong.empty();
        }
        Analysis.Pin[] pins = analysis.pins();
        // The first is the target, and the others are in subqueries.
        for (int i = 1; i < pins.length; i++) {
            if (!analysis.shards(pins[i].source(), bindings).stream().allMatch(shard::equals)) {
                return null;
            }
            sole = OptionalLong.empty();
        }
        return new Plan.Route(analysis, bindings, shard, sole);
    }

    /** The hash of the key that a row of values would store; empty if only MySQL can tell. */
    public static OptionalLong keyHashOf(InsertShape shape, List<Expr> row, Analysis analysis, Bindings bindings) {
        return hashOf(shape.keyAt() < 0 ? null : row.get(shape.keyAt()), shape.table(), analysis, bindings);
    }

    /** The same for any value given to a table's key; null stands for none. */
    public static OptionalLong hashOf(@Nullable Expr value, Table table, Analysis analysis, Bindings bindings) {
        if (value == null || value instanceof Expr.Default) {
            return table.hasher().forInsert(defaultOf(table.shardKey()));
        }
        Traits traits = analysis.traits();
        boolean changesMeanwhile = value instanceof Expr.UserVariable
                ? !traits.assignedVariables().isEmpty()
                : value instanceof Expr.Call && traits.setsLastInsertId();
        return changesMeanwhile ? OptionalLong.empty() : table.hasher().forInsert(bindings.keyValue(value, table));
    }

    private static Value defaultOf(TableColumn key) {
        String value = key.defaultValue();
        if (value == null) {
            return Value.NULL;
        }
        // information_schema shows characters that utf8mb3 lacks as question marks.
        return key.defaultIsExpression() || key.isBinary() || value.contains("?")
                ? Value.UNKNOWN
                : new Value.Text(value);
    }

    static InsertId insertIdOf(Plan.Route route) {
        WriteShape write = route.analysis().writeShape();
        InsertShape insert = write.insert();
        if (!write.onlyHome() || !(route.analysis().statement() instanceof Write.Insert statement)) {
            return InsertId.NOT_GENERATED;
        }
        if (insert == null || insert.table().isView()) {
            return InsertId.UNSURE;
        }
        if (insert.table().autoIncrement() == null) {
            return InsertId.NOT_GENERATED;
        }
        if (insert.idAt() < 0) {
            return statement.onDuplicate().isEmpty() ? InsertId.GENERATED : InsertId.UNSURE;
        }
        int generated = 0;
        int explicit = 0;
        for (List<Expr> row : insert.rows()) {
            GivenId.Kind kind = insert.idOf(row, route.bindings()).kind();
            generated += kind == GivenId.Kind.GENERATED ? 1 : 0;
            explicit += kind == GivenId.Kind.EXPLICIT ? 1 : 0;
        }
        int rows = insert.rows().size();
        if (explicit > 0 && explicit == rows) {
            return InsertId.NOT_GENERATED;
        }
        boolean sure = generated > 0 && statement.onDuplicate().isEmpty() && (generated == rows || !statement.ignore());
        return sure ? InsertId.GENERATED : InsertId.UNSURE;
    }
}

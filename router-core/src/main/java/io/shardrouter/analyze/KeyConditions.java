package io.shardrouter.analyze;

import io.shardrouter.analyze.KeyConstraint.Nulls;
import io.shardrouter.sql.ast.Expr;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a {@link KeyConstraint} off the conditions on some fields. Nothing under a negation counts. */
final class KeyConditions {
    /** The fields that count, each with the field of the constrained source that it narrows. */
    private final Map<Field, Field> fields;

    private final Resolution resolution;
    private final Traits traits;
    private final Nulls nullSafe;

    private KeyConditions(Map<Field, Field> fields, Resolution resolution, Traits traits, Nulls nullSafe) {
        this.fields = fields;
        this.resolution = resolution;
        this.traits = traits;
        this.nullSafe = nullSafe;
    }

    /** For some fields of one source. */
    static KeyConstraint of(Collection<Field> own, Resolution resolution, Equalities equalities, Traits traits) {
        Map<Field, Field> themselves = new HashMap<>();
        own.forEach(field -> themselves.put(field, field));
        Source source = own.iterator().next().source();
        List<KeyConstraint> parts = new ArrayList<>();
        for (Filter filter : source.block().filters) {
            Nulls nullSafe = filter.extended().contains(source) ? Nulls.ANYTHING : Nulls.NULL_KEYS;
            parts.add(new KeyConditions(themselves, resolution, traits, nullSafe).read(filter, source));
        }
        for (Field field : own) {
            // One by one, since two links need not lead to the same row.
            for (Field other : equalities.narrowing(field)) {
                KeyConditions linked = new KeyConditions(Map.of(other, field), resolution, traits, Nulls.ANYTHING);
                for (Filter filter :
                        other == field ? List.<Filter>of() : other.source().block().filters) {
                    parts.add(linked.read(filter, other.source()));
                }
            }
        }
        return all(parts);
    }

    private KeyConstraint read(Filter filter, Source target) {
        return filter.condition() != null && filter.targets().contains(target)
                ? read(filter.condition())
                : KeyConstraint.none();
    }

    private static KeyConstraint all(List<KeyConstraint> parts) {
        List<KeyConstraint> telling = parts.stream()
                .filter(part ->
                        !(part instanceof KeyConstraint.All all && all.parts().isEmpty()))
                .toList();
        return telling.size() == 1 ? telling.get(0) : new KeyConstraint.All(telling);
    }

    private KeyConstraint read(Expr condition) {
        Expr expr = condition.unwrapped();
        if (expr instanceof Expr.Logical logical && logical.operator() != Expr.Logical.Operator.XOR) {
            List<KeyConstraint> parts =
                    logical.operands().stream().map(this::read).toList();
            if (logical.operator() == Expr.Logical.Operator.AND) {
                return all(parts);
            }
            return parts.contains(KeyConstraint.none()) ? KeyConstraint.none() : new KeyConstraint.Any(parts);
        }
        if (expr instanceof Expr.Comparison comparison) {
            Nulls nulls = switch (comparison.operator()) {
                case EQUAL -> Nulls.NOTHING;
                case NULL_SAFE_EQUAL -> nullSafe;
                default -> null;
            };
            return nulls == null
                    ? KeyConstraint.none()
                    : all(List.of(
                            oneOf(comparison.left(), List.of(comparison.right()), nulls),
                            oneOf(comparison.right(), List.of(comparison.left()), nulls)));
        }
        if (expr instanceof Expr.InList in && !in.negated()) {
            return oneOf(in.operand(), in.items(), Nulls.NOTHING);
        }
        if (expr instanceof Expr.Is is && is.test() == Expr.Is.Test.NULL && !is.negated()) {
            return oneOf(is.operand(), List.of(), nullSafe);
        }
        return KeyConstraint.none();
    }

    /** The operand may be a row, of which fields are items. */
    private KeyConstraint oneOf(Expr operand, List<Expr> candidates, Nulls nulls) {
        List<Expr> operands = Equalities.items(operand);
        List<KeyConstraint.OneOf> columns = new ArrayList<>(1);
        for (int at = 0; at < operands.size(); at++) {
            Field given = resolution.field(operands.get(at));
            Field field = given == null ? null : fields.get(given);
            List<Expr> values = field == null ? null : constantsAt(at, candidates, operands.size());
            if (field != null && values != null) {
                columns.add(new KeyConstraint.OneOf(field, values, nulls));
            }
        }
        if (fields.size() == 1 || columns.size() < 2 || candidates.size() < 2) {
            return all(List.copyOf(columns));
        }
        List<KeyConstraint> rows = new ArrayList<>();
        for (int row = 0; row < candidates.size(); row++) {
            List<KeyConstraint> items = new ArrayList<>();
            for (KeyConstraint.OneOf column : columns) {
                items.add(new KeyConstraint.OneOf(
                        column.field(), List.of(column.values().get(row)), nulls));
            }
            rows.add(all(items));
        }
        return new KeyConstraint.Any(rows);
    }

    /** Null unless each row has a constant at this place. */
    private @Nullable List<Expr> constantsAt(int at, List<Expr> rows, int width) {
        List<Expr> values = new ArrayList<>();
        for (Expr row : rows) {
            List<Expr> items = Equalities.items(row);
            if (items.size() != width || !isConstant(items.get(at).unwrapped())) {
                return null;
            }
            values.add(items.get(at).unwrapped());
        }
        return values;
    }

    private boolean isConstant(Expr expr) {
        if (expr instanceof Expr.Unary signed) {
            return isConstant(signed.operand().unwrapped());
        }
        if (expr instanceof Expr.Call call) {
            return call.name().equals("LAST_INSERT_ID") && call.arguments().isEmpty();
        }
        if (expr instanceof Expr.UserVariable) {
            return traits.assignedVariables().isEmpty();
        }
        return expr instanceof Expr.Literal || expr instanceof Expr.Marker;
    }
}

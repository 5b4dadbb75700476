package io.shardrouter.plan.read;

import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.KeyLookup;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the indexes of a field's table say about it. */
final class Indexes {
    private Indexes() {}

    static boolean isUnique(Field field) {
        return leading(field).anyMatch(index -> index.unique() && index.parts().size() == 1);
    }

    static boolean isShardKey(Field field) {
        return field.source().isSharded() && field.source().key() == field;
    }

    /** Of a field with this type, by the values of that type at {@code column} of earlier rows. */
    static KeyLookup lookup(Field field, TableColumn type, int column, TableColumn valueType, String label) {
        // Strings that differ can be equal, and would fetch their rows once in each batch.
        boolean batches = finds(field) && !type.isText();
        return new KeyLookup(
                column,
                valueType,
                field.sql(),
                isShardKey(field) ? field.source().table().hasher() : null,
                globally(field),
                batches,
                label);
    }

    private static KeyLookup.@Nullable Indexed globally(Field field) {
        if (!field.source().isSharded() || isShardKey(field)) {
            return null;
        }
        return field.source().table().globalKeys().stream()
                .filter(key -> key.publicIndex() != null
                        && (!key.unique() || key.parts().size() == 1)
                        && Objects.equals(key.parts().get(0).column(), field.column()))
                .findFirst()
                .map(key -> new KeyLookup.Indexed(field.source(), key))
                .orElse(null);
    }

    /** The field that a condition gives some values for, by {@code =} or {@code IN}; or null. */
    static @Nullable Field fieldWithValues(Expr condition, Resolution resolution) {
        if (condition instanceof Expr.InList in && !in.negated()) {
            return resolution.field(in.operand());
        }
        return condition instanceof Expr.Comparison equal
                        && equal.operator() == Expr.Comparison.Operator.EQUAL
                        && resolution.reach(equal).outer().size() == 1
                ? resolution.field(equal.left() instanceof Expr.ColumnRef ? equal.left() : equal.right())
                : null;
    }

    static boolean finds(Field field) {
        return leading(field).findAny().isPresent();
    }

    /** The fields of a source's primary key; none if it has no such key of whole, short columns. */
    static List<Field> primaryKey(Source source) {
        Index key = source.kind() == Source.Kind.TABLE ? source.table().primaryKey() : null;
        if (key == null) {
            return List.of();
        }
        List<Field> fields = key.columns().stream()
                .map(name -> Objects.requireNonNull(source.field(name)))
                .toList();
        boolean whole = fields.stream()
                .allMatch(field ->
                        key.covers(field.name()) && ColumnTypes.isShort(Objects.requireNonNull(field.column())));
        return whole ? fields : List.of();
    }

    private static Stream<Index> leading(Field field) {
        Field inner = field.passedOn();
        if (inner != null) {
            return leading(inner);
        }
        return field.column() == null
                ? Stream.empty()
                : field.source().table().indexes().stream()
                        .filter(index -> index.type().equals("BTREE")
                                && field.name()
                                        .equalsIgnoreCase(index.parts().get(0).column()));
    }
}

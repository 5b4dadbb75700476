package io.shardrouter.analyze;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Write;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Proves that a statement of a stored program keeps to the rows of one value.
 *
 * @param keyTypes gives the type of a variable that has the value, and null for any other expression
 */
record KeyedStatement(Analysis analysis, Function<Expr, @Nullable TableColumn> keyTypes, ShardValue value) {
    /** For a sharded source. {@code strict} is the program's {@code sql_mode}. */
    boolean confines(Source source, boolean strict) {
        if (!(source.block().node() instanceof Write.Insert insert)) {
            return isFiltered(source);
        }
        InsertShape shape = analysis.writeShape().insert();
        if (shape == null || shape.keyAt() < 0) {
            return false;
        }
        TableColumn key = source.table().shardKey();
        value.isStoredIn(key, strict && !insert.ignore());
        Query query = insert.query();
        if (query == null) {
            return shape.rows().stream().allMatch(row -> isVariable(row.get(shape.keyAt()), key));
        }
        List<Output> given = analysis.resolution().relation(query).outputsAt(shape.keyAt());
        return !given.isEmpty()
                && given.stream()
                        .allMatch(output ->
                                (output.expr() != null && !output.block().rollup() && isVariable(output.expr(), key))
                                        || isKeyOfRow(output, key));
    }

    /** Whether an argument is the value, for a parameter of this type. */
    boolean passes(Expr argument, TableColumn type) {
        TableColumn own = keyTypes.apply(argument);
        if (own != null && ProgramKey.comparable(own, type)) {
            value.isStoredIn(type, true);
            return true;
        }
        Field field = analysis.resolution().field(argument);
        return field != null && isKey(field, type) && !field.source().block().grouped();
    }

    private boolean isFiltered(Source source) {
        return Arrays.stream(analysis.pins())
                .anyMatch(pin -> pin.source() == source
                        && implies(pin.constraint(), source.table().shardKey()));
    }

    /** {@code <=>} does not count, so that a NULL finds nothing on any shard. */
    private boolean implies(KeyConstraint constraint, TableColumn key) {
        if (constraint instanceof KeyConstraint.OneOf equal) {
            return equal.nulls() == KeyConstraint.Nulls.NOTHING
                    && !equal.values().isEmpty()
                    && equal.values().stream().allMatch(expr -> isVariable(expr, key));
        }
        return constraint instanceof KeyConstraint.All all
                ? all.parts().stream().anyMatch(part -> implies(part, key))
                : ((KeyConstraint.Any) constraint).parts().stream().allMatch(part -> implies(part, key));
    }

    private boolean isVariable(Expr expr, TableColumn key) {
        TableColumn type = keyTypes.apply(expr);
        return type != null && ProgramKey.comparable(type, key);
    }

    /** An aggregate without groups makes a row of nothing. */
    private boolean isKeyOfRow(Output output, TableColumn into) {
        Block block = output.block();
        Field field = output.field();
        return field != null
                && isKey(field, into)
                && !block.rollup()
                && (!block.grouped() || !block.groupBy().isEmpty());
    }

    private boolean isKey(Field field, TableColumn into) {
        Source source = field.source();
        return source.isSharded()
                && field == source.key()
                && !source.nullable()
                && isFiltered(source)
                && ProgramKey.holds(into, source.table().shardKey());
    }
}

package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Bindings;
import io.shardrouter.plan.SqlTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** SQL with slots for the values of one execution, and for the schema of one location. */
public final class SlottedSql {
    public static final SlottedSql EMPTY = new SlottedSql(List.of());

    private final List<Piece> pieces;

    /** Text, a slot, or the schema. */
    sealed interface Piece {}

    record Text(String sql) implements Piece {}

    record Slot(Function<Bindings, String> value) implements Piece {}

    record SchemaName() implements Piece {}

    SlottedSql(List<Piece> pieces) {
        this.pieces = List.copyOf(pieces);
    }

    public SlottedSql followedBy(SlottedSql more) {
        return new SlottedSql(
                Stream.concat(pieces.stream(), more.pieces.stream()).toList());
    }

    /** Of its text, without what fills the slots. */
    public long length() {
        return pieces.stream()
                .mapToLong(piece -> piece instanceof Text text ? text.sql().length() : 0)
                .sum();
    }

    public SqlTemplate bind(Bindings bindings) {
        List<String> betweenSchemas = new ArrayList<>(3);
        StringBuilder sql = new StringBuilder();
        for (Piece piece : pieces) {
            if (piece instanceof Text text) {
                sql.append(text.sql());
            } else if (piece instanceof Slot slot) {
                sql.append(slot.value().apply(bindings));
            } else {
                betweenSchemas.add(sql.toString());
                sql.setLength(0);
            }
        }
        betweenSchemas.add(sql.toString());
        return SqlTemplate.between(betweenSchemas);
    }

    /** For home's tables, or for none. */
    public String text(Bindings bindings) {
        return bind(bindings).at(bindings.layout().home());
    }
}

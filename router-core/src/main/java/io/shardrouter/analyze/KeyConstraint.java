package io.shardrouter.analyze;

import io.shardrouter.schema.Table;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What a statement's conditions say about the keys of one sharded source, with the values left open. */
public sealed interface KeyConstraint {
    static KeyConstraint none() {
        return new All(List.of());
    }

    /** For a constraint on the shard key: the places in the shard map of the shards that can have matching rows. */
    BitSet shards(Table table, Bindings bindings);

    /** Every matching row has the values of one of these. Past {@code most} of them, conditions are left out. */
    List<Map<Field, Given>> alternatives(int most);

    /** A value that a field must equal. {@code findsNull}: if it is NULL, rows can match all the same. */
    record Given(Expr value, boolean findsNull) {}

    /** An expression that every matching key equals, or null. */
    default @Nullable Expr soleKey() {
        return null;
    }

    /** What comparing a key with NULL finds. */
    enum Nulls {
        NOTHING,
        NULL_KEYS,
        /** Also rows that an outer join makes up, which exist only as long as no shard has a match. */
        ANYTHING
    }

    /** The field equals one of the values; with none, it is NULL. */
    record OneOf(Field field, List<Expr> values, Nulls nulls) implements KeyConstraint {
        @Override
        public List<Map<Field, Given>> alternatives(int most) {
            return values.isEmpty() || values.size() > most
                    ? List.of(Map.of())
                    : values.stream()
                            .map(value -> Map.of(field, new Given(value, nulls != Nulls.NOTHING)))
                            .toList();
        }

        @Override
        public BitSet shards(Table table, Bindings bindings) {
            BitSet shards = new BitSet();
            for (int i = 0; i < Math.max(1, values.size()); i++) {
                Value value = values.isEmpty() ? Value.NULL : bindings.keyValue(values.get(i), table);
                boolean isNull = value instanceof Value.Null;
                if (isNull && nulls == Nulls.NOTHING) {
                    continue;
                }
                OptionalLong hash = table.hasher().forLookup(value);
                if (hash.isEmpty() || (isNull && nulls == Nulls.ANYTHING)) {
                    return none().shards(table, bindings);
                }
                shards.set(bindings.layout().shards().indexOf(hash.getAsLong()));
            }
            return shards;
        }

        @Override
        public @Nullable Expr soleKey() {
            return values.size() == 1 ? values.get(0) : null;
        }
    }

    record All(List<KeyConstraint> parts) implements KeyConstraint {
        @Override
        public List<Map<Field, Given>> alternatives(int most) {
            List<Map<Field, Given>> all = List.of(Map.of());
            for (KeyConstraint part : parts) {
                List<Map<Field, Given>> own = part.alternatives(most);
                if (all.size() * own.size() <= most) {
                    all = all.stream()
                            .flatMap(earlier -> own.stream().map(more -> both(earlier, more)))
                            .toList();
                }
            }
            return all;
        }

        private static Map<Field, Given> both(Map<Field, Given> earlier, Map<Field, Given> more) {
            Map<Field, Given> both = new HashMap<>(more);
            both.putAll(earlier);
            return both;
        }

        @Override
        public BitSet shards(Table table, Bindings bindings) {
            BitSet shards = new BitSet();
            shards.set(0, bindings.layout().shards().shards().size());
            parts.forEach(part -> shards.and(part.shards(table, bindings)));
            return shards;
        }

        @Override
        public @Nullable Expr soleKey() {
            return parts.stream()
                    .map(KeyConstraint::soleKey)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
        }
    }

    record Any(List<KeyConstraint> parts) implements KeyConstraint {
        @Override
        public List<Map<Field, Given>> alternatives(int most) {
            List<Map<Field, Given>> any = new ArrayList<>();
            for (KeyConstraint part : parts) {
                any.addAll(part.alternatives(most));
                if (any.size() > most) {
                    return List.of(Map.of());
                }
            }
            return any;
        }

        @Override
        public BitSet shards(Table table, Bindings bindings) {
            BitSet shards = new BitSet();
            parts.forEach(part -> shards.or(part.shards(table, bindings)));
            return shards;
        }
    }
}

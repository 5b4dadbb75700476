package io.shardrouter.analyze;

import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.KeyPart;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a statement's conditions say about one sharded source, as far as global indexes can tell where its rows lie. Every
 * row that matters meets one of the terms.
 */
public record IndexSearch(Source source, List<Term> terms) {
    /** For more values than this, asking every shard is as good. */
    public static final int MOST_TERMS = 1000;

    /**
     * Values for the first parts of a key: all those of a unique one.
     *
     * @param key has a public index; null stands for the shard key
     */
    public record Term(@Nullable GlobalKey key, List<KeyConstraint.Given> values) {
        public boolean findsOneRow() {
            return key != null && key.unique();
        }
    }

    /** Null if some rows may lie anywhere, or if the shard key says as much. */
    static @Nullable IndexSearch of(Source source, Resolution resolution, Equalities equalities, Traits traits) {
        List<GlobalKey> keys = source.table().globalKeys().stream()
                .filter(key -> key.publicIndex() != null)
                .toList();
        if (keys.isEmpty()) {
            return null;
        }
        Set<Field> fields = new LinkedHashSet<>(List.of(source.key()));
        keys.forEach(key -> fields.addAll(leadingFields(key, source)));
        Set<Term> terms = new LinkedHashSet<>();
        for (Map<Field, KeyConstraint.Given> given :
                KeyConditions.of(fields, resolution, equalities, traits).alternatives(MOST_TERMS)) {
            Term best = bestTerm(source, keys, given);
            if (best == null) {
                return null;
            }
            terms.add(best);
        }
        return terms.stream().allMatch(term -> term.key == null) ? null : new IndexSearch(source, List.copyOf(terms));
    }

    private static @Nullable Term bestTerm(Source source, List<GlobalKey> keys, Map<Field, KeyConstraint.Given> given) {
        Term best = null;
        for (GlobalKey key : keys) {
            List<KeyConstraint.Given> values = leadingFields(key, source).stream()
                    .takeWhile(given::containsKey)
                    .map(field -> Objects.requireNonNull(given.get(field)))
                    .toList();
            if (key.unique() && values.size() == key.parts().size()) {
                return new Term(key, values);
            }
            if (!key.unique() && values.size() > (best == null ? 0 : best.values.size())) {
                best = new Term(key, values);
            }
        }
        KeyConstraint.Given shardKey = given.get(source.key());
        return shardKey == null ? best : new Term(null, List.of(shardKey));
    }

    /** Up to its first expression. */
    private static List<Field> leadingFields(GlobalKey key, Source source) {
        return key.parts().stream()
                .map(KeyPart::column)
                .takeWhile(Objects::nonNull)
                .map(column -> Objects.requireNonNull(source.field(column.name())))
                .toList();
    }

    /** Whether it is for one value of a unique key. */
    public boolean findsOneRow() {
        return terms.size() == 1 && terms.get(0).findsOneRow();
    }
}

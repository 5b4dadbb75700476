package io.shardrouter.differential;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;

/**
 * The type of a column or an expression.
 *
 * @param ddl empty for an expression
 * @param tame whether sums are exact and arithmetic cannot overflow
 * @param values literals that fit it
 */
record Type(String ddl, Family family, Equality equality, boolean tame, List<String> values) {
    enum Family {
        INTEGER,
        DECIMAL,
        APPROXIMATE,
        TEXT,
        BINARY,
        DATETIME,
        TIME,
        YEAR,
        ENUM,
        BIT,
        JSON,
        GEOMETRY
    }

    /** Which different values may compare as equal. */
    enum Equality {
        EXACT,
        PADDED,
        LOOSE;

        /** The same text for equal values. "ß" is "s" in some collations and "ss" in others. */
        String fold(String value) {
            return switch (this) {
                case EXACT -> value;
                case PADDED -> value.replaceAll(" +\\z", "");
                case LOOSE ->
                    Normalizer.normalize(PADDED.fold(value), Normalizer.Form.NFD)
                            .replaceAll("\\p{M}", "")
                            .toLowerCase(Locale.ROOT)
                            .replaceAll("[sß]+", "s");
            };
        }
    }

    boolean stored() {
        return !ddl.isEmpty();
    }

    /** The type of an expression that gives values like these. */
    Type computed() {
        return new Type("", family, family == Family.TEXT ? Equality.LOOSE : equality, tame, values);
    }

    boolean is(Family... families) {
        return List.of(families).contains(family);
    }

    boolean exactNumber() {
        return is(Family.INTEGER, Family.DECIMAL);
    }

    /** MySQL defines no order for JSON arrays and objects, nor for shapes. */
    boolean sortable() {
        return !is(Family.JSON, Family.GEOMETRY);
    }

    boolean indexable() {
        return sortable() && !ddl.contains("TEXT") && !ddl.contains("BLOB");
    }

    boolean comparesWith(Type other) {
        if (is(Family.ENUM, Family.BIT)) {
            return equals(other);
        }
        return sortable() && (family == other.family || (exactNumber() && other.exactNumber()));
    }
}

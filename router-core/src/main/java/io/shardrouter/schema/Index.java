package io.shardrouter.schema;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An index of a table.
 *
 * @param type {@code BTREE}, {@code FULLTEXT} or {@code SPATIAL}
 */
public record Index(String name, boolean unique, String type, List<Part> parts) {

    /**
     * One part of an index.
     *
     * @param column null for an expression
     * @param prefix the length that is indexed, or 0 for the whole value
     */
    public record Part(@Nullable String column, int prefix) {}

    public boolean primary() {
        return name.equals("PRIMARY");
    }

    /** The columns of the parts that are no expressions. */
    public List<String> columns() {
        return parts.stream().map(Part::column).filter(Objects::nonNull).toList();
    }

    /** Whether the index holds the whole value of this column, not just a prefix. */
    public boolean covers(String column) {
        return parts.stream().anyMatch(part -> part.prefix() == 0 && column.equalsIgnoreCase(part.column()));
    }
}

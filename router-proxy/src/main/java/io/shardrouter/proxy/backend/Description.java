package io.shardrouter.proxy.backend;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.FieldType;
import java.util.List;

/** What a server says about a statement that it has prepared. */
public record Description(List<Column> parameters, List<Column> columns) {
    public static final Description UNKNOWN = new Description(List.of(), List.of());

    public boolean hasFloat() {
        return columns.stream().anyMatch(column -> column.type() == FieldType.FLOAT);
    }
}

package io.shardrouter.proxy.suggest;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.Objects;

/** A column of a table. */
record Place(Table table, TableColumn column) {
    static Place of(Table table, String column) {
        return new Place(table, Objects.requireNonNull(table.column(column), column));
    }

    String name() {
        return column.name();
    }

    TableRule asRule() {
        return new TableRule(name(), false, null);
    }

    boolean isUnique() {
        return table.indexes().stream()
                .anyMatch(index -> index.unique() && index.parts().size() == 1 && index.covers(name()));
    }

    boolean leads(Index index) {
        return name().equalsIgnoreCase(index.parts().get(0).column());
    }

    boolean leadsPrimaryKey() {
        Index primary = table.primaryKey();
        return primary != null && leads(primary);
    }

    /** Whether equal values of the two would hash alike. */
    boolean hashesLike(Place other) {
        return column.integerBits() > 0
                ? other.column.integerBits() > 0
                : column.isBinary()
                        ? other.column.isBinary()
                        : column.isText()
                                && other.column.isText()
                                && Objects.equals(column.collation(), other.column.collation());
    }

    @Override
    public String toString() {
        return table.name() + "." + name();
    }
}

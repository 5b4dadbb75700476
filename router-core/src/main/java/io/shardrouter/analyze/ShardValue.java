package io.shardrouter.analyze;

import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a stored program asks of the one value on whose shard it runs. */
final class ShardValue {
    private final Set<TableColumn> takers = new LinkedHashSet<>();
    private @Nullable Table table;
    private boolean lenient;

    /** The first sharded table that the program uses. */
    @Nullable
    Table table() {
        return table;
    }

    /** Notes a table, and says whether its rows lie with those of the others. */
    boolean liesWith(Table other) {
        table = table == null ? other : table;
        return table.hasher().colocatedWith(other.hasher());
    }

    /** {@code strictly}: a NULL that the type cannot take is an error. */
    void isStoredIn(TableColumn type, boolean strictly) {
        takers.add(type);
        lenient |= !strictly;
    }

    ProgramKey asKey(int position, TableColumn parameter) {
        return new ProgramKey(
                position,
                Objects.requireNonNull(table),
                Stream.concat(Stream.of(parameter), takers.stream()).toList(),
                lenient);
    }

    /** For a trigger, whose rows may have any value of their key's type. */
    @Nullable
    String objectionFor(Table rows) {
        return takers.stream()
                .filter(type -> rows.placement() == Placement.SHARDED && !ProgramKey.holds(type, rows.shardKey()))
                .findFirst()
                .map(type -> "puts its row's %s into a %s%s, which cannot hold every value of it"
                        .formatted(rows.shardKey().name(), type.fullType(), type.nullable() ? "" : " NOT NULL"))
                .orElse(null);
    }
}

package io.shardrouter.analyze;

import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.ast.TableRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One entry of a FROM clause, or the target of an INSERT. Equal only to itself, and unchanging once analyzed. */
public final class Source {
    private final Block block;
    private final TableRef ref;
    private final String alias;
    private final Kind kind;
    final List<Field> fields = new ArrayList<>();

    @Nullable
    Table table;

    @Nullable
    Relation relation;

    boolean nullable;

    /** What the entry names. */
    public enum Kind {
        /** A table or view of the database. */
        TABLE,
        /** A name that the schema lacks: a mistake, or a temporary table. It is home's to judge. */
        UNKNOWN,
        /** A view of {@code information_schema}. */
        SYSTEM,
        DERIVED,
        CTE,
        JSON_TABLE
    }

    Source(Block block, TableRef ref, String alias, Kind kind) {
        this.block = block;
        this.ref = ref;
        this.alias = alias;
        this.kind = kind;
    }

    public Block block() {
        return block;
    }

    public TableRef ref() {
        return ref;
    }

    /** The name by which columns refer to it. */
    public String alias() {
        return alias;
    }

    public Kind kind() {
        return kind;
    }

    /** Of a {@link Kind#TABLE} only. */
    public Table table() {
        return Objects.requireNonNull(table);
    }

    /** The query of a derived table or common table expression, or null. */
    public @Nullable Relation relation() {
        return relation;
    }

    /** Invisible columns included. */
    public List<Field> fields() {
        return fields;
    }

    public @Nullable Field field(String name) {
        for (Field field : fields) {
            if (field.name().equalsIgnoreCase(name)) {
                return field;
            }
        }
        return null;
    }

    /** Whether an outer join can make up a row of NULLs for it. */
    public boolean nullable() {
        return nullable;
    }

    public boolean isView() {
        return table != null && table.isView();
    }

    public boolean isSharded() {
        return table != null && table.placement() == Placement.SHARDED;
    }

    public boolean isBroadcast() {
        return table != null && table.placement() == Placement.BROADCAST;
    }

    boolean isOnShards() {
        return isSharded() || isBroadcast();
    }

    public boolean isInHome() {
        return table == null ? kind == Kind.UNKNOWN || kind == Kind.SYSTEM : table.placement() == Placement.HOME;
    }

    /** Of a sharded table only. */
    public Field key() {
        return Objects.requireNonNull(field(table().shardKey().name()));
    }

    /** Whether it may have columns beyond {@link #fields()}. */
    boolean isOpaque() {
        return kind == Kind.UNKNOWN || kind == Kind.SYSTEM || (relation != null && relation.isOpaque());
    }

    @Override
    public String toString() {
        return alias;
    }
}

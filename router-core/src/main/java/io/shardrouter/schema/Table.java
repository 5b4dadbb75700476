package io.shardrouter.schema;

import io.shardrouter.config.Settings.TableRule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A table or view with its placement. Immutable. */
public final class Table {
    private final TableDefinition definition;
    private final Placement placement;
    private final boolean uniquePerShard;
    private final Expressions expressions;
    private @Nullable View view;
    private final List<GlobalKey> globalKeys;
    private final @Nullable TableColumn shardKey;
    private final @Nullable KeyHasher hasher;
    private final @Nullable TableColumn autoIncrement;
    private final List<TableColumn> visibleColumns;
    private final Map<String, TableColumn> columnsByName = new HashMap<>();

    /** The rule is null for a table in home; the hasher is given for a sharded table only. */
    public Table(TableDefinition definition, @Nullable TableRule rule, @Nullable KeyHasher hasher) {
        this(definition, rule, hasher, Expressions.NONE, List.of());
    }

    /** With what writing it through the router needs. */
    public Table(
            TableDefinition definition,
            @Nullable TableRule rule,
            @Nullable KeyHasher hasher,
            Expressions expressions,
            List<GlobalKey> globalKeys) {
        this.expressions = expressions;
        this.globalKeys = globalKeys;
        this.definition = definition;
        this.placement = Placement.of(rule);
        this.uniquePerShard = rule != null && rule.uniquePerShard();
        String key = rule == null ? null : rule.shardKey();
        this.shardKey = key == null ? null : definition.column(key);
        this.hasher = hasher;
        this.autoIncrement = definition.autoIncrement();
        List<TableColumn> visible = new ArrayList<>();
        for (TableColumn column : definition.columns()) {
            columnsByName.put(column.name().toLowerCase(Locale.ROOT), column);
            if (!column.invisible()) {
                visible.add(column);
            }
        }
        this.visibleColumns = List.copyOf(visible);
    }

    public static Table ofView(TableDefinition definition, View view) {
        Table table = new Table(definition, null, null);
        table.view = view;
        return table;
    }

    /** As MySQL spells it. */
    public String name() {
        return definition.name();
    }

    public TableDefinition definition() {
        return definition;
    }

    public Placement placement() {
        return placement;
    }

    public boolean isView() {
        return definition.engine() == null;
    }

    /** Of a view only. */
    public View view() {
        return Objects.requireNonNull(view);
    }

    public List<TableColumn> columns() {
        return definition.columns();
    }

    /** What {@code *} and an {@code INSERT} without a column list stand for. */
    public List<TableColumn> visibleColumns() {
        return visibleColumns;
    }

    /** In any letter case. */
    public @Nullable TableColumn column(String name) {
        return columnsByName.get(name.toLowerCase(Locale.ROOT));
    }

    /** Of names that the table has. */
    public List<TableColumn> columns(List<String> names) {
        return names.stream()
                .map(name -> Objects.requireNonNull(column(name), name))
                .toList();
    }

    public @Nullable TableColumn autoIncrement() {
        return autoIncrement;
    }

    public List<Index> indexes() {
        return definition.indexes();
    }

    public @Nullable Index primaryKey() {
        return indexes().stream().filter(Index::primary).findFirst().orElse(null);
    }

    public List<GlobalKey> globalKeys() {
        return globalKeys;
    }

    public @Nullable GlobalKey globalKey(Index index) {
        return globalKeys.stream()
                .filter(key -> key.index().equals(index))
                .findFirst()
                .orElse(null);
    }

    public Expressions expressions() {
        return expressions;
    }

    public List<ForeignKey> foreignKeys() {
        return definition.foreignKeys();
    }

    /** The foreign keys whose parent this table is. */
    public List<ForeignKey> referencedBy() {
        return definition.referencedBy();
    }

    /** False for every column of a table that is not sharded. */
    public boolean isShardKey(TableColumn column) {
        return column.equals(shardKey);
    }

    /** Of a sharded table only. */
    public TableColumn shardKey() {
        if (shardKey == null) {
            throw new IllegalStateException(name() + " is not sharded");
        }
        return shardKey;
    }

    /** Of a sharded table only. */
    public KeyHasher hasher() {
        if (hasher == null) {
            throw new IllegalStateException(name() + " is not sharded");
        }
        return hasher;
    }

    /** Whether unique keys without the shard key are allowed, and so hold only within each shard. */
    public boolean uniquePerShard() {
        return uniquePerShard;
    }

    @Override
    public String toString() {
        return name();
    }
}

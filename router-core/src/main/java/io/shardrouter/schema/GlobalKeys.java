package io.shardrouter.schema;

import io.shardrouter.config.Settings;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the {@link GlobalKey}s of a table. */
public record GlobalKeys(TableDefinition table, Settings.TableRule rule, Expressions expressions) {
    /** In the order of the table's indexes. {@code stored} may have the indexes of any tables. */
    public List<GlobalKey> with(Collection<GlobalIndex> stored, ShardKeys.Collations collations) throws SQLException {
        List<GlobalKey> keys = new ArrayList<>();
        for (Index index : table.indexes()) {
            boolean named = rule.namesGlobalIndex(index.name());
            boolean unique = index.unique() && (holdsId(index) || !rule.uniquePerShard());
            List<TableColumn> identity = unique || identity().isEmpty() ? List.of() : withShardKey(identity());
            List<GlobalIndex> candidates = stored.stream()
                    .filter(it ->
                            it.baseTable().equals(table.name()) && it.index().equalsIgnoreCase(index.name()))
                    .toList();
            boolean needed = named || (unique && !isImplied(index));
            if ((needed || !candidates.isEmpty()) && (unique || !identity.isEmpty()) && canBeGlobal(index)) {
                List<KeyPart> parts = partsOf(index, collations);
                List<TableColumn> inputs = inputsOf(parts, identity);
                String signature = signature(parts, identity, inputs);
                GlobalIndex entries = candidates.stream()
                        .filter(it -> it.signature().equals(signature))
                        .findFirst()
                        .orElse(null);
                // An index that the settings no longer name is kept true until it is retired: other routers still read
                // it.
                if (needed || entries != null) {
                    keys.add(new GlobalKey(
                            index,
                            parts,
                            unique,
                            named || (needed && !holdsId(index)),
                            identity,
                            inputs,
                            signature,
                            entries));
                }
            }
        }
        return List.copyOf(keys);
    }

    /** A sentence for each name under {@code global-indexes} that leads to no index. */
    public List<String> idleNames() {
        List<String> sentences = new ArrayList<>();
        for (String name : Objects.requireNonNullElse(rule.globalIndexes(), List.<String>of())) {
            String reason = table.indexes().stream()
                    .filter(index -> index.name().equalsIgnoreCase(name))
                    .map(this::obstacle)
                    .findFirst()
                    .orElseGet(() -> "the table has no such index; it has [%s]"
                            .formatted(table.indexes().stream().map(Index::name).collect(Collectors.joining(", "))));
            if (!reason.isEmpty()) {
                sentences.add("%s under global-indexes of %s has no effect: %s. Correct the list, or the table."
                        .formatted(name, table.name(), reason));
            }
        }
        return sentences;
    }

    /** Whether naming it under {@code global-indexes} would give it a global index. */
    public boolean canBeNamed(Index index) {
        return obstacle(index).isEmpty();
    }

    /** Empty if there is none. */
    private String obstacle(Index index) {
        if (!index.type().equals("BTREE") || isMultiValued(index)) {
            return "a " + (isMultiValued(index) ? "multi-valued" : index.type()) + " index cannot be global";
        }
        if (!canBeGlobal(index)) {
            return "the shard key in it finds the shard already";
        }
        boolean unique = index.unique() && (holdsId(index) || !rule.uniquePerShard());
        return unique || !identity().isEmpty() ? "" : "the table has no primary key";
    }

    private boolean canBeGlobal(Index index) {
        String shardKey = rule.shardKey();
        if (shardKey == null || !index.type().equals("BTREE") || isMultiValued(index)) {
            return false;
        }
        // A lookup goes by the first part of an index that is not unique.
        return index.unique()
                ? !index.covers(shardKey)
                : !shardKey.equalsIgnoreCase(index.parts().get(0).column());
    }

    /** Whether a row can have many values in it. */
    public boolean isMultiValued(Index index) {
        return expressions.isMultiValued(index);
    }

    private boolean holdsId(Index index) {
        TableColumn id = table.autoIncrement();
        return id != null && index.covers(id.name());
    }

    /** Rows that agree in it also agree in a shorter unique key. */
    private boolean isImplied(Index index) {
        return table.indexes().stream()
                .anyMatch(other -> other.primary()
                        && other.parts().size() < index.parts().size()
                        && (holdsId(other) || !rule.uniquePerShard())
                        && index.parts().containsAll(other.parts()));
    }

    /** What tells rows apart on all shards. Empty if the table has no unique key of plain columns without NULLs. */
    public List<TableColumn> identity() {
        for (Index index : table.indexes()) {
            List<TableColumn> columns =
                    index.columns().stream().map(this::column).toList();
            if (index.unique()
                    && columns.size() == index.parts().size()
                    && columns.stream().noneMatch(column -> column.nullable() || column.generated())) {
                String shardKey = rule.shardKey();
                boolean repeats =
                        shardKey != null && rule.uniquePerShard() && !holdsId(index) && !index.covers(shardKey);
                return repeats
                        ? Stream.concat(columns.stream(), Stream.of(column(Objects.requireNonNull(shardKey))))
                                .distinct()
                                .toList()
                        : columns;
            }
        }
        return List.of();
    }

    /** A primary key may hold within each shard only. */
    private List<TableColumn> withShardKey(List<TableColumn> columns) {
        return Stream.concat(
                        columns.stream(), Stream.ofNullable(rule.shardKey()).map(this::column))
                .distinct()
                .toList();
    }

    private List<KeyPart> partsOf(Index index, ShardKeys.Collations collations) throws SQLException {
        Iterator<String> functional = expressions.of(index).iterator();
        List<KeyPart> parts = new ArrayList<>();
        for (Index.Part part : index.parts()) {
            String name = part.column();
            parts.add(
                    name == null ? KeyPart.of(functional.next()) : KeyPart.of(column(name), part.prefix(), collations));
        }
        return List.copyOf(parts);
    }

    private List<TableColumn> inputsOf(List<KeyPart> parts, List<TableColumn> identity) {
        List<TableColumn> direct = new ArrayList<>(identity);
        for (KeyPart part : parts) {
            TableColumn column = part.column();
            direct.addAll(column != null ? List.of(column) : Expressions.readBy(part.sql(), table));
        }
        return expressions.withInputs(direct, table);
    }

    private String signature(List<KeyPart> parts, List<TableColumn> identity, List<TableColumn> inputs) {
        StringJoiner text = new StringJoiner("\n");
        parts.forEach(part -> text.add(part.sql()));
        text.add(identity.stream().map(TableColumn::name).collect(Collectors.joining(",")));
        for (TableColumn column : inputs) {
            text.add(column.name() + " " + kindOf(column) + " " + column.collation() + " "
                    + (column.generated() ? expressions.of(column) : ""));
        }
        return UUID.nameUUIDFromBytes(text.toString().getBytes(StandardCharsets.UTF_8))
                .toString();
    }

    /** Its type, without what can be widened while all values stay as they are. DDL retires an index whose values change. */
    private static String kindOf(TableColumn column) {
        String type = column.fullType();
        if (type.endsWith("zerofill")) {
            return type;
        } else if (column.integerBits() > 0) {
            return "integer";
        }
        return switch (column.dataType()) {
            case "varchar", "tinytext", "text", "mediumtext", "longtext" -> "varchar";
            case "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> "varbinary";
            case "char", "enum", "set" -> column.dataType();
            case "decimal" -> type.replaceFirst("\\d+,", "");
            default -> type;
        };
    }

    private TableColumn column(String name) {
        return Objects.requireNonNull(table.column(name));
    }
}

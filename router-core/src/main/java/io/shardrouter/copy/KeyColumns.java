package io.shardrouter.copy;

import io.shardrouter.copy.binlog.ChangedKeys;
import io.shardrouter.copy.wire.PacketRow;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some columns, whose values are kept as lists of SQL literals. Only MySQL ever orders them, by its own collations. */
final class KeyColumns {
    private static final String NULL = "NULL";

    final List<TableColumn> columns;

    /** Whether it is a table's key though rows may share it. Its values may then be NULL, or {@link ChangedKeys#ANY}. */
    final boolean namesGroups;

    private final List<String> names;
    private final List<Transfer> transfers;

    KeyColumns(List<TableColumn> columns) {
        this(columns, false);
    }

    static KeyColumns ofGroups(List<TableColumn> columns) {
        return new KeyColumns(columns, true);
    }

    private KeyColumns(List<TableColumn> columns, boolean namesGroups) {
        this.namesGroups = namesGroups;
        this.columns = columns;
        this.names = columns.stream().map(column -> Quote.name(column.name())).toList();
        this.transfers = columns.stream().map(Transfer::of).toList();
    }

    List<String> selectItems() {
        return columns.stream().map(RowFormat::select).toList();
    }

    String selectList() {
        return columns.isEmpty() ? "0" : String.join(", ", selectItems());
    }

    String orderBy() {
        return String.join(", ", names);
    }

    /** From a row that begins with the {@link #selectItems}. */
    List<String> of(PacketRow row) {
        String[] literals = new String[transfers.size()];
        for (int i = 0; i < literals.length; i++) {
            literals[i] = literal(i, row.bytes(i));
        }
        return List.of(literals);
    }

    String literal(int column, byte @Nullable [] selected) {
        return transfers.get(column).literal(selected);
    }

    /** So that no condition gets too long. */
    static <T> List<List<T>> batches(Collection<T> keys, int size) {
        List<T> all = List.copyOf(keys);
        List<List<T>> batches = new ArrayList<>();
        for (int from = 0; from < all.size(); from += size) {
            batches.add(all.subList(from, Math.min(from + size, all.size())));
        }
        return batches;
    }

    String isAnyOf(Collection<List<String>> keys) {
        if (names.size() == 1) {
            return isAnyOf(0, keys);
        }
        // A list of row constructors does not always use the index.
        String any = keys.stream().map(key -> equalOn(key, names.size())).collect(Collectors.joining(" OR ", "(", ")"));
        if (!namesGroups || names.isEmpty()) {
            return any;
        }
        // Spares a scan trying every key on every row. The IF keeps MySQL from making a range of each combination.
        return IntStream.range(0, names.size())
                .mapToObj(column -> isAnyOf(column, keys))
                .collect(Collectors.joining(" AND ", "IF(", ", TRUE, FALSE) AND " + any));
    }

    private String isAnyOf(int column, Collection<List<String>> keys) {
        Set<String> values =
                keys.stream().map(key -> key.get(column)).collect(Collectors.toCollection(LinkedHashSet::new));
        if (values.contains(ChangedKeys.ANY)) {
            return "TRUE";
        }
        String name = names.get(column);
        String listed = name + " IN (" + String.join(",", values) + ")";
        return values.contains(NULL) ? "(" + listed + " OR " + name + " IS NULL)" : listed;
    }

    /** An empty bound is none. */
    String isWithin(List<String> after, List<String> upTo) {
        return compared(after, ">", ">") + " AND " + compared(upTo, "<", "<=");
    }

    /** Spelled out, because MySQL scans the whole index for an inequality of rows. */
    private String compared(List<String> bound, String before, String last) {
        StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("TRUE");
        for (int i = 0; i < bound.size(); i++) {
            String operator = i == bound.size() - 1 ? last : before;
            any.add((i == 0 ? "" : equalOn(bound, i) + " AND ") + compared(i, operator, bound.get(i)));
        }
        return any.toString();
    }

    private String equalOn(List<String> key, int count) {
        StringJoiner all = new StringJoiner(" AND ").setEmptyValue("TRUE");
        for (int i = 0; i < count; i++) {
            if (!key.get(i).equals(ChangedKeys.ANY)) {
                all.add(compared(i, "=", key.get(i)));
            }
        }
        return all.toString();
    }

    /** NULL is the lowest value, as in an index. */
    private String compared(int column, String operator, String value) {
        String name = names.get(column);
        if (value.equals(NULL)) {
            return operator.equals("<") ? "FALSE" : name + (operator.equals(">") ? " IS NOT NULL" : " IS NULL");
        }
        String plain = name + " " + operator + " " + value;
        return operator.startsWith("<") && columns.get(column).nullable()
                ? "(" + plain + " OR " + name + " IS NULL)"
                : plain;
    }
}

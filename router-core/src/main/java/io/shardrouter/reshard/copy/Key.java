package io.shardrouter.reshard.copy;

import io.shardrouter.plan.Transfer;
import io.shardrouter.reshard.copy.wire.Row;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Some columns, whose values are kept as lists of SQL literals. Only MySQL ever orders them, by its own collations. */
final class Key {
    final List<TableColumn> columns;
    private final List<String> names;
    private final List<Transfer> transfers;

    Key(List<TableColumn> columns) {
        this.columns = columns;
        this.names = columns.stream().map(column -> Quote.name(column.name())).toList();
        this.transfers = columns.stream().map(Transfer::of).toList();
    }

    List<String> selectItems() {
        return columns.stream().map(RowFormat::select).toList();
    }

    String selectList() {
        return String.join(", ", selectItems());
    }

    String orderBy() {
        return String.join(", ", names);
    }

    /** From a row that begins with the {@link #selectItems}. */
    List<String> of(Row row) {
        String[] literals = new String[transfers.size()];
        for (int i = 0; i < literals.length; i++) {
            literals[i] = literal(i, row.bytes(i));
        }
        return List.of(literals);
    }

    String literal(int column, byte @Nullable [] selected) {
        return transfers.get(column).literal(selected);
    }

    String isAnyOf(Collection<List<String>> keys) {
        if (names.size() == 1) {
            return keys.stream().map(key -> key.get(0)).collect(Collectors.joining(",", names.get(0) + " IN (", ")"));
        }
        // A list of row constructors does not always use the index.
        return keys.stream().map(key -> equalOn(key, names.size())).collect(Collectors.joining(" OR ", "(", ")"));
    }

    /** An empty bound is none. */
    String isWithin(List<String> after, List<String> upTo) {
        return compared(after, " > ", " > ") + " AND " + compared(upTo, " < ", " <= ");
    }

    /** Spelled out, because MySQL scans the whole index for an inequality of rows. */
    private String compared(List<String> bound, String before, String last) {
        StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("TRUE");
        for (int i = 0; i < bound.size(); i++) {
            String operator = i == bound.size() - 1 ? last : before;
            any.add((i == 0 ? "" : equalOn(bound, i) + " AND ") + names.get(i) + operator + bound.get(i));
        }
        return any.toString();
    }

    private String equalOn(List<String> key, int count) {
        StringJoiner all = new StringJoiner(" AND ");
        for (int i = 0; i < count; i++) {
            all.add(names.get(i) + " = " + key.get(i));
        }
        return all.toString();
    }
}

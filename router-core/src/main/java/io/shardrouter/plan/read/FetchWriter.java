package io.shardrouter.plan.read;

import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.Source;
import io.shardrouter.plan.Transfer;
import io.shardrouter.plan.tree.ColumnTypes;
import io.shardrouter.plan.tree.Fetch;
import io.shardrouter.plan.tree.Planning;
import io.shardrouter.plan.tree.Remote;
import io.shardrouter.plan.tree.TempTable;
import io.shardrouter.schema.TableColumn;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Writes a finished {@link Fragment} as its query and its temporary table. */
final class FetchWriter {
    private static final int MAX_INDEXES = 8;
    private static final int MAX_KEY_CHARACTERS = 700;

    private final Planning planning;
    private final Fragment fragment;
    private final List<String> items = new ArrayList<>();
    private final List<TableColumn> columns = new ArrayList<>();
    private final Set<String> groupBy = new LinkedHashSet<>();

    FetchWriter(Planning planning, Fragment fragment) {
        this.planning = planning;
        this.fragment = fragment;
    }

    /** The table's first columns are the fragment's carried fields. */
    Fetch write(List<String> names, Set<Field> searched, List<Fetch.From> lookups, List<Fetch.Bound> bounds) {
        fragment.carried.forEach(this::addField);
        Grouping grouping = fragment.pushed.grouping();
        if (grouping != null) {
            groupBy.addAll(grouping.expressions());
            grouping.partials().forEach((sql, column) -> add(Transfer.of(column).select(sql), column));
        }
        if (columns.stream().allMatch(TableColumn::invisible)) {
            add(
                    "0",
                    ColumnTypes.named(ColumnTypes.of("tinyint", "tinyint"), "~none" + fragment.number(), false, false));
        }
        Remote remote = fragment.select(
                groupingMethod() + String.join(", ", items), groupingSql() + fragment.pushed.top(), planning);
        return new Fetch(
                table(names, searched),
                remote,
                fragment.isFiltered(),
                grouping != null && grouping.partials().isEmpty(),
                lookups,
                bounds);
    }

    private void addField(Field field) {
        TableColumn type = fragment.typeOf(field);
        String sql = Transfer.of(type).select(field.sql());
        if (fragment.pushed.grouping() != null
                && fragment.pushed.grouping().exact().contains(field)) {
            groupBy.add(sql);
        } else if (fragment.pushed.grouping() != null) {
            sql = "ANY_VALUE(" + sql + ")";
        }
        boolean nullable = type.nullable()
                || field.column() == null
                || (fragment.isJoin() && field.source().nullable());
        add(
                sql,
                ColumnTypes.named(type, fragment.columnName(field), nullable, !fragment.isJoin() && field.invisible()));
    }

    private void add(String sql, TableColumn column) {
        items.add(sql);
        columns.add(column);
    }

    private String groupingSql() {
        if (fragment.pushed.grouping() == null) {
            return "";
        }
        if (!groupBy.isEmpty()) {
            return " GROUP BY " + String.join(", ", groupBy);
        }
        return fragment.pushed.grouping().partials().isEmpty() ? " LIMIT 1" : " HAVING COUNT(*) > 0";
    }

    /** Grouping in a temporary table warns of a zero date when MIN or MAX meets a NULL TIMESTAMP; sorting does not. */
    private String groupingMethod() {
        boolean ofTimestamps = fragment.pushed.grouping() != null
                && fragment.pushed.grouping().partials().values().stream()
                        .anyMatch(column -> column.dataType().equals("timestamp"));
        return ofTimestamps && !groupBy.isEmpty() ? "SQL_BIG_RESULT " : "";
    }

    private TempTable table(List<String> names, Set<Field> searched) {
        List<Field> key = primaryKey();
        Source source = fragment.sources.get(0);
        // Only a key that holds the shard key is sure to be unique across shards.
        boolean unique = !key.isEmpty() && (!source.isSharded() || key.contains(source.key()));
        List<TableColumn> indexed = fragment.carried.stream()
                .filter(field -> searched.contains(field) && key.indexOf(field) != 0)
                .map(field -> columns.get(fragment.carried.indexOf(field)))
                .filter(FetchWriter::canIndex)
                .limit(MAX_INDEXES)
                .toList();
        return new TempTable(
                names.get(0),
                columns,
                key.stream().map(Field::name).toList(),
                !unique,
                indexed,
                names.subList(1, names.size()));
    }

    private List<Field> primaryKey() {
        List<Field> key = fragment.orderKey();
        long characters = key.stream()
                .mapToLong(field -> fragment.typeOf(field).maxLength())
                .sum();
        return characters <= MAX_KEY_CHARACTERS && key.size() <= MAX_INDEXES ? key : List.of();
    }

    private static boolean canIndex(TableColumn type) {
        if (type.isText() || type.isBinary()) {
            return type.maxLength() > 0;
        }
        // An index finds a member under the column's collation, whichever the comparison has.
        return ColumnTypes.isShort(type)
                && !type.dataType().equals("enum")
                && !type.dataType().equals("set");
    }
}

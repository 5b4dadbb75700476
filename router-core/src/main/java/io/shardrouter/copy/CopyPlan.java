package io.shardrouter.copy;

import io.shardrouter.copy.binlog.CascadingKey;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a run copies and watches.
 *
 * @param lanes tables that no cascade and no key connects with those of another lane, each {@linkplain TableCopy#parentsFirst in order}
 * @param watched for each source, by the tables' names there
 * @param ancestry the {@linkplain Ancestry#signature signature} that a job on one table was planned for
 */
record CopyPlan(
        List<List<TableCopy>> lanes,
        Map<RowMapping.SourceSchema, Map<String, SchemaWatch.Table>> watched,
        String ancestry) {
    static final CopyPlan NONE = new CopyPlan(List.of(), Map.of(), "");

    List<TableCopy> tables() {
        return lanes.stream().flatMap(List::stream).toList();
    }

    List<TableCopy> laneOf(TableCopy table) {
        return lanes.stream().filter(lane -> lane.contains(table)).findFirst().orElseThrow();
    }

    /** For a job that takes whole schemas. */
    static CopyPlan ofSchemas(CopySpec spec) {
        RowMapping mapping = spec.mapping();
        Map<String, TableCopy> byName = new LinkedHashMap<>();
        for (RowMapping.SourceSchema source : mapping.sources) {
            for (RowMapping.Feed feed : source.feeds()) {
                TableCopy copy = byName.computeIfAbsent(feed.table().name(), name -> copyOf(feed, spec));
                if (copy.format.isSharded() || copy.origins.isEmpty()) {
                    copy.origins.add(new TableCopy.FeedingTable(
                            source.replicaSet(),
                            source.schema(),
                            feed.sourceTable(),
                            Quote.name(source.schema(), feed.sourceTable())));
                }
            }
        }
        for (TableCopy child : byName.values()) {
            for (ForeignKey key : child.table.foreignKeys()) {
                TableCopy parent = byName.get(key.parentTable());
                if (parent != null && key.cascades()) {
                    child.follow(
                            new CascadingKey(key.name(), parent.table.columns(key.parentColumns())),
                            child.table.columns(key.columns()),
                            parent);
                }
            }
        }
        Map<String, SchemaWatch.Table> watches = new HashMap<>();
        byName.forEach((name, copy) -> watches.put(name, copy.watched(copy.table.columns())));
        Map<RowMapping.SourceSchema, Map<String, SchemaWatch.Table>> watched = new LinkedHashMap<>();
        // A broadcast table is read from one source, but its cascades run on each.
        for (RowMapping.SourceSchema source : mapping.sources) {
            Map<String, SchemaWatch.Table> tables = new HashMap<>();
            source.feeds()
                    .forEach(feed -> tables.put(
                            feed.sourceTable(), watches.get(feed.table().name())));
            watched.put(source, tables);
        }
        return new CopyPlan(List.of(TableCopy.parentsFirst(byName.values())), watched, "");
    }

    private static TableCopy copyOf(RowMapping.Feed feed, CopySpec spec) {
        Table table = feed.table();
        TableKeys keys = TableKeys.of(table);
        RowFormat format = RowFormat.of(table, keys.rows(), table.placement() == Placement.SHARDED);
        TableCopy copy =
                new TableCopy(table.name(), table, keys, format, spec.mapping().holding(table.placement()), null, spec);
        copy.repeats = new RepeatedKeyCheck(copy, List.of(copy), feed.acrossTargets());
        return copy;
    }
}

package io.shardrouter.copy;

import io.shardrouter.copy.binlog.Cascade;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** One table of the targets, with where its rows come from and what a run knows of it. */
final class TableCopy {
    private static final int FIRST_CHUNK_ROWS = 32;
    private static final int MOST_CHUNK_ROWS = 25_000;
    private static final int MOST_GROWTH = 8;

    final Table table;
    final KeyColumns key;
    final KeyColumns order;
    final RowFormat format;
    final int[] targets;
    final List<FeedingTable> origins = new ArrayList<>();

    /** The cascades that lead into this table, with its own columns in each. */
    final Map<Cascade, KeyColumns> fromParents = new LinkedHashMap<>();

    final List<Cascade> toChildren = new ArrayList<>();
    final OrphanRows orphans = new OrphanRows(this);
    final RepeatedKeyCheck repeats;

    /** Fair, so that a stream of chunks cannot keep the follower out. */
    final ReadWriteLock writers = new ReentrantReadWriteLock(true);

    private final Set<TableCopy> ancestors = new HashSet<>();
    private final long chunkBytes;
    private long rowBytes;
    private int chunkRows = FIRST_CHUNK_ROWS;

    /** A table on a source, by its qualified name. */
    record FeedingTable(String replicaSet, String sql) {}

    private TableCopy(RowMapping.Feed feed, CopySpec.Options options, RowMapping all) {
        Table table = feed.table();
        this.table = table;
        this.targets = all.holding(table.placement());
        if (targets.length == 0) {
            throw new IllegalArgumentException("No target of the job is for table %s.".formatted(table));
        }
        TableKeys keys = TableKeys.of(table);
        this.key = keys.rows();
        this.order = keys.order();
        this.format = new RowFormat(table, key);
        this.repeats = new RepeatedKeyCheck(this, feed.acrossTargets());
        long rate = options.bytesPerSecond();
        // A chunk is never paused halfway, so under a rate limit each is only a moment's worth.
        this.chunkBytes = rate == 0 ? options.chunkBytes() : Math.min(options.chunkBytes(), rate / options.threads());
    }

    /** A table comes after all from which a cascade can reach it, unless it can reach them too. */
    static List<TableCopy> parentsFirst(CopySpec spec, RowMapping targets) {
        Map<String, TableCopy> byName = new LinkedHashMap<>();
        for (RowMapping.SourceSchema source : spec.mapping().sources) {
            for (RowMapping.Feed feed : source.feeds()) {
                TableCopy copy = byName.computeIfAbsent(
                        feed.table().name(), name -> new TableCopy(feed, spec.options(), targets));
                Table read = targets.change == null ? feed.table() : targets.change.before();
                if (read.placement() == Placement.SHARDED || copy.origins.isEmpty()) {
                    copy.origins.add(
                            new FeedingTable(source.replicaSet(), Quote.name(source.schema(), feed.sourceTable())));
                }
            }
        }
        for (TableCopy child : byName.values()) {
            for (ForeignKey foreignKey : child.table.foreignKeys()) {
                TableCopy parent = byName.get(foreignKey.parentTable());
                if (parent != null && foreignKey.cascades()) {
                    Cascade cascade = new Cascade(foreignKey.name(), parent.columns(foreignKey.parentColumns()));
                    parent.toChildren.add(cascade);
                    child.fromParents.put(cascade, new KeyColumns(child.columns(foreignKey.columns())));
                    child.orphans.addParent(cascade, parent);
                    child.ancestors.add(parent);
                }
            }
        }
        for (TableCopy between : byName.values()) {
            for (TableCopy copy : byName.values()) {
                if (!copy.equals(between) && copy.ancestors.contains(between)) {
                    copy.ancestors.addAll(between.ancestors);
                }
            }
        }
        return byName.values().stream()
                .sorted(Comparator.comparingInt(TableCopy::depth))
                .toList();
    }

    private List<TableColumn> columns(List<String> names) {
        return TableKeys.columnsOf(table, names);
    }

    /** The different values of some columns, in those committed rows of a target that meet a condition. */
    Set<List<String>> valuesOn(CopyRun run, CopyConnections links, int target, KeyColumns columns, String condition)
            throws SQLException {
        Set<List<String>> values = new HashSet<>();
        String sql =
                "SELECT %s FROM %s WHERE %s".formatted(columns.selectList(), run.targets.name(target, this), condition);
        links.target(run.targets.replicaSet(target)).query(sql, row -> values.add(columns.of(row)));
        return values;
    }

    String name() {
        return table.name();
    }

    /** Higher than that of any table above it. */
    int depth() {
        return ancestors.size() - (isOwnAncestor() ? 1 : 0);
    }

    boolean isOwnAncestor() {
        return ancestors.contains(this);
    }

    /** Whether its rows can be changed by one cascade and set off another, so that the binlog shows neither. */
    boolean relaysCascades() {
        return !fromParents.isEmpty() && !toChildren.isEmpty();
    }

    SchemaWatch.Table watched() {
        return new SchemaWatch.Table(
                name(), table.columns(), key.columns, key.namesGroups, toChildren, relaysCascades());
    }

    synchronized int chunkRows() {
        return chunkRows;
    }

    /** At least one, and at most as many as a comparison may hold. */
    synchronized int rowsIn(long bytes) {
        return rowBytes == 0 ? FIRST_CHUNK_ROWS : (int) Math.max(1, Math.min(MOST_CHUNK_ROWS, bytes / rowBytes));
    }

    /** Sizes the next chunks by the rows just read, since statistics can be far off. */
    synchronized void measured(long rows, long bytes) {
        if (rows > 0) {
            rowBytes = Math.max(1, bytes / rows);
            chunkRows = Math.min(rowsIn(chunkBytes), chunkRows * MOST_GROWTH);
        }
    }
}

package io.shardrouter.copy;

import io.shardrouter.copy.binlog.CascadingKey;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** One table of the targets, with where its rows come from and what a run knows of it. */
final class TableCopy {
    private static final int FIRST_CHUNK_ROWS = 32;
    static final int MOST_CHUNK_ROWS = 25_000;
    private static final int MOST_GROWTH = 8;

    /** Names it among a run's changed keys and checkpoints. */
    final String id;

    final Table table;
    final KeyColumns key;
    final KeyColumns order;
    final RowFormat format;
    final int[] targets;

    /** Those on which it is written. The first has its checkpoint. */
    final List<String> replicaSets;

    final @Nullable Converter converter;

    /** Whether its one origin lies on the server of its one target, so that no row has to leave MySQL. It then has a converter. */
    boolean isOnOneServer;

    final List<FeedingTable> origins = new ArrayList<>();

    /** The cascades that lead into this table, with its own columns in each. */
    final Map<CascadingKey, KeyColumns> fromParents = new LinkedHashMap<>();

    final List<CascadingKey> toChildren = new ArrayList<>();
    final OrphanRows orphans = new OrphanRows(this);
    RepeatedKeyCheck repeats = new RepeatedKeyCheck(this, List.of(), List.of());

    /** Fair, so that a stream of chunks cannot keep the follower out. */
    final ReadWriteLock writers = new ReentrantReadWriteLock(true);

    /** Held shared while a comparison reads its two sides. */
    final ReadWriteLock comparisons = new ReentrantReadWriteLock(true);

    private final Set<TableCopy> ancestors = new HashSet<>();
    private final long chunkBytes;
    private long rowBytes;
    private int chunkRows = FIRST_CHUNK_ROWS;

    /**
     * A table on a source.
     *
     * @param sql what to select from: its qualified name, or a derived table with the targets' names for its columns
     */
    record FeedingTable(String replicaSet, String schema, String table, String sql) {
        String where(String condition) {
            return sql + " WHERE " + condition;
        }
    }

    TableCopy(
            String id,
            Table table,
            TableKeys keys,
            RowFormat format,
            int[] targets,
            @Nullable Converter converter,
            CopySpec spec) {
        if (targets.length == 0) {
            throw new IllegalArgumentException("No target of the job is for table %s.".formatted(table));
        }
        this.id = id;
        this.table = table;
        this.targets = targets;
        this.key = keys.rows();
        this.order = keys.order();
        this.format = format;
        this.converter = converter;
        // A job on one table has no use for the other sets.
        this.replicaSets = spec.mapping().change == null
                ? spec.mapping().replicaSets
                : spec.mapping().replicaSetsOf(targets);
        CopySpec.Options options = spec.options();
        long rate = options.bytesPerSecond();
        // A chunk is never paused halfway, so under a rate limit each is only a moment's worth.
        this.chunkBytes = rate == 0 ? options.chunkBytes() : Math.min(options.chunkBytes(), rate / options.threads());
    }

    /** A cascade leads into these columns of it. The parent is null if it is only watched. */
    void follow(CascadingKey cascade, List<TableColumn> columns, @Nullable TableCopy parent) {
        fromParents.put(cascade, new KeyColumns(columns));
        if (parent != null) {
            parent.toChildren.add(cascade);
            orphans.addParent(cascade, parent);
            ancestors.add(parent);
        }
    }

    /** A table comes after all from which a cascade can reach it, unless it can reach them too. */
    static List<TableCopy> parentsFirst(Collection<TableCopy> tables) {
        for (TableCopy between : tables) {
            for (TableCopy copy : tables) {
                if (!copy.equals(between) && copy.ancestors.contains(between)) {
                    copy.ancestors.addAll(between.ancestors);
                }
            }
        }
        return tables.stream().sorted(Comparator.comparingInt(TableCopy::depth)).toList();
    }

    /** What to select a source's rows from to write them, with the clause that picks those which meet the condition. */
    String toWrite(Channel channel, FeedingTable origin, String condition) throws SQLException {
        return converter == null ? origin.where(condition) : converter.toWrite(channel, origin, condition);
    }

    /** The same for their {@linkplain RowFormat#sourceSummary summaries}. */
    String toCompare(Channel channel, FeedingTable origin, String condition) throws SQLException {
        return converter == null ? origin.where(condition) : converter.toCompare(channel, origin, condition);
    }

    /** Whether no source decides on which of the targets a row belongs. */
    boolean inventsShardKey() {
        return converter != null && converter.inventsShardKey();
    }

    /** Null unless its rows get numbers. */
    @Nullable
    Numbering numbering() {
        return converter == null ? null : converter.numbering();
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

    SchemaWatch.Table watched(List<TableColumn> sourceColumns) {
        return new SchemaWatch.Table(id, sourceColumns, key.columns, key.namesGroups, toChildren, relaysCascades());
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

package io.shardrouter.copy;

import io.shardrouter.copy.binlog.CascadingKey;
import io.shardrouter.copy.binlog.SchemaWatch;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a job on one table, and makes what it needs on the targets. The work runs in <i>lanes</i>: in place each source and its
 * target are one, and otherwise all sources and targets together. A lane has its own checkpoint, and its own copy of the keys of
 * each ancestor that relays cascades, by which it finds the rows that those have reached.
 */
final class TableChangePlanner {
    private static final String AS_THEY_ARE = "SET sql_mode = '', time_zone = '+00:00'";

    private final CopyRun run;
    private final CopyConnections links;
    private final TableChange change;
    private final Ancestry ancestry;

    private final Map<RowMapping.SourceSchema, Map<String, SchemaWatch.Table>> watched = new LinkedHashMap<>();

    private record Lane(String name, List<RowMapping.SourceSchema> sources, List<Integer> targets) {}

    /** The job's table as the lanes copy it. */
    private record Shape(
            TableKeys keys,
            RowFormat format,
            @Nullable Converter converter,
            UnaryOperator<TableColumn> tracked,
            UnaryOperator<String> view) {}

    private TableChangePlanner(CopyRun run, CopyConnections links, TableChange change) throws SQLException {
        this.run = run;
        this.links = links;
        this.change = change;
        this.ancestry = SourceDefinitions.ancestry(run, change);
    }

    static CopyPlan plan(CopyRun run, CopyConnections links, TableChange change) throws SQLException {
        return new TableChangePlanner(run, links, change).plan();
    }

    private CopyPlan plan() throws SQLException {
        Conversion conversion = change.conversion() == null && change.inPlace() ? identity() : change.conversion();
        ColumnMapping columns = conversion == null ? null : columns(conversion);
        boolean pairs = change.inPlace() && (change.sources().size() == 1 || columns == null || !needsOneLane(columns));
        boolean routed = !pairs && change.after().placement() == Placement.SHARDED;
        Shape shape = columns == null ? unconverted(routed) : converted(columns, routed);
        List<TableCopy> copies = new ArrayList<>();
        List<List<TableCopy>> lanes = new ArrayList<>();
        for (Lane lane : pairs ? pairs() : List.of(allTogether())) {
            TableCopy copy = copyOf(lane, change.before().name(), change.after(), shape, lane.targets());
            copy.isOnOneServer = pairs;
            copy.repeats = new RepeatedKeyCheck(copy, copies, change.acrossTargets());
            copies.add(copy);
            lanes.add(withAncestors(lane, copy, shape));
        }
        return new CopyPlan(lanes, watched, ancestry.signature());
    }

    private Conversion identity() {
        Map<String, String> same =
                change.before().columns().stream().collect(Collectors.toMap(TableColumn::name, TableColumn::name));
        return new Conversion(same, AS_THEY_ARE, false);
    }

    /** Numbers must differ between shards, and the copies of a broadcast row must be equal. */
    private boolean needsOneLane(ColumnMapping columns) {
        return change.after().placement() == Placement.BROADCAST ? columns.inventsValues() : columns.numbered() != null;
    }

    private List<Lane> pairs() {
        List<Lane> lanes = new ArrayList<>();
        for (int i = 0; i < change.sources().size(); i++) {
            RowMapping.SourceSchema source = run.targets.sources.get(i);
            lanes.add(new Lane(
                    source.replicaSet() + "/" + source.schema(),
                    List.of(source),
                    List.of(run.targets.numberOf(change.targets().get(i)))));
        }
        return lanes;
    }

    private Lane allTogether() {
        List<RowMapping.SourceSchema> sources = run.targets.sources;
        // Several homes are a table and its kept rows; the other sources of an unsharded table are copies of each
        // other.
        boolean disjoint = change.before().placement() == Placement.SHARDED
                || change.sources().stream().allMatch(Location.Home.class::isInstance);
        return new Lane(
                change.targets().stream().map(Location::schema).sorted().collect(Collectors.joining("/")),
                disjoint ? sources : sources.subList(0, 1),
                IntStream.range(0, run.targets.count()).boxed().toList());
    }

    private ColumnMapping columns(Conversion conversion) throws SQLException {
        Location source = change.sources().get(0);
        Location target = change.targets().get(0);
        ConversionSession session = ConversionSession.of(conversion, links.target(target.replicaSet()));
        Conversion.Undone undone = conversion.undone();
        return new ColumnMapping(
                change.before(),
                change.after(),
                conversion.sourceColumns(),
                new ColumnTexts(links.source(source.replicaSet()), session, source.schema(), change.before()),
                new ColumnTexts(links.target(target.replicaSet()), session, target.schema(), change.after()),
                session,
                undone == null ? null : ConversionSession.of(undone.conversion(), links.target(target.replicaSet())));
    }

    private Shape unconverted(boolean routed) {
        TableKeys keys = TableKeys.of(change.before());
        return new Shape(
                keys, RowFormat.of(change.after(), keys.rows(), routed), null, column -> column, table -> table);
    }

    private Shape converted(ColumnMapping columns, boolean routed) throws SQLException {
        RowIdentity identity =
                RowIdentity.establish(columns, ancestry.columnsIn(change.before()), links, change.targets());

        Map<String, String> retired = retiredSchemas();
        Converter converter =
                new Converter(columns, identity, routed, Restoration.of(columns, retired), numbering(columns, retired));
        return new Shape(identity.keys(), converter.format(), converter, identity::tracked, identity::view);
    }

    private Map<String, String> retiredSchemas() {
        Conversion.Undone undone =
                change.conversion() == null ? null : change.conversion().undone();
        return undone == null ? Map.of() : undone.retiredSchemas();
    }

    /** It goes on from the targets' counters, and leaves out the numbers that rows will get back. */
    private @Nullable Numbering numbering(ColumnMapping columns, Map<String, String> retired) throws SQLException {
        TableColumn column = columns.numbered();
        if (column == null) {
            return null;
        }
        BigInteger first = BigInteger.ONE;
        for (Location target : change.targets()) {
            first = first.max(counter(links.target(target.replicaSet()), target.schema()));
        }
        for (Location source : change.sources()) {
            String schema = retired.get(source.schema());
            first = schema == null ? first : first.max(counter(links.source(source.replicaSet()), schema));
        }
        return new Numbering(column, first);
    }

    private BigInteger counter(Channel channel, String schema) throws SQLException {
        return new BigInteger(channel.string(
                "SELECT IFNULL(MAX(auto_increment), 1) FROM information_schema.tables WHERE table_schema = %s AND table_name = %s"
                        .formatted(
                                TargetState.text(schema),
                                TargetState.text(change.after().name()))));
    }

    private TableCopy copyOf(Lane lane, String sourceTable, Table table, Shape shape, List<Integer> targets)
            throws SQLException {
        TableCopy copy = new TableCopy(
                TargetState.digest(lane.name() + "/" + table.name()),
                table,
                shape.keys(),
                shape.format(),
                targets.stream().mapToInt(Integer::intValue).toArray(),
                shape.converter(),
                run.spec);
        for (RowMapping.SourceSchema source : lane.sources()) {
            if (sourceTable.equals(change.before().name()) || has(source, sourceTable)) {
                copy.origins.add(new TableCopy.FeedingTable(
                        source.replicaSet(),
                        source.schema(),
                        sourceTable,
                        shape.view().apply(Quote.name(source.schema(), sourceTable))));
            }
        }
        return copy;
    }

    /** Kept rows lie without their table's ancestors. */
    private boolean has(RowMapping.SourceSchema source, String table) throws SQLException {
        String sql = "SELECT 1 FROM information_schema.tables WHERE table_schema = %s AND table_name = %s";
        return !links.source(source.replicaSet())
                .string(sql.formatted(TargetState.text(source.schema()), TargetState.text(table)))
                .isEmpty();
    }

    /** Returns the lane's tables. */
    private List<TableCopy> withAncestors(Lane lane, TableCopy own, Shape shape) throws SQLException {
        String name = change.before().name();
        Map<String, TableCopy> copies = new HashMap<>(Map.of(name, own));
        for (Table ancestor : ancestry.tables().values()) {
            if (!ancestor.name().equals(name) && ancestry.isChild(ancestor)) {
                copies.put(ancestor.name(), keysOf(lane, ancestor));
            }
        }
        BiFunction<String, List<String>, List<TableColumn>> columns = (table, names) -> table.equals(name)
                ? change.before().columns(names).stream().map(shape.tracked()).toList()
                : Objects.requireNonNull(ancestry.tables().get(table)).columns(names);
        Map<String, List<CascadingKey>> outgoing = new HashMap<>();
        for (ForeignKey key : ancestry.keys()) {
            CascadingKey cascade = new CascadingKey(
                    lane.name() + "/" + key.name(), columns.apply(key.parentTable(), key.parentColumns()));
            Objects.requireNonNull(copies.get(key.table()))
                    .follow(cascade, columns.apply(key.table(), key.columns()), copies.get(key.parentTable()));
            outgoing.computeIfAbsent(key.parentTable(), absent -> new ArrayList<>())
                    .add(cascade);
        }
        Map<String, SchemaWatch.Table> watches = new HashMap<>();
        ancestry.tables().forEach((table, definition) -> {
            TableCopy copy = copies.get(table);
            watches.put(
                    table,
                    copy != null
                            ? copy.watched(table.equals(name) ? definition.columns() : upToLastFollowed(definition))
                            : SchemaWatch.Table.ofParent(
                                    upToLastFollowed(definition), outgoing.getOrDefault(table, List.of())));
        });
        lane.sources().forEach(source -> watched.put(source, watches));
        return TableCopy.parentsFirst(copies.values());
    }

    /** Later columns may come and go during the job. */
    private List<TableColumn> upToLastFollowed(Table ancestor) {
        int last = ancestry.followedColumns(ancestor).stream()
                .mapToInt(TableColumn::position)
                .max()
                .orElse(-1);
        return ancestor.columns().subList(0, last + 1);
    }

    /** In a table that is named after its definition, so that a run for a changed ancestor gets a new one. */
    private TableCopy keysOf(Lane lane, Table ancestor) throws SQLException {
        TableKeys keys = TableKeys.of(ancestor);
        List<TableColumn> columns = ancestry.followedColumns(ancestor).stream()
                .map(column -> ColumnMapping.renamed(column, column.name()))
                .toList();
        Set<String> elements = new LinkedHashSet<>(List.of(Stage.ROW + " BIGINT AUTO_INCREMENT PRIMARY KEY"));
        columns.forEach(column -> elements.add(Quote.name(column.name()) + " " + column.typeSql() + " NULL"));
        Stream.concat(Stream.of(keys.order().columns), ancestry.columnsIn(ancestor).stream())
                .filter(index -> !index.isEmpty())
                .forEach(index -> elements.add("KEY " + HelperColumns.indexParts(ancestor, index, TableColumn::name)));
        String name = HelperColumns.PREFIX + TargetState.digest(ancestor.name() + elements);
        Table table =
                new Table(new TableDefinition(name, "InnoDB", columns, List.of(), List.of(), List.of()), null, null);
        Shape shape =
                new Shape(keys, RowFormat.of(table, keys.rows(), false), null, column -> column, source -> source);
        int target = lane.targets().get(0);
        TableCopy copy = copyOf(lane, ancestor.name(), table, shape, List.of(target));
        links.target(run.targets.replicaSet(target))
                .execute("CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = InnoDB"
                        .formatted(run.targets.name(target, copy), String.join(", ", elements)));
        return copy;
    }
}

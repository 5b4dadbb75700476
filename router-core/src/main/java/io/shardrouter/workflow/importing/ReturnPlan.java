package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.copy.RowMapping;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Which tables go back to an import's source, as both sides are at one moment.
 *
 * @param notes sentences about the tables that only one side has
 */
record ReturnPlan(Layout layout, List<Carried> tables, List<String> problems, List<String> notes) {
    /**
     * One table on both sides.
     *
     * @param misfits by column, a condition for the rows that the source could not take
     */
    record Carried(Table ours, TableDefinition theirs, Map<String, String> misfits) {}

    /** The connection is in the origin's schema. */
    static ReturnPlan read(JobDatabase target, ImportValues values, Origin origin, Connection source)
            throws SQLException {
        Layout layout = target.catalog().reload();
        List<String> staying;
        try (Connection home = target.connect(layout.home())) {
            staying = new ArrayList<>(Origin.tablesOn(home));
        }
        List<Carried> tables = new ArrayList<>();
        List<String> problems = new ArrayList<>();
        List<String> gone = new ArrayList<>();
        for (String name : Origin.tablesOn(source)) {
            if (!values.skips(origin, name)) {
                Table ours = layout.schema().loadTable(name);
                TableDefinition theirs = new TableReader(source, origin.schema()).read(name);
                if (ours == null || ours.isView() || theirs == null) {
                    gone.add(name);
                } else {
                    staying.remove(ours.name());
                    tables.add(compare(ours, theirs, problems));
                }
            }
        }
        List<String> notes = new ArrayList<>();
        if (tables.isEmpty() || (!gone.isEmpty() && !staying.isEmpty())) {
            problems.add(
                    ("The source has %s, which this database lacks, and lacks %s. If tables were renamed, rename them"
                                    + " back. Otherwise drop the former on the source, or create the latter there.")
                            .formatted(gone, staying));
        }
        if (!gone.isEmpty()) {
            notes.add("Dropped here, and left on the source as they are: " + String.join(", ", gone) + ".");
        }
        if (!staying.isEmpty()) {
            notes.add("The source lacks these tables, so their rows stay here, where they can still be read: "
                    + String.join(", ", staying) + ".");
        }
        return new ReturnPlan(layout, tables, problems, notes);
    }

    private static Carried compare(Table ours, TableDefinition theirs, List<String> problems) {
        List<String> changes = new ArrayList<>();
        Map<String, String> misfits = new LinkedHashMap<>();
        for (TableColumn column : ours.columns()) {
            TableColumn other = theirs.column(column.name());
            String misfit = other == null ? null : ColumnFit.misfits(column, other);
            if (other == null) {
                changes.add("the source has no column " + column.name());
            } else if (misfit == null) {
                changes.add("%s is %s here, and %s there".formatted(column.name(), column.typeSql(), other.typeSql()));
            } else if (!misfit.isEmpty()) {
                misfits.put(column.name(), misfit);
            }
        }
        theirs.columns().stream()
                .filter(column -> ours.column(column.name()) == null)
                .forEach(column -> changes.add("its column " + column.name() + " is gone"));
        if (!primaryKey(ours.definition()).equals(primaryKey(theirs))) {
            changes.add("its primary key differs");
        }
        if (!changes.isEmpty()) {
            problems.add("The rows of %s no longer fit the source: %s. Undo that change here, or make it there too."
                    .formatted(ours.name(), String.join("; ", changes)));
        }
        return new Carried(ours, theirs, misfits);
    }

    private static List<List<String>> primaryKey(TableDefinition table) {
        return table.indexes().stream()
                .filter(Index::primary)
                .map(Index::columns)
                .toList();
    }

    List<String> sourceTables() {
        return tables.stream().map(table -> table.theirs().name()).toList();
    }

    /** Those that hold its rows; of a broadcast table, home alone. */
    List<? extends Location> holding(Table table) {
        return table.placement() == Placement.SHARDED ? layout.shards().shards() : List.of(layout.home());
    }

    /** Sentences about the values that only a widened column can hold. It scans the tables that have one. */
    List<String> misfits(JobDatabase target) throws SQLException {
        Set<String> found = new LinkedHashSet<>();
        for (Carried table : tables) {
            for (Map.Entry<String, String> column : table.misfits().entrySet()) {
                for (Location location : holding(table.ours())) {
                    try (Connection primary = target.connect(location)) {
                        if (new TableReader(primary, location.schema())
                                .hasRow(table.ours().name(), column.getValue())) {
                            found.add(("Values of %s.%s no longer fit the source's column. Change the rows where %s, or"
                                            + " widen the column there too.")
                                    .formatted(table.ours().name(), column.getKey(), column.getValue()));
                        }
                    }
                }
            }
        }
        return List.copyOf(found);
    }

    /** Sentences about the carried rows that break a foreign key which has been dropped here. */
    List<String> orphans(Connection source) throws SQLException {
        List<String> found = new ArrayList<>();
        for (Carried table : tables) {
            for (ForeignKey key : table.theirs().foreignKeys()) {
                boolean kept = table.ours().foreignKeys().stream()
                        .anyMatch(own -> own.columns().equals(key.columns())
                                && own.parentTable().equalsIgnoreCase(key.parentTable()));
                if (!kept && Sql.string(source, orphanOf(key)) != null) {
                    found.add(
                            "Rows of %s have no parent for the source's foreign key %s. Delete them, or drop it there."
                                    .formatted(key.table(), key.name()));
                }
            }
        }
        return found;
    }

    private static String orphanOf(ForeignKey key) {
        StringJoiner given = new StringJoiner(" AND ");
        StringJoiner equal = new StringJoiner(" AND ");
        for (int i = 0; i < key.columns().size(); i++) {
            String column = "c." + Quote.name(key.columns().get(i));
            given.add(column + " IS NOT NULL");
            equal.add(column + " = p." + Quote.name(key.parentColumns().get(i)));
        }
        return "SELECT 1 FROM %s c WHERE %s AND NOT EXISTS (SELECT 1 FROM %s p WHERE %s) LIMIT 1"
                .formatted(Quote.name(key.table()), given, Quote.name(key.parentSchema(), key.parentTable()), equal);
    }

    /** The source counts as one shard for the sharded tables, and as home for the others. */
    RowMapping mappingTo(Origin origin) {
        List<RowMapping.SourceSchema> sources = new ArrayList<>();
        for (Location location : layout.locations()) {
            // A broadcast table is read in home, but its cascades run on the shards too.
            Placement absent = location instanceof Shard ? Placement.HOME : Placement.SHARDED;
            List<RowMapping.Feed> feeds = tables.stream()
                    .map(Carried::ours)
                    .filter(table -> table.placement() != absent)
                    .map(table -> new RowMapping.Feed(
                            table.name(),
                            table.placement() == Placement.SHARDED ? table : new Table(table.definition(), null, null)))
                    .toList();
            if (!feeds.isEmpty()) {
                sources.add(new RowMapping.SourceSchema(location.replicaSet(), location.schema(), feeds));
            }
        }
        String set = OriginConnections.setOf(origin);
        return new RowMapping(
                sources,
                List.of(new Shard("source", KeyRange.ALL, set, origin.schema())),
                new Location.Home(set, origin.schema()));
    }

    /** Whether a copy that was opened for the one serves the other. */
    boolean copiesAlike(ReturnPlan other) {
        return layout.locations().equals(other.layout.locations()) && shapes().equals(other.shapes());
    }

    private List<List<Object>> shapes() {
        return tables.stream()
                .map(table -> List.of(table.ours().definition(), table.ours().placement(), table.theirs()))
                .toList();
    }
}

package io.shardrouter.ddl;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.JobTables;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What {@code OPTIMIZE TABLE} does to global indexes: it retires them, and the {@link IndexReconciler} builds new ones. */
final class IndexRebuild {
    private final Catalog catalog;
    private final ServerDefaults defaults;
    /** By folded name. */
    private final Set<String> tables = new LinkedHashSet<>();

    private final Set<String> skipped = new HashSet<>();

    IndexRebuild(Catalog catalog, DdlText text) throws SQLException {
        this.catalog = catalog;
        this.defaults = text.schema().defaults();
        for (String name :
                text.ddl().kind() == Ddl.Kind.OPTIMIZE_TABLE ? text.sharded(text.allTables()) : List.<String>of()) {
            Table table = text.schema().loadTable(name);
            if (table != null && table.globalKeys().stream().anyMatch(GlobalKey::wantsIndex)) {
                tables.add(defaults.fold(name));
            }
        }
    }

    boolean isNeeded() {
        return !tables.isEmpty();
    }

    /** Leaves those alone that a job is copying, or an unfinished change has. */
    void retire(CatalogLock lock, IndexLifecycle indexes) throws SQLException {
        skipped.addAll(
                JobTables.anyOnShards(lock.connection(), catalog.names(), false)
                        ? tables
                        : new Journal(lock, catalog.names()).busyTables(defaults));
        List<String> free =
                tables.stream().filter(table -> !skipped.contains(table)).toList();
        indexes.store().setDue(free, true);
        indexes.retire(indexes.indexesOf(free));
    }

    /** MySQL's report, with a warning before the rows of each table whose indexes are not new and finished. */
    DdlOutcome amend(DdlOutcome answer) throws SQLException {
        Schema schema = catalog.reload().schema();
        List<DdlOutcome.Message> report = new ArrayList<>(answer.report());
        for (String name : tables) {
            Table table = schema.loadTable(name);
            String obstacle = skipped.contains(name)
                    ? "Its global indexes were not rebuilt, since a job or a change of the table is unfinished. Try again afterwards."
                    : table != null
                                    && table.globalKeys().stream()
                                            .anyMatch(key -> key.wantsIndex() && key.publicIndex() == null)
                            ? "Its global indexes are not finished. CHECK TABLE names the values that repeat, if any do."
                            : null;
            int first = report.stream()
                    .map(row -> defaults.fold(row.table()))
                    .toList()
                    .indexOf(defaults.fold(schema.database() + "." + name));
            if (obstacle != null && first >= 0) {
                DdlOutcome.Message row = report.get(first);
                report.add(first, new DdlOutcome.Message(row.table(), row.operation(), "Warning", obstacle));
            }
        }
        return new DdlOutcome(answer.affectedRows(), answer.warnings(), report);
    }
}

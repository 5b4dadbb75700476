package io.shardrouter.ddl;

import io.shardrouter.catalog.Sql;
import io.shardrouter.ddl.keys.IndexLifecycle;
import io.shardrouter.ddl.keys.WalkPosition;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one statement does to global indexes before and after its change. Their tables are marked as due meanwhile, so
 * whatever it leaves undone falls to the {@link IndexReconciler}.
 */
final class IndexWork {
    private static final Logger LOG = LoggerFactory.getLogger(IndexWork.class);

    private final IndexLifecycle indexes;
    private final PrimaryConnections servers;
    private final Journal journal;
    private final ServerDefaults defaults;
    private final ChangePlan plan;
    private final Change change;

    /** The sharded ones, by folded name. */
    private final List<String> tables;

    /** Those that were not due before. */
    private final List<String> marked = new ArrayList<>();

    IndexWork(
            IndexLifecycle indexes,
            PrimaryConnections servers,
            Journal journal,
            DdlText text,
            ChangePlan plan,
            Change change) {
        this.indexes = indexes;
        this.servers = servers;
        this.journal = journal;
        this.defaults = text.schema().defaults();
        this.plan = plan;
        this.change = change;
        this.tables = Stream.of(text, text.under(change.rules()))
                .flatMap(rules -> rules.sharded(change.tables()).stream())
                .map(defaults::fold)
                .distinct()
                .toList();
    }

    DdlOutcome around(Sql.Work<DdlOutcome> rollout) throws SQLException {
        if (!isNeeded()) {
            DdlOutcome answer = rollout.run();
            indexes.store().setDue(change.rules().tables(), false);
            return answer;
        }
        for (String table : tables) {
            // A rule that is stored is due by that.
            if (indexes.store().setDue(List.of(table), true)
                    || change.rules().tables().contains(table)) {
                marked.add(table);
            }
        }
        DdlOutcome answer;
        try {
            prepare();
            answer = rollout.run();
        } catch (SQLException e) {
            tidy(false);
            throw e;
        }
        tidy(true);
        return answer;
    }

    private boolean isNeeded() throws SQLException {
        Table result = plan.result();
        if (tables.isEmpty() || change.kind() == Change.Kind.TRUNCATE) {
            return false;
        }
        if (change.kind() == Change.Kind.ALTER && result == null) {
            return change.holdsTables();
        }
        return change.holdsTables()
                || (result != null && result.globalKeys().stream().anyMatch(GlobalKey::wantsIndex))
                || !indexes.indexesOf(tables).isEmpty();
    }

    private void prepare() throws SQLException {
        indexes.forgetOrphaned(tables);
        switch (change.kind()) {
            case CREATE -> indexes.createFor(Objects.requireNonNull(plan.result()));
            case ALTER -> {
                indexes.retire(plan.outdated());
                indexes.restartFills(tables);
            }
            default -> {}
        }
    }

    /** A statement that has failed does not keep its client waiting for a fill. */
    private void tidy(boolean builds) {
        servers.heedCancels();
        try {
            if (!Collections.disjoint(journal.busyTables(defaults), tables)) {
                return;
            }
            indexes.forgetOrphaned(tables);
            boolean complete = complete(builds);
            indexes.dropUnusedTables();
            indexes.store().setDue(complete ? marked : List.of(), false);
        } catch (SQLException e) {
            LOG.debug("The global indexes of {} are left to the background.", tables, e);
        }
    }

    private boolean complete(boolean builds) throws SQLException {
        List<Table> existing = new ArrayList<>();
        for (String name : tables) {
            Table table = indexes.read(name);
            if (table != null) {
                existing.add(table);
            }
        }
        Predicate<GlobalKey> missing = key -> builds && key.entries() == null;
        return indexes.build(existing, missing, WalkPosition.UNSAVED).isEmpty()
                && existing.stream()
                        .flatMap(table -> table.globalKeys().stream())
                        .allMatch(key -> key.wantsIndex()
                                ? missing.test(key) || key.publicIndex() != null
                                : key.entries() == null);
    }
}

package io.shardrouter.ddl.keys;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.CatalogLock;
import io.shardrouter.catalog.CrashPoint;
import io.shardrouter.catalog.GlobalIndexStore;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.schema.GlobalIndex.State;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Takes global indexes through their states, for the holder of the {@link CatalogLock}. A state is recorded only when no
 * write of the state before the last still runs, so each method may be repeated by any router after a crash.
 */
public final class IndexLifecycle {
    private static final Duration DROP_WAIT = Duration.ofSeconds(1);

    private final Catalog catalog;
    private final CatalogLock lock;
    private final OwnPrimaries primaries;
    private final Duration patience;
    private final Consumer<CrashPoint> crashPoints;
    private final GlobalIndexStore store;
    private final Layout layout;
    private final HiddenTables hidden;

    /** The hidden tables that this has made, or whose records it has removed: those without a record are to be dropped. */
    private final Set<String> unused = new TreeSet<>();

    /** {@code patience} bounds each wait for a writer. */
    public IndexLifecycle(
            Catalog catalog,
            CatalogLock lock,
            OwnPrimaries primaries,
            Duration patience,
            Consumer<CrashPoint> crashPoints) {
        this.catalog = catalog;
        this.lock = lock;
        this.primaries = primaries;
        this.patience = patience;
        this.crashPoints = crashPoints;
        this.store = new GlobalIndexStore(lock.connection(), catalog.names());
        this.layout = catalog.layout();
        this.hidden = new HiddenTables(primaries, layout.shards().shards());
    }

    public GlobalIndexStore store() {
        return store;
    }

    public List<GlobalIndex> indexesOf(Collection<String> tables) throws SQLException {
        return store.of(tables, layout.schema().defaults());
    }

    /** As home has it now, whatever the routers know. */
    public @Nullable Table read(String table) throws SQLException {
        TableDefinition definition =
                new TableReader(lock.connection(), layout.home().schema()).read(table);
        return definition == null
                ? null
                : catalog.describe(lock.connection(), layout.home().schema(), definition, store.of(definition.name()));
    }

    /** For a table that is about to be made, and so has no rows to enter. */
    public void createFor(Table table) throws SQLException {
        for (GlobalIndex index : create(table, GlobalKey::wantsIndex, State.PUBLIC)) {
            store.add(index);
        }
    }

    private List<GlobalIndex> create(Table table, Predicate<GlobalKey> which, State state) throws SQLException {
        List<GlobalIndex> indexes = table.globalKeys().stream()
                .filter(which)
                .map(key ->
                        new GlobalIndex(GlobalIndexStore.newName(), table.name(), key.name(), key.signature(), state))
                .toList();
        if (!indexes.isEmpty()) {
            indexes.forEach(index -> unused.add(index.name()));
            hidden.create(indexes);
            crashPoints.accept(CrashPoint.INDEX_CREATED);
        }
        return indexes;
    }

    /**
     * Call it just before all rows of the table are removed. A row that comes between the two leaves an entry over, which
     * is harmless; the other order would leave one missing.
     */
    public void empty(String table) throws SQLException {
        hidden.empty(indexesOf(List.of(table)));
    }

    /** Gives these keys of the tables their indexes. Returns error 1062 for each table whose rows prevent that. */
    public Map<String, SQLException> build(List<Table> tables, Predicate<GlobalKey> which, WalkPosition progress)
            throws SQLException {
        List<Fill> fills = new ArrayList<>();
        Predicate<GlobalKey> wanted = which.and(key -> key.wantsIndex() && key.publicIndex() == null);
        List<GlobalIndex> added = new ArrayList<>();
        for (Table table : tables) {
            List<GlobalIndex> fresh = create(table, wanted.and(key -> key.entries() == null), State.DELETE_ONLY);
            added.addAll(fresh);
            Iterator<GlobalIndex> next = fresh.iterator();
            table.globalKeys().stream()
                    .filter(wanted)
                    .forEach(key ->
                            fills.add(new Fill(table, key, Objects.requireNonNullElseGet(key.entries(), next::next))));
        }
        announce(added, store::add);
        List<GlobalIndex> deleting = fills.stream()
                .map(Fill::index)
                .filter(index -> index.state() == State.DELETE_ONLY)
                .toList();
        if (!deleting.isEmpty()) {
            awaitOlderWrites(patience);
            announce(deleting, index -> store.setState(index, State.WRITE_ONLY));
        }
        return fill(fills, progress);
    }

    private record Fill(Table table, GlobalKey key, GlobalIndex index) {}

    private Map<String, SQLException> fill(List<Fill> fills, WalkPosition progress) throws SQLException {
        Map<String, SQLException> duplicates = new LinkedHashMap<>();
        for (Fill fill : fills) {
            GlobalIndex index = fill.index();
            String checkpoint = store.checkpoint(index);
            if (checkpoint == null) {
                awaitOlderWrites(patience);
            }
            try (Attempts attempts = attempts()) {
                new IndexFill(attempts, layout.shards(), fill.table(), fill.key(), index)
                        .run(Objects.requireNonNullElse(checkpoint, WalkPosition.START), reached -> {
                            store.setCheckpoint(index, reached);
                            crashPoints.accept(CrashPoint.CHUNK_RECORDED);
                            progress.reached(reached);
                        });
            } catch (SQLException e) {
                if (!ErrorCode.DUPLICATE_KEY.is(e)) {
                    throw e;
                }
                store.setError(index, String.valueOf(e.getMessage()));
                duplicates.putIfAbsent(fill.table().name(), e);
                continue;
            }
            catalog.replicas().awaitEach(catalog.layout().shards(), catalog.maxLag(), primaries::checkCancelled);
            announce(List.of(index), filled -> store.setState(filled, State.PUBLIC));
        }
        return duplicates;
    }

    /** Before a change after which the rows may come in another order. */
    public void restartFills(Collection<String> tables) throws SQLException {
        for (GlobalIndex index : indexesOf(tables)) {
            if (index.state() != State.PUBLIC) {
                store.setCheckpoint(index, null);
            }
        }
    }

    Attempts attempts() {
        return Attempts.withHelpers(primaries, patience);
    }

    /** Their keys go on holding, by asking every shard. */
    public void retire(List<GlobalIndex> indexes) throws SQLException {
        if (indexes.isEmpty()) {
            return;
        }
        announce(
                indexes.stream().filter(index -> index.state() == State.PUBLIC).toList(),
                index -> store.setState(index, State.WRITE_ONLY));
        awaitOlderWrites(patience);
        noteUnused(indexes);
        announce(indexes, store::remove);
    }

    /** Removes the indexes whose keys home no longer has. No writer keeps them, so a key that comes back must not find them. */
    public void forgetOrphaned(Collection<String> tables) throws SQLException {
        Map<String, List<GlobalIndex>> byTable = indexesOf(tables).stream()
                .collect(Collectors.groupingBy(GlobalIndex::baseTable, Collectors.toCollection(ArrayList::new)));
        for (Map.Entry<String, List<GlobalIndex>> stored : byTable.entrySet()) {
            List<GlobalIndex> orphaned = stored.getValue();
            Table table = read(stored.getKey());
            if (table != null) {
                table.globalKeys().forEach(key -> orphaned.remove(key.entries()));
            }
            forget(orphaned);
        }
    }

    /** At once, for indexes that no router uses, or that are known to be wrong. */
    public void forget(List<GlobalIndex> indexes) throws SQLException {
        noteUnused(indexes);
        for (GlobalIndex index : indexes) {
            store.remove(index);
        }
    }

    private void noteUnused(List<GlobalIndex> indexes) throws SQLException {
        if (!indexes.isEmpty()) {
            catalog.noteRetired(indexes);
            indexes.forEach(index -> unused.add(index.name()));
        }
    }

    /** Also finds those that others have left. */
    public void dropStrayTables() throws SQLException {
        unused.addAll(hidden.names());
        dropUnusedTables();
    }

    public void dropUnusedTables() throws SQLException {
        if (!unused.isEmpty()) {
            store.all().forEach(index -> unused.remove(index.name()));
        }
        if (!unused.isEmpty()) {
            awaitOlderWrites(DROP_WAIT);
            hidden.drop(unused);
            unused.clear();
        }
    }

    private interface Edit {
        void apply(GlobalIndex index) throws SQLException;
    }

    private void announce(List<GlobalIndex> indexes, Edit edit) throws SQLException {
        if (indexes.isEmpty()) {
            return;
        }
        store.announce(() -> {
            for (GlobalIndex index : indexes) {
                edit.apply(index);
            }
            return true;
        });
        crashPoints.accept(CrashPoint.INDEX_STATE_RECORDED);
        catalog.peers().publishSchema(lock);
    }

    /** Returns when every write that runs was planned under the present schema version. */
    void awaitWriters() throws SQLException {
        awaitOlderWrites(patience);
    }

    private void awaitOlderWrites(Duration most) throws SQLException {
        long start = System.nanoTime();
        catalog.peers().awaitOlderWrites(lock, () -> {
            primaries.checkCancelled();
            if (System.nanoTime() - start > most.toNanos()) {
                throw Attempts.timeout();
            }
        });
    }

    Layout layout() {
        return layout;
    }
}

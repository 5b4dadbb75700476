package io.shardrouter.sequence;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.HomeReplicas;
import io.shardrouter.catalog.IdHolder;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Reach;
import io.shardrouter.catalog.SequenceStore;
import io.shardrouter.catalog.SequenceStore.Block;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Index;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code AUTO_INCREMENT} values for sharded tables: unique, ascending within this router and consecutive within a call.
 * A statement takes them, and keeps its explicit ones clear of them, through an {@link IdUse}.
 */
public final class IdBlocks implements IdHolder {
    private static final Logger LOG = LoggerFactory.getLogger(IdBlocks.class);

    private static final Duration ALERT = Duration.ofSeconds(1);
    private static final Duration BETWEEN_ANNOUNCEMENTS = Duration.ofMillis(90);

    private final Catalog catalog;
    private final Reach reach;
    private final PhysicalNames names;
    /** The tables with a block that only home's set knows of, so that a promotion could hand it out again. */
    private final Set<String> unwitnessed = ConcurrentHashMap.newKeySet();

    private final String homeSet;
    private final SequenceStore store;
    private final Map<String, Sequence> sequences = new ConcurrentHashMap<>();
    /** Its queue holds at most one task for each table. */
    private final ExecutorService prefetcher = Background.scheduler("ids");

    private volatile boolean closed;
    private volatile long othersGaveAt = System.nanoTime() - ALERT.toNanos();
    private volatile long announcedAt = System.nanoTime();

    private IdBlocks(Catalog catalog) {
        this.catalog = catalog;
        this.reach = catalog.reach();
        this.names = catalog.names();
        this.homeSet = catalog.layout().home().replicaSet();
        this.store = catalog.ids();
    }

    /** They last until the catalog is closed. */
    public static IdBlocks attachTo(Catalog catalog) {
        IdBlocks ids = new IdBlocks(catalog);
        catalog.attach(ids);
        return ids;
    }

    /** Never blocks. {@code checkCancelled} runs now and then while the statement waits. */
    public IdUse use(Table table, HomeReplicas.Meanwhile checkCancelled) {
        return new IdUse(this, table, sequenceOf(table), checkCancelled);
    }

    /** Does not wait for a catalog that is down: the sequence then advances once it is back. */
    void fetchPast(Table table, Sequence sequence, long explicitId) throws SQLException {
        if (!Unsigned.less(sequence.deferred(), explicitId)) {
            return;
        }
        try {
            fetch(table, sequence, explicitId, 0, () -> !sequence.skipPast(explicitId));
            var unused = sequence.skipPast(explicitId);
        } catch (SQLException e) {
            if (!ErrorKind.OUTAGE.covers(e)) {
                throw e;
            }
            sequence.defer(explicitId, store.passOnWitnesses(table.name(), explicitId));
        }
    }

    /** Waits for home to have a primary. */
    boolean isAlone() throws SQLException {
        return !reach.patiently(homeSet, catalog.peers()::exist);
    }

    /** Has the other routers give up an id, unless the sequence starts anew meanwhile. False if one is busy for too long. */
    boolean clear(
            Table table, Sequence sequence, long id, boolean alone, Duration most, HomeReplicas.Meanwhile meanwhile)
            throws SQLException {
        fetch(table, sequence, id, 0, () -> sequence.newest() == null);
        Block newest = sequence.newest();
        if (newest == null) {
            return true;
        }
        long wanted = sequence.floorFor(id, alone, maxOf(table));
        SequenceStore.Floor floor = reach.<Optional<SequenceStore.Floor>>primary(homeSet, home -> {
                    if (Unsigned.less(newest.last(), wanted)) {
                        // So that a promotion which loses the announcement still gives out no block below it.
                        var unused = reserve(home, table.name(), newest, wanted, 0, wanted);
                    }
                    SequenceStore.Floor announced = store.announceToAll(home, table.name(), newest.epoch(), wanted);
                    if (announced == null) {
                        follow(home);
                    }
                    return Optional.ofNullable(announced);
                })
                .orElse(null);
        if (floor == null) {
            return true;
        }
        boolean acknowledged = catalog.peers().awaitSkipped(table.name(), floor.version(), most, meanwhile);
        if (acknowledged) {
            sequence.cleared(newest.epoch(), floor.id());
        }
        return acknowledged;
    }

    @Override
    public Map<String, Long> stillHeld(long acknowledged) {
        Map<String, Long> held = new HashMap<>();
        sequences.forEach((table, sequence) -> {
            Long settled = sequence.stillHeld(acknowledged);
            if (settled != null) {
                held.put(table, settled);
            }
        });
        return held;
    }

    @Override
    public boolean othersGiveIds() {
        return System.nanoTime() - othersGaveAt < ALERT.toNanos();
    }

    @Override
    public void skip(Map<String, Long> floors) {
        sequences.forEach((table, sequence) -> sequence.raiseFloor(floors.getOrDefault(table, 0L)));
    }

    /**
     * Takes a block of each sequence that other routers use, so that this one can insert while the catalog is away. Narrow
     * types have no ids to spare for that.
     */
    @Override
    public void stock(Schema schema) throws SQLException {
        for (String name : reach.primary(homeSet, store::inUse)) {
            Sequence held = sequences.get(name);
            Table table = held != null && held.newest() != null ? null : schema.loadTable(name);
            if (table != null
                    && table.autoIncrement() != null
                    && columnOf(table).integerBits() >= Integer.SIZE) {
                Sequence sequence = sequenceOf(table);
                fetch(table, sequence, 0, 0, () -> sequence.newest() == null);
            }
        }
    }

    private Sequence sequenceOf(Table table) {
        Sequence known = sequences.get(table.name());
        return known != null ? known : sequences.computeIfAbsent(table.name(), name -> new Sequence());
    }

    void fetchForTaking(Table table, Sequence sequence, int count) throws SQLException {
        reach.patiently(homeSet, () -> {
            fetch(table, sequence, 0, count, () -> !sequence.holds(count));
            return true;
        });
        if (!sequence.holds(count) && sequence.reaches(maxOf(table))) {
            throw exhausted(table);
        }
    }

    private void fetch(Table table, Sequence sequence, long above, int count, BooleanSupplier stillNeeded)
            throws SQLException {
        // Its holder never waits for a primary, nor for a server that has stopped answering.
        sequence.fetching.lock();
        try {
            if (closed) {
                throw Errors.interrupted();
            }
            if (stillNeeded.getAsBoolean()) {
                long max = maxOf(table);
                long followed = sequence.timesFollowed();
                long size = Math.max(count, sequence.nextBlockSize(max));
                Block known = sequence.newest();
                long after = known == null ? above : Unsigned.max(above, sequence.floor());
                sequence.add(
                        reach.primary(homeSet, home -> reserve(home, table.name(), known, after, size, max)), followed);
            }
        } finally {
            sequence.fetching.unlock();
        }
    }

    private SequenceStore.Reservation reserve(
            Connection home, String table, @Nullable Block known, long above, long count, long max)
            throws SQLException {
        SequenceStore.Reservation reservation = store.reserve(home, table, known, above, count, max);
        if (!reservation.witnessed()) {
            unwitnessed.add(table);
            if (count > 0) {
                store.awaitReplica(home);
            }
        }
        return reservation;
    }

    @Override
    public void polled(Connection home) throws SQLException {
        if (System.nanoTime() - announcedAt > BETWEEN_ANNOUNCEMENTS.toNanos()) {
            announcedAt = System.nanoTime();
            announceExplicitIds(home);
        }
        findWitnesses(home);
    }

    /** Tells the other replica sets of the blocks that were reserved while they were away. */
    private void findWitnesses(Connection home) throws SQLException {
        if (unwitnessed.isEmpty() || !store.hasWitness()) {
            return;
        }
        for (String table : List.copyOf(unwitnessed)) {
            boolean witnessed = false;
            unwitnessed.remove(table);
            try {
                SequenceStore.Row row = SequenceStore.all(home, names).get(table);
                witnessed = row == null || store.witness(table, row.reserved());
            } finally {
                if (!witnessed) {
                    unwitnessed.add(table);
                }
            }
        }
    }

    /** On a new primary, which may give such blocks to others: we use them no more, and it learns how far they went. */
    @Override
    public void primaryChanged(Connection home) throws SQLException {
        for (String table : List.copyOf(unwitnessed)) {
            Sequence sequence = sequences.get(table);
            Block abandoned = sequence == null ? null : sequence.skipAll();
            if (abandoned != null) {
                SequenceStore.raise(home, names, table, abandoned.last());
            }
        }
    }

    void prefetch(Table table, Sequence sequence) {
        long max = maxOf(table);
        if (!reach.hasPrimary(homeSet) || !sequence.beginPrefetch(max)) {
            return;
        }
        try {
            prefetcher.execute(() -> {
                try {
                    fetch(table, sequence, 0, 0, () -> sequence.runsLow(max));
                } catch (SQLException e) {
                    LOG.debug("Could not fetch ids ahead; the insert that needs them will try again.", e);
                } finally {
                    sequence.endPrefetch();
                }
            });
        } catch (RejectedExecutionException closing) {
            sequence.endPrefetch();
        }
    }

    /** Drops the blocks that a schema change voided, and skips the ids that were given to other routers. */
    @Override
    public void follow(Connection home) throws SQLException {
        if (!sequences.isEmpty()) {
            Map<String, SequenceStore.Row> rows = SequenceStore.all(home, names);
            for (Map.Entry<String, Sequence> entry : sequences.entrySet()) {
                Sequence sequence = entry.getValue();
                SequenceStore.Row row = rows.get(entry.getKey());
                // An insert that waits for the change holds an id that the change cannot find in any row.
                if (sequence.follow(row) && sequence.isInUse()) {
                    store.markUsed(home, entry.getKey());
                }
                if (row != null && sequence.raiseFloor(row)) {
                    othersGaveAt = System.nanoTime();
                }
            }
        }
    }

    /** Tells the catalog, and so the other routers, of the explicit ids since the last call. */
    private void announceExplicitIds(Connection home) throws SQLException {
        for (Map.Entry<String, Sequence> entry : sequences.entrySet()) {
            Sequence sequence = entry.getValue();
            long deferred = sequence.deferred();
            if (deferred != 0) {
                // An empty block, which only moves the sequence.
                long epoch = reserve(home, entry.getKey(), sequence.newest(), deferred, 0, deferred)
                        .block()
                        .epoch();
                store.announce(home, entry.getKey(), epoch, deferred);
                follow(home);
                sequence.settleDeferred(deferred);
            }
            Block news = sequence.unannounced();
            if (news != null) {
                store.announce(home, entry.getKey(), news.epoch(), news.last());
                sequence.announced(news);
            }
        }
    }

    /** Gives unused ids back if the catalog is reachable, so that a restart leaves no gap. */
    @Override
    public void close() {
        closed = true;
        Background.stop(prefetcher);
        if (sequences.isEmpty()) {
            return;
        }
        try {
            reach.primary(homeSet, home -> {
                announceExplicitIds(home);
                for (Map.Entry<String, Sequence> entry : sequences.entrySet()) {
                    giveBack(home, entry.getKey(), entry.getValue());
                }
                return true;
            });
        } catch (SQLException e) {
            LOG.debug("Could not give unused ids back, which leaves a gap.", e);
        }
    }

    private void giveBack(Connection home, String table, Sequence sequence) throws SQLException {
        sequence.fetching.lock();
        try {
            Block unused = sequence.surrender();
            if (unused != null) {
                store.giveBack(home, table, unused);
            }
        } finally {
            sequence.fetching.unlock();
        }
    }

    private static TableColumn columnOf(Table table) {
        TableColumn column = table.autoIncrement();
        if (column == null) {
            throw new IllegalArgumentException(table + " has no AUTO_INCREMENT column");
        }
        return column;
    }

    static long maxOf(Table table) {
        return columnOf(table).highestId();
    }

    /** MySQL hands out the type's last value again, which then collides. */
    private static SQLException exhausted(Table table) {
        String column = columnOf(table).name();
        String index = table.indexes().stream()
                .filter(it -> it.covers(column))
                .map(Index::name)
                .findFirst()
                .orElse("PRIMARY");
        return ErrorCode.DUPLICATE_KEY.error(
                "Duplicate entry '%s' for key '%s.%s'".formatted(Long.toUnsignedString(maxOf(table)), table, index));
    }
}

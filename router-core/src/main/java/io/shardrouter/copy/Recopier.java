package io.shardrouter.copy;

import io.shardrouter.catalog.Sql;
import io.shardrouter.copy.CopyStopped.Reason;
import io.shardrouter.copy.binlog.CascadingKey;
import io.shardrouter.copy.binlog.ChangedKeys;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Copies rows again by their keys, with all that follows from that: the children that cascades have changed, and the old
 * rows that hold a unique value which a new one needs. For one thread. Work leaves the pending changes only when it is
 * committed, so after an error the caller just calls again.
 */
final class Recopier {
    private static final int MOST_KEYS = 500;
    private static final int MOST_PARENTS = 200;
    /** Sources share no snapshot, so a value that moves between two can be seen on both for a moment. */
    private static final int ATTEMPTS_AT_A_DUPLICATE = 8;

    private static final Duration PAUSE_AT_A_DUPLICATE = Duration.ofMillis(50);

    private final CopyRun run;
    private final CopyConnections links;
    private final TargetWriter writer;
    private final AtomicLong copiedRows;

    Recopier(CopyRun run, CopyConnections links, AtomicLong copiedRows) {
        this.run = run;
        this.links = links;
        this.writer = new TargetWriter(run, links);
        this.copiedRows = copiedRows;
    }

    /** Parents go first: their children must be read after them, to see what the same cascade did. */
    void drain(List<TableCopy> lane, ChangedKeys pending) throws SQLException, InterruptedException {
        if (hasKeys(lane, pending)) {
            lane.forEach(table -> table.orphans.queue(pending));
        }
        while (hasKeys(lane, pending)) {
            for (TableCopy table : lane) {
                drainKeys(table, pending);
                for (Map.Entry<CascadingKey, KeyColumns> cascade : table.fromParents.entrySet()) {
                    drainChildren(table, cascade.getKey(), cascade.getValue(), pending);
                }
            }
        }
    }

    static boolean hasKeys(List<TableCopy> lane, ChangedKeys pending) {
        return lane.stream().anyMatch(table -> pending.hasKeys(table.id, table.fromParents.keySet()));
    }

    private void drainKeys(TableCopy table, ChangedKeys pending) throws SQLException, InterruptedException {
        Set<List<String>> displaced = new HashSet<>();
        boolean sighted = SightedKeys.suit(table);
        boolean comparisonsAreNewer = false;
        if (sighted) {
            pending.groupBySource(table.id);
        }
        while (true) {
            List<List<String>> keys = pending.keys(table.id, batch(table));
            if (keys.isEmpty()) {
                return;
            }
            SightedKeys batch = sighted ? new SightedKeys(table, keys, pending) : null;
            Set<List<String>> again;
            if (batch != null && batch.hasAny()) {
                if (!comparisonsAreNewer) {
                    // One that read the sources before these changes could take a row that is written now for a missing
                    // twin.
                    table.comparisons.writeLock().lockInterruptibly();
                    table.comparisons.writeLock().unlock();
                    comparisonsAreNewer = true;
                }
                again = replaceSighted(table, keys, batch, pending);
            } else {
                again = replace(table, keys, displaced, pending);
                copiedRows.addAndGet(keys.size());
            }
            pending.removeKeys(table.id, keys);
            again.forEach(key -> pending.addKey(table.id, key));
        }
    }

    /** Returns the keys for the caller to queue again. */
    private Set<List<String>> replaceSighted(
            TableCopy table, List<List<String>> asked, SightedKeys batch, ChangedKeys pending)
            throws SQLException, InterruptedException {
        Lock alone = table.writers.writeLock();
        alone.lockInterruptibly();
        try {
            Set<List<String>> keys = batch.choose(run, links);
            Set<List<String>> again = new LinkedHashSet<>();
            if (!keys.isEmpty()) {
                write(table, keys, Set.of(), batch, pending);
                again.addAll(lookAtWritten(table, keys));
            }
            copiedRows.addAndGet(asked.size() - batch.left().size());
            again.addAll(batch.left());
            return again;
        } catch (SQLException e) {
            // After a commit on only some targets, they no longer show who has these keys.
            asked.forEach(key -> pending.addKey(table.id, key));
            if (!ErrorCode.DUPLICATE_KEY.is(e)) {
                throw e;
            }
            links.reset();
            return new LinkedHashSet<>(asked);
        } finally {
            alone.unlock();
        }
    }

    /** Returns the new orphans. */
    private Set<List<String>> lookAtWritten(TableCopy table, Set<List<String>> keys) throws SQLException {
        String condition = table.key.isAnyOf(keys);
        table.repeats.look(run, links, condition);
        return table.orphans.look(run, links, condition, keys);
    }

    private void drainChildren(TableCopy child, CascadingKey cascade, KeyColumns columns, ChangedKeys pending)
            throws SQLException, InterruptedException {
        while (true) {
            List<List<String>> parents = pending.parents(cascade, MOST_PARENTS);
            if (parents.isEmpty()) {
                return;
            }
            // First, because in a table that refers to itself the same parent may come up again meanwhile.
            pending.removeParents(cascade, parents);
            // A writer that is under way may have read its rows before the cascade.
            child.writers.readLock().lockInterruptibly();
            child.writers.readLock().unlock();
            try {
                Chunks chunks = new Chunks(child, columns.isAnyOf(parents), List.of());
                for (Chunks.Chunk chunk = chunks.next(links::source);
                        chunk != null;
                        chunk = chunks.next(links::source)) {
                    reconcile(child, chunk, pending);
                }
            } catch (SQLException e) {
                parents.forEach(values -> pending.addParent(cascade, values));
                throw e;
            }
        }
    }

    /** Makes a chunk right, with all that follows from that, through any outage. Returns the bytes of its rows. */
    long repair(TableCopy table, Chunks.Chunk chunk) throws CopyStopped {
        ChangedKeys pending = new ChangedKeys(run.spec.options().backlogBytes());
        long bytes = run.compute(links, () -> reconcile(table, chunk, pending));
        run.retry(links, () -> drain(run.plan.laneOf(table), pending));
        String doubt = pending.doubt();
        if (doubt != null) {
            run.doubtAll(doubt);
        }
        return bytes;
    }

    /** Compares a chunk, and copies again the rows that differ. Returns the bytes of its rows. */
    private long reconcile(TableCopy table, Chunks.Chunk chunk, ChangedKeys pending)
            throws SQLException, InterruptedException {
        ChunkComparison whole = ChunkComparison.of(run, table, chunk.condition());
        long bytes;
        if (comparing(table, () -> whole.digestsAgree(links))) {
            bytes = whole.bytes();
            table.measured(whole.rows(), bytes);
        } else {
            bytes = replaceDiffering(table, whole, pending);
        }
        queueUnequalCopies(table, chunk.condition(), pending);
        table.orphans.look(run, links, chunk.condition(), Set.of()).forEach(key -> pending.addKey(table.id, key));
        table.repeats.look(run, links, chunk.condition());
        return bytes;
    }

    private static boolean comparing(TableCopy table, Sql.Work<Boolean> reading)
            throws SQLException, InterruptedException {
        Lock shared = table.comparisons.readLock();
        shared.lockInterruptibly();
        try {
            return reading.run();
        } finally {
            shared.unlock();
        }
    }

    /** A commit that reached only some sets can leave the copies of a broadcast row with values that no source decides. */
    private void queueUnequalCopies(TableCopy table, String condition, ChangedKeys pending)
            throws SQLException, InterruptedException {
        if (table.converter == null
                || !table.converter.inventsValues()
                || table.format.isSharded()
                || table.targets.length == 1) {
            return;
        }
        Set<String> digests = new HashSet<>();
        Lock shared = table.writers.readLock();
        shared.lockInterruptibly();
        try {
            for (int target : table.targets) {
                digests.add(links.target(run.targets.replicaSet(target))
                        .string("SELECT %s FROM %s WHERE %s"
                                .formatted(table.format.writtenDigest(), run.targets.name(target, table), condition)));
            }
        } finally {
            shared.unlock();
        }
        if (digests.size() > 1) {
            int first = table.targets[0];
            links.target(run.targets.replicaSet(first))
                    .query(
                            "SELECT %s FROM %s WHERE %s"
                                    .formatted(table.key.selectList(), run.targets.name(first, table), condition),
                            row -> pending.addKey(table.id, table.key.of(row)));
        }
    }

    private long replaceDiffering(TableCopy table, ChunkComparison first, ChangedKeys pending)
            throws SQLException, InterruptedException {
        long bytes = 0;
        for (ChunkComparison comparison = first; comparison != null; comparison = comparison.next()) {
            ChunkComparison current = comparison;
            comparing(table, () -> {
                current.read(links);
                return true;
            });
            bytes = comparison.bytes();
            table.measured(comparison.rows(), comparison.bytes());
            List<List<String>> differing = new ArrayList<>(comparison.differing());
            int step = batch(table);
            for (int from = 0; from < differing.size(); from += step) {
                List<List<String>> keys = differing.subList(from, Math.min(from + step, differing.size()));
                replace(table, keys, new HashSet<>(), pending).forEach(key -> pending.addKey(table.id, key));
                copiedRows.addAndGet(keys.size());
            }
        }
        return bytes;
    }

    /** Not by the rows of a chunk, which a rate limit makes few. */
    private int batch(TableCopy table) {
        return Math.min(MOST_KEYS, table.rowsIn(run.spec.options().chunkBytes()));
    }

    /**
     * Returns the other rows that were in the way and have been deleted, and new orphans, for the caller to queue. One
     * that is in the way a second time is read together with the keys instead, so that two true duplicates cannot displace
     * each other forever.
     */
    private Set<List<String>> replace(
            TableCopy table, List<List<String>> asked, Set<List<String>> displacedBefore, ChangedKeys pending)
            throws SQLException, InterruptedException {
        Set<List<String>> keys = new LinkedHashSet<>(asked);
        Set<List<String>> displaced = new LinkedHashSet<>();
        Lock alone = table.writers.writeLock();
        alone.lockInterruptibly();
        try {
            for (int duplicates = 0; ; ) {
                try {
                    write(table, keys, displaced, null, pending);
                    remember(displaced, displacedBefore);
                    displaced.addAll(lookAtWritten(table, keys));
                    return displaced;
                } catch (SQLException e) {
                    if (!ErrorCode.DUPLICATE_KEY.is(e)) {
                        throw e;
                    }
                    links.reset();
                    boolean found = false;
                    List<List<String>> others = inTheWay(table, keys, displaced);
                    for (List<String> key : others) {
                        if (!keys.contains(key)) {
                            found |= displacedBefore.contains(key) ? keys.add(key) : displaced.add(key);
                        }
                    }
                    if (!found) {
                        // One source's rows are read in one snapshot.
                        boolean certain = !others.isEmpty() && table.origins.size() == 1;
                        failOrPause(table, e, certain ? ATTEMPTS_AT_A_DUPLICATE : ++duplicates);
                    }
                    // Should the commit's answer be lost, nothing else would tell of these.
                    displaced.forEach(key -> pending.addKey(table.id, key));
                }
            }
        } finally {
            alone.unlock();
        }
    }

    /** Duplicates meet again soon, so the older ones can be forgotten. */
    private static void remember(Set<List<String>> displaced, Set<List<String>> before) {
        if (before.size() > 100 * MOST_KEYS) {
            before.clear();
        }
        before.addAll(displaced);
    }

    private void failOrPause(TableCopy table, SQLException duplicate, int attempts) throws CopyStopped {
        if (attempts >= ATTEMPTS_AT_A_DUPLICATE) {
            if (run.targets.change != null) {
                throw Misfits.stop(duplicate);
            }
            String message = "Two rows of %s that are to lie on one shard have the same unique key: %s. "
                    + "Change or delete one and resume the job, or cancel it.";
            throw new CopyStopped(
                    Reason.NEEDS_REPAIR, message.formatted(table.name(), duplicate.getMessage()), duplicate);
        }
        run.pause(PAUSE_AT_A_DUPLICATE.multipliedBy(attempts));
    }

    /** Without {@code sighted}, it reads all sources. */
    private void write(
            TableCopy table,
            Set<List<String>> keys,
            Set<List<String>> displaced,
            @Nullable SightedKeys sighted,
            ChangedKeys pending)
            throws SQLException {
        String doomed = table.key.isAnyOf(union(keys, displaced));
        String stage = begin(table, keys, "");
        noteChildren(table, doomed, pending);
        ChunkComparison comparison = transfer(table, keys, doomed, stage, sighted);
        comparison.readTargets(writer::channel);
        if (!comparison.differing().isEmpty() || comparison.next() != null) {
            String message = "The row %s of %s is not stored on its target as it is on its source. Compare the two"
                    + " tables' definitions, and look for a stored generated column that depends on the time zone.";
            throw new CopyStopped(
                    Reason.NEEDS_REPAIR,
                    message.formatted(
                            comparison.differing().stream()
                                    .map(Object::toString)
                                    .findFirst()
                                    .orElse("among " + keys),
                            table.name()));
        }
        noteChildren(table, doomed, pending);
        writer.commit();
    }

    /** Finds them by a write that is rolled back. */
    private List<List<String>> inTheWay(TableCopy table, Set<List<String>> keys, Set<List<String>> displaced)
            throws SQLException {
        String stage = begin(table, keys, CollisionAssignments.noting(table));
        transfer(table, keys, table.key.isAnyOf(union(keys, displaced)), stage, null);
        List<List<String>> found = new ArrayList<>();
        for (String replicaSet : table.replicaSets) {
            found.addAll(CollisionAssignments.take(table, writer.channel(replicaSet)));
        }
        writer.rollback();
        return found;
    }

    /** Returns the stage that has the rows, for a table on one server. */
    private @Nullable String begin(TableCopy table, Set<List<String>> keys, String assignment) throws SQLException {
        if (table.isOnOneServer) {
            return writer.beginStaged(table, assignment, table.key.isAnyOf(keys));
        }
        writer.begin(table, assignment);
        return null;
    }

    /** Returns what the targets should hold now. */
    private ChunkComparison transfer(
            TableCopy table,
            Set<List<String>> keys,
            String doomed,
            @Nullable String stage,
            @Nullable SightedKeys sighted)
            throws SQLException {
        for (int target : table.targets) {
            writer.delete(table, target, doomed);
        }
        String condition = table.key.isAnyOf(keys);
        ChunkComparison comparison = ChunkComparison.of(run, table, condition);
        if (stage != null) {
            writer.channel(table.targets[0])
                    .query(
                            "SELECT " + table.format.summary() + " FROM " + stage,
                            row -> comparison.expect(row, TargetWriter.ALL));
            writer.insertStaged(table, stage, "TRUE");
            return comparison;
        }
        long[] size = {0, 0};
        for (TableCopy.FeedingTable origin : table.origins) {
            String wanted = sighted == null ? condition : sighted.conditionOn(origin);
            if (wanted == null) {
                continue;
            }
            Channel source = links.source(origin.replicaSet());
            source.query(
                    "SELECT " + table.format.checkedValues() + " FROM " + table.toWrite(source, origin, wanted),
                    row -> {
                        if (sighted != null) {
                            sighted.found(table.format.key(row));
                        }
                        int owner = TargetWriter.owner(run, table, row);
                        comparison.expect(row, owner);
                        writer.insert(table, row, owner);
                        size[0]++;
                        size[1] += row.size();
                    });
        }
        writer.finish(table, condition);
        table.measured(size[0], size[1]);
        return comparison;
    }

    /** These rows may have been changed by a cascade that the binlog has yet to show, and then so have their children. */
    private void noteChildren(TableCopy table, String condition, ChangedKeys pending) throws SQLException {
        if (!table.relaysCascades()) {
            return;
        }
        for (CascadingKey cascade : table.toChildren) {
            KeyColumns referenced = new KeyColumns(cascade.parentColumns());
            for (int target : table.targets) {
                String sql = "SELECT %s FROM %s WHERE %s"
                        .formatted(referenced.selectList(), run.targets.name(target, table), condition);
                writer.channel(target).query(sql, row -> pending.addParent(cascade, referenced.of(row)));
            }
        }
    }

    private static Collection<List<String>> union(Set<List<String>> first, Set<List<String>> second) {
        List<List<String>> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }
}

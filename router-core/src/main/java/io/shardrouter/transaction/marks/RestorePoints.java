package io.shardrouter.transaction.marks;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Term;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Takes {@link RestorePoint}s. It shuts the doors of the database and of all that clients have created beside it, and reads
 * each primary's position: two round trips in which no transaction across sets is decided. It does not wait for branches to
 * land, since a restore finds their decisions.
 */
public record RestorePoints(Topology topology, PhysicalNames names, String homeSet) {
    private static final Duration LONGEST_SHUT = Duration.ofMillis(400);
    private static final Duration LONGEST_LOGIN = Duration.ofMillis(800);

    /** Takes one and records it. Null if a change of tables or shards was in the way; try again then. */
    public @Nullable RestorePoint record(Connection home) throws SQLException {
        BackupRecords records = new BackupRecords(home, names);
        List<String> step = records.step();
        if (step == null) {
            return null;
        }
        Map<String, GtidSet> positions = positions(records.setsToKeep(topology), records.databases());
        RestorePoint point = new RestorePoint(records.now(), positions);
        if (!step.equals(records.step())) {
            return null;
        }
        records.put(point);
        return point;
    }

    private Map<String, GtidSet> positions(Set<String> sets, List<PhysicalNames> databases) throws SQLException {
        Map<String, Member> primaries = new TreeMap<>();
        long roundTrip = 0;
        for (String set : sets) {
            Member primary = topology.set(set).primary();
            if (primary == null || primary.isSilent()) {
                throw ErrorCode.UNREACHABLE.error("Replica set " + set + " has no primary that answers.");
            }
            primaries.put(set, primary);
            roundTrip = Math.max(roundTrip, topology.set(set).roundTripNanos());
        }
        long longest = LONGEST_SHUT.toNanos() + (databases.size() + 2) * roundTrip;
        CyclicBarrier together = new CyclicBarrier(sets.size());
        Map<String, FutureTask<GtidSet>> reads = new TreeMap<>();
        primaries.forEach(
                (set, primary) -> reads.put(set, new FutureTask<>(() -> read(primary, databases, together, longest))));
        reads.values().forEach(read -> Background.start("restore-point", read));
        Map<String, GtidSet> positions = new TreeMap<>();
        for (Map.Entry<String, FutureTask<GtidSet>> read : reads.entrySet()) {
            try {
                positions.put(read.getKey(), read.getValue().get());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw Errors.interrupted();
            } catch (ExecutionException e) {
                throw ErrorCode.LOCK_WAIT_TIMEOUT.error(
                        "Commits did not come to rest on all replica sets at once: " + e.getCause(), e.getCause());
            }
        }
        return positions;
    }

    private GtidSet read(Member primary, List<PhysicalNames> databases, CyclicBarrier together, long longest)
            throws SQLException, InterruptedException, BrokenBarrierException, TimeoutException {
        try (ShortLeash connection = new ShortLeash(topology, primary)) {
            together.await(LONGEST_LOGIN.toNanos(), TimeUnit.NANOSECONDS);
            long deadline = System.nanoTime() + longest;
            // The configured database's last, since it is the busiest.
            for (int i = databases.size() - 1; i >= 0; i--) {
                var unused = connection.text(new MarksTable(databases.get(i), Map.of()).shutSql(LONGEST_SHUT));
            }
            together.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            // A commit frees its locks a moment before it counts as executed. Until then it is owned.
            String owned = connection.text("SELECT @@GLOBAL.gtid_owned").replaceAll("#\\d+", "");
            GtidSet position = GtidSet.parse(connection.text("SELECT @@GLOBAL.gtid_executed"))
                    .union(GtidSet.parse(owned));
            together.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            // An answer shows that this door was still shut while the others were read.
            if (!connection.text("SELECT @@GLOBAL.read_only").equals("0")) {
                throw new SQLException(primary.server() + " is no primary any more");
            }
            return Term.without(position);
        }
    }
}

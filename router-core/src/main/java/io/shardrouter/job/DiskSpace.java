package io.shardrouter.job;

import io.shardrouter.config.Units;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Refusal;
import io.shardrouter.topology.Member;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Keeps jobs from filling a server's disk, where MySQL makes every commit wait and cannot even drop a table. */
public record DiskSpace(JobDatabase database) {
    private static final Logger LOG = LoggerFactory.getLogger(DiskSpace.class);

    /** What the chunks under way write before a job can be stopped. */
    static final long LEAST_RESERVE = 64L << 20;

    private static final long MOST_RESERVE = 2L << 30;

    /** What a job and the other open ones are yet to write on one disk. */
    private static final class Demand {
        final Disk disk;
        final Set<String> servers = new LinkedHashSet<>();
        long own;
        long others;

        Demand(Disk disk) {
            this.disk = disk;
        }

        long reserve() {
            return Math.min(disk.total() / 4, Math.max(LEAST_RESERVE, Math.min(MOST_RESERVE, own / 10)));
        }

        String state() {
            return "MySQL at %s has %s free %s"
                    .formatted(String.join(", ", servers), Units.formatSize(disk.free()), disk.origin());
        }
    }

    /**
     * Refuses a new job that does not fit, with error 1235. Otherwise it notes the job's needs: later jobs leave room for
     * them, and its runner stops if a disk runs low all the same. Call it in the transaction that adds the job.
     *
     * @param bytes of the tables and indexes that the job makes, by replica set; logs are added here
     */
    public void reserve(JobStore store, long job, Map<String, Long> bytes) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (Demand demand : demands(bytes, store.diskNeeds().left())) {
            if (demand.disk.free() < demand.own + demand.others + demand.reserve()) {
                problems.add("%s, and the job needs %s there for rows and logs, with %s to spare%s."
                        .formatted(
                                demand.state(),
                                Units.formatSize(demand.own),
                                Units.formatSize(demand.reserve()),
                                demand.others == 0
                                        ? ""
                                        : ", besides " + Units.formatSize(demand.others) + " for unfinished jobs"));
            }
        }
        if (!problems.isEmpty()) {
            throw Refusal.of(
                            "There is too little disk space. %s Enlarge the disk, purge binary logs, let retired copies expire, or use another replica set."
                                    .formatted(String.join(" ", problems)))
                    .toSqlException();
        }
        store.diskNeeds().put(job, bytes);
    }

    /** Why a running job with these needs must stop; null if it need not. */
    @Nullable
    String shortage(Map<String, Long> bytes) {
        return demands(bytes, Map.of()).stream()
                .filter(demand -> demand.disk.free() < demand.reserve())
                .map(demand -> "The disk is nearly full: " + demand.state() + ".")
                .findFirst()
                .orElse(null);
    }

    /** Whether anything is known of the disk of a set's primary. */
    boolean isKnown(String set) {
        Member primary = database.topology().set(set).primary();
        return primary != null && !disksOf(set, primary).isEmpty();
    }

    private Collection<Demand> demands(Map<String, Long> own, Map<String, Long> others) {
        Map<String, Demand> byDisk = new LinkedHashMap<>();
        Set<String> sets = new TreeSet<>(own.keySet());
        sets.addAll(others.keySet());
        sets.retainAll(database.topology().replicaSets());
        for (String set : sets) {
            for (Member member : database.topology().set(set).members()) {
                for (Disk disk : disksOf(set, member)) {
                    Demand demand = byDisk.computeIfAbsent(disk.id(), id -> new Demand(disk));
                    demand.others += disk.copies() * others.getOrDefault(set, 0L);
                    demand.own += disk.copies() * own.getOrDefault(set, 0L);
                    if (own.containsKey(set)) {
                        demand.servers.add(member.server().address());
                    }
                }
            }
        }
        byDisk.values().removeIf(demand -> demand.servers.isEmpty());
        return byDisk.values();
    }

    /** Nothing is known of a server that does not answer. The job then waits for it, or does without it. */
    private List<Disk> disksOf(String set, Member member) {
        if (!member.isHealthy()) {
            return List.of();
        }
        try (Connection connection = database.topology().control(member.server())) {
            return Disk.of(
                    member.server(), connection, database.settings().reshard().diskSizeIn(set));
        } catch (SQLException e) {
            LOG.atLevel(ErrorKind.PASSING.covers(e) ? Level.DEBUG : Level.WARN)
                    .log("Cannot measure the disk of {}: {}", member.server(), e.getMessage());
            return List.of();
        }
    }
}

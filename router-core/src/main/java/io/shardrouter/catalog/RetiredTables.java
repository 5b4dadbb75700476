package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drops the retired and left-over shadow schemas of jobs on tables when their time is up. Any router may, at any time. */
record RetiredTables(Topology topology, PhysicalNames names, String homeSet) {
    private static final Logger LOG = LoggerFactory.getLogger(RetiredTables.class);
    private static final Duration SILENCE = Duration.ofMinutes(5);

    /** Statements are many, so their jobs stay listed only among so many last ones. */
    private static final int MOST_LISTED = 100;

    void dropDue() throws SQLException {
        if (topology.set(homeSet).primary() == null) {
            return;
        }
        Set<Long> due = claimDue();
        if (due.isEmpty()) {
            return;
        }
        List<String> sets;
        try (Connection home = topology.control(topology.primary(homeSet))) {
            sets = List.copyOf(new CatalogStore(home, names).replicaSets().keySet());
        }
        Set<Long> gone = new HashSet<>(due);
        for (String set : sets) {
            if (!topology.replicaSets().contains(set)
                    || topology.set(set).primary() == null
                    || !dropOn(set, due, gone)) {
                gone.clear();
            }
        }
        forget(gone);
    }

    /** A job without a row was never decided, unless its statement still has the catalog's lock or its swap is unfinished. */
    private Set<Long> claimDue() throws SQLException {
        String values = names.table("job_values");
        String due = """
    SELECT v.job_id FROM %1$s v LEFT JOIN %2$s j ON j.id = v.job_id
    WHERE v.name = ? AND v.value <= CONCAT(UTC_TIMESTAMP(3))
      AND IF(j.id IS NULL, IS_FREE_LOCK(?), j.ended_at IS NOT NULL AND j.kind NOT IN ('SPLIT', 'MERGE', 'MOVE', 'IMPORT', 'RETURN'))
    LIMIT 200""".formatted(values, names.table("jobs"));
        String needed = """
    SELECT 1 FROM %s JOIN %s ON job_id = id WHERE ended_at IS NULL AND name = ? AND value = ?
    UNION ALL SELECT 1 FROM %s WHERE kind = 'swap'""".formatted(names.table("jobs"), values, names.table("schema_changes"));
        String own = " WHERE job_id = ? AND name = ? AND value <= CONCAT(UTC_TIMESTAMP(3))";
        Set<Long> claimed = new HashSet<>();
        try (Connection home = topology.control(topology.primary(homeSet))) {
            for (long job :
                    Sql.list(home, due, row -> row.getLong(1), JobTables.UNDO_UNTIL, names.lock(CatalogLock.NAME))) {
                boolean ours = Sql.transaction(
                        home,
                        () -> Sql.string(
                                                home,
                                                "SELECT 1 FROM " + values + own + " FOR UPDATE",
                                                job,
                                                JobTables.UNDO_UNTIL)
                                        != null
                                && Sql.string(home, needed, JobTables.UNDOES, Long.toString(job)) == null
                                && Sql.update(
                                                home,
                                                "UPDATE " + values + " SET value = ?" + own,
                                                JobTables.BEING_DROPPED,
                                                job,
                                                JobTables.UNDO_UNTIL)
                                        >= 0);
                if (ours) {
                    claimed.add(job);
                }
            }
        }
        return claimed;
    }

    /** Takes the jobs of which something is left out of {@code gone}. False if another router is at work there. */
    private boolean dropOn(String set, Set<Long> due, Set<Long> gone) throws SQLException {
        try (Connection primary = Fence.lockOn(topology, set, names.lock("retired"), SILENCE)) {
            if (primary == null) {
                return false;
            }
            String all = "SELECT schema_name FROM information_schema.schemata WHERE schema_name LIKE ? ESCAPE '!'";
            for (String schema : Sql.strings(primary, all, Privileged.startingWith(names.prefix()))) {
                Long job = names.jobOf(schema);
                try {
                    if (job != null && due.contains(job)) {
                        DatabaseRemoval.drop(primary, schema);
                    }
                } catch (SQLException e) {
                    if (ErrorKind.OUTAGE.covers(e)) {
                        throw e;
                    }
                    gone.remove(job);
                    LOG.warn("Cannot drop what job {} has kept yet: {}", job, e.getMessage());
                }
            }
            return true;
        }
    }

    private void forget(Set<Long> gone) throws SQLException {
        String jobs = names.table("jobs");
        String values = names.table("job_values");
        try (Connection home = topology.control(topology.primary(homeSet))) {
            for (long job : gone) {
                Sql.update(
                        home, "UPDATE " + jobs + " SET phase = 'CANCELLED' WHERE id = ? AND phase = 'CANCELLING'", job);
                Sql.update(home, "DELETE FROM " + values + " WHERE job_id = ? AND name = ?", job, JobTables.UNDO_UNTIL);
            }
            String forgotten = """
     SELECT id FROM %1$s WHERE kind IN ('DROP', 'TRUNCATE', 'ALTER', 'PLACE', 'RESTORE', 'REFILL')
                        AND ended_at IS NOT NULL AND id <= (SELECT MAX(id) FROM %1$s) - ?
     AND id NOT IN (SELECT job_id FROM %2$s WHERE name = ?) LIMIT 1000""".formatted(jobs, values);
            for (String job : Sql.strings(home, forgotten, MOST_LISTED, JobTables.UNDO_UNTIL)) {
                Sql.transaction(
                        home,
                        () -> Sql.update(home, "DELETE FROM " + values + " WHERE job_id = ?", job)
                                + Sql.update(home, "DELETE FROM " + jobs + " WHERE id = ?", job));
            }
        }
    }
}

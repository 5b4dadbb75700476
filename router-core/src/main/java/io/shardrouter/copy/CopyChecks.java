package io.shardrouter.copy;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.copy.binlog.BinlogFilter;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.topology.Member;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;

/** Finds what would keep a copy from working on some replica sets, in sentences that name the remedy. */
public record CopyChecks(JobDatabase database) {
    /** A runner waits minutes for a server, and must then find its place in the binlog. */
    private static final Duration LEAST_RETENTION = Duration.ofMinutes(10);

    public List<String> ofSources(Collection<String> sets) {
        return ofReplicaSets(sets, true);
    }

    public List<String> ofTargets(Collection<String> sets) {
        return ofReplicaSets(sets, false);
    }

    private List<String> ofReplicaSets(Collection<String> sets, boolean haveSources) {
        List<String> problems = new ArrayList<>();
        for (String set : new LinkedHashSet<>(sets)) {
            try {
                addProblems(problems, set, haveSources);
            } catch (SQLException e) {
                problems.add(String.valueOf(e.getMessage()));
            }
        }
        return problems;
    }

    private void addProblems(List<String> problems, String set, boolean hasSource) throws SQLException {
        Server primary = database.topology().primary(set);
        // A replica that is down does not stand in a job's way, even if it has died since the last probe.
        for (Member member : database.topology().set(set).members()) {
            database.topology().set(set).recheck(member.server());
        }
        List<Server> answering = database.topology().set(set).members().stream()
                .filter(Member::isHealthy)
                .map(Member::server)
                .toList();
        problems.addAll(database.catalog()
                .serverProblems(new ReplicaSet(set, answering), hasSource ? List.of("REPLICATION SLAVE") : List.of()));
        try (Connection connection = database.topology().control(primary)) {
            if (BinlogFilter.of(connection)
                    .leavesOutAnyWith(database.catalog().names().prefix())) {
                problems.add(("%s leaves schemas of the router out of its binary log. Start it without binlog-do-db"
                                + " and binlog-ignore-db.")
                        .formatted(primary));
            }
            long retention = Long.parseLong(
                    Sql.strings(connection, "SELECT @@binlog_expire_logs_auto_purge * @@binlog_expire_logs_seconds")
                            .get(0));
            if (hasSource && retention > 0 && retention < LEAST_RETENTION.toSeconds()) {
                problems.add("%s keeps its binary log for only %d s. Set binlog_expire_logs_seconds to %d or more."
                        .formatted(primary, retention, LEAST_RETENTION.toSeconds()));
            }
        }
    }
}

package io.shardrouter.workflow.reshard;

import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.copy.binlog.BinlogFilter;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import io.shardrouter.topology.Member;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds everything that would stop a job, before anything is recorded or copied. */
record ReshardChecks(JobDatabase database) {
    /** A runner waits minutes for a server, and must then find its place in the binlog. */
    private static final Duration LEAST_RETENTION = Duration.ofMinutes(10);

    List<String> problems(Layout layout, List<Shard> sources, Collection<String> targetSets) throws SQLException {
        List<String> sourceSets = sources.stream().map(Shard::replicaSet).toList();
        Set<String> problems = new LinkedHashSet<>(ofReplicaSets(sourceSets, true));
        problems.addAll(ofTargets(
                targetSets.stream().filter(set -> !sourceSets.contains(set)).toList()));
        List<String> ofTables = new ArrayList<>();
        if (sourceSets.stream().allMatch(set -> database.topology().set(set).primary() != null)) {
            ShardDefinitions definitions = ShardDefinitions.read(database, layout, sources);
            ofTables.addAll(definitions.problems());
            for (String set : problems.isEmpty() ? new LinkedHashSet<>(targetSets) : Set.<String>of()) {
                try (Connection primary = database.control(set)) {
                    ofTables.addAll(definitions.programs().obstacles(primary, set));
                }
            }
        } else {
            ShardDefinitions.spreadTables(layout.schema(), ofTables);
        }
        problems.addAll(ofTables);
        return List.copyOf(problems);
    }

    List<String> ofTargets(Collection<String> sets) {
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

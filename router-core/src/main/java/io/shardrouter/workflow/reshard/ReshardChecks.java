package io.shardrouter.workflow.reshard;

import io.shardrouter.copy.CopyChecks;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds everything that would stop a job, before anything is recorded or copied. */
record ReshardChecks(JobDatabase database) {
    List<String> problems(Layout layout, List<Shard> sources, Collection<String> targetSets) throws SQLException {
        List<String> sourceSets = sources.stream().map(Shard::replicaSet).toList();
        Set<String> problems = new LinkedHashSet<>(new CopyChecks(database).ofSources(sourceSets));
        problems.addAll(ofTargets(
                targetSets.stream().filter(set -> !sourceSets.contains(set)).toList()));
        List<String> ofTables = new ArrayList<>();
        if (sourceSets.stream().allMatch(set -> database.topology().set(set).primary() != null)) {
            ShardDefinitions definitions = ShardDefinitions.read(database, layout, sources);
            ofTables.addAll(definitions.problems());
            for (String set : new LinkedHashSet<>(targetSets)) {
                if (!sourceSets.contains(set) && database.topology().set(set).isGroup()) {
                    definitions.tables().stream()
                            .map(entry -> entry.table().definition())
                            .filter(table -> !table.suitsGroups())
                            .forEach(table -> ofTables.add(
                                    "Table %s cannot move to %s, whose group takes only InnoDB tables that have a primary key. Give it one."
                                            .formatted(table.name(), set)));
                }
            }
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
        return new CopyChecks(database).ofTargets(sets);
    }
}

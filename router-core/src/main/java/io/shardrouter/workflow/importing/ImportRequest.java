package io.shardrouter.workflow.importing;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.job.Job;
import io.shardrouter.job.JobStore;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What to import. Every table of the origins keeps its name, unless it is part of a merge.
 *
 * @param merges by the name of the table that they make
 * @param skipped tables, views and stored programs to leave behind, each as {@code name} or {@code schema.name}
 */
public record ImportRequest(SourceLogin login, List<Origin> origins, Map<String, Merge> merges, Set<String> skipped) {

    /** Why the reads of an import that is not {@linkplain #isOneToOne one to one} cannot be compared. */
    public static final String NOT_COMPARABLE =
            "The data sources have seen only statements on their own tables, which the"
                    + " sharding layer has made, so there are none of the application's to compare. Run its tests through a proxy.";

    static final String NO_WAY_BACK = "Its tables were gathered from several, and the router does not run the old"
            + " sharding algorithms, so it cannot tell where a row belongs there. To go back, dump the tables through"
            + " the proxy and load them through the old deployment.";

    /** One table of one origin. */
    public record DataNode(Origin origin, String table) {
        @Override
        public String toString() {
            return origin.schema() + "." + table;
        }
    }

    /**
     * Tables that become one.
     *
     * @param copies whether each node holds all the rows, rather than some
     * @param rule for when neither the settings nor the catalog have one
     * @param generatedColumn one that the sharding layer filled where an insert left it out
     */
    public record Merge(
            List<DataNode> nodes,
            boolean copies,
            @Nullable TableRule rule,
            @Nullable String generatedColumn) {}

    /** Whether each table stays as one schema has it, so that its statements apply here, and its rows can go back. */
    public boolean isOneToOne() {
        return origins.size() == 1
                && merges.entrySet().stream()
                        .allMatch(merge -> merge.getValue().nodes().stream()
                                .allMatch(node -> node.table().equals(merge.getKey())));
    }

    /** By this a job is found again. */
    public String command() {
        return "import "
                + String.join(
                        ", ", origins.stream().map(Origin::toString).sorted().toList());
    }

    Optional<Job> openJob(JobStore store) throws SQLException {
        return store.open().stream()
                .filter(job -> job.command().equals(command()))
                .findFirst();
    }

    /** What was left behind, to tell a second import of the same origins from the first. */
    String skippedText() {
        return new TreeSet<>(skipped).toString();
    }

    boolean skips(Origin origin, String name) {
        return skipped.contains(name) || skipped.contains(origin.schema() + "." + name);
    }
}

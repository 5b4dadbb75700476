package io.shardrouter.workflow.promotion;

import io.shardrouter.catalog.Sql;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.ReplicaSetState;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What the running routers say of a set's primary, in the user variables of their connections to its other servers. */
final class RouterWord {
    private static final String SQL =
            "SELECT CAST(variable_value AS CHAR) FROM performance_schema.user_variables_by_thread WHERE variable_name = ? AND variable_value <> ''";

    private RouterWord() {}

    static boolean anyHasPrimary(ManagedSet set) throws SQLException {
        return read(set).contains(ReplicaSetState.HAS_PRIMARY);
    }

    /** What each of those that have lost the primary knows to have been committed. */
    static List<GtidSet> lastSeen(ManagedSet set) throws SQLException {
        return read(set).stream()
                .filter(word -> !word.equals(ReplicaSetState.HAS_PRIMARY))
                .map(GtidSet::parse)
                .toList();
    }

    private static Set<String> read(ManagedSet set) throws SQLException {
        Set<String> words = new HashSet<>();
        for (ManagedServer server : set.servers()) {
            words.addAll(Sql.strings(server.connection(), SQL, ReplicaSetState.LAST_SEEN_VARIABLE));
        }
        return words;
    }
}

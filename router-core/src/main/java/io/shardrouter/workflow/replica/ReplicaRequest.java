package io.shardrouter.workflow.replica;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.Secret;
import org.jspecify.annotations.Nullable;

/**
 * A server that is to join a replica set.
 *
 * @param discardData whether a server of the set may be cloned anew although it holds data
 * @param login for as long as the server lacks the set's accounts; null for that of the settings
 */
public record ReplicaRequest(
        String replicaSet,
        Server server,
        boolean discardData,
        @Nullable Login login) {
    /** An account on the new server. */
    public record Login(String user, Secret password) {}
}

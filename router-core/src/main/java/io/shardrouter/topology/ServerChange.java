package io.shardrouter.topology;

import io.shardrouter.config.Server;
import java.util.Set;

/**
 * The last word on a server that a command has added to a replica set or removed from it, whatever the settings list.
 *
 * @param number of two changes of one server, the later has the higher
 * @param peers the {@linkplain Server#place places} of the set's servers at that time, its own included
 */
public record ServerChange(String replicaSet, Server server, boolean present, long number, Set<String> peers) {}

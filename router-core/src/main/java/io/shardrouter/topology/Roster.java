package io.shardrouter.topology;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A replica set's servers: those that are listed, with the changes since. It never goes back. Not thread-safe. */
final class Roster {
    private final Settings.ReplicaSet listed;
    private final Map<String, ServerChange> changes = new LinkedHashMap<>();

    Roster(Settings.ReplicaSet listed) {
        this.listed = listed;
    }

    List<Server> listed() {
        return listed.servers();
    }

    /** Changes that know none of the listed servers came with a copy of the data, and are about its original. */
    boolean isMeantBy(List<ServerChange> recorded) {
        return recorded.stream()
                .filter(change -> change.replicaSet().equals(listed.name()))
                .anyMatch(change -> listed().stream().map(Server::place).anyMatch(change.peers()::contains));
    }

    void apply(List<ServerChange> recorded) {
        if (isMeantBy(recorded)) {
            recorded.stream()
                    .filter(change -> change.replicaSet().equals(listed.name()))
                    .forEach(change -> changes.merge(
                            change.server().place(), change, (old, now) -> now.number() > old.number() ? now : old));
        }
    }

    /** A listed server keeps the spelling and the zone of the list. */
    List<Server> servers() {
        Map<String, Server> servers = new LinkedHashMap<>();
        listed().forEach(server -> servers.put(server.place(), server));
        changes.forEach((place, change) -> {
            if (change.present()) {
                servers.putIfAbsent(place, change.server());
            } else {
                servers.remove(place);
            }
        });
        return List.copyOf(servers.values());
    }
}

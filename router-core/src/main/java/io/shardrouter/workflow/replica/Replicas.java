package io.shardrouter.workflow.replica;

import io.shardrouter.catalog.CatalogView;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.job.JobErrors;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Topology;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Changes which servers a replica set has, while routers run. */
public final class Replicas implements AutoCloseable {
    private final Settings settings;
    private final Topology topology;

    private Replicas(Settings settings, Topology topology) {
        this.settings = settings;
        this.topology = topology;
    }

    /** It opens no router, whose start could wait for the very replica that is missing. */
    public static Replicas open(Settings settings) throws SQLException {
        Topology topology = new Topology(settings);
        try {
            var unused = CatalogView.read(settings, topology);
            return new Replicas(settings, topology);
        } catch (SQLException | RuntimeException e) {
            topology.close();
            throw e;
        }
    }

    /** Returns when the server follows its primary and has caught up; false if it did so before. */
    public boolean add(ReplicaRequest request, ReplicaListener listener) throws SQLException {
        String set = request.replicaSet();
        requireNotPrimary(set, request.server());
        for (String other : topology.replicaSets()) {
            if (!other.equals(set) && memberAt(topology.set(other), request.server()) != null) {
                throw JobErrors.failure(
                        "%s belongs to replica set %s. Name an empty server.".formatted(request.server(), other));
            }
        }
        // Now rather than after the copy, which could not be recorded.
        topology.primary(settings.replicaSets().get(0).name());
        Member member = memberAt(topology.set(set), request.server());
        Server server = member != null && request.server().zone() == null ? member.server() : request.server();
        return new Joining(
                        settings,
                        topology,
                        new ReplicaRequest(set, server, request.discardData(), request.login()),
                        listener)
                .run();
    }

    /**
     * Takes a server out of its set. It keeps its data and stays read-only.
     *
     * @param stopWaiting whether the primary may stop waiting for replicas, if too few would be left
     * @return sentences on what follows from it
     */
    public List<String> remove(String set, Server server, boolean stopWaiting) throws SQLException {
        requireNotPrimary(set, server);
        return new Leaving(settings, topology, set, server).run(stopWaiting);
    }

    private void requireNotPrimary(String set, Server server) throws SQLException {
        if (!topology.replicaSets().contains(set)) {
            throw JobErrors.failure("There is no replica set %s. Name one of %s."
                    .formatted(set, String.join(", ", topology.replicaSets())));
        } else if (topology.primary(set).place().equals(server.place())) {
            throw JobErrors.failure(
                    "%s is the primary of replica set %s. Run switchover first.".formatted(server, set));
        }
    }

    static @Nullable Member memberAt(ReplicaSetState set, Server server) {
        return set.members().stream()
                .filter(member -> member.server().place().equals(server.place()))
                .findAny()
                .orElse(null);
    }

    @Override
    public void close() {
        topology.close();
    }
}

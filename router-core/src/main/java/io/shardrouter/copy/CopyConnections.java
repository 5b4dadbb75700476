package io.shardrouter.copy;

import io.shardrouter.config.Server;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.copy.wire.ServerIncarnation;
import io.shardrouter.schema.QuietTriggers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * One thread's connections: one for each replica set that it reads or writes, however many shards lie there. A transaction
 * must keep the channel that it began on, since asking again may give a new one. Any thread may reset them.
 */
final class CopyConnections implements AutoCloseable {
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(2);
    private static final Duration LONGEST_UNBOUNDED_CHUNK = Duration.ofDays(1);

    private final CopyRun run;
    private final Consumer<CopyConnections> onClose;
    private final Map<String, Channel> channels = new ConcurrentHashMap<>();

    CopyConnections(CopyRun run, Consumer<CopyConnections> onClose) {
        this.run = run;
        this.onClose = onClose;
    }

    /** To the primary. */
    Channel source(String replicaSet) throws SQLException {
        return primary(run.sourceServers, "source replica set " + replicaSet, replicaSet);
    }

    Channel target(String replicaSet) throws SQLException {
        return primary(run.targetServers, "target replica set " + replicaSet, replicaSet);
    }

    Channel replica(String replicaSet, Server server) throws SQLException {
        return channel(run.sourceServers, "replica in " + replicaSet, server, false);
    }

    private Channel primary(ChannelOpener servers, String role, String replicaSet) throws SQLException {
        return channel(servers, role, servers.primary(replicaSet), true);
    }

    private Channel channel(ChannelOpener servers, String role, Server server, boolean isPrimary) throws SQLException {
        Channel known = channels.get(role);
        if (known != null) {
            if (known.server().equals(server) && !known.isClosed()) {
                return known;
            }
            known.close();
        }
        // MySQL converts and compares a chunk without a word, and one without a unique key can be of any size.
        boolean patient =
                run.targets.change != null && run.plan.tables().stream().anyMatch(table -> table.key.namesGroups);
        Channel opened = servers.connect(server, patient ? LONGEST_UNBOUNDED_CHUNK : LONGEST_SILENCE);
        channels.put(role, opened);
        run.requireRunning();
        run.state.mark(opened);
        opened.execute(QuietTriggers.SET + (patient ? ", wait_timeout = " + LONGEST_UNBOUNDED_CHUNK.toSeconds() : ""));
        if (isPrimary) {
            run.sawPrimary(role, ServerIncarnation.of(opened));
        }
        return opened;
    }

    /** Ends whatever is under way. */
    void reset() {
        channels.values().forEach(Channel::close);
    }

    @Override
    public void close() {
        reset();
        onClose.accept(this);
    }
}

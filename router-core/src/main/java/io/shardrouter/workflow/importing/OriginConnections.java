package io.shardrouter.workflow.importing;

import io.shardrouter.catalog.TableReader;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.LiveCopies;
import io.shardrouter.copy.binlog.BinlogReaders;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.job.JobDatabase;
import io.shardrouter.mysql.DriverSettings;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Connections to the servers that are imported from. Each is watched as a replica set of its own, unknown to the catalog. */
final class OriginConnections implements AutoCloseable {
    static final Duration READ_TIMEOUT = Duration.ofMinutes(2);

    private final Settings settings;
    private final Topology topology;

    OriginConnections(Settings ours, SourceLogin login, List<Origin> origins) {
        List<Settings.ReplicaSet> sets = origins.stream()
                .map(origin -> new Settings.ReplicaSet(setOf(origin), List.of(origin.server())))
                .distinct()
                .toList();
        this.settings = settingsFor(ours, login, sets);
        this.topology = new Topology(settings);
    }

    static Settings settingsFor(Settings ours, SourceLogin login, List<Settings.ReplicaSet> sets) {
        return with(ours, login.username(), login.password(), login.tls(), forSources(ours.pool()), sets);
    }

    /** The settings without their table rules, which an import stores only when it commits. */
    static Settings withoutRules(Settings all) {
        return with(all, all.username(), all.password(), all.tls(), all.pool(), all.replicaSets());
    }

    /** The driver's options lead to our own servers. A source gets only those that say who we are. */
    private static Settings.Pool forSources(Settings.Pool ours) {
        Map<String, String> driver = new HashMap<>(ours.driver());
        driver.keySet().removeIf(option -> !DriverSettings.optionName(option).startsWith("clientCertificate"));
        return new Settings.Pool(ours.maxSize(), ours.borrowTimeout(), ours.connectTimeout(), ours.hikari(), driver);
    }

    private static Settings with(
            Settings all,
            String username,
            Settings.Secret password,
            Settings.Tls tls,
            Settings.Pool pool,
            List<Settings.ReplicaSet> sets) {
        return new Settings(
                all.database(),
                all.zone(),
                username,
                password,
                all.initialShards(),
                sets,
                Map.of(),
                all.unlistedTables(),
                tls,
                pool,
                all.reads(),
                all.writes(),
                all.limits(),
                all.log(),
                all.reshard(),
                all.budget(),
                all.proxy());
    }

    static String setOf(Origin origin) {
        return origin.server().address();
    }

    LiveCopies asSourcesOf(LiveCopies plane) {
        return plane.withSources(settings, topology);
    }

    /** For rows that go back. The schema is on the origins' servers. */
    LiveCopies asTargetsOf(JobDatabase ours, String stateSchema) {
        return new LiveCopies(settings, topology, stateSchema).withSources(ours.settings(), ours.topology());
    }

    BinlogReaders binlogs() {
        return new BinlogReaders(new ChannelOpener(settings, topology));
    }

    /** In the origin's schema, with settings under which definitions read alike on every server. */
    Connection connect(Origin origin) throws SQLException {
        Connection connection = topology.dedicated(origin.server());
        connection.setNetworkTimeout(Runnable::run, (int) READ_TIMEOUT.toMillis());
        return JobDatabase.setUp(connection, TableReader.PLAIN_SESSION, "USE " + Quote.name(origin.schema()));
    }

    @Override
    public void close() {
        topology.close();
    }
}

package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.ServerChange;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The servers that commands have added and removed. Every replica set has a copy of the table, so that a router finds
 * home even if none of the servers that it lists for home is left. The first change makes the table.
 */
public final class ServerChanges {
    private static final Logger LOG = LoggerFactory.getLogger(ServerChanges.class);
    private static final int COPY_TIMEOUT_MILLIS = 5000;
    private static final String NAME = "server_changes";
    private static final String TABLE = NAME + """
             (
              replica_set VARCHAR(64) NOT NULL,
              place VARCHAR(270) NOT NULL,
              host VARCHAR(255) NOT NULL,
              port INT NOT NULL,
              zone VARCHAR(255),
              present BOOL NOT NULL,
              number BIGINT NOT NULL,
              peers TEXT NOT NULL,
              PRIMARY KEY (replica_set, place))""";

    private final Topology topology;
    private final PhysicalNames names;
    private final String homeSet;

    public ServerChanges(Settings settings, Topology topology) {
        this.topology = topology;
        this.names = new PhysicalNames(settings.database());
        this.homeSet = settings.replicaSets().get(0).name();
    }

    /** Call it before the catalog is looked for. It asks home's primary, or without one every server that answers. */
    public void discover() throws SQLException {
        ReplicaSetState home = topology.set(homeSet);
        Set<Member> asked = new HashSet<>();
        for (int before = -1; asked.size() > before; ) {
            before = asked.size();
            home.awaitFirstProbes();
            Member primary = home.primary();
            for (Member member : primary != null ? List.of(primary) : answering()) {
                if (asked.add(member)) {
                    learnFrom(member.server());
                }
            }
        }
    }

    private List<Member> answering() throws SQLException {
        List<Member> answering = new ArrayList<>();
        for (String set : topology.replicaSets()) {
            topology.set(set).awaitFirstProbes();
            topology.set(set).members().stream().filter(Member::isHealthy).forEach(answering::add);
        }
        return answering;
    }

    /** What is wrong with a server is for the start's checks to say, and the catalog is read again after them. */
    private void learnFrom(Server server) {
        try (Connection connection = topology.control(server)) {
            topology.apply(read(connection, names));
        } catch (SQLException e) {
            LOG.debug("{} does not tell of added servers", server, e);
        }
    }

    /** A database that a client has created has the servers of its keeper. */
    static List<ServerChange> read(Connection connection, PhysicalNames names) throws SQLException {
        try {
            return Sql.list(
                    connection,
                    "SELECT replica_set, host, port, zone, present, number, peers FROM %s ORDER BY number"
                            .formatted(table(owner(connection, names))),
                    row -> new ServerChange(
                            row.getString(1),
                            new Server(row.getString(2), row.getInt(3), row.getString(4)),
                            row.getBoolean(5),
                            row.getLong(6),
                            Set.copyOf(List.of(row.getString(7).split(" ", -1)))));
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e)) {
                return List.of();
            }
            throw e;
        }
    }

    private static PhysicalNames owner(Connection connection, PhysicalNames names) throws SQLException {
        return new PhysicalNames(
                Objects.requireNonNullElse(DatabaseRecords.keeperOf(connection, names), names.database()));
    }

    private static String table(PhysicalNames owner) {
        return Quote.name(owner.commits(), NAME);
    }

    /** Whether the server has been removed from this set. */
    public boolean wasRemoved(String set, Server server) throws SQLException {
        try (Connection home = topology.control(topology.primary(homeSet))) {
            List<ServerChange> all = read(home, names);
            return topology.set(set).isMeantBy(all)
                    && all.stream()
                            .anyMatch(change -> !change.present()
                                    && change.replicaSet().equals(set)
                                    && change.server().place().equals(server.place()));
        }
    }

    /** After a removal, it returns when no router that can reach the catalog will choose the server again. */
    public void record(String set, Server server, boolean present) throws SQLException {
        PhysicalNames owner;
        List<ServerChange> all;
        try (Connection home = topology.control(topology.primary(homeSet))) {
            owner = owner(home, names);
            CatalogFormat.createTable(home, owner.commits(), TABLE);
            all = Sql.transaction(home, () -> add(home, owner, set, server, present));
        }
        long recordedAt = System.nanoTime();
        topology.apply(all);
        for (String other : topology.replicaSets()) {
            if (!other.equals(homeSet)) {
                copyTo(other, owner, all);
            }
        }
        while (!present && System.nanoTime() - recordedAt < Presence.LEASE.toNanos()) {
            Presence.pause();
        }
    }

    private List<ServerChange> add(Connection home, PhysicalNames owner, String set, Server server, boolean present)
            throws SQLException {
        // First, so that its row lock puts concurrent changes in line.
        new CatalogStore(home, owner).raise("servers_version");
        for (DatabaseRecords.Entry created : new DatabaseRecords(home, owner).all()) {
            if (created.state() == DatabaseRecords.State.READY) {
                new CatalogStore(home, new PhysicalNames(created.name())).raise("servers_version");
            }
        }
        ReplicaSetState state = topology.set(set);
        List<ServerChange> all = new ArrayList<>(read(home, owner));
        // By the clock, so that a number which a promotion has lost is not given again.
        long number = Math.max(
                System.currentTimeMillis(),
                1 + all.stream().mapToLong(ServerChange::number).max().orElse(0));
        boolean foreign = !state.isMeantBy(all);
        all.removeIf(change -> change.replicaSet().equals(set)
                && (foreign || change.server().place().equals(server.place())));
        Set<String> peers = new TreeSet<>(Set.of(server.place()));
        state.listed().forEach(listed -> peers.add(listed.place()));
        state.members().forEach(member -> peers.add(member.server().place()));
        all.add(new ServerChange(set, server, present, number, peers));
        replace(home, owner, all);
        return all;
    }

    /** A set that is away, or whose commits wait for a replica, gets its copy with the next change. */
    private void copyTo(String set, PhysicalNames owner, List<ServerChange> all) throws SQLException {
        Member primary = topology.set(set).primary();
        if (primary != null) {
            var unused = Sql.unlessOutage(() -> {
                try (Connection connection = topology.dedicated(primary.server())) {
                    connection.setNetworkTimeout(Runnable::run, COPY_TIMEOUT_MILLIS);
                    CatalogFormat.createTable(connection, owner.commits(), TABLE);
                    return Sql.transaction(connection, () -> {
                        replace(connection, owner, all);
                        return true;
                    });
                }
            });
        }
    }

    private static void replace(Connection primary, PhysicalNames owner, List<ServerChange> all) throws SQLException {
        Sql.update(primary, "DELETE FROM " + table(owner));
        for (ServerChange change : all) {
            Server server = change.server();
            Sql.update(
                    primary,
                    "INSERT INTO " + table(owner) + " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    change.replicaSet(),
                    server.place(),
                    server.host(),
                    server.port(),
                    server.zone(),
                    change.present(),
                    change.number(),
                    String.join(" ", change.peers()));
        }
    }
}

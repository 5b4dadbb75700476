package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.config.Settings.ReplicaSet;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks that a new database may have a name: the router's account can make its schemas, and no server has one of them. */
final class FreeName {
    private static final int REPLICA_WAIT_SECONDS = 10;

    private final Topology topology;
    private final PhysicalNames names;

    FreeName(Topology topology, PhysicalNames names) {
        this.topology = topology;
        this.names = names;
    }

    void require(List<ReplicaSet> sets) throws SQLException {
        for (ReplicaSet set : sets) {
            Server primary = topology.primary(set.name());
            String position;
            try (Connection connection = topology.control(primary)) {
                // First, since MySQL hides the schemas on which an account has no privilege.
                requirePrivileges(connection, primary);
                requireNone(clashes(connection), set);
                position = Sql.string(connection, "SELECT @@GLOBAL.gtid_executed");
            }
            for (Server server : set.servers()) {
                if (!server.equals(primary)) {
                    requireNone(clashesOnReplica(server, position), set);
                }
            }
        }
    }

    private void requirePrivileges(Connection connection, Server server) throws SQLException {
        List<String> missing = new Grants(Sql.strings(connection, "SHOW GRANTS")).missing(names);
        if (!missing.isEmpty()) {
            throw ErrorCode.SCHEMA_ACCESS_DENIED.error(
                    "Access denied to database '%s': the router's account on %s lacks privileges. GRANT it %s."
                            .formatted(names.database(), server, String.join(", and ", missing)));
        }
    }

    /** It may only be late with a drop. */
    private List<String> clashesOnReplica(Server replica, @Nullable String position) throws SQLException {
        try (Connection connection = topology.control(replica)) {
            if (!clashes(connection).isEmpty()) {
                Sql.string(connection, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)", position, REPLICA_WAIT_SECONDS);
            }
            return clashes(connection);
        }
    }

    /** In any letter case, since the routers' locks and MySQL's privileges may not tell two such names apart. */
    private List<String> clashes(Connection server) throws SQLException {
        String prefix = names.prefix();
        return Sql.strings(server, "SHOW DATABASES").stream()
                .filter(schema -> schema.equalsIgnoreCase(names.database())
                        || schema.regionMatches(true, 0, prefix, 0, prefix.length()))
                .toList();
    }

    private void requireNone(List<String> clashes, ReplicaSet set) throws SQLException {
        if (!clashes.isEmpty()) {
            throw ErrorCode.DATABASE_EXISTS.error(
                    "Can't create database '%s'; a schema on replica set %s has that name in some letter case, or begins with %s. Choose another name."
                            .formatted(names.database(), set.name(), names.prefix()));
        }
    }
}

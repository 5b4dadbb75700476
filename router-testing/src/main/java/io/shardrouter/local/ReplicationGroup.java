package io.shardrouter.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Group Replication with a single primary. The members talk on their MySQL ports, so they need no others. */
public record ReplicationGroup(List<LocalServer> servers) implements Replication {
    static final String OWN_STATE =
            "SELECT MAX(member_state) FROM performance_schema.replication_group_members WHERE member_id = @@server_uuid";
    private static final Duration JOIN_WAIT = Duration.ofMinutes(2);

    @Override
    public List<String> options(LocalServer server) {
        return List.of(
                "plugin-load-add=group_replication.so",
                "report-host=" + server.host(),
                "group-replication-group-name="
                        + UUID.nameUUIDFromBytes(servers.get(0).address().getBytes(UTF_8)),
                "group-replication-communication-stack=MYSQL",
                "group-replication-local-address=" + server.address(),
                "group-replication-group-seeds="
                        + servers.stream().map(LocalServer::address).collect(Collectors.joining(",")),
                "group-replication-start-on-boot=OFF",
                "group-replication-recovery-get-public-key=ON",
                "group-replication-ssl-mode=REQUIRED",
                "group-replication-recovery-use-ssl=ON",
                "group-replication-consistency=BEFORE_ON_PRIMARY_FAILOVER",
                // On one host, a member that is silent for five seconds is not just cut off for a moment.
                "group-replication-member-expel-timeout=0",
                "group-replication-message-cache-size=128M",
                "super-read-only=ON");
    }

    @Override
    public List<String> connect() throws SQLException {
        List<LocalServer> running =
                servers.stream().filter(LocalServer::isRunning).toList();
        if (!hasMajority(running)) {
            for (LocalServer server : running) {
                server.execute("STOP GROUP_REPLICATION");
            }
            LocalServer founder = running.size() == servers.size() ? mostAdvanced() : null;
            if (founder == null) {
                return List.of("None of %s is known to have all that the others have, so their group is not started."
                        .formatted(servers.stream().map(LocalServer::address).toList()));
            }
            founder.execute("SET GLOBAL group_replication_bootstrap_group = ON");
            try {
                join(founder);
            } finally {
                founder.execute("SET GLOBAL group_replication_bootstrap_group = OFF");
            }
        }
        for (LocalServer server : running) {
            if (!List.of("ONLINE", "RECOVERING").contains(server.value(OWN_STATE))) {
                join(server);
            }
        }
        return running.stream()
                .filter(server -> !Waiting.until(() -> isOnline(server), JOIN_WAIT))
                .map(server -> "%s has not joined its group. See %s".formatted(server, server.log()))
                .toList();
    }

    private static boolean isOnline(LocalServer server) {
        try {
            return server.value(OWN_STATE).equals("ONLINE");
        } catch (SQLException e) {
            return false;
        }
    }

    /** Members that are still to notice a crash count it as reachable, so only those that say so themselves count. */
    private static boolean hasMajority(List<LocalServer> running) throws SQLException {
        List<LocalServer> online =
                running.stream().filter(ReplicationGroup::isOnline).toList();
        return !online.isEmpty()
                && 2 * online.size()
                        > Integer.parseInt(online.get(0)
                                .value("SELECT COUNT(*) FROM performance_schema.replication_group_members"));
    }

    /** What a member has only received counts too: it applies that before it takes writes. */
    private @Nullable LocalServer mostAdvanced() throws SQLException {
        String held = """
                CONCAT_WS(',', @@gtid_executed, (SELECT received_transaction_set
                FROM performance_schema.replication_connection_status WHERE channel_name = 'group_replication_applier'))""";
        StringBuilder all = new StringBuilder();
        for (LocalServer server : servers) {
            all.append(server.value("SELECT " + held)).append(',');
        }
        for (LocalServer server : servers) {
            if (server.value("SELECT GTID_SUBSET('%s', %s)".formatted(all, held))
                    .equals("1")) {
                return server;
            }
        }
        return null;
    }

    private static void join(LocalServer server) throws SQLException {
        server.execute(
                "STOP GROUP_REPLICATION",
                "CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root', SOURCE_PASSWORD = '%s' FOR CHANNEL 'group_replication_recovery'"
                        .formatted(server.rootPassword()),
                "START GROUP_REPLICATION");
    }
}

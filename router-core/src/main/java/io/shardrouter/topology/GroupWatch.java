package io.shardrouter.topology;

import io.shardrouter.config.Server;
import io.shardrouter.mysql.ErrorKind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks one server about its replication group, on its monitor's connection. */
final class GroupWatch {
    private static final Logger LOG = LoggerFactory.getLogger(GroupWatch.class);
    /** For whether it is in one at all. */
    private static final Duration RECHECK_INTERVAL = Duration.ofSeconds(5);

    private static final String MEMBERS = """
            SELECT @@server_uuid, member_id, member_state, member_role, CONCAT(member_host, ':', member_port)
            FROM performance_schema.replication_group_members""";

    /** It hangs for a minute while a member without a majority is stopped or forced on, and each probe would leave a session. */
    private static final String STATS = """
            SELECT view_id, count_transactions_in_queue FROM performance_schema.replication_group_member_stats
            WHERE member_id = @@server_uuid""";

    private static final String RECEIVED = """
            SELECT received_transaction_set FROM performance_schema.replication_connection_status
            WHERE channel_name = 'group_replication_applier'""";

    private final Server server;
    private boolean warned;
    private long checkedAt;
    private boolean named;
    private boolean grouped;
    private String view = "";

    /** The members when the view was read; none if it is to be read again. */
    private Set<String> viewMembers = Set.of();
    /** All that it had received when it was first seen as the primary. */
    private @Nullable GtidSet backlog;

    GroupWatch(Server server) {
        this.server = server;
    }

    /** Null unless the server is in a group, or was and has not been reset, and the account may see that. {@code executed} was read just before. */
    @Nullable
    GroupStanding read(Statement statement, GtidSet executed) throws SQLException {
        try {
            if (checkedAt == 0 || Ticks.now() - checkedAt > RECHECK_INTERVAL.toNanos()) {
                checkedAt = Ticks.now();
                named = hasGroupName(statement);
                grouped = false;
                viewMembers = Set.of();
            }
            grouped = grouped || (named && received(statement) != null);
            return grouped ? standing(statement, executed) : null;
        } catch (SQLException e) {
            if (!ErrorKind.DENIED.covers(e)) {
                throw e;
            }
            if (!warned) {
                LOG.warn(
                        "The router's account cannot see the group of {}, and judges it by read_only and GTIDs alone. GRANT it SELECT ON performance_schema.*",
                        server);
            }
            warned = true;
            named = false;
            grouped = false;
            return null;
        }
    }

    private static boolean hasGroupName(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery("SHOW GLOBAL VARIABLES LIKE 'group_replication_group_name'")) {
            return row.next() && !Objects.toString(row.getString(2), "").isEmpty();
        }
    }

    private static @Nullable GtidSet received(Statement statement) throws SQLException {
        try (ResultSet row = statement.executeQuery(RECEIVED)) {
            return row.next() ? GtidSet.parse(Objects.toString(row.getString(1), "")) : null;
        }
    }

    private GroupStanding standing(Statement statement, GtidSet executed) throws SQLException {
        Set<String> members = new HashSet<>();
        String uuid = "";
        String state = "OFFLINE";
        String elected = null;
        boolean primary = false;
        boolean allCertified = false;
        int reachable = 0;
        try (ResultSet row = statement.executeQuery(MEMBERS)) {
            while (row.next()) {
                uuid = row.getString(1);
                members.add(row.getString(2));
                reachable += row.getString(3).equals("UNREACHABLE") ? 0 : 1;
                boolean leads = "PRIMARY".equals(row.getString(4));
                elected = leads ? row.getString(5) : elected;
                if (uuid.equals(row.getString(2))) {
                    state = row.getString(3);
                    primary = leads && state.equals(GroupStanding.ONLINE);
                }
            }
        }
        boolean majority = 2 * reachable > members.size();
        if (!majority || !state.equals(GroupStanding.ONLINE)) {
            view = "";
            viewMembers = Set.of();
        } else if (!members.equals(viewMembers) || (primary && backlog == null)) {
            try (ResultSet row = statement.executeQuery(STATS)) {
                if (row.next()) {
                    view = Objects.toString(row.getString(1), "");
                    viewMembers = members;
                    allCertified = row.getLong(2) == 0;
                }
            }
        }
        // MySQL does not promise that a new primary has applied these when it becomes writable.
        if (!primary) {
            backlog = null;
        } else if (backlog == null && allCertified) {
            backlog = received(statement);
        }
        boolean caughtUp = backlog != null && executed.containsAll(backlog);
        return new GroupStanding(uuid, state, primary, majority, caughtUp, view, members, elected);
    }
}

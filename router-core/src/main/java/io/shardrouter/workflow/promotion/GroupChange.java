package io.shardrouter.workflow.promotion;

import io.shardrouter.catalog.Sql;
import io.shardrouter.job.JobErrors;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.replication.ManagedServer;
import io.shardrouter.replication.ManagedSet;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Has Group Replication change its primary by its own means. It has no terms, since only a majority commits. */
final class GroupChange {
    /** The group first expels a silent member, after ten seconds by default. */
    private static final Duration ELECTION = Duration.ofSeconds(60);
    /** Members that have just lost their majority take this long to notice. */
    private static final Duration SUSPICION = Duration.ofSeconds(8);

    /** MySQL takes about a minute to go on without a majority. */
    private static final Duration FORCING = Duration.ofMinutes(3);

    private static final Duration RECHECK = Duration.ofMillis(20);

    private final ManagedSet set;

    GroupChange(ManagedSet set) {
        this.set = set;
    }

    ManagedServer primaryBefore(ManagedServer heir) throws SQLException {
        ManagedServer primary = primary();
        if (primary == null) {
            throw JobErrors.failure("The group of replica set %s has no primary now. See: shard-router promote %1$s"
                    .formatted(set.name()));
        } else if (!isOnline(heir)) {
            throw JobErrors.failure(
                    "Nothing was changed, because %s is not online in its group. Name another server.".formatted(heir));
        }
        return primary;
    }

    NewPrimary switchTo(ManagedServer heir, Connection held, Consumer<Step> steps) throws SQLException {
        var unused = Sql.string(
                held, "SELECT group_replication_set_as_primary(?)", heir.state().uuid());
        ManagedServer primary = awaitPrimary(ELECTION);
        if (!heir.equals(primary)) {
            throw JobErrors.failure("The group of replica set %s has not made %s its primary. See its error log."
                    .formatted(set.name(), heir));
        }
        steps.accept(Step.WRITABLE);
        return report(heir, true);
    }

    NewPrimary promote(boolean acceptLoss) throws SQLException {
        ManagedServer primary = primary();
        if (primary != null
                && !acceptLoss
                && set.servers().size() * 2 > set.watched().members().size()) {
            throw JobErrors.failure(
                    ("Nothing was changed: replica set %s is a group, which elects by itself, and its primary, %s, lives."
                                    + " To replace it: shard-router switchover %1$s --to ADDRESS")
                            .formatted(set.name(), primary));
        }
        Waits.pause(set.servers().size() * 2 > set.watched().members().size() ? Duration.ZERO : SUSPICION);
        List<ManagedServer> online = online();
        if (online.isEmpty()) {
            throw JobErrors.failure(
                    ("Nothing was changed, because no server of replica set %s is online in its group. Start the group on"
                                    + " the one that has all transactions, with group_replication_bootstrap_group.")
                            .formatted(set.name()));
        }
        if (!hasMajority(online.get(0))) {
            if (!acceptLoss) {
                throw JobErrors.failure(
                        ("Nothing was changed. The group of replica set %s has lost its majority, which may have committed"
                                        + " writes that the rest lack. Start those servers; or make sure that they are down, and go on without them:"
                                        + " shard-router promote %1$s --accept-loss")
                                .formatted(set.name()));
            }
            keepOnly(online);
        }
        ManagedServer elected = awaitPrimary(ELECTION);
        if (elected == null) {
            throw JobErrors.failure(
                    "The group of replica set %s has not elected a primary. See its members' error logs."
                            .formatted(set.name()));
        }
        return report(elected, !elected.equals(primary));
    }

    private void keepOnly(List<ManagedServer> members) throws SQLException {
        StringJoiner addresses = new StringJoiner(",");
        for (ManagedServer member : members) {
            addresses.add(Sql.string(member.connection(), "SELECT @@group_replication_local_address"));
        }
        Connection first = members.get(0).connection();
        first.setNetworkTimeout(Runnable::run, (int) FORCING.toMillis());
        try {
            Sql.update(first, "SET GLOBAL group_replication_force_members = ?", addresses.toString());
        } catch (SQLException e) {
            // The statement gives up after 60 s, but the group does not.
            if (ErrorKind.DENIED.covers(e) || ErrorKind.OUTAGE.covers(e) || awaitPrimary(ELECTION) == null) {
                throw e;
            }
        }
        Sql.execute(first, "SET GLOBAL group_replication_force_members = ''");
    }

    NewPrimary report(ManagedServer primary, boolean changed) throws SQLException {
        List<String> replicas = online().stream()
                .filter(it -> !it.equals(primary))
                .map(ManagedServer::toString)
                .toList();
        return new NewPrimary(
                set.name(),
                primary.toString(),
                changed,
                primary.state().term().number(),
                null,
                replicas,
                List.of(),
                null);
    }

    private @Nullable ManagedServer awaitPrimary(Duration most) throws SQLException {
        long start = System.nanoTime();
        ManagedServer primary;
        while ((primary = primary()) == null && System.nanoTime() - start < most.toNanos()) {
            Waits.pause(RECHECK);
        }
        return primary;
    }

    private @Nullable ManagedServer primary() throws SQLException {
        for (ManagedServer server : online()) {
            if (server.look().writable() && hasMajority(server)) {
                return server;
            }
        }
        return null;
    }

    private List<ManagedServer> online() throws SQLException {
        List<ManagedServer> online = new ArrayList<>();
        for (ManagedServer server : set.servers()) {
            if (isOnline(server)) {
                online.add(server);
            }
        }
        return online;
    }

    private static boolean isOnline(ManagedServer server) throws SQLException {
        return ofMembers(server, "MAX(member_id = @@server_uuid AND member_state = 'ONLINE')");
    }

    private static boolean hasMajority(ManagedServer server) throws SQLException {
        return ofMembers(server, "2 * SUM(member_state <> 'UNREACHABLE') > COUNT(*)");
    }

    private static boolean ofMembers(ManagedServer server, String condition) throws SQLException {
        return "1"
                .equals(Sql.string(
                        server.connection(),
                        "SELECT " + condition + " FROM performance_schema.replication_group_members"));
    }
}

package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drops replaced shards when their time is up, or hands their tables to an undo. A retired shard never serves again, so
 * anybody may, at any time.
 */
public final class RetiredShards {
    private static final Logger LOG = LoggerFactory.getLogger(RetiredShards.class);
    private static final Duration SILENCE = Duration.ofSeconds(10);
    private static final Duration READERS_WAIT = Duration.ofSeconds(3);
    private static final Duration LONGEST_HAND_OVER = Duration.ofMinutes(1);
    private static final Duration LONGEST_DROP = Duration.ofMinutes(10);

    private final Topology topology;
    private final PhysicalNames names;
    private final String homeSet;

    public RetiredShards(Topology topology, PhysicalNames names, String homeSet) {
        this.topology = topology;
        this.names = names;
        this.homeSet = homeSet;
    }

    void dropDue() throws SQLException {
        for (Shard shard : due()) {
            try {
                if (topology.set(shard.replicaSet()).primary() != null && drop(shard)) {
                    forget(shard);
                    LOG.info("Dropped the retired shard {}", shard.name());
                }
            } catch (SQLException e) {
                LOG.warn("Cannot drop the retired shard {} yet: {}", shard.name(), e.getMessage());
            }
        }
        new RetiredTables(topology, names, homeSet).dropDue();
    }

    private List<Shard> due() throws SQLException {
        if (topology.set(homeSet).primary() == null) {
            return List.of();
        }
        String sql = """
                SELECT name, replica_set, schema_name FROM %s
                WHERE state = 'retired' AND drop_at <= UTC_TIMESTAMP(3) ORDER BY drop_at LIMIT 100""";
        try (Connection home = topology.control(topology.primary(homeSet))) {
            return Sql.list(
                    home,
                    sql.formatted(names.table("shards")),
                    row -> new Shard(row.getString(1), KeyRange.ALL, row.getString(2), row.getString(3)));
        }
    }

    /** MySQL drops no read-only schema. While we have the fence, no router takes the writable one for a live shard. */
    private boolean drop(Shard shard) throws SQLException {
        try (Fence fence = Fence.acquire(topology, names, shard, SILENCE)) {
            if (fence == null) {
                return false;
            }
            Connection primary = fence.connection();
            primary.setNetworkTimeout(Runnable::run, (int) LONGEST_DROP.toMillis());
            fence.lift();
            try {
                Sql.execute(primary, "DROP SCHEMA IF EXISTS " + Quote.name(shard.schema()));
            } catch (SQLException e) {
                if (!ErrorKind.OUTAGE.covers(e)) {
                    fence.raise(SILENCE.toNanos());
                }
                throw e;
            }
            return true;
        }
    }

    /**
     * Whether a shard is still there, and nobody can miss its tables: no transaction is old enough to read them, and no router
     * that has slept since may be about to write to them. False also if the account may not see that.
     */
    public boolean awaitUnused(Shard shard, Instant retiredAt) throws SQLException {
        try (Connection home = topology.control(topology.primary(homeSet))) {
            String listed = "SELECT 1 FROM " + names.table("shards") + " WHERE name = ? AND state = 'retired'";
            if (Sql.string(home, listed, shard.name()) == null) {
                return false;
            }
            for (Presence.Slot router : Presence.others(home, names, "")) {
                if (router.isSilent(home)) {
                    return false;
                }
            }
            long start = System.nanoTime();
            String age = "SELECT TIMESTAMPDIFF(SECOND, ?, UTC_TIMESTAMP(3))";
            for (Member member : topology.set(shard.replicaSet()).members()) {
                while (member.isHealthy()) {
                    long seconds = Sql.list(
                                    home,
                                    age,
                                    row -> row.getLong(1),
                                    LocalDateTime.ofInstant(retiredAt, ZoneOffset.UTC)
                                            .toString())
                            .get(0);
                    List<Long> older = olderTransactions(member, seconds);
                    if (older.equals(List.of(0L))) {
                        break;
                    }
                    if (older.isEmpty() || System.nanoTime() - start > READERS_WAIT.toNanos()) {
                        return false;
                    }
                    // InnoDB renews this list only after a tenth of a second in which nobody has read it.
                    LockSupport.parkNanos(Duration.ofMillis(150).toNanos());
                }
            }
            return true;
        }
    }

    /** Their number; nothing without the privilege. MySQL counts whole seconds, in the system's time zone. */
    private List<Long> olderTransactions(Member member, long seconds) throws SQLException {
        try (Connection server = topology.control(member.server())) {
            return Privileged.list(server, """
    SELECT COUNT(*) FROM information_schema.innodb_trx
    WHERE TIMESTAMPDIFF(SECOND, trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')) >= ? - 1""", row -> row.getLong(1), seconds);
        }
    }

    /**
     * Moves all tables of a retired shard, without their triggers, into an empty schema of the same server, and drops the
     * shard. To a stale router that looks like any drop. False if the shard is gone or in use, and nothing has moved.
     *
     * @param owner the connection that alone may fill the schema; it must not wait long for locks
     */
    public boolean handOver(Shard shard, Connection owner, String schema) throws SQLException {
        try (Fence fence = Fence.acquire(topology, names, shard, LONGEST_HAND_OVER)) {
            List<String> tables = Sql.strings(
                    owner, "SELECT table_name FROM information_schema.tables WHERE table_schema = ?", shard.schema());
            if (fence == null || tables.isEmpty()) {
                return false;
            }
            List<String> triggers = Sql.strings(
                    owner,
                    "SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = ?",
                    shard.schema());
            // Should we die from here on, any router drops what is left.
            try (Connection home = topology.control(topology.primary(homeSet))) {
                Sql.update(
                        home,
                        "UPDATE " + names.table("shards")
                                + " SET drop_at = UTC_TIMESTAMP(3) WHERE name = ? AND state = 'retired'",
                        shard.name());
            }
            StringJoiner hide = new StringJoiner(", ", "RENAME TABLE ", "");
            StringJoiner move = new StringJoiner(", ", "RENAME TABLE ", "");
            for (int i = 0; i < tables.size(); i++) {
                String hidden = Quote.name(shard.schema(), "~" + i);
                hide.add(Quote.name(shard.schema(), tables.get(i)) + " TO " + hidden);
                move.add((triggers.isEmpty() ? Quote.name(shard.schema(), tables.get(i)) : hidden) + " TO "
                        + Quote.name(schema, tables.get(i)));
            }
            try {
                fence.lift();
                // The names go first, so that no write finds them. A table with triggers cannot leave its schema.
                if (!triggers.isEmpty()) {
                    Sql.execute(owner, hide.toString());
                }
                for (String trigger : triggers) {
                    Sql.execute(owner, "DROP TRIGGER " + Quote.name(shard.schema(), trigger));
                }
                Sql.execute(owner, move.toString());
            } catch (SQLException e) {
                if (ErrorKind.OUTAGE.covers(e)) {
                    throw e;
                }
                fence.raise(SILENCE.toNanos());
                LOG.info("The undo cannot begin from the retired shard {}: {}", shard.name(), e.getMessage());
                return false;
            }
            Sql.execute(owner, "DROP SCHEMA " + Quote.name(shard.schema()));
        }
        forget(shard);
        return true;
    }

    private void forget(Shard shard) throws SQLException {
        try (Connection home = topology.control(topology.primary(homeSet))) {
            Sql.update(
                    home,
                    "DELETE FROM " + names.table("shards") + " WHERE name = ? AND state = 'retired'",
                    shard.name());
        }
    }
}

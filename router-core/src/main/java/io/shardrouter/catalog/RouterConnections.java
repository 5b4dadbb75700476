package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.Topology;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/**
 * The connections that routers lend to statements, as the primaries see them. Each has an attribute with its router's
 * {@linkplain Catalog#routerTag() tag}. MySQL shows an account the attributes of its own connections, and lets it end them,
 * without any privilege; with {@code performance_schema} off it shows none.
 */
public final class RouterConnections {
    public static final String ATTRIBUTE = "shard_router";

    private static final Duration LONGEST_DYING = Duration.ofSeconds(2);
    private static final String TAGGED = " FROM performance_schema.session_account_connect_attrs WHERE attr_name = '"
            + ATTRIBUTE + "' AND attr_value";

    private final Topology topology;
    private final Reach reach;
    private final String database;

    RouterConnections(Topology topology, Reach reach, PhysicalNames names) {
        this.topology = topology;
        this.reach = reach;
        this.database = HexFormat.of().toHexDigits(names.database().hashCode());
    }

    /** Hex digits, of which the first eight stand for the database. */
    String newTag() {
        return database + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    }

    /** Of this database's routers. */
    Set<String> tags() throws SQLException {
        String sql = "SELECT DISTINCT attr_value" + TAGGED + " LIKE CONCAT(?, '%')";
        return new HashSet<>(onPrimaries(primary -> Sql.strings(primary, sql, database)));
    }

    /** Returns when none of the router's present connections can write any more. */
    void end(String tag) throws SQLException {
        String sql = "SELECT processlist_id" + TAGGED + " = ?";
        var unused = onPrimaries(primary -> {
            List<String> ids = Sql.strings(primary, sql, tag);
            for (String id : ids) {
                kill(primary, Long.parseLong(id));
            }
            // One that takes longer is rolling back.
            long start = System.nanoTime();
            while (!Collections.disjoint(ids, Sql.strings(primary, sql, tag))
                    && System.nanoTime() - start < LONGEST_DYING.toNanos()) {
                Presence.pause();
            }
            return ids;
        });
    }

    /** Does nothing to a connection that is gone, or is another account's. */
    static void kill(Connection server, long id) throws SQLException {
        try {
            Sql.execute(server, "KILL " + id);
        } catch (SQLException e) {
            if (!ErrorCode.NO_SUCH_THREAD.is(e) && !ErrorCode.KILL_DENIED.is(e)) {
                throw e;
            }
        }
    }

    /** A replica set that is away is left out, as it is among the {@link Witnesses}. */
    private List<String> onPrimaries(Reach.Query<List<String>> query) throws SQLException {
        List<String> all = new ArrayList<>();
        for (String set : topology.replicaSets()) {
            List<String> some = Sql.unlessOutage(() -> reach.primary(set, query));
            if (some != null) {
                all.addAll(some);
            }
        }
        return all;
    }
}

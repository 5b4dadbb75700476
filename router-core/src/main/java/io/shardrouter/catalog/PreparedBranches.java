package io.shardrouter.catalog;

import io.shardrouter.config.Server;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Topology;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Lists the XA branches of one database that are prepared on a server. */
public final class PreparedBranches {
    /** XA's format id. */
    public static final int FORMAT = 0x5352;

    /** XA's gtrid and bqual. */
    public record Name(String id, String coordinator) {
        public String sql() {
            // MySQL would convert a string to the connection's character set.
            return Quote.bytes(id.getBytes(StandardCharsets.UTF_8)) + ", "
                    + Quote.bytes(coordinator.getBytes(StandardCharsets.UTF_8)) + ", " + FORMAT;
        }
    }

    private PreparedBranches() {}

    /** What the ids of a database's transactions begin with. */
    public static String idPrefix(String catalogId) {
        String hex = catalogId.replace("-", "");
        return hex.substring(0, Math.min(16, hex.length())) + "-";
    }

    public static List<Name> on(Topology topology, Server server, String idPrefix) throws SQLException {
        try (Connection connection = topology.control(server)) {
            List<Name> all = Sql.list(connection, "XA RECOVER", row -> {
                byte[] data = row.getBytes("data");
                int idLength = row.getInt("gtrid_length");
                return new Name(
                        row.getLong("formatID") == FORMAT ? new String(data, 0, idLength, StandardCharsets.UTF_8) : "",
                        new String(data, idLength, row.getInt("bqual_length"), StandardCharsets.UTF_8));
            });
            all.removeIf(name -> !name.id.startsWith(idPrefix));
            return all;
        }
    }

    /** Waits until those that are prepared now have ended, on the sets that are up. Null, or a set that still has one. */
    static @Nullable String awaitEnd(Topology topology, String idPrefix, long deadline) throws SQLException {
        // All are listed first, or each set would show branches that began during the wait for the one before.
        Map<String, List<Name>> open = new LinkedHashMap<>();
        topology.replicaSets().forEach(set -> open.put(set, List.of()));
        for (boolean first = true; !open.isEmpty(); first = false) {
            if (!first && System.nanoTime() - deadline > 0) {
                return open.keySet().iterator().next();
            }
            for (String set : List.copyOf(open.keySet())) {
                Member primary = topology.set(set).primary();
                if (primary != null && primary.isSilent()) {
                    return set;
                }
                List<Name> left = primary == null ? new ArrayList<>() : on(topology, primary.server(), idPrefix);
                if (!first) {
                    left.retainAll(Objects.requireNonNull(open.get(set)));
                }
                open.compute(set, (name, before) -> left.isEmpty() ? null : left);
            }
            LockSupport.parkNanos(open.isEmpty() ? 0 : TimeUnit.MILLISECONDS.toNanos(1));
        }
        return null;
    }
}

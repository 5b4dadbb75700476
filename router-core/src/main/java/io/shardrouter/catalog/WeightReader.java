package io.shardrouter.catalog;

import io.shardrouter.schema.CollationWeights;
import io.shardrouter.schema.ShardKeys;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Asks MySQL for the weights of characters, and keeps one cache for each collation. */
final class WeightReader implements ShardKeys.Collations {
    private final Reach reach;
    private final String homeSet;
    private final Map<String, CollationWeights> collations = new ConcurrentHashMap<>();

    WeightReader(Reach reach, String homeSet) {
        this.reach = reach;
        this.homeSet = homeSet;
    }

    @Override
    public CollationWeights weights(String charset, String collation) throws SQLException {
        CollationWeights known = collations.get(collation);
        if (known != null) {
            return known;
        }
        CollationWeights loaded = new CollationWeights(charset, collation, first -> page(charset, collation, first));
        return collations.computeIfAbsent(collation, name -> loaded);
    }

    /** For a server outside the topology, on one thread. */
    static ShardKeys.Collations on(Connection connection) {
        Map<String, CollationWeights> known = new HashMap<>();
        return (charset, collation) -> {
            CollationWeights weights = known.get(collation);
            if (weights == null) {
                weights =
                        new CollationWeights(charset, collation, first -> page(connection, charset, collation, first));
                known.put(collation, weights);
            }
            return weights;
        };
    }

    private static List<byte @Nullable []> page(Connection connection, String charset, String collation, int first)
            throws SQLException {
        // A character that the set lacks does not survive the way there and back.
        String sql = """
                WITH RECURSIVE points (p) AS (SELECT CAST(%1$s AS SIGNED) UNION ALL SELECT p + 1 FROM points WHERE p < %2$s)
                SELECT p, WEIGHT_STRING(CONVERT(%3$s USING %4$s) COLLATE %5$s) FROM points
                WHERE HEX(CONVERT(CONVERT(%3$s USING %4$s) USING utf32)) = LPAD(HEX(p), 8, '0')""".formatted(
                        first,
                        first + CollationWeights.PAGE_SIZE - 1,
                        "CONVERT(UNHEX(LPAD(HEX(p), 8, '0')) USING utf32)",
                        Quote.name(charset),
                        Quote.name(collation));

        byte[][] weights = new byte[CollationWeights.PAGE_SIZE][];
        Sql.list(connection, sql, row -> weights[row.getInt(1) - first] = row.getBytes(2));
        return Arrays.asList(weights);
    }

    private List<byte @Nullable []> page(String charset, String collation, int first) throws SQLException {
        Reach.Query<List<byte @Nullable []>> query = connection -> page(connection, charset, collation, first);
        // Weights are the same everywhere.
        for (Topology.ServerStatus server : reach.answering()) {
            List<byte @Nullable []> page = Sql.unlessOutage(() -> reach.server(server, query));
            if (page != null) {
                return page;
            }
        }
        return reach.patiently(homeSet, () -> reach.primary(homeSet, query));
    }
}

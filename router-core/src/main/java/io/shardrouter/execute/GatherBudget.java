package io.shardrouter.execute;

import io.shardrouter.plan.Leg;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Counts the bytes that a gather moves, and refuses the statement as soon as it is clear that they are too many. */
final class GatherBudget {
    /** Once one round of legs has used this part of the limit, the shards are asked how much more there is. */
    private static final int CHECK_AT_ONE_IN = 32;

    private final Scope scope;
    private final long limit;
    private long moved;

    private List<Leg> legs = List.of();
    private int tables;
    private long movedBefore;
    private long rows;
    private boolean checked;

    GatherBudget(Scope scope) {
        this.scope = scope;
        this.limit = scope.limits().maxGather();
    }

    /** The next rows come from these legs, and go into so many tables. */
    void begin(List<Leg> round, int copies) {
        legs = round;
        tables = copies;
        movedBefore = moved;
        rows = 0;
        checked = false;
    }

    void count(byte[][] row) throws SQLException {
        long size = row.length;
        for (byte[] value : row) {
            size += value == null ? 0 : value.length;
        }
        rows++;
        moved += size * tables;
        require(moved);
        if (!checked && moved - movedBefore > limit / CHECK_AT_ONE_IN) {
            checked = true;
            require(movedBefore + tables * measure(row.length));
        }
    }

    /** The bytes in the legs' first rows, of which there are enough to pass the limit if they are like those so far. */
    private long measure(int columns) throws SQLException {
        long enough = 2 * limit / ((moved - movedBefore) / rows) / legs.size() + 1;
        String names = IntStream.range(0, columns).mapToObj(i -> "c" + i).collect(Collectors.joining(", "));
        String size = IntStream.range(0, columns)
                .mapToObj(i -> "IFNULL(LENGTH(c" + i + "), 0)")
                .collect(Collectors.joining(" + ", columns + " + ", ""));
        String sql = "SELECT IFNULL(SUM(size), 0) FROM (SELECT %s AS size FROM (%s) AS fetched (%s) LIMIT %s) AS sizes";
        return Executor.sum(
                legs.stream()
                        .map(leg -> new Leg(leg.location(), sql.formatted(size, leg.sql(), names, enough)))
                        .toList(),
                scope);
    }

    private void require(long bytes) {
        if (bytes > limit) {
            throw Refusal.of(("This statement must bring more than %s bytes of rows together from several shards. "
                            + "Narrow it with a filter or a shard key, or raise limits.max-gather.")
                    .formatted(limit));
        }
    }
}

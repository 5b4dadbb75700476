package io.shardrouter.execute.legs;

import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The legs that lock numbers in a replica set's table of claims, and leave it as empty as it was. */
final class Claims {
    private Claims() {}

    static List<Leg> legs(String claims, Table table, Map<Shard, Set<Long>> numbers) {
        List<Leg> legs = new ArrayList<>();
        for (Shard shard : LockOrder.of(numbers.keySet())) {
            List<String> own = Objects.requireNonNull(numbers.get(shard)).stream()
                    .map(String::valueOf)
                    .toList();
            legs.add(new Leg(
                    shard,
                    "INSERT INTO " + claims + " VALUES (" + String.join("),(", own)
                            + ") ON DUPLICATE KEY UPDATE number = number"));
            // Opening the shard's table makes its cut-over wait, after which these numbers are claimed on another set.
            legs.add(new Leg(
                    shard,
                    "DELETE /*+ INDEX(claims PRIMARY) */ FROM " + claims + " WHERE number IN (" + String.join(",", own)
                            + ") AND NOT EXISTS (SELECT 1 FROM " + Quote.name(shard.schema(), table.name())
                            + " WHERE FALSE)"));
        }
        return legs;
    }
}

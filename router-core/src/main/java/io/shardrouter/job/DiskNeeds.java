package io.shardrouter.job;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Collectors;

/** The bytes that jobs are to write, as the catalog keeps them among their values. */
record DiskNeeds(JobStore store, Connection home, PhysicalNames names) {
    private static final String DISK = "disk on ";

    void put(long id, Map<String, Long> bytes) throws SQLException {
        for (Map.Entry<String, Long> set : bytes.entrySet()) {
            store.put(id, DISK + set.getKey(), set.getValue().toString());
        }
    }

    /** By replica set. */
    Map<String, Long> of(long id) throws SQLException {
        return sum("value", "id = " + id);
    }

    /** What the open jobs are yet to copy, by replica set. */
    Map<String, Long> left() throws SQLException {
        return sum(
                "value * (1 - IF(phase = 'COPYING', done_bytes / GREATEST(total_bytes, 1), 0))",
                "ended_at IS NULL AND phase IN ('PREPARING', 'COPYING')");
    }

    private Map<String, Long> sum(String bytes, String condition) throws SQLException {
        String sql = "SELECT name, %s FROM %s JOIN %s ON job_id = id WHERE name LIKE ? AND %s"
                .formatted(bytes, names.table("jobs"), names.table("job_values"), condition);
        return Sql.list(
                        home,
                        sql,
                        row -> Map.entry(row.getString(1).substring(DISK.length()), (long) row.getDouble(2)),
                        DISK + "%")
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Long::sum));
    }
}

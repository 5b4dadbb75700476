package io.shardrouter.proxy.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Sql;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CollationTest {
    @Test
    void everyNumberMeansWhatItDoesToMysql() throws SQLException {
        String sql = """
                SELECT id, character_set_name, collation_name FROM information_schema.collations
                WHERE character_set_name IN ('binary', 'ascii', 'latin1', 'utf8mb3', 'utf8mb4')""";
        Map<Integer, Collation> spoken = new HashMap<>();
        try (Connection connection = TestServers.connect(TestServers.oracle())) {
            Sql.list(
                            connection,
                            sql,
                            row -> Map.entry(row.getInt(1), new Collation(row.getString(2), row.getString(3))))
                    .forEach(each -> spoken.put(each.getKey(), each.getValue()));
        }
        for (int id = 1; id <= 0xFFFF; id++) {
            assertThat(Collation.byId(id)).as("collation %s", id).isEqualTo(spoken.get(id));
        }
    }
}

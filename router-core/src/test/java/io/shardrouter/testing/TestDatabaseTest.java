package io.shardrouter.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class TestDatabaseTest {

    @Test
    void addsSettingsToItsDefaultsAndLeavesNoSchemaBehind() throws SQLException {
        try (Connection two = TestServers.connect(TestServers.two());
                Statement statement = two.createStatement()) {
            String name;
            try (TestDatabase database =
                    TestDatabase.create("tables: {t: {shard-key: id}}\nproxy: {max-packet: 1MB}")) {
                name = database.name();
                assertThat(database.settings().tables()).containsOnlyKeys("t");
                assertThat(database.settings().proxy().maxPacket()).isEqualTo(1 << 20);
                assertThat(database.settings().proxy().users()).hasSize(1);
                assertThat(database.oracle().getCatalog()).isEqualTo(name);
                statement.execute("CREATE SCHEMA " + name + "__s1");
                statement.execute("ALTER SCHEMA " + name + "__s1 READ ONLY = 1");
            }
            assertThat(statement
                            .executeQuery("SHOW SCHEMAS LIKE '" + name + "%'")
                            .next())
                    .isFalse();
        }
    }
}

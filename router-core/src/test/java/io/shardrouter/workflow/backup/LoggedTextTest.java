package io.shardrouter.workflow.backup;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LoggedTextTest {
    @Test
    void bothWaysToMoveATableAcrossDatabasesAreNoticed() throws Exception {
        try (TestDatabase database = TestDatabase.create("");
                Topology topology = new Topology(database.settings());
                Crew crew = new Crew(database.settings(), topology, Duration.ofMinutes(1))) {
            Channel server = crew.connect(
                    database.settings().replicaSets().get(0).servers().get(0));
            String ours = database.settings().database();
            String theirs = ours + "x";
            OwnSchemas own = new OwnSchemas(Set.of(ours));
            server.execute(
                    "CREATE SCHEMA IF NOT EXISTS %1$s; CREATE TABLE %1$s.t (id INT PRIMARY KEY)".formatted(ours));
            GtidSet before = GtidSet.parse(server.string("SELECT @@GLOBAL.gtid_executed"));
            server.execute("CREATE SCHEMA " + theirs);
            try {
                server.execute("""
                        RENAME TABLE %1$s.t TO %2$s.t; ALTER TABLE %2$s.t RENAME TO %1$s.t;
                        ALTER TABLE %1$s.t RENAME COLUMN id TO n, RENAME TO %1$s.u""".formatted(ours, theirs));
            } finally {
                server.execute("DROP SCHEMA " + theirs);
            }

            List<Boolean> across = new ArrayList<>();
            new LogCheck(crew, server.server(), own, before, before)
                    .run((transaction, ddl) -> across.add(ddl.renamesAcross(own)));
            assertThat(across).containsExactly(true, true, false);
        }
    }
}

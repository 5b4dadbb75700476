package io.shardrouter.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The soak has what the engine decides alone, and every build tries through the proxy. */
class LibraryReplicaTest extends ReplicaScenarios {
    @Override
    protected Front open(Settings settings, MeterRegistry registry) throws SQLException {
        return Front.library(settings, registry);
    }

    @Tag("soak")
    @Test
    @Override
    protected void aClientReadsItsWriteThroughAnyRouter() throws Exception {
        super.aClientReadsItsWriteThroughAnyRouter();
    }

    @Tag("soak")
    @Test
    @Override
    protected void noReadIsStaleWhileReplicasStall() throws Exception {
        super.noReadIsStaleWhileReplicasStall();
    }

    @Tag("soak")
    @Test
    @Override
    protected void aWriteMovesOnlyItsOwnKeyAndATokenCarriesIt() throws Exception {
        super.aWriteMovesOnlyItsOwnKeyAndATokenCarriesIt();
    }

    @Tag("soak")
    @Test
    void aLookupIsRightOnAReplicaThatLacksItsIndexOrItsRow() throws Exception {
        Front front = router("reads: {max-lag: 10s}");
        String eventual = "/* shard-router: consistency=eventual */ ";
        List<String> queries = List.of(
                "SELECT id FROM transfers WHERE payee = -1", "SELECT MAX(id) FROM transfers WHERE payee IN (-1, -2)");
        front.run("DELETE FROM transfers", "INSERT INTO transfers (id, payee) VALUES (" + keys[0] + ", -1)");
        awaitReadsOn(front, zones.near);
        try (Connection stall = zones.near.stall()) {
            front.run(raise(keys[0]), "ALTER TABLE transfers ADD UNIQUE payee (payee)");
            for (String query : queries) {
                assertThat(front.number(eventual + query)).isEqualTo(keys[0]);
            }
            Jdbc.run(stall, "UNLOCK TABLES");
        }
        await().atMost(Zones.PATIENCE)
                .until(() -> front.number("SELECT @@port FROM transfers WHERE payee = -1") == zones.near.port());
        try (Connection stall = zones.near.stall()) {
            front.run(raise(keys[0]));
            for (int id : new int[] {otherKey, keys[1], keys[2], otherKey}) {
                front.run("UPDATE transfers SET id = " + id + " WHERE payee = -1");
                for (String query : queries) {
                    assertThat(front.number(query)).isEqualTo(id);
                }
            }
            Jdbc.run(stall, "UNLOCK TABLES");
        } finally {
            front.run("ALTER TABLE transfers DROP INDEX payee", "DELETE FROM transfers");
        }
    }
}

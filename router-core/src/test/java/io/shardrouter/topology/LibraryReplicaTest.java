package io.shardrouter.topology;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.testing.Front;
import java.sql.SQLException;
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
}

package io.shardrouter.proxy.frontend;

import io.micrometer.core.instrument.MeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.testing.Front;
import io.shardrouter.topology.ReplicaScenarios;
import java.sql.SQLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The soak has what the engine decides alone, and every build tries through the library. */
class ProxyReplicaTest extends ReplicaScenarios {
    @Override
    protected Front open(Settings settings, MeterRegistry registry) throws SQLException {
        return new ProxyFront(settings, registry);
    }

    @Tag("soak")
    @Test
    @Override
    protected void withoutZonesLatencyDecides() throws Exception {
        super.withoutZonesLatencyDecides();
    }

    @Tag("soak")
    @Test
    @Override
    protected void aReportKeepsToItsReplicaAndIsWholeWhileTransfersCommit() throws Exception {
        super.aReportKeepsToItsReplicaAndIsWholeWhileTransfersCommit();
    }

    @Tag("soak")
    @Test
    @Override
    protected void twoWritableServersStopTheirSetsWrites() throws Exception {
        super.twoWritableServersStopTheirSetsWrites();
    }

    @Tag("soak")
    @Test
    @Override
    protected void aCommitWaitsForItsCopy() throws Exception {
        super.aCommitWaitsForItsCopy();
    }
}

package io.shardrouter.replica;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.Front;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.Load;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The long runs on replicas. They print their figures. */
@Tag("soak")
public abstract class ReplicaSoakScenarios extends ReplicaFixture {
    private static final int KEYS = 100_000;

    @Test
    void aHundredThousandPairsSeeNoStaleRead() throws Exception {
        long onReplicas = writeThenRead(100_000);
        System.out.printf(
                "%s: 100,000 pairs, no stale read; %,d reads on replicas%n",
                getClass().getSimpleName(), onReplicas);
        assertThat(onReplicas).isPositive();
    }

    @Test
    void pointReadsStayInTheZoneBesideWrites() throws Exception {
        Front front = router(zones.direct());
        int[] many = front.keysOn("one", "notes", KEYS);
        for (int from = 0; from < KEYS; from += 5000) {
            front.run(Arrays.stream(many, from, from + 5000)
                    .mapToObj(key -> "(" + key + ")")
                    .collect(Collectors.joining(",", "INSERT IGNORE INTO notes (id) VALUES ", "")));
        }
        awaitReadsOn(front, zones.near);
        AtomicLong reads = new AtomicLong();
        AtomicLong near = new AtomicLong();
        List<Connection> connections = List.of(front.connect(), front.connect(), front.connect(), front.connect());
        try (Load load = new Load(connections.size(), (worker, random) -> {
            int key = many[random.nextInt(KEYS)];
            if (random.nextInt(10) == 0) {
                Jdbc.run(connections.get(worker), raise(key));
            } else {
                reads.incrementAndGet();
                near.addAndGet(Jdbc.number(connections.get(worker), portFor(key)) == zones.near.port() ? 1 : 0);
            }
        })) {
            load.awaitSteps(100_000);
        }
        for (Connection connection : connections) {
            connection.close();
        }
        double share = (double) near.get() / reads.get();
        System.out.printf(
                "%s: %.2f%% of %,d reads in the zone%n", getClass().getSimpleName(), 100 * share, reads.get());
        assertThat(share).isGreaterThanOrEqualTo(0.95);
    }
}

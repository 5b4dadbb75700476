package io.shardrouter.proxy.web;

import io.shardrouter.config.Server;
import io.shardrouter.operate.Overview;
import io.shardrouter.proxy.web.Status.JobLine;
import io.shardrouter.proxy.web.Status.JobState;
import io.shardrouter.proxy.web.Status.ShardFill;
import io.shardrouter.schema.KeyRange;
import io.shardrouter.topology.Protection;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology.ServerStatus;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Made-up states for the page, and a port that serves one. */
final class Statuses {
    static final long BUDGET = 1000;

    private Statuses() {}

    /** Half, a quarter and a quarter of the key space, at 25%, 90% and 150% of the budget. All names start alike. */
    static Status named(String name) {
        List<KeyRange> quarters = KeyRange.ALL.divide(4);
        return of(
                name,
                List.of(
                        new ShardFill(name + "0", KeyRange.ALL.divide(2).get(0), name, 250L, false),
                        new ShardFill(name + "1", quarters.get(2), name, 900L, true),
                        new ShardFill(name + "2", quarters.get(3), name, 1500L, false)));
    }

    static Status of(String name, List<ShardFill> shards) {
        return new Status(
                name,
                name,
                7,
                3,
                BUDGET,
                false,
                Instant.EPOCH,
                Instant.EPOCH,
                shards,
                List.of(new Overview.IndexLine(name, name, "public", 10L)),
                List.of(
                        new ServerStatus(name, new Server(name, 1, name), "primary", Duration.ZERO, Duration.ZERO),
                        new ServerStatus(
                                name, new Server(name, 2, "b"), "replica", Duration.ofMillis(120), Duration.ZERO),
                        new ServerStatus(name, new Server(name, 3, null), "down", null, Duration.ZERO)),
                Map.of(name, Instant.EPOCH),
                Map.of(name, new Standbys.Safety(Protection.ASYNCHRONOUS, false, name)),
                List.of(new JobLine(name, name, JobState.RUNNING, name, 300, 900, Duration.ofSeconds(3), null)),
                List.of(new Status.Step(name, name)),
                List.of(name),
                List.of(name));
    }

    static HttpPort serve(Supplier<Status> status, Duration lifetime) {
        return new HttpPort(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                null,
                lifetime,
                new Routes(() -> true, () -> false, status, () -> ""),
                new Gate(List.of(), false, false));
    }
}

package io.shardrouter.proxy.web;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.shardrouter.topology.Topology.ServerStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** A process's meters, as Prometheus reads them. */
public final class Metrics {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<String, MultiGauge> families = new HashMap<>();
    private @Nullable Status latest;

    public MeterRegistry registry() {
        return registry;
    }

    synchronized String scrape(Status status) {
        if (latest == null) {
            registerOnFirstUse();
        }
        latest = status;
        List<MultiGauge.Row<?>> sizes = new ArrayList<>();
        for (Status.ShardFill shard : status.shards()) {
            Long bytes = shard.bytes();
            if (bytes != null) {
                sizes.add(MultiGauge.Row.of(Tags.of("shard", shard.name(), "set", shard.replicaSet()), bytes));
            }
        }
        family("shardrouter.shard.size.bytes").register(sizes, true);
        List<MultiGauge.Row<?>> jobs = new ArrayList<>();
        for (Status.JobState state : List.of(Status.JobState.RUNNING, Status.JobState.STOPPED)) {
            jobs.add(MultiGauge.Row.of(Tags.of("state", state.word()), status.jobCount(state)));
        }
        family("shardrouter.jobs").register(jobs, true);
        Map<String, Instant> backups = status.lastBackups();
        if (backups != null) {
            // A set without a backup has the epoch, so that an alert on the age covers it too.
            family("shardrouter.backup.last.timestamp.seconds")
                    .register(
                            status.servers().stream()
                                    .map(ServerStatus::replicaSet)
                                    .distinct()
                                    .<MultiGauge.Row<?>>map(set -> MultiGauge.Row.of(
                                            Tags.of("set", set),
                                            backups.getOrDefault(set, Instant.EPOCH)
                                                    .getEpochSecond()))
                                    .toList(),
                            true);
        }
        return registry.scrape();
    }

    /** Not at the start, which the JVM's management classes would slow down. */
    private void registerOnFirstUse() {
        List.of(
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
        gauge("shardrouter.clients", Status::clients);
        gauge("shardrouter.shards", status -> status.shards().size());
        gauge("shardrouter.shard.limit.bytes", Status::maxSize);
        gauge("shardrouter.map.version", Status::mapVersion);
        gauge("shardrouter.plan.steps", status -> status.steps().size());
        gauge("shardrouter.problems", status -> status.problems().size());
    }

    private void gauge(String name, ToDoubleFunction<Status> value) {
        Gauge.builder(name, () -> latest == null ? Double.NaN : value.applyAsDouble(latest))
                .register(registry);
    }

    private MultiGauge family(String name) {
        return families.computeIfAbsent(name, key -> MultiGauge.builder(key).register(registry));
    }
}

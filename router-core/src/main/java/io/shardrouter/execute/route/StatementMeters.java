package io.shardrouter.execute.route;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.shardrouter.schema.Location;
import io.shardrouter.topology.Member;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Counts and times statements. The tags take only the names of tiers, shards and servers, so they stay few. */
public final class StatementMeters {
    private static final String SEVERAL = "several";

    private final @Nullable MeterRegistry registry;
    private final Map<Place, Timer> routed = new ConcurrentHashMap<>();
    private final Map<String, Timer> spread = new ConcurrentHashMap<>();
    private final Map<Place, Counter> legs = new ConcurrentHashMap<>();
    private final Map<Retries.Reason, Counter> retries;
    private final Map<Failure, Counter> failures;

    private record Place(String shard, Member member) {}

    StatementMeters(@Nullable MeterRegistry registry) {
        this.registry = registry;
        this.retries = counters(registry, "shardrouter.retries", "reason", Retries.Reason.values());
        this.failures = counters(registry, "shardrouter.errors", "kind", Failure.values());
    }

    public void routed(Location location, Member member, long nanos) {
        if (registry == null) {
            return;
        }
        Place place = new Place(location.name(), member);
        Timer timer = routed.get(place);
        if (timer == null) {
            timer = routed.computeIfAbsent(
                    place,
                    key -> timer(
                            registry, "route", key.shard, key.member.server().address()));
        }
        timer.record(nanos, TimeUnit.NANOSECONDS);
    }

    public void spread(String tier, long nanos) {
        if (registry == null) {
            return;
        }
        spread.computeIfAbsent(tier, key -> timer(registry, key, SEVERAL, SEVERAL))
                .record(nanos, TimeUnit.NANOSECONDS);
    }

    /** One part of a statement that spans shards. */
    public void leg(Location location, Member member) {
        if (registry == null) {
            return;
        }
        legs.computeIfAbsent(
                        new Place(location.name(), member),
                        key -> registry.counter(
                                "shardrouter.parts",
                                "shard",
                                key.shard,
                                "server",
                                key.member.server().address()))
                .increment();
    }

    void retried(Retries.Reason reason) {
        increment(retries.get(reason));
    }

    public void failed(Throwable failure) {
        increment(failures.get(Failure.of(failure)));
    }

    private static void increment(@Nullable Counter counter) {
        if (counter != null) {
            counter.increment();
        }
    }

    /** All start at zero, since a rate misses the event with which a counter appears. */
    private static <E extends Enum<E>> Map<E, Counter> counters(
            @Nullable MeterRegistry registry, String name, String tag, E[] values) {
        Map<E, Counter> counters = new HashMap<>();
        if (registry != null) {
            for (E value : values) {
                counters.put(
                        value,
                        registry.counter(
                                name, tag, value.name().toLowerCase(Locale.ROOT).replace('_', '-')));
            }
        }
        return counters;
    }

    private static Timer timer(MeterRegistry registry, String tier, String shard, String server) {
        return registry.timer("shardrouter.statements", "tier", tier, "shard", shard, "server", server);
    }
}

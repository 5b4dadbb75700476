package io.shardrouter.catalog;

import io.shardrouter.catalog.CutOverStore.Phase;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether this router may start a statement on a shard. What it knows of a shard is a lease, which a {@link CutOver}
 * outlasts before it swaps. Each poll of the catalog renews it; so does the shard's own primary, which lets traffic go on
 * without the catalog. A lease counts from when the question was sent, so a router that slept has none.
 */
public final class Leases {
    /** The lengths are a protocol between routers and runners of every version. */
    static final Duration LONG = Presence.LEASE;

    /** Once a cut-over of the shard is announced. */
    static final Duration SHORT = Duration.ofMillis(25);

    private static final Logger LOG = LoggerFactory.getLogger(Leases.class);
    private static final Duration RECHECK = Duration.ofMillis(50);
    private static final Duration LEAST_WAIT = Duration.ofSeconds(10);

    private final Catalog catalog;
    private final Reach reach;
    private final long longestWait;
    private final long maxLag;
    private final Map<Shard, Long> renewedByPrimary = new ConcurrentHashMap<>();
    private final Map<String, Long> primaryAskedAt = new ConcurrentHashMap<>();
    private final News news = new News();

    Leases(Catalog catalog, Reach reach, Settings settings) {
        this.catalog = catalog;
        this.reach = reach;
        this.longestWait =
                Math.max(LEAST_WAIT.toNanos(), settings.writes().primaryWait().toNanos());
        this.maxLag = settings.reads().maxLag().toNanos();
    }

    /** For a shard of the map that a statement was planned with. Never blocks. */
    public boolean admits(Shard shard, ShardMap planned) {
        long now = System.nanoTime();
        return admits(shard, planned, now, now);
    }

    /** An answer to a question sent after {@code arrived} will do however long it took. */
    private boolean admits(Shard shard, ShardMap planned, long now, long arrived) {
        // In this order: what is read second may be newer, never older.
        long confirmed = catalog.confirmedAt();
        CutOverStore.Entry cutOver = catalog.cutOvers().get(shard.name());
        if (isReplaced(shard, planned) || catalog.losses().bars(shard)) {
            return false;
        }
        Phase phase = cutOver == null ? null : cutOver.phase();
        long lease = phase == Phase.ANNOUNCED ? SHORT.toNanos() : LONG.toNanos();
        // Its fence may still stand, and statements that kept running into it would keep it from being lifted.
        boolean held = phase == Phase.HOLDING || (phase == Phase.ABORTED && reach.hasPrimary(shard.replicaSet()));
        if (!held && (now - confirmed < lease || confirmed - arrived > 0)) {
            return true;
        }
        Long renewed = renewedByPrimary.get(shard);
        return renewed != null && renewed - confirmed > 0 && now - renewed < LONG.toNanos();
    }

    /**
     * The shards that one cut-over is known to hold together with this one; it cannot swap while any of them is in use.
     * Empty if the news is so old that a later cut-over could have swapped.
     */
    public List<Shard> heldWith(Shard shard) {
        long confirmed = catalog.confirmedAt();
        Map<String, CutOverStore.Entry> cutOvers = catalog.cutOvers();
        CutOverStore.Entry cutOver = cutOvers.get(shard.name());
        if (cutOver == null || cutOver.phase() != Phase.HOLDING || System.nanoTime() - confirmed >= LONG.toNanos()) {
            return List.of();
        }
        return catalog.layout().shards().shards().stream()
                .filter(other -> cutOver.equals(cutOvers.get(other.name())))
                .toList();
    }

    private boolean isReplaced(Shard shard, ShardMap planned) {
        ShardMap current = catalog.layout().shards();
        return current != planned && !current.contains(shard);
    }

    /**
     * Whether a shard that was admitted earlier has still not been replaced, so that no row of it has been written elsewhere.
     * Unlike {@link #await} it does not wait for a cut-over, which may be waiting for the caller. Blocks.
     */
    public boolean stillServes(Shard shard, ShardMap planned) throws SQLException {
        if (admits(shard, planned)) {
            return true;
        }
        // A replaced shard stays fenced for ever.
        return !isReplaced(shard, planned)
                && (!reach.hasPrimary(shard.replicaSet())
                        || reach.primary(shard.replicaSet(), primary -> Fence.isWritable(primary, shard)));
    }

    /** Whether a promotion of home has put it out of service. */
    public boolean isBarred(Location location) {
        return location instanceof Shard shard && catalog.losses().bars(shard);
    }

    /** Whether a shard's fence may stand only for a moment. */
    public boolean anyCutOver() {
        return !catalog.cutOvers().isEmpty();
    }

    /** Whether a cut-over holds traffic, and will swap or be aborted in a moment. */
    public boolean anyHolding() {
        return anyIn(Phase.HOLDING);
    }

    /** Whether a fence may be waiting to be lifted. */
    public boolean anyAborted() {
        return anyIn(Phase.ABORTED);
    }

    private boolean anyIn(Phase phase) {
        return catalog.cutOvers().values().stream().anyMatch(cutOver -> cutOver.phase() == phase);
    }

    /** Waits until the shard is admitted. If it has been replaced meanwhile, the error is {@link ErrorCode#SCHEMA_READ_ONLY}. */
    public void await(Shard shard, ShardMap planned, BooleanSupplier cancelled) throws SQLException {
        long arrived = System.nanoTime();
        for (long now = arrived; !admits(shard, planned, now, arrived); now = System.nanoTime()) {
            if (isReplaced(shard, planned)) {
                throw ErrorCode.SCHEMA_READ_ONLY.error(
                        "Shard " + shard.name() + " was replaced. Run the statement again.");
            } else if (cancelled.getAsBoolean()) {
                throw Errors.interrupted();
            } else if (catalog.losses().shards().contains(shard.name())
                    || (now - arrived > longestWait && catalog.losses().bars(shard))) {
                throw catalog.losses().errorFor(shard);
            } else if (now - arrived > longestWait) {
                String message = "Shard %s may be in a cut-over, and the catalog does not say how that ended."
                        + " Check the primaries of home and of replica set %s.";
                throw ErrorCode.UNREACHABLE.error(message.formatted(shard.name(), shard.replicaSet()));
            }
            boolean catalogIsSilent = now - catalog.confirmedAt() > LONG.toNanos()
                    && !catalog.losses().bars(shard);
            if (catalogIsSilent && mayServeWithoutPrimary(shard, now)) {
                return;
            }
            if (!catalogIsSilent || !askPrimary(shard.replicaSet(), now)) {
                news.await(
                        () -> admits(shard, planned, System.nanoTime(), arrived) || isReplaced(shard, planned),
                        RECHECK);
            }
        }
    }

    /** Only replicas can answer then, and they may be this far behind anyway. */
    private boolean mayServeWithoutPrimary(Shard shard, long now) {
        Long renewed = renewedByPrimary.get(shard);
        long age = Math.min(now - catalog.confirmedAt(), renewed == null ? Long.MAX_VALUE : now - renewed);
        return age - LONG.toNanos() < maxLag && !reach.hasPrimary(shard.replicaSet());
    }

    /** False if another statement has just asked. A shard that is writable, and whose fence nobody has, is in no cut-over. */
    private boolean askPrimary(String set, long now) {
        Long before = primaryAskedAt.get(set);
        boolean ours = before == null
                ? primaryAskedAt.putIfAbsent(set, now) == null
                : now - before > RECHECK.toNanos() && primaryAskedAt.replace(set, before, now);
        if (!ours) {
            return false;
        }
        PhysicalNames names = catalog.names();
        ShardMap map = catalog.layout().shards();
        List<Shard> shards = map.shards().stream()
                .filter(shard -> shard.replicaSet().equals(set))
                .toList();
        try {
            renewedByPrimary.keySet().removeIf(shard -> !map.contains(shard));
            reach.primary(set, primary -> canVouch(set, primary) ? untouched(primary, names, shards) : List.<Shard>of())
                    .forEach(shard -> renewedByPrimary.put(shard, now));
            changed();
        } catch (SQLException e) {
            LOG.debug("Replica set {} cannot vouch for its shards: {}", set, e.getMessage());
        }
        return true;
    }

    /** A new primary of home may have lost a fence together with the swap. */
    private boolean canVouch(String set, Connection primary) throws SQLException {
        return !set.equals(catalog.layout().home().replicaSet())
                || catalog.server().equals(Sql.string(primary, "SELECT @@server_uuid"));
    }

    private static List<Shard> untouched(Connection primary, PhysicalNames names, List<Shard> shards)
            throws SQLException {
        List<Shard> free = new ArrayList<>();
        for (Shard shard : shards) {
            if ("1".equals(Sql.string(primary, "SELECT IS_FREE_LOCK(?)", CutOverStore.fenceLock(names, shard)))) {
                free.add(shard);
            }
        }
        // Asked second: a runner that has let go of a fence since has left it standing if it swapped.
        List<String> writable = Sql.strings(
                primary,
                "SELECT schema_name FROM information_schema.schemata_extensions WHERE options NOT LIKE '%READ ONLY=1%'");
        free.removeIf(shard -> !writable.contains(shard.schema()));
        return free;
    }

    /** Wakes the statements that wait. */
    void changed() {
        news.announce();
    }
}

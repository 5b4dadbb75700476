package io.shardrouter.transaction.marks;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.topology.Ticks;
import io.shardrouter.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at the marks after a promotion. They show a transaction that is in part even if its router died together with the
 * primary, before it could write anything down.
 */
public final class Tears {
    private static final Logger LOG = LoggerFactory.getLogger(Tears.class);
    private static final int ATTEMPTS = 10;

    /** A look that comes to no end has kept the door shut for long. */
    private static final long PAUSE_AFTER_FAILURE = Duration.ofSeconds(2).toNanos();

    private final Topology topology;
    private final Door door;
    private final Agreement agreement;
    private final MarksTable table;

    /** Only the watching thread uses it: how often each set had got a primary again when the marks last agreed. */
    private Map<String, Long> checked = Map.of();

    private long notBefore;

    /** What the marks of one set differ by from those of {@code peer}, for a group of tables. */
    public record Tear(String peer, int group, long difference) {}

    public Tears(Topology topology, Door door, Agreement agreement, MarksTable table) {
        this.topology = topology;
        this.door = door;
        this.agreement = agreement;
        this.table = table;
    }

    /** Stops the set that was promoted last, if it holds part of a transaction. Costs nothing until a primary has changed. */
    public void watch() {
        Map<String, Long> returns = new HashMap<>();
        List<ReplicaSetState> promoted = new ArrayList<>();
        for (String name : topology.replicaSets()) {
            ReplicaSetState set = topology.set(name);
            if (set.primary() != null) {
                returns.put(name, set.returns());
                if (set.losses().promotedAfter() > 0) {
                    promoted.add(set);
                }
            }
        }
        if (promoted.isEmpty()
                || returns.size() < 2
                || Ticks.now() < notBefore
                || checked.entrySet().containsAll(returns.entrySet())) {
            return;
        }
        promoted.sort(Comparator.comparingDouble(set -> -set.losses().promotedAfter()));
        try {
            Map<Agreement.Pair, Long> found = look(returns.keySet());
            // Twice, since much hangs on it.
            if (found == null || (!found.isEmpty() && !found.equals(look(returns.keySet())))) {
                notBefore = Ticks.now() + PAUSE_AFTER_FAILURE;
                return;
            }
            promoted.stream()
                    .filter(set -> returns.keySet().stream().anyMatch(peer -> mayHaveTorn(set, peer, found.keySet())))
                    .findFirst()
                    .ifPresent(set -> set.losses().lacksOldPrimarysNext());
            checked = returns;
        } catch (SQLException e) {
            notBefore = Ticks.now() + PAUSE_AFTER_FAILURE;
            LOG.debug("Cannot compare the marks yet: {}", e.getMessage());
        }
    }

    /** Not if the two have been compared since its promotion, or the peer has given up writes since. */
    private boolean mayHaveTorn(ReplicaSetState promoted, String peer, Set<Agreement.Pair> differing) {
        boolean compared =
                checked.containsKey(peer) && Objects.equals(checked.get(promoted.name()), promoted.returns());
        return !peer.equals(promoted.name())
                && !compared
                && topology.set(peer).losses().acceptedAt() < promoted.losses().promotedAfter()
                && differing.stream()
                        .anyMatch(pair -> pair.has(table.numberOf(promoted.name())) && pair.has(table.numberOf(peer)));
    }

    /** What is left when all decided commits have landed; null if that could not be told of all these sets. */
    private @Nullable Map<Agreement.Pair, Long> look(Collection<String> sets) throws SQLException {
        agreement.forgetLosses();
        try (Door.Moment moment = door.await(() -> false)) {
            return sets.stream().allMatch(set -> moment.position(topology.set(set)) != null)
                    ? agreement.losses()
                    : null;
        }
    }

    /** Makes a set's marks agree with those of these others again, and gives what they differed by. One caller at a time. */
    public List<Tear> mend(String set, Collection<String> peers) throws SQLException {
        List<String> all = Stream.concat(Stream.of(set), peers.stream()).toList();
        Map<Agreement.Pair, Long> found = null;
        for (int attempt = 0; found == null; attempt++) {
            if (attempt == ATTEMPTS) {
                throw ErrorCode.UNREACHABLE.error(
                        "The replica sets' marks cannot be compared, since commits do not end.");
            }
            found = look(all);
        }
        List<Tear> tears = new ArrayList<>();
        int own = table.numberOf(set);
        for (String peer : peers) {
            found.forEach((pair, difference) -> {
                if (pair.has(own) && pair.has(table.numberOf(peer))) {
                    tears.add(new Tear(peer, pair.group(), difference));
                }
            });
        }
        try (Connection primary = topology.control(topology.primary(set))) {
            for (Tear tear : tears) {
                Sql.execute(primary, table.mendingSql(set, tear));
            }
        }
        return tears;
    }
}

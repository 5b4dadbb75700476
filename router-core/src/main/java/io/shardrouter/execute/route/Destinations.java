package io.shardrouter.execute.route;

import io.shardrouter.mysql.Turn;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Refusal;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.RecentWrites.Need;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Recovery;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Chooses where one statement runs. On an event loop, it throws where it would have to wait. */
public final class Destinations {
    private final ClientHoldings client;
    private final ClusterView cluster;
    private final Requirements needs;

    private List<Location> expected = List.of();
    private Duration patience = Duration.ZERO;
    private boolean onPrimaries;

    public Destinations(ClientHoldings client, Requirements needs) {
        this.client = client;
        this.cluster = client.cluster();
        this.needs = needs;
    }

    /** How long a read will wait for its replica to catch up, rather than go to the primary. */
    public void patience(Duration wait) {
        patience = wait;
    }

    /** What is left of it: a replica that has kept the statement waiting in vain has used it up. */
    public Duration patience() {
        return patience;
    }

    /** From now on, a replica is chosen only in a set that has no primary. */
    public void leaveReplicas() {
        onPrimaries = true;
    }

    /** For a statement that any shard can answer, or home: one whose replica set is at hand. */
    public Location anywhere(Layout layout, boolean usesTables) {
        if (usesTables && needs.use() != Requirements.Use.READ) {
            return layout.home();
        }
        Transaction open = client.transaction();
        String joined = open == null || open.branches().isEmpty()
                ? null
                : open.branches().get(0).set().name();
        if (joined != null ? joined.equals(layout.home().replicaSet()) : isUp(layout.home())) {
            return layout.home();
        }
        for (Shard shard : layout.shards().shards()) {
            if (joined != null ? joined.equals(shard.replicaSet()) : isUp(shard)) {
                return shard;
            }
        }
        return layout.home();
    }

    private boolean isUp(Location location) {
        return set(location).leader() != null;
    }

    public ReplicaSetState set(Location location) {
        return cluster.topology().set(location.replicaSet());
    }

    /** Like {@link #branch(ReplicaSetState)}, but home may have another for the statement's temporary tables. */
    public @Nullable Branch branch(Location location) {
        Transaction open = needs.goesAside(location) ? client.transaction() : null;
        return open != null ? open.aside() : branch(set(location));
    }

    /**
     * The branch whose link the statement must or can use. One that is no part of the transaction still borrows it, so
     * that a session never waits for a second connection to a server.
     */
    public @Nullable Branch branch(ReplicaSetState set) {
        Transaction open = client.transaction();
        Branch branch = open == null ? null : open.branch(set.name());
        if (open == null
                || branch == null
                || !open.readOnly()
                || !needs.needsPrimary()
                || branch.member() == set.primary()) {
            return branch;
        }
        if (needs.use() == Requirements.Use.SIDE_EFFECT && needs.transaction() == null) {
            return null;
        }
        if (needs.use() == Requirements.Use.WRITE) {
            // A routine, which MySQL lets only read.
            return branch;
        }
        throw Refusal.of("This read-only transaction has its snapshot on a replica, where it cannot take locks."
                + " Use a read-write transaction, or SET shard_router_consistency = 'primary' first.");
    }

    /** Waits for servers before any link is borrowed, so that the wait keeps none from the statements of healthy sets. */
    public void expect(List<Location> locations) throws SQLException {
        expected = locations;
        awaitExpected();
    }

    private void awaitExpected() throws SQLException {
        for (Location location : expected) {
            ReplicaSetState set = set(location);
            Member primary = set.primary();
            if (primary != null
                    && primary.isSilent()
                    && (needs.needsPrimary() || set.members().size() == 1)) {
                client.requireWorker();
                set.outwaitSilence();
            }
            if (set.primary() == null) {
                var unused = member(set, location, OptionalLong.empty());
            }
        }
    }

    /** Like {@link #member}, for one who will hold the link while borrowing others, or keep it. */
    public Member admittedTo(ReplicaSetState set, Location location, OptionalLong key, Turn purpose)
            throws SQLException {
        while (true) {
            Member member = member(set, location, key);
            if (client.links().tryTurn(member.capacity(), purpose)) {
                return member;
            }
            client.requireWorker();
            if (client.links().awaitTurn(member, purpose)) {
                awaitExpected();
                return member;
            }
        }
    }

    /** A transaction takes no turn behind statements that may be waiting for its locks. */
    public Member forSpread(ReplicaSetState set, Location location) throws SQLException {
        return client.hasBranches()
                ? member(set, location, OptionalLong.empty())
                : admittedTo(set, location, OptionalLong.empty(), Turn.SPREAD);
    }

    /** The server for a statement, or for a new branch of its transaction. */
    public Member member(ReplicaSetState set, Location location, OptionalLong key) throws SQLException {
        if (needs.needsPrimary()) {
            client.outwaitSwitchover(set);
        }
        Recovery recovery = cluster.commits().recovery();
        if (recovery.owes(set)) {
            client.requireWorker();
            recovery.settle(set, client.links()::cancelled);
        }
        if (needs.needsPrimary() || (client.reserves() && set == cluster.homeSet())) {
            Member primary = set.primary();
            if (primary != null) {
                return primary;
            }
            client.requireWorker();
            return set.awaitPrimary(client.links()::cancelled);
        }
        client.reader().require(needs.consistency(), needs.token());
        Member leader = onPrimaries ? set.leader() : null;
        if (leader != null) {
            return leader;
        }
        Need need = needs.transaction() == null
                ? cluster.recentWrites().need(location, key)
                : cluster.recentWrites().need(set.name());
        Member awaited = patience.isZero() ? null : cluster.readChoice().behind(set, client.reader(), need, patience);
        if (awaited != null) {
            client.requireWorker();
            if (cluster.readChoice().awaitCurrent(set, client.reader(), awaited, patience)) {
                return awaited;
            }
            patience = Duration.ZERO;
        }
        Member behind =
                needs.transaction() == null ? null : cluster.readChoice().worthWaitingFor(set, client.reader(), need);
        if (behind != null) {
            client.requireWorker();
            cluster.readChoice().letCatchUp(set, behind);
        }
        Member chosen = cluster.readChoice().choose(set, client.reader(), need);
        if (chosen != null) {
            return chosen;
        }
        client.requireWorker();
        return cluster.readChoice().await(set, client.reader(), need, client.links()::cancelled);
    }
}

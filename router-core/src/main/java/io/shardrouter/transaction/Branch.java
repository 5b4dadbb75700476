package io.shardrouter.transaction;

import io.shardrouter.mysql.Link;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The part of a transaction on one replica set. */
public final class Branch {
    /** Past this, whole locations are remembered instead. */
    private static final int MOST_KEYS = 256;

    final ReplicaSetState set;
    final Member member;
    final Link link;
    /** Null for a transaction of MySQL's ordinary kind. */
    final @Nullable Xid xid;
    /** The number of the last savepoint that was set before it joined. */
    long joinedAfter;

    final Set<Written> written = new HashSet<>();
    TableGroups writtenGroups = TableGroups.NONE;
    private final Set<Shard> entered = new HashSet<>(2);
    private final Set<Shard> lockedShards = new HashSet<>(0);

    /** The map at its first plain read, which is when MySQL takes a snapshot. */
    private @Nullable ShardMap snapshotMap;

    /** The version of the schema at that time. */
    long snapshotVersion = Long.MAX_VALUE;

    boolean locked;
    boolean searched;
    private boolean standing;
    boolean statementSavepoint;

    record Written(Location location, OptionalLong key) {}

    Branch(ReplicaSetState set, Member member, Link link, @Nullable Xid xid, long joinedAfter) {
        this.set = set;
        this.member = member;
        this.link = link;
        this.xid = xid;
        this.joinedAfter = joinedAfter;
    }

    public Link link() {
        return link;
    }

    public ReplicaSetState set() {
        return set;
    }

    public Member member() {
        return member;
    }

    /** It holds locks that the rest of the transaction relies on. */
    public void locked() {
        locked = true;
    }

    /** A write has found nothing here, which stays true only while the branch lives. */
    public void searched() {
        searched = true;
    }

    /** Whether a cut-over of this shard waits for the transaction, which therefore must not wait for the cut-over. */
    public boolean hasEntered(Shard shard) {
        return entered.contains(shard);
    }

    /** After a statement has succeeded there. */
    public void entered(Location location, boolean lockingRead) {
        if (location instanceof Shard shard) {
            entered.add(shard);
            if (lockingRead) {
                lockedShards.add(shard);
            }
        }
    }

    /** Notes a plain read. False if the snapshot is older than the shard, and would show it half copied. */
    public boolean readsSnapshot(Location location, Layout layout) {
        ShardMap taken = tookSnapshot(layout);
        return taken == layout.shards() || !(location instanceof Shard shard) || taken.contains(shard);
    }

    /** Unless it had one. Gives the map of the one that it has. */
    public ShardMap tookSnapshot(Layout layout) {
        if (snapshotMap == null) {
            snapshotMap = layout.shards();
            snapshotVersion = layout.schema().version();
        }
        return snapshotMap;
    }

    public boolean hasSnapshotBefore(ShardMap map) {
        return snapshotMap != null && snapshotMap != map;
    }

    /** Whether a read that was under way during a cut-over took its locks on the retired copy, where they guard nothing. */
    public boolean lostLocks(ShardMap map) {
        return !lockedShards.isEmpty() && !lockedShards.stream().allMatch(map::contains);
    }

    public void wrote(Location location, OptionalLong key, TableGroups groups) {
        written.add(new Written(location, written.size() < MOST_KEYS ? key : OptionalLong.empty()));
        writtenGroups = writtenGroups.and(groups);
    }

    /** Whether two snapshots of its set could each show another part of what it wrote. */
    boolean wroteSeveralLocations() {
        Location first = null;
        for (Written one : written) {
            if (first != null && !first.equals(one.location)) {
                return true;
            }
            first = one.location;
        }
        return false;
    }

    /** Whether rolling it back would lose nothing but its snapshot. */
    public boolean hasOnlyRead() {
        return !wrote() && !locked && !searched;
    }

    /** It has joined only to have a snapshot ready. */
    public void standBy() {
        standing = true;
    }

    public boolean standsBy() {
        return standing && hasOnlyRead();
    }

    /** Before a statement runs there. True if it had been standing by. */
    public boolean callUp() {
        boolean stood = standing;
        standing = false;
        return stood;
    }

    /** Null until its first plain read. */
    public @Nullable ShardMap snapshotMap() {
        return snapshotMap;
    }

    /** After it was rolled back and begun again. */
    void forgetSnapshot(long lastSavepoint) {
        snapshotMap = null;
        snapshotVersion = Long.MAX_VALUE;
        entered.clear();
        joinedAfter = lastSavepoint;
    }

    public boolean wrote() {
        return !written.isEmpty();
    }
}

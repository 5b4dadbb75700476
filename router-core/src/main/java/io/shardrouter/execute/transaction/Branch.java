package io.shardrouter.execute.transaction;

import io.shardrouter.backend.Link;
import io.shardrouter.replica.Member;
import io.shardrouter.replica.ReplicaSetState;
import io.shardrouter.shard.Location;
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
    final long joinedAfter;

    final Set<Written> written = new HashSet<>();
    boolean locked;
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

    public void wrote(Location location, OptionalLong key) {
        written.add(new Written(location, written.size() < MOST_KEYS ? key : OptionalLong.empty()));
    }

    public boolean wrote() {
        return !written.isEmpty();
    }
}

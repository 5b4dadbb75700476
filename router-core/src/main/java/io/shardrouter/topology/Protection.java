package io.shardrouter.topology;

import java.util.Locale;

/** What keeps a primary's commits when it dies. */
public enum Protection {
    /** The set has one server. */
    NONE,
    /** Replicas get a commit some time after it is acknowledged. So too if semi-synchronous replication can give up. */
    ASYNCHRONOUS,
    /** A replica has received a commit before anybody sees it, however long that takes. */
    SEMI_SYNCHRONOUS,
    /** A majority of the group has a commit before anybody sees it. */
    GROUP;

    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

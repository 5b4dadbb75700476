package io.shardrouter.plan;

/** What the insert id in a forwarded statement's OK packet says about {@code LAST_INSERT_ID()}. */
public enum InsertId {
    /** Unless it is 0, it is the new value. */
    GENERATED,
    /** Nothing: the server generated no id. */
    NOT_GENERATED,
    /** It may be an explicit id, or that of an updated row; only the connection knows. */
    UNSURE
}

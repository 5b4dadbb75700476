package io.shardrouter.workflow.replica;

/** Hears how a server's joining goes. */
public interface ReplicaListener {
    /** A sentence. */
    void began(String step);

    /** Several times a second while it is cloned. */
    void copied(long bytes, long totalBytes);
}

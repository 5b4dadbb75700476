package io.shardrouter.operate.advise;

import io.shardrouter.topology.Protection;
import io.shardrouter.topology.Standbys;
import io.shardrouter.topology.Topology;
import java.util.List;

/** What the promotion of a replica can lose, for each replica set. */
public final class PromotionAdvice {
    private PromotionAdvice() {}

    /**
     * One replica set.
     *
     * @param replication none, asynchronous, semi-synchronous or group
     * @param lossless whether it can lose any one server, and no acknowledged write with it
     */
    public record Outlook(String replicaSet, String replication, boolean lossless, String risk) {}

    static List<Outlook> outlooks(Topology topology) {
        return topology.replicaSets().stream()
                .map(name -> {
                    Standbys.Safety safety = topology.set(name).standbys().safety();
                    return new Outlook(name, safety.protection().word(), safety.lossless(), safety.risk());
                })
                .toList();
    }

    static List<Advice> find(List<Outlook> outlooks) {
        return outlooks.stream()
                .filter(set -> set.replication().equals(Protection.ASYNCHRONOUS.word()))
                .map(set -> new Advice(
                        "asynchronous-replication",
                        set.replicaSet(),
                        set.risk(),
                        "Use Group Replication, or semi-synchronous replication with wait point AFTER_SYNC, wait_no_replica ON"
                                + " and a timeout of an hour or more."))
                .toList();
    }
}

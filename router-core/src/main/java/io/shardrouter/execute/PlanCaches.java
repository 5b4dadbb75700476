package io.shardrouter.execute;

import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.plan.cache.TreeCache;

/** What all sessions of a router have worked out about statements. Thread-safe. */
public record PlanCaches(AnalysisCache analyses, TreeCache trees) {
    public static PlanCaches ofAtMost(long bytes) {
        return new PlanCaches(AnalysisCache.ofAtMost(bytes / 2), new TreeCache(bytes / 2));
    }

    /** Within the same memory. */
    public PlanCaches forDatabase(String database) {
        return new PlanCaches(analyses.forDatabase(database), trees.forDatabase(database));
    }
}

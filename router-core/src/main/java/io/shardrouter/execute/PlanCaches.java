package io.shardrouter.execute;

import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.plan.cache.AnswerCache;
import io.shardrouter.plan.cache.ExpansionCache;
import io.shardrouter.plan.cache.TreeCache;

/** What all sessions of a router have worked out about statements. Thread-safe. */
public record PlanCaches(AnalysisCache analyses, TreeCache trees, ExpansionCache expansions, AnswerCache answers) {
    public static PlanCaches ofAtMost(long bytes) {
        return new PlanCaches(
                AnalysisCache.ofAtMost(bytes / 2),
                new TreeCache(bytes * 13 / 32),
                new ExpansionCache(bytes / 16),
                new AnswerCache(bytes / 32));
    }

    /** Within the same memory. */
    public PlanCaches forDatabase(String database) {
        return new PlanCaches(
                analyses.forDatabase(database), trees.forDatabase(database), expansions.forDatabase(database), answers);
    }
}

package io.shardrouter.benchmarks.calls;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/** The CPU time and the allocation of a call, on all Java threads. The collector's and compiler's threads are none. */
public final class Costs implements InternalProfiler {
    static final String CPU = "cpu";
    static final String ALLOCATION = "allocation";

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private long[] ids = {};
    private long[] nanos = {};
    private long[] bytes = {};

    @Override
    public String getDescription() {
        return "CPU time and allocation of all Java threads";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        ids = threads.getAllThreadIds();
        nanos = threads.getThreadCpuTime(ids);
        bytes = threads.getThreadAllocatedBytes(ids);
    }

    @Override
    public List<ScalarResult> afterIteration(
            BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        double calls = (double) result.getMetadata().getAllOps();
        double cpu = growth(nanos, threads.getThreadCpuTime(ids)) / calls;
        double allocation = growth(bytes, threads.getThreadAllocatedBytes(ids)) / calls;
        return List.of(
                new ScalarResult(CPU, cpu, "ns/op", AggregationPolicy.AVG),
                new ScalarResult(ALLOCATION, allocation, "B/op", AggregationPolicy.AVG));
    }

    private static double growth(long[] before, long[] after) {
        double sum = 0;
        for (int i = 0; i < before.length; i++) {
            // A thread that has ended reads as -1.
            sum += (double) Math.max(0, after[i] - before[i]);
        }
        return sum;
    }
}

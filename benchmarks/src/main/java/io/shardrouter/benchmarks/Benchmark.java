package io.shardrouter.benchmarks;

import java.util.List;

/** One entry of the {@link Suite}. It throws if an answer is wrong, and leaves no process or database behind. */
public interface Benchmark {
    /** Names it on the command line, and its table and chart: lower case, with hyphens. */
    String name();

    List<Figure> run(Scale scale) throws Exception;
}

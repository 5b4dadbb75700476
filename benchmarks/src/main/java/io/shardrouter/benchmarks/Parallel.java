package io.shardrouter.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Runs numbered tasks on a thread each. */
public final class Parallel {
    private Parallel() {}

    /** Gets its number, from 0. */
    public interface Task<T> {
        T run(int number) throws Exception;
    }

    /** Waits for all, and then gives their results in order, or throws the first failure. */
    public static <T> List<T> run(int count, Task<T> task) throws InterruptedException, ExecutionException {
        List<Callable<T>> tasks = IntStream.range(0, count)
                .<Callable<T>>mapToObj(number -> () -> task.run(number))
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(count);
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> result : threads.invokeAll(tasks)) {
                results.add(result.get());
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }
}

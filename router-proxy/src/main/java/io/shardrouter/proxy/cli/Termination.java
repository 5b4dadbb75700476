package io.shardrouter.proxy.cli;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import picocli.CommandLine.ExitCode;

/**
 * Turns Ctrl-C and SIGTERM into an interrupt of the command's thread, so that a command cleans up in its own {@code
 * finally} blocks, in order, and chooses the exit code.
 */
final class Termination {
    /** Longer than MySQL servers get to shut down. */
    private static final Duration LONGEST_CLEAN_UP = Duration.ofMinutes(6);

    /** For a command whose interrupt some library swallowed while it started. */
    private static final CountDownLatch REQUESTED = new CountDownLatch(1);

    private Termination() {}

    /** Runs the command on this thread, and ends the JVM with its result. */
    static void runAndExit(IntSupplier command) {
        Thread worker = Thread.currentThread();
        CompletableFuture<Integer> result = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> interrupt(worker, result), "termination"));
        try {
            result.complete(command.getAsInt());
        } finally {
            result.complete(ExitCode.SOFTWARE);
        }
        System.exit(result.join());
    }

    /** Returns once the process is told to stop. */
    static void await() {
        try {
            REQUESTED.await();
        } catch (InterruptedException expected) {
            // The flag stays clear, or the clean-up that follows could not wait for anything.
        }
    }

    private static void interrupt(Thread worker, CompletableFuture<Integer> result) {
        if (!result.isDone()) {
            worker.interrupt();
            REQUESTED.countDown();
            Runtime.getRuntime()
                    .halt(result.completeOnTimeout(ExitCode.SOFTWARE, LONGEST_CLEAN_UP.toSeconds(), TimeUnit.SECONDS)
                            .join());
        }
    }
}

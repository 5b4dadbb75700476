package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Build;
import io.shardrouter.benchmarks.Servers;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A program that a benchmark runs. It ends with this JVM at the latest. */
final class Child implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final int POLL_MILLIS = 50;

    private final String program;
    private final Path log = Servers.scratch().resolve("output");
    private final Process process;
    private final Thread atExit;

    Child(List<String> command) throws IOException {
        program = command.get(0);
        try {
            process = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            throw new IOException("Cannot start %s. Install it, and put it on the PATH.".formatted(program), e);
        }
        atExit = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(atExit);
    }

    /** Runs a program to its end, and gives what it printed. */
    static String run(List<String> command) throws IOException, InterruptedException {
        try (Child child = new Child(command)) {
            if (!child.process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS) || child.process.exitValue() != 0) {
                throw child.failure("failed or did not end");
            }
            return Files.readString(child.log);
        }
    }

    void awaitListening(int port) throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (!accepts(port)) {
            if (process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS) || System.nanoTime() - start > PATIENCE.toNanos()) {
                throw failure("does not listen on port " + port);
            }
        }
    }

    private static boolean accepts(int port) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (ConnectException e) {
            return false;
        }
    }

    long id() {
        return process.pid();
    }

    Duration cpuTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** The heap of a JVM. The histogram begins with a full collection. */
    double liveMegabytes() throws IOException, InterruptedException {
        String histogram =
                run(List.of(Build.java().resolveSibling("jcmd").toString(), Long.toString(id()), "GC.class_histogram"));
        Matcher total = Pattern.compile("Total +[0-9]+ +([0-9]+)").matcher(histogram);
        if (!total.find()) {
            throw new IOException("jcmd gave no histogram of the heap: " + histogram);
        }
        return Double.parseDouble(total.group(1)) / (1 << 20);
    }

    private IOException failure(String what) throws IOException {
        return new IOException("%s %s. It printed:%n%s".formatted(program, what, Files.readString(log)));
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit()
                .completeOnTimeout(process, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .destroyForcibly();
        Runtime.getRuntime().removeShutdownHook(atExit);
    }

    /** 0 once the process has ended. */
    static long peakKilobytes(long id) {
        try {
            return Files.readAllLines(Path.of("/proc", Long.toString(id), "status")).stream()
                    .filter(line -> line.startsWith("VmHWM"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException ended) {
            return 0;
        }
    }
}

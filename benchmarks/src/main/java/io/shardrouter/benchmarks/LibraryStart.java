package io.shardrouter.benchmarks;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The time from launching a JVM to its {@link FirstRow}, for plain HikariCP and the library. They take turns. */
final class LibraryStart implements Benchmark {
    private static final String GROUP = "From launching the JVM to the first row";
    private static final long PATIENCE_SECONDS = 60;

    private record Contender(String name, Path file, List<Double> millis) {
        Contender(String name, Path file) {
            this(name, file, new ArrayList<>());
        }

        Figure time() {
            return Figure.of(GROUP, name, "ms", millis, "");
        }

        Figure ratioTo(Contender other, String target) {
            return Figure.ratio("Over " + other.name + "'s time", name, millis, other.millis, target);
        }
    }

    @Override
    public String name() {
        return "library-start";
    }

    @Override
    public List<Figure> run(Scale scale) throws IOException, SQLException, InterruptedException {
        StartDatabases databases = new StartDatabases(Servers.shared(scale.pick(1, 2)));
        try {
            return compare(databases, scale);
        } finally {
            databases.drop();
        }
    }

    private static List<Figure> compare(StartDatabases databases, Scale scale)
            throws IOException, SQLException, InterruptedException {
        Contender small = library(databases, scale.pick(2, 4), scale.pick(2, 4));
        Contender plain = new Contender("HikariCP", databases.plain());
        List<Contender> contenders = List.of(plain, small);
        // The rounds below zero are not counted: they fill the servers' and the file system's caches.
        for (int round = scale.pick(0, -1); round < scale.pick(1, 21); round++) {
            for (int turn = 0; turn < contenders.size(); turn++) {
                Contender next = contenders.get(Math.floorMod(round + turn, contenders.size()));
                double millis = millisToFirstRow(next.file());
                if (round >= 0) {
                    next.millis().add(millis);
                }
            }
        }
        return List.of(plain.time(), small.time(), small.ratioTo(plain, "at most 1.5"));
    }

    private static Contender library(StartDatabases databases, int tables, int shards)
            throws IOException, SQLException {
        return new Contender(
                "library, " + tables + " tables on " + shards + " shards", databases.sharded(tables, shards));
    }

    private static double millisToFirstRow(Path file) throws IOException, InterruptedException {
        ProcessBuilder command = new ProcessBuilder(
                        Build.java().toString(),
                        "-Dslf4j.internal.verbosity=ERROR",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FirstRow.class.getName(),
                        file.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        long start = System.nanoTime();
        Process process = command.start();
        var unused = process.onExit()
                .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                .whenComplete((ended, tooLate) -> process.toHandle().destroyForcibly());
        try (BufferedReader output = process.inputReader()) {
            String row = output.readLine();
            double millis = (System.nanoTime() - start) / 1e6;
            if (process.waitFor() != 0 || !("customer " + FirstRow.CUSTOMER).equals(row)) {
                throw new IllegalStateException("The application on " + file + " printed " + row + ".");
            }
            return millis;
        }
    }
}

package io.shardrouter.benchmarks;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The time from launching a JVM to its {@link FirstRow}, for plain HikariCP and the library. They take turns. */
public final class LibraryStart {
    private static final int ROUNDS = 15;

    private record Contender(String name, Path file, List<Double> millis) {
        Contender(String name, Path file) {
            this(name, file, new ArrayList<>());
        }

        double median() {
            return millis.stream().sorted().toList().get(millis.size() / 2);
        }
    }

    private LibraryStart() {}

    /** Takes the number of tables in the large database, 1,000 unless given. */
    public static void main(String[] arguments) throws IOException, SQLException, InterruptedException {
        if (arguments.length > 1 || (arguments.length == 1 && !arguments[0].matches("[1-9][0-9]{0,3}"))) {
            System.err.println("Give the number of tables, from 1 to 9999, or nothing for 1000.");
            System.exit(2);
        }
        int tables = arguments.length == 0 ? 1000 : Integer.parseInt(arguments[0]);
        try (LibraryRig rig = new LibraryRig(2)) {
            System.err.println("Making " + tables + " tables on each of 16 shards");
            List<Contender> contenders = List.of(
                    new Contender("HikariCP", rig.plain()),
                    new Contender("library, 4 tables on 4 shards", rig.sharded("small", 4, 4)),
                    new Contender("library, " + tables + " tables on 16 shards", rig.sharded("large", tables, 16)));
            for (int round = 0; round < ROUNDS; round++) {
                for (int turn = 0; turn < contenders.size(); turn++) {
                    Contender next = contenders.get((round + turn) % contenders.size());
                    next.millis().add(millisToFirstRow(next.file()));
                }
            }
            for (Contender each : contenders) {
                System.out.printf(
                        Locale.ROOT,
                        "%-36s median %5.0f ms (%.0f to %.0f), %.2f times HikariCP's%n",
                        each.name(),
                        each.median(),
                        Collections.min(each.millis()),
                        Collections.max(each.millis()),
                        each.median() / contenders.get(0).median());
            }
        }
    }

    private static double millisToFirstRow(Path file) throws IOException, InterruptedException {
        ProcessBuilder command = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Dslf4j.internal.verbosity=ERROR",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FirstRow.class.getName(),
                        file.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        long start = System.nanoTime();
        Process process = command.start();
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

package io.shardrouter.benchmarks;

import io.shardrouter.benchmarks.calls.Joins;
import io.shardrouter.benchmarks.calls.KeyToShard;
import io.shardrouter.benchmarks.calls.PointLookup;
import io.shardrouter.benchmarks.calls.StatementToShard;
import io.shardrouter.benchmarks.calls.ZoneReads;
import io.shardrouter.benchmarks.copy.ReshardCopy;
import io.shardrouter.benchmarks.system.Alters;
import io.shardrouter.benchmarks.system.BinlogFollowing;
import io.shardrouter.benchmarks.system.DeadPrimary;
import io.shardrouter.benchmarks.system.Everyday;
import io.shardrouter.benchmarks.system.Growth;
import io.shardrouter.benchmarks.system.Instances;
import io.shardrouter.benchmarks.system.Keys;
import io.shardrouter.benchmarks.system.NewReplica;
import io.shardrouter.benchmarks.system.OpenClients;
import io.shardrouter.benchmarks.system.PointSelects;
import io.shardrouter.benchmarks.system.Restores;
import io.shardrouter.benchmarks.system.Scatter;
import io.shardrouter.benchmarks.system.SmallMemory;
import io.shardrouter.benchmarks.system.Snapshots;
import io.shardrouter.benchmarks.system.TpcC;
import io.shardrouter.benchmarks.system.TpcH;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs all benchmarks or the named ones, and writes a table and a chart for each. */
public final class Suite {
    private Suite() {}

    static List<Benchmark> all() {
        List<Benchmark> all = new ArrayList<>();
        // One call at a time, under JMH.
        all.add(new KeyToShard());
        all.add(new StatementToShard());
        all.add(new PointLookup());
        all.add(new Joins());
        all.add(new ZoneReads());

        // The whole system.
        all.add(ReshardCopy.ofAGigabyte());
        all.add(ReshardCopy.ofOtherShapes());
        all.add(new LibraryStart());
        all.add(new PointSelects());
        all.add(new Everyday());
        all.add(new Snapshots());
        all.add(new Keys());
        all.add(new Scatter());
        all.add(new Growth());
        all.add(new TpcC());
        all.add(new TpcH());
        all.add(new OpenClients());
        all.add(new BinlogFollowing());
        all.add(new Instances());
        all.add(new SmallMemory());
        all.add(new Alters());
        all.add(new Restores());
        all.add(new NewReplica());
        all.add(new DeadPrimary());

        return all;
    }

    public static void main(String[] arguments) throws IOException {
        // Threads that a failed benchmark left would keep the JVM, and so the servers, alive.
        System.exit(run(List.of(arguments)));
    }

    static int run(List<String> arguments) throws IOException {
        List<String> known = all().stream().map(Benchmark::name).toList();
        List<String> names = new ArrayList<>(arguments);
        Scale scale = names.remove("--smoke") ? Scale.SMOKE : Scale.FULL;
        if (!known.containsAll(names)) {
            names.removeAll(known);
            boolean asked = names.equals(List.of("--help"));
            if (!asked) {
                System.err.println("There is no benchmark or option " + String.join(", ", names) + ".");
            }
            System.err.println("Usage: java -jar benchmarks.jar [--smoke] [NAME...]");
            System.err.println("Names: " + String.join(" ", known));
            return asked ? 0 : 2;
        }
        Path results = Files.createDirectories(Build.folder().resolve(scale.pick("smoke-results", "results")));
        List<String> failed = new ArrayList<>();
        for (Benchmark benchmark : all()) {
            if ((names.isEmpty() || names.contains(benchmark.name())) && !run(benchmark, scale, results)) {
                failed.add(benchmark.name());
            }
        }
        System.err.println(
                failed.isEmpty() ? "Tables and charts are in " + results : "Failed: " + String.join(" ", failed));
        return failed.isEmpty() ? 0 : 1;
    }

    private static boolean run(Benchmark benchmark, Scale scale, Path results) {
        String name = benchmark.name();
        Path table = results.resolve(name + ".md");
        Path chart = results.resolve(name + ".svg");
        System.err.println("Running " + name);
        long start = System.nanoTime();
        try {
            // A failed run must not seem to have given the figures of an earlier one.
            Files.deleteIfExists(table);
            Files.deleteIfExists(chart);
            List<Figure> figures = benchmark.run(scale);
            Files.writeString(table, FigureTable.markdown(name, figures));
            Files.writeString(chart, FigureChart.svg(name, figures));
            // As bytes, so that the units survive a terminal's locale.
            System.out.writeBytes(Files.readAllBytes(table));
            System.out.println();
            System.err.println(name + " took "
                    + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s");
            return true;
        } catch (Exception e) {
            System.err.print(name + " failed: ");
            e.printStackTrace(System.err);
            return false;
        }
    }
}

package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Build;
import io.shardrouter.benchmarks.Scale;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** What one call of each entrant took in each round, as measured by one fork of JMH. */
final class Timings {
    private static final String CLASS_PATH = "java.class.path";
    private static final List<String> JVM = List.of(
            "-Xms1g",
            "-Xmx1g",
            // A pool that waited for its turn would otherwise begin it with a round trip.
            "-Dcom.zaxxer.hikari.aliveBypassWindowMs=3600000",
            // Threads that a peer leaves must not hold up the fork's end.
            "-Djmh.shutdownTimeout=1");

    private final List<String> turns;
    private final List<IterationResult> results;

    private Timings(List<String> turns, List<IterationResult> results) {
        this.turns = turns;
        this.results = results;
    }

    /** The folder holds the files that {@link DataSources} opens. */
    static Timings measure(Class<? extends Entrants> entrants, Path folder, Scale scale, Schedule schedule)
            throws IOException, RunnerException {
        Files.write(
                Entrants.turnsFile(folder),
                Stream.concat(schedule.warmUp().stream(), schedule.measured().stream())
                        .toList());
        Path log = Build.folder().resolve("jmh.log");
        List<String> jvm = new ArrayList<>(JVM);
        jvm.addAll(scale.pick(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), List.of("-XX:+AlwaysPreTouch")));
        Options options = new OptionsBuilder()
                .include(Pattern.quote(Turns.class.getName()))
                .param("entrants", entrants.getName())
                .param("folder", folder.toString())
                .param("scale", scale.name())
                .forks(1)
                .jvmArgsAppend(jvm.toArray(String[]::new))
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .warmupIterations(schedule.warmUp().size())
                .warmupTime(TimeValue.milliseconds(schedule.warmUpMillis()))
                .measurementIterations(schedule.measured().size())
                .measurementTime(TimeValue.milliseconds(schedule.millis()))
                .syncIterations(false)
                .addProfiler(Costs.class)
                .shouldFailOnError(true)
                .output(log.toString())
                .build();
        // JMH gives its fork the class path that this property names.
        String ours = System.getProperty(CLASS_PATH);
        System.setProperty(CLASS_PATH, ours + File.pathSeparator + Build.peerClassPath());
        // Its lock keeps other measurements off the host; a smoke run measures nothing.
        System.setProperty("jmh.ignoreLock", Boolean.toString(scale == Scale.SMOKE));
        try {
            RunResult run = new Runner(options).runSingle();
            return new Timings(
                    schedule.measured(),
                    List.copyOf(run.getBenchmarkResults().iterator().next().getIterationResults()));
        } catch (RunnerException e) {
            throw new RunnerException("JMH failed. Its output is in " + log, e);
        } finally {
            System.setProperty(CLASS_PATH, ours);
        }
    }

    List<Double> nanos(String entrant) {
        return of(entrant, result -> result.getPrimaryResult().getScore());
    }

    List<Double> micros(String entrant) {
        return divided(nanos(entrant), 1000);
    }

    List<Double> cpuMicros(String entrant) {
        return divided(cost(entrant, Costs.CPU), 1000);
    }

    List<Double> bytes(String entrant) {
        return cost(entrant, Costs.ALLOCATION);
    }

    static List<Double> divided(List<Double> rounds, double by) {
        return rounds.stream().map(value -> value / by).toList();
    }

    static List<Double> minus(List<Double> rounds, List<Double> others) {
        return IntStream.range(0, rounds.size())
                .mapToObj(round -> rounds.get(round) - others.get(round))
                .toList();
    }

    private List<Double> cost(String entrant, String kind) {
        return of(
                entrant,
                result -> Objects.requireNonNull(result.getSecondaryResults().get(kind))
                        .getScore());
    }

    private List<Double> of(String entrant, ToDoubleFunction<IterationResult> measure) {
        return IntStream.range(0, turns.size())
                .filter(turn -> turns.get(turn).equals(entrant))
                .mapToObj(turn -> measure.applyAsDouble(results.get(turn)))
                .toList();
    }
}

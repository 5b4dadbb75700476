package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/**
 * What JMH runs: each iteration is one entrant's turn. In forks of their own, entrants would be timed many seconds
 * apart, and a shared machine drifts by more in that time than they differ.
 */
@State(Scope.Benchmark)
public class Turns {
    @Param("")
    public String entrants = "";

    @Param("")
    public String folder = "";

    @Param("FULL")
    public Scale scale = Scale.FULL;

    private final Queue<Entrants.Call> turns = new ArrayDeque<>();
    private Entrants.Call current = sink -> {};
    private @Nullable DataSources sources;

    @Setup(Level.Trial)
    public void open() throws Exception {
        sources = new DataSources(Path.of(folder));
        Map<String, Entrants.Call> calls = Class.forName(entrants)
                .asSubclass(Entrants.class)
                .getConstructor()
                .newInstance()
                .open(sources, scale);
        for (String name : Files.readAllLines(Entrants.turnsFile(Path.of(folder)))) {
            turns.add(Objects.requireNonNull(calls.get(name), () -> entrants + " has no call " + name));
        }
    }

    @Setup(Level.Iteration)
    public void nextTurn() {
        current = turns.remove();
    }

    @Benchmark
    public void call(Blackhole sink) throws SQLException {
        current.run(sink);
    }

    @TearDown(Level.Trial)
    public void close() throws Exception {
        Objects.requireNonNull(sources).closeAll();
    }
}

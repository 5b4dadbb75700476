package io.shardrouter.benchmarks;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One row by its key, from getting the connection to closing it. Each fork has one new server, with four shards or none. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(3)
@Warmup(iterations = 5, time = 4)
@Measurement(iterations = 10, time = 1)
public class PointLookup {
    @Param({"hikari", "library"})
    public String through = "hikari";

    private @Nullable LibraryRig rig;
    private @Nullable DataSource dataSource;
    private int next;

    @Setup
    public void start() throws IOException, SQLException {
        rig = new LibraryRig(1);
        dataSource = FirstRow.open(through.equals("hikari") ? rig.plain() : rig.sharded("shop", 1, 4));
    }

    @Benchmark
    public String byKey() throws SQLException {
        int id = (next + 7) % LibraryRig.CUSTOMERS;
        next = id;
        return FirstRow.nameOf(Objects.requireNonNull(dataSource), id);
    }

    @TearDown
    public void stop() throws Exception {
        if (dataSource instanceof AutoCloseable open) {
            open.close();
        }
        Objects.requireNonNull(rig).close();
    }
}

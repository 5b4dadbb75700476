package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.Scale;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import org.openjdk.jmh.infra.Blackhole;

/**
 * The calls that a benchmark compares. JMH's fork makes the implementation by its public constructor; only there can it
 * use ShardingSphere.
 */
public interface Entrants {

    /** What is timed. */
    interface Call {
        void run(Blackhole sink) throws SQLException;
    }

    /** The calls by name, on the databases that the suite has made. */
    Map<String, Call> open(DataSources sources, Scale scale) throws Exception;

    /** Where the suite tells the fork whose turn each iteration is. */
    static Path turnsFile(Path folder) {
        return folder.resolve("turns");
    }
}

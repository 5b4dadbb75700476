package io.shardrouter.proxy.cli;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** How many connections a backup or a restore uses for each replica set. */
final class ThreadsOption {
    private static final int MOST = 64;

    private int threads = 4;

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec command;

    @Option(names = "--threads", paramLabel = "N", description = "Connections to each replica set (default: 4).")
    void set(int value) {
        if (value < 1 || value > MOST) {
            throw new ParameterException(
                    Objects.requireNonNull(command).commandLine(), "--threads takes 1 to " + MOST + ".");
        }
        threads = value;
    }

    int count() {
        return threads;
    }
}

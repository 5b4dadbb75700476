package io.shardrouter.proxy.cli;

import static java.util.Objects.requireNonNull;

import java.io.PrintWriter;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** What commands share: results go to standard output, progress to standard error, and failures are thrown. */
abstract class BaseCommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    abstract void run() throws SQLException;

    @Override
    public final Integer call() throws SQLException {
        run();
        return exitCode();
    }

    /** Of a run that has not failed. */
    int exitCode() {
        return ExitCode.OK;
    }

    final void print(String text) {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        out.println(text.stripTrailing());
        out.flush();
    }

    final void progress(String text) {
        errors().println(Printable.lines(text));
        errors().flush();
    }

    final PrintWriter errors() {
        return requireNonNull(spec).commandLine().getErr();
    }
}

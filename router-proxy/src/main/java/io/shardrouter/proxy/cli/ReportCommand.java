package io.shardrouter.proxy.cli;

import java.sql.SQLException;
import picocli.CommandLine.Option;
import tools.jackson.jr.ob.JSON;

/**
 * A command whose result is for people or, with {@code --json}, for programs.
 *
 * @param <R> made of records, maps and lists, whose names are the JSON's
 */
abstract class ReportCommand<R> extends BaseCommand {
    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    abstract R report() throws SQLException;

    abstract String describe(R report);

    @Override
    final void run() throws SQLException {
        R report = report();
        print(json ? toJson(report) : describe(report));
    }

    static String toJson(Object report) {
        return JSON.builder()
                .enable(
                        JSON.Feature.PRETTY_PRINT_OUTPUT,
                        JSON.Feature.WRITE_NULL_PROPERTIES,
                        JSON.Feature.FORCE_REFLECTION_ACCESS,
                        JSON.Feature.WRITE_RECORD_FIELDS_IN_DECLARATION_ORDER)
                .build()
                .asString(report);
    }
}

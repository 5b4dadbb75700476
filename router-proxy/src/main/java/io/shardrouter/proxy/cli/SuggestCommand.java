package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.mysql.MysqlDialer;
import io.shardrouter.proxy.suggest.SourceSurvey;
import io.shardrouter.proxy.suggest.Suggestion;
import io.shardrouter.proxy.suggest.SuggestionYaml;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "suggest",
        description = {
            "Prints the table settings that suit a live MySQL database, with the reasons.",
            "It goes by the schema, the sizes and the recorded statements, and changes nothing."
        })
final class SuggestCommand extends ReportCommand<Suggestion> {
    /** Only their defaults count: the source has a login of its own. */
    private static final String NO_SETTINGS =
            "shard-router: {database: none, username: none, replica-sets: {none: {servers: [localhost]}}}";

    @Option(
            names = "--from",
            required = true,
            paramLabel = SourceOptions.ADDRESS_FORM,
            description = "The database, on the server that runs its statements.")
    private String from = "";

    @Mixin
    private SourceOptions source = new SourceOptions();

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "Settings to take tls and pool from. None are needed.")
    private @Nullable Path config;

    @Override
    Suggestion report() throws SQLException {
        Settings settings = config == null ? SettingsLoader.parse(NO_SETTINGS) : SettingsLoader.load(config);
        SourceOptions.Address address = source.address(from, settings);
        try (Connection connection =
                address.login().connect(settings, address.origin().server())) {
            return SourceSurvey.suggest(connection, address.origin().schema());
        } catch (SQLException | UncheckedIOException e) {
            throw new CommandFailure(
                    "Cannot read the source %s: %s".formatted(address.origin(), MysqlDialer.reason(e)), e);
        }
    }

    @Override
    String describe(Suggestion suggestion) {
        return SuggestionYaml.of(suggestion);
    }
}

package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.config.Settings.Tls;
import io.shardrouter.proxy.shardingsphere.BadRules;
import io.shardrouter.proxy.shardingsphere.RuleFile;
import io.shardrouter.workflow.importing.ImportRequest;
import io.shardrouter.workflow.importing.SourceLogin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say what to import. */
final class ImportSource {
    @Option(names = "--from", paramLabel = SourceOptions.ADDRESS_FORM, description = "A database on one MySQL primary.")
    private @Nullable String from;

    @Option(names = "--shardingsphere", paramLabel = "FILE", description = "The YAML file with dataSources and rules.")
    private @Nullable Path rules;

    @Mixin
    private SourceOptions options = new SourceOptions();

    @Option(
            names = "--skip",
            paramLabel = "NAME",
            split = ",",
            description = "A table, view, routine, trigger or event to leave behind.")
    private List<String> skipped = new ArrayList<>();

    boolean isGiven() {
        return from != null || rules != null;
    }

    boolean isShardingSphere() {
        return rules != null;
    }

    /** Once the address has proved to be one, and so holds no password. */
    String suggestCommand() {
        return Shell.self("suggest", "--from", Objects.requireNonNull(from));
    }

    SourceLogin login(Settings settings, String importsAccount) {
        return options.login(settings, importsAccount);
    }

    ImportRequest request(Settings settings) {
        Tls tls = options.tls(settings);
        if (from != null && rules != null) {
            throw new CommandFailure("Give either --from or --shardingsphere.");
        }
        if (rules != null) {
            return fromRules(rules, tls);
        }
        SourceOptions.Address address = options.address(Objects.requireNonNull(from), settings);
        return new ImportRequest(address.login(), List.of(address.origin()), Map.of(), Set.copyOf(skipped));
    }

    private ImportRequest fromRules(Path file, Tls tls) {
        try {
            RuleFile deployment = new RuleFile(file);
            SourceLogin named = options.namedLogin(tls);
            SourceLogin login = named == null ? deployment.login(tls) : named;
            return new ImportRequest(login, deployment.origins(), deployment.merges(), Set.copyOf(skipped));
        } catch (BadRules e) {
            throw new CommandFailure("Cannot import by " + file + ". " + e.getMessage(), e);
        }
    }
}

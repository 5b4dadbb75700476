package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The password for an import's source. It is never an argument, which every user of the host could read. */
final class SourcePassword {
    private static final String VARIABLE = "SHARD_ROUTER_SOURCE_PASSWORD";
    private static final int LONGEST = 4096;

    @Option(
            names = "--password-file",
            paramLabel = "FILE",
            description = "Has the password of an import's source as its first line (default: $" + VARIABLE + ").")
    private @Nullable Path file;

    /** Known only so that the complaint about it does not repeat it. */
    @Option(
            names = {"-p", "--password"},
            arity = "0..1",
            hidden = true)
    private @Nullable String argument;

    static CommandFailure notAnArgument() {
        return new CommandFailure("A password does not belong on the command line, where others can see it. Set "
                + VARIABLE + ", or use --password-file.");
    }

    void requireNoArgument() {
        if (argument != null) {
            throw notAnArgument();
        }
    }

    /** Empty if none is given. */
    Secret read() {
        requireNoArgument();
        if (file == null) {
            return new Secret(Objects.requireNonNullElse(System.getenv(VARIABLE), ""));
        }
        try (InputStream in = Files.newInputStream(file)) {
            return new Secret(new String(in.readNBytes(LONGEST), StandardCharsets.UTF_8)
                    .lines()
                    .findFirst()
                    .orElse(""));
        } catch (IOException e) {
            throw new CommandFailure("Cannot read the --password-file (%s). Check its name and permissions."
                    .formatted(e.getClass().getSimpleName()));
        }
    }
}

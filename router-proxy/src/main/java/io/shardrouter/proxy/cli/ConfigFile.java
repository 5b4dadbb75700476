package io.shardrouter.proxy.cli;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option that says which database a command means. */
final class ConfigFile {
    @Option(names = "--config", paramLabel = "FILE", description = "The settings (default: ${DEFAULT-VALUE}).")
    private Path file = Path.of("shard-router.yml");

    Settings load() {
        return SettingsLoader.load(file);
    }

    Settings loadForProxy() {
        return SettingsLoader.loadForProxy(file);
    }
}

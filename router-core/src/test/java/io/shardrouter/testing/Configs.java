package io.shardrouter.testing;

import io.shardrouter.config.Settings;
import io.shardrouter.config.SettingsLoader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Settings for a router on {@link PrivateServers}, which need no cleaning up. */
public final class Configs {
    private static final String DEFAULTS = """
            username: root
            initial-shards: 4
            proxy: {listen: "127.0.0.1:0", http: "127.0.0.1:0", users: [{name: %s, password: %s}]}
            """.formatted(TestDatabase.USER, TestDatabase.PASSWORD);

    private Configs() {}

    /** From keys as they stand under {@code shard-router:}. */
    public static Settings of(String yaml) {
        try {
            Path file = Files.createTempFile("shard-router", ".yml");
            try {
                return SettingsLoader.load(Files.writeString(file, "shard-router:\n" + (DEFAULTS + yaml).indent(2)));
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

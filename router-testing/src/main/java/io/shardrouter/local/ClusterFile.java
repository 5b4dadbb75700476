package io.shardrouter.local;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Properties;

/**
 * What a cluster's folder remembers between runs.
 *
 * @param memory bytes of buffer pool for all servers together
 */
record ClusterFile(ClusterShape shape, long memory, String rootPassword) {
    private static final String NAME = "cluster.properties";

    static Optional<ClusterFile> read(Path folder) {
        Path file = folder.resolve(NAME);
        try (Reader reader = Files.newBufferedReader(file)) {
            Properties stored = new Properties();
            stored.load(reader);
            ClusterShape shape = new ClusterShape(
                    Integer.parseInt(stored.getProperty("replica-sets", "")),
                    Integer.parseInt(stored.getProperty("replicas", "")),
                    Integer.parseInt(stored.getProperty("first-port", "")),
                    List.of(stored.getProperty("zones", "").split(",", -1)),
                    Boolean.parseBoolean(stored.getProperty("group-replication")));
            return Optional.of(new ClusterFile(
                    shape, Long.parseLong(stored.getProperty("memory", "")), stored.getProperty("root-password", "")));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw Folders.failure("read", file, e);
        } catch (IllegalArgumentException e) {
            throw new LocalException(file + " is damaged. Restore it, or use another folder.", e);
        }
    }

    void write(Path folder) {
        Folders.write(folder.resolve(NAME), """
                replica-sets=%s
                replicas=%s
                first-port=%s
                zones=%s
                group-replication=%s
                memory=%s
                root-password=%s
                """.formatted(
                        shape.replicaSets(),
                        shape.replicas(),
                        shape.firstPort(),
                        String.join(",", shape.zones()),
                        shape.groupReplication(),
                        memory,
                        rootPassword));
    }

    @Override
    public String toString() {
        return shape.toString();
    }
}

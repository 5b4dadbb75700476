package io.shardrouter.benchmarks;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What the build leaves beside the benchmarks' jar. */
public final class Build {
    private Build() {}

    /** The launcher of the JVM that runs this. */
    public static Path java() {
        return Path.of(System.getProperty("java.home"), "bin", "java");
    }

    /** The proxy and the command line, for {@code java -jar}. */
    public static Path proxyJar() {
        return existing(folder().resolve("../../router-proxy/target/shard-router.jar"));
    }

    /** The script at the top of the checkout. */
    public static Path launcher() {
        Path top = folder();
        while (top.getParent() != null && !Files.exists(top.resolve("mvnw"))) {
            top = top.getParent();
        }
        return existing(top.resolve("shard-router"));
    }

    /** ShardingSphere's jars stay out of ours, where their drivers and services would slow every other start. */
    public static String peerClassPath() throws IOException {
        return Files.readString(existing(folder().resolve("peer.classpath"))).strip();
    }

    /** The folder of the benchmarks' jar. */
    public static Path folder() {
        try {
            Path code = Path.of(Build.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            return code.resolve("..").normalize();
        } catch (URISyntaxException e) {
            throw new IllegalStateException("The benchmarks must run from a file.", e);
        }
    }

    private static Path existing(Path file) {
        if (!Files.exists(file)) {
            throw new IllegalStateException(
                    file.normalize() + " is missing. Run ./mvnw -Dquick -DskipTests -pl benchmarks -am package");
        }
        return file.normalize();
    }
}

package io.shardrouter.proxy.cli;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real scripts in a toy checkout, where Java prints how it was started and a build copies one source file. */
class ScriptsTest {
    private final Map<String, String> variables = new HashMap<>();
    private Path folder;
    private Path root;
    private Path source;

    @BeforeEach
    void makeCheckout(@TempDir Path temporary) throws IOException {
        folder = temporary;
        root = folder.resolve("a checkout");
        for (String file : List.of(
                "pom.xml",
                "router-core/pom.xml",
                "router-proxy/pom.xml",
                "router-proxy/src/main/B.java",
                "router-testing/pom.xml",
                "router-testing/src/main/C.java")) {
            write(root.resolve(file), "");
        }
        source = write(root.resolve("router-core/src/main/A.java"), "first");
        for (String script : List.of("shard-router", "mvnw")) {
            Files.copy(Path.of("..", script), root.resolve(script), COPY_ATTRIBUTES);
        }
        program("java", """
                printf 'pid %s ' $$
                for word; do printf '<%s>' "$word"; case $word in *.jar) cat "$word" ;; esac; done""");
        maven("3.9.0");
        variables.put("JAVA_HOME", folder.toString());
        variables.put("PATH", folder.resolve("bin") + ":" + System.getenv("PATH"));
        variables.put("XDG_CACHE_HOME", folder.resolve("cache").toString());
        variables.put("MVNW_REPOURL", folder.resolve("repository").toUri().toString());
    }

    @Test
    void launchersThatStartTogetherBuildOnceAndBecomeJava() throws Exception {
        try (Child one = start("shard-router", "explain", "SELECT * FROM t");
                Child two = start("shard-router", "serve");
                Child three = start("shard-router", "serve")) {
            assertThat(one.exitsWith(0)).contains("pid " + one.pid(), "first<explain><SELECT * FROM t>");
            assertThat(two.exitsWith(0)).contains("first<serve>");
            assertThat(three.exitsWith(0)).contains("first<serve>");
        }
        assertThat(root.resolve("builds")).hasContent("built");
    }

    @Test
    void aChangedSourceIsBuiltEvenAfterAFailedOrKilledBuild() throws Exception {
        run(0, "shard-router");
        assertThat(run(0, "shard-router")).contains("first").doesNotContain("Building");
        write(source, "broken");
        assertThat(run(1, "shard-router")).contains("the build failed").doesNotContain("first");
        write(source, "second");
        Files.createSymbolicLink(root.resolve(".launcher/lock"), Path.of("999999999"));
        assertThat(run(0, "shard-router")).contains("Building", "second");
        assertThat(root.resolve(".launcher").toFile().list((any, name) -> name.endsWith(".jar")))
                .hasSize(1);
    }

    @Test
    void theUsersCollectorReplacesOurs() throws Exception {
        variables.put("SHARD_ROUTER_JAVA_OPTS", "-Xmx64m -XX:+UseZGC");
        assertThat(run(0, "shard-router", "serve"))
                .contains("<-Xmx64m><-XX:+UseZGC>")
                .containsOnlyOnce("-XX:+Use");
    }

    @Test
    void aReleaseRunsItsOwnJarWithTheSameOptionsAndWritesNothing() throws Exception {
        Path release = folder.resolve("a release");
        Path jar = write(release.resolve("lib/shard-router.jar"), "released");
        Files.copy(root.resolve("shard-router"), release.resolve("shard-router"), COPY_ATTRIBUTES);
        Files.createSymbolicLink(folder.resolve("bin/linked"), Path.of("../a release/shard-router"));

        assertThat(run(0, "../bin/linked", "serve")).contains("<-XX:+UseParallelGC>", "released<serve>");
        assertThat(release.toFile().list()).containsExactlyInAnyOrder("lib", "shard-router");
        Files.delete(jar);
        assertThat(run(1, "../bin/linked", "serve")).contains("lib/shard-router.jar", "link to it");
    }

    @Test
    void anOldMavenIsPassedOverAndAWrongDownloadIsNotRun() throws Exception {
        maven("3.6.3");
        String version = Files.readAllLines(root.resolve("mvnw")).stream()
                .filter(line -> line.startsWith("version="))
                .findFirst()
                .orElseThrow()
                .substring("version=".length());
        write(
                folder.resolve("repository/org/apache/maven/apache-maven/%s/apache-maven-%s-bin.tar.gz"
                        .formatted(version, version)),
                "junk");
        // Stands in for a download, so that the test needs no curl.
        program("curl", """
                while [ "$1" != --output ]; do shift; done
                cp "${3#file://}" "$2"
                """);
        assertThat(run(1, "mvnw", "verify")).contains("wrong SHA-512");
        assertThat(folder.resolve("cache/shard-router")).isEmptyDirectory();
    }

    private void maven(String version) throws IOException {
        program("mvn", """
                for word; do
                  case $word in
                    --version) echo 'Apache Maven VERSION'; exit ;;
                    -Dbuild.folder=*) out=router-proxy/${word#*=} ;;
                  esac
                done
                ! grep -q broken router-core/src/main/A.java || exit 1
                echo built >>builds
                mkdir -p "$out" && cp router-core/src/main/A.java "$out/shard-router.jar"
                """.replace("VERSION", version));
    }

    private String run(int exitCode, String script, String... arguments) throws Exception {
        try (Child child = start(script, arguments)) {
            return child.exitsWith(exitCode);
        }
    }

    private Child start(String script, String... arguments) throws IOException {
        return new Child(
                folder,
                variables,
                Stream.concat(Stream.of(root.resolve(script)), Stream.of(arguments))
                        .toList());
    }

    private void program(String name, String body) throws IOException {
        assertThat(write(folder.resolve("bin").resolve(name), "#!/bin/sh\n" + body + "\n")
                        .toFile()
                        .setExecutable(true))
                .isTrue();
    }

    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }
}

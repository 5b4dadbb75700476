package io.shardrouter.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the packaged suite, each benchmark for a moment. It needs sysbench and HAProxy. */
@Tag("benchmarks")
class SuiteSmokeTest {
    private static final int LONGEST_MINUTES = 10;

    @Test
    void everyBenchmarkChecksItsAnswersAndWritesItsTableAndChart(@TempDir Path folder) throws Exception {
        Path output = folder.resolve("output");
        Process suite = new ProcessBuilder(
                        Build.java().toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-jar",
                        Build.folder().resolve("benchmarks.jar").toString(),
                        "--smoke")
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean ended = suite.waitFor(LONGEST_MINUTES, TimeUnit.MINUTES);
            assertThat(ended && suite.exitValue() == 0)
                    .withFailMessage("The suite failed or hung:%n%s", Files.readString(output))
                    .isTrue();
        } finally {
            // Gently, so that it stops its servers.
            suite.destroy();
        }

        Path results = Build.folder().resolve("smoke-results");
        assertThat(Suite.all()).isNotEmpty().allSatisfy(benchmark -> {
            assertThat(results.resolve(benchmark.name() + ".md")).content().containsPattern("\\| -?\\d");
            int bars = DocumentBuilderFactory.newInstance()
                    .newDocumentBuilder()
                    .parse(results.resolve(benchmark.name() + ".svg").toFile())
                    .getElementsByTagName("path")
                    .getLength();
            assertThat(bars).as(benchmark.name()).isPositive();
        });
    }
}

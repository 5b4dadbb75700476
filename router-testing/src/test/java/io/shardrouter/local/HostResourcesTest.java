package io.shardrouter.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostResourcesTest {
    private static final ClusterShape SHAPE = new ClusterShape(2, 1, 3411, List.of("a", "b"), false);

    @TempDir
    Path folder;

    private final List<String> notes = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"512, 4, 128, 1", "100, 3, 33, 1", "1024, 3, 256, 1", "10240, 4, 2560, 2", "102400, 3, 33792, 8"})
    void dividesMemorySoThatMysqlDoesNotRoundItUp(long megabytes, int servers, long share, int instances) {
        assertThat(BufferPool.share(megabytes << 20, servers)).isEqualTo(new BufferPool(share << 20, instances));
    }

    @Test
    void refusesTooLittleMemory() {
        assertThatThrownBy(() -> BufferPool.share(1 << 20, 4)).hasMessageContaining("at least 64MB");
    }

    @Test
    void spreadsPrimariesOverTheNodesThatHaveProcessors() throws IOException {
        nodes("0-3", "", "4-7");
        Numa numa = Numa.detect(
                folder, Optional.of(MysqlFinderTest.script(folder.resolve("numactl"), "exit 0")), notes::add);

        assertThat(SHAPE.members())
                .map(member -> numa.wrapper(SHAPE, member).get(1))
                .containsExactly("--cpunodebind=0", "--cpunodebind=0", "--cpunodebind=2", "--cpunodebind=2");
        assertThat(notes).isEmpty();
    }

    @Test
    void saysWhyServersAreNotBoundOnlyWhereThatMatters() throws IOException {
        nodes("0-3");
        Numa.detect(folder, Optional.empty(), notes::add);
        assertThat(notes).isEmpty();

        nodes("0-3", "4-7");
        Numa.detect(folder, Optional.empty(), notes::add);
        Numa denied = Numa.detect(
                folder, Optional.of(MysqlFinderTest.script(folder.resolve("numactl"), "exit 1")), notes::add);
        assertThat(notes)
                .satisfiesExactly(
                        note -> assertThat(note).contains("install numactl"),
                        note -> assertThat(note).contains("not permitted"));
        assertThat(denied.wrapper(SHAPE, SHAPE.members().get(0))).isEmpty();
    }

    @Test
    void aRecordedIdThatAnotherProcessHasNowIsLeftAlone() throws IOException {
        Process other = new ProcessBuilder("cat").start();
        try {
            Files.writeString(folder.resolve("process-id"), other.pid() + "\n");
            LocalServer server = new LocalServer(folder, 3411, "");

            assertThat(server.isRunning()).isFalse();
            server.stop();
            server.kill();
            assertThat(other.isAlive()).isTrue();
        } finally {
            other.destroy();
        }
    }

    private void nodes(String... processors) throws IOException {
        for (int node = 0; node < processors.length; node++) {
            Files.writeString(
                    Files.createDirectories(folder.resolve("node" + node)).resolve("cpulist"), processors[node] + "\n");
        }
    }
}

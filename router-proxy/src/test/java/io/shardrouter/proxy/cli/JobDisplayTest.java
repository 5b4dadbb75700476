package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.job.Job;
import io.shardrouter.job.Job.Phase;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class JobDisplayTest {
    private static final String ERASE = "\r\033[K";

    @Test
    void aTerminalGetsOneBarThatIsRedrawnAndEachNoteOnce() {
        Job waiting = job(Phase.FOLLOWING, 1024, "put\033off");
        String following = ERASE + "[################] following, lag 0.3s";
        assertThat(shown(true, job(Phase.COPYING, 256, null), waiting, waiting))
                .isEqualTo(ERASE + "[####------------] copying 25% of 1GB, 16MB/s, lag 0.3s, 1:52 left" + ERASE
                        + "put off" + System.lineSeparator() + following + following + ERASE);
    }

    @Test
    void aLogGetsALineForEachPhaseAndNote() {
        String log = shown(
                false,
                job(Phase.PREPARING, 0, null),
                job(Phase.VERIFYING, 512, null),
                job(Phase.VERIFYING, 768, "a replica lags"));
        assertThat(log.lines())
                .containsExactly(
                        "preparing",
                        "verifying 50% of 1GB, 16MB/s, lag 0.3s, 0:32 left",
                        "verifying 75% of 1GB, 16MB/s, lag 0.3s, 0:16 left (a replica lags)");
    }

    private static String shown(boolean terminal, Job... states) {
        StringWriter out = new StringWriter();
        try (JobDisplay display = new JobDisplay(new PrintWriter(out), terminal)) {
            List.of(states).forEach(display::progress);
        }
        return out.toString();
    }

    private static Job job(Phase phase, long megabytes, @Nullable String note) {
        Job.Progress progress = new Job.Progress(megabytes << 20, 1 << 30, 16 << 20, Duration.ofMillis(300), note);
        return new Job(
                1,
                Job.Kind.SPLIT,
                "split s1",
                null,
                phase,
                List.of(),
                List.of(),
                "me",
                progress,
                null,
                Instant.EPOCH,
                null,
                null,
                List.of(),
                null,
                null);
    }
}

package io.shardrouter.workflow.backup;

import io.shardrouter.config.Units;
import java.time.Duration;
import java.util.function.Consumer;

/** Tells how a backup or a restore goes: a line for each phase, and one more every few seconds. Thread-safe. */
public final class Progress {
    private static final Duration INTERVAL = Duration.ofSeconds(5);

    private final Consumer<String> lines;
    private String phase = "";
    private long total;
    private long done;
    private long beganAt;
    private long toldAt;

    public Progress(Consumer<String> lines) {
        this.lines = lines;
    }

    /** The total is in bytes; 0 if it is not known. */
    synchronized void begin(String name, long bytes) {
        phase = name;
        total = bytes;
        done = 0;
        beganAt = System.nanoTime();
        toldAt = beganAt;
        lines.accept(name);
    }

    synchronized void add(long bytes) {
        done += bytes;
        long now = System.nanoTime();
        if (now - toldAt > INTERVAL.toNanos()) {
            toldAt = now;
            lines.accept("%s: %s, %s/s"
                    .formatted(
                            phase,
                            total == 0
                                    ? Units.formatSize(done)
                                    : 100 * Math.min(done, total) / total + "% of " + Units.formatSize(total),
                            Units.formatSize((long) (done * 1e9 / (now - beganAt)))));
        }
    }

    synchronized void note(String line) {
        lines.accept(line);
    }
}

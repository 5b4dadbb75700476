package io.shardrouter.benchmarks;

/** How large and long a run is. */
public enum Scale {
    /** A moment at a tiny size. It shows that a benchmark works; its figures mean nothing. */
    SMOKE,
    /** Gives the documented figures. */
    FULL;

    public <T> T pick(T smoke, T full) {
        return this == SMOKE ? smoke : full;
    }
}

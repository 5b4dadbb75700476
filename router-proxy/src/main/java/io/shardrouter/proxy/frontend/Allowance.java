package io.shardrouter.proxy.frontend;

import io.shardrouter.proxy.wire.ErrorCode;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that all clients together may fill with large commands, long data and prepared statements. The limits on each
 * client do not bound that, and running out of memory would end every client's work.
 */
final class Allowance {
    /** A statement is copied several times on its way: as bytes, as text, rewritten and encoded again. */
    private static final int HEAP_SHARE = 8;

    private final long total;
    private final AtomicLong taken = new AtomicLong();

    Allowance(long total) {
        this.total = total;
    }

    static Allowance ofHeap() {
        return new Allowance(Runtime.getRuntime().maxMemory() / HEAP_SHARE);
    }

    boolean take(long bytes) {
        return taken.getAndUpdate(now -> now + bytes <= total ? now + bytes : now) + bytes <= total;
    }

    void giveBack(long bytes) {
        taken.addAndGet(-bytes);
    }

    long taken() {
        return taken.get();
    }

    SQLException exhausted() {
        String message = "The statements of all clients may together take %d bytes of the proxy's heap."
                + " Send less at once, or give it more with -Xmx.";
        return new SQLException(message.formatted(total), "HY000", ErrorCode.OUT_OF_RESOURCES);
    }
}

package io.shardrouter.proxy.web;

import io.shardrouter.catalog.Background;
import io.shardrouter.catalog.Sql;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last answer to a question that the servers are slow to answer, or do not. It is asked only while somebody looks, once
 * at a time, and nobody waits long for it.
 */
final class Recent<T> implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Recent.class);
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    /** However much a large database is watched, it spends only about a fifth of the time answering. */
    private static final int REST_FOR_EACH_WORK = 4;

    private final Sql.Work<T> question;
    private final ExecutorService asker;
    private CompletableFuture<Void> asking = CompletableFuture.completedFuture(null);
    private volatile @Nullable Answer<T> answer;
    private volatile @Nullable Attempt attempt;

    record Answer<T>(T value, Instant at) {}

    private record Attempt(long endedAt, long tookNanos, boolean failed) {}

    Recent(String purpose, Sql.Work<T> question) {
        this.question = question;
        this.asker = Background.scheduler(purpose);
    }

    /** Asks again if the last attempt is older than {@code maxAge}. Null until one has succeeded. */
    synchronized @Nullable Answer<T> get(Duration maxAge) {
        if (asking.isDone() && isDue(maxAge)) {
            asking = CompletableFuture.runAsync(this::ask, asker);
            asking.copy()
                    .completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
        return answer;
    }

    /** Whether the last attempt failed. */
    boolean isFailing() {
        Attempt last = attempt;
        return last != null && last.failed();
    }

    private boolean isDue(Duration maxAge) {
        Attempt last = attempt;
        if (last == null) {
            return true;
        }
        long rest = last.failed() ? 0 : REST_FOR_EACH_WORK * last.tookNanos();
        return System.nanoTime() - last.endedAt() > Math.max(maxAge.toNanos(), rest);
    }

    private void ask() {
        long started = System.nanoTime();
        boolean failed = false;
        try {
            answer = new Answer<>(question.run(), Instant.now());
        } catch (SQLException | RuntimeException e) {
            LOG.debug("The status page keeps what it knew.", e);
            failed = true;
        }
        long ended = System.nanoTime();
        attempt = new Attempt(ended, ended - started, failed);
    }

    @Override
    public void close() {
        asker.shutdownNow();
    }
}

package io.shardrouter.operate;

import io.shardrouter.catalog.Background;
import io.shardrouter.config.Settings.Budget;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Job;
import io.shardrouter.operate.decide.Notice;
import io.shardrouter.operate.decide.Words;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches the budget in a proxy. One of the proxies measures at every check, for the history. With {@code budget.auto},
 * one also runs the jobs that are due, one at a time. Standing for that, checking and running each have a thread, so that
 * a long job stops neither of the others.
 */
public final class BudgetKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BudgetKeeper.class);
    /** For a job to lift its fence and say that it has stopped. */
    private static final Duration STOP_WAIT = Duration.ofSeconds(5);

    private final Budget budget;
    private final Steward steward;
    private final Election election;
    private final Setbacks setbacks;
    private final ScheduledExecutorService standing = Background.scheduler("budget-lock");
    private final ScheduledExecutorService checks = Background.scheduler("budget-check");
    private final ScheduledExecutorService runner = Background.scheduler("budget-job");

    private volatile Future<?> job = CompletableFuture.completedFuture(true);
    /** What the last check logged. Only the checking thread uses it. */
    private Set<String> warned = Set.of();

    private BudgetKeeper(Router router) {
        budget = router.settings().budget();
        steward = new Steward(router, sentence -> LOG.info("{}", sentence));
        setbacks = new Setbacks(budget.checkEvery());
        // Two locks, so that a proxy which only measures never keeps out one that would act.
        election = new Election(
                router.topology(),
                router.catalog().layout().home().replicaSet(),
                router.catalog().names().lock(budget.auto() ? "budget-auto" : "budget"));
    }

    /** Never blocks. Close it before the router. */
    @SuppressWarnings("FutureReturnValueIgnored") // The tasks handle their own failures.
    public static BudgetKeeper start(Router router) {
        BudgetKeeper keeper = new BudgetKeeper(router);
        long every = keeper.budget.checkEvery().toMillis();
        long standEvery = Math.min(every, Election.LONGEST_INTERVAL.toMillis());
        keeper.standing.scheduleWithFixedDelay(keeper::stand, standEvery, standEvery, TimeUnit.MILLISECONDS);
        keeper.checks.scheduleWithFixedDelay(keeper::check, every, every, TimeUnit.MILLISECONDS);
        return keeper;
    }

    /** Whether this is the proxy that checks. */
    boolean isInCharge() {
        return election.isWon();
    }

    private void stand() {
        boolean before = election.isWon();
        election.stand();
        if (!election.isWon()) {
            job.cancel(true);
        } else if (!before && budget.auto()) {
            checkSoon();
        }
    }

    private void checkSoon() {
        try {
            checks.execute(this::check);
        } catch (RejectedExecutionException closed) {
            // The next proxy in charge checks.
        }
    }

    private void check() {
        if (!election.isWon()) {
            return;
        }
        Set<String> warnings = new HashSet<>();
        try {
            boolean acts = budget.auto() && job.isDone();
            Review review = steward.review(acts);
            for (Notice notice : review.decisions().notices()) {
                if (notice.kind().endangersBudget()) {
                    warnOnce(warnings, notice.kind() + " " + notice.subject(), notice.text());
                }
            }
            if (acts && !isBlocked(review)) {
                Task.next(review, shard -> setbacks.avoids(shard, review.jobs(), Instant.now()))
                        .ifPresent(task -> job = runner.submit(() -> run(task)));
            }
        } catch (SQLException | RuntimeException e) {
            warnings.addAll(warned);
            if (!checks.isShutdown()) {
                warnOnce(warnings, "failure", "Cannot check the budget: " + e.getMessage());
            }
        }
        warned = warnings;
    }

    /** Neither lets a job start. */
    private static boolean isBlocked(Review review) {
        return review.catalog().unfinishedChange()
                || review.jobs().stream()
                        .anyMatch(job -> job.isOpen()
                                ? job.kind() == Job.Kind.IMPORT
                                : job.kind() == Job.Kind.RETURN && job.phase() == Job.Phase.DONE);
    }

    private void warnOnce(Set<String> warnings, String topic, String text) {
        warnings.add(topic);
        if (!warned.contains(topic)) {
            LOG.warn("{}", text);
        }
    }

    private void run(Task task) {
        try {
            Job done = steward.run(task, progress -> {});
            LOG.info("Job {} is done: {}.", done.id(), Job.places(done.targets()));
        } catch (SQLException | RuntimeException e) {
            if (election.isWon() && !runner.isShutdown()) {
                Duration pause = setbacks.failed(task.shards(), Instant.now());
                LOG.warn(
                        "Could not {}; its shards are left alone for at least {}. {}",
                        task.what(),
                        Words.seconds((double) pause.toSeconds()),
                        e.getMessage());
            }
        }
    }

    /** A job that is running stays unfinished, and the next proxy in charge resumes it. */
    @Override
    public void close() {
        Background.stop(standing);
        Background.stop(checks);
        runner.shutdownNow();
        try {
            if (!runner.awaitTermination(STOP_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                LOG.debug("The budget's job has not stopped yet.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        election.close();
    }
}

package io.shardrouter.budget;

import io.shardrouter.budget.measure.Survey;
import io.shardrouter.catalog.Background;
import io.shardrouter.session.Router;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures at every check, for the history that forecasts need. */
public final class BudgetKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BudgetKeeper.class);

    private final Router router;
    private final ScheduledExecutorService checks = Background.scheduler("budget");

    private BudgetKeeper(Router router) {
        this.router = router;
    }

    /** Never blocks. Close it before the router. */
    public static BudgetKeeper start(Router router) {
        BudgetKeeper keeper = new BudgetKeeper(router);
        long every = router.settings().budget().checkEvery().toMillis();
        var unused = keeper.checks.scheduleWithFixedDelay(keeper::check, every, every, TimeUnit.MILLISECONDS);
        return keeper;
    }

    private void check() {
        String homeSet = router.catalog().layout().home().replicaSet();
        try (Connection home = router.topology().control(router.topology().primary(homeSet))) {
            Survey.take(
                            router.settings(),
                            router.topology(),
                            router.catalog().layout().shards())
                    .record(home);
        } catch (SQLException | RuntimeException e) {
            LOG.warn("Cannot check the budget: {}", e.getMessage());
        }
    }

    @Override
    public void close() {
        Background.stop(checks);
    }
}

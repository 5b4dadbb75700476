package io.shardrouter.frameworks.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Store;
import io.shardrouter.frameworks.Transactions;
import io.shardrouter.testing.TestServers;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Options, Actuator and shutdown, as a whole application has them. */
@RunsIn(JdbcApplication.class)
class OperationsTest {
    @Autowired
    ApplicationContext application;

    @Autowired
    JdbcTemplate jdbc;

    @Autowired
    Accounts accounts;

    @Autowired
    MeterRegistry metrics;

    @BeforeEach
    void reset() {
        accounts.reset();
    }

    @Test
    void poolAndDriverOptionsPassThrough() throws JMException {
        ObjectName pool = new ObjectName("com.zaxxer.hikari:type=PoolConfig (JdbcApplication-%s-%d)"
                .formatted(TestServers.two().host(), TestServers.two().port()));
        assertThat(ManagementFactory.getPlatformMBeanServer().getAttribute(pool, "MaxLifetime"))
                .isEqualTo(600_000L);

        jdbc.update("INSERT INTO notes (account_id, body) VALUES (1, '')");
        assertThat(jdbc.queryForMap("SELECT stars FROM notes")).containsEntry("stars", 3);
    }

    @Test
    void actuatorReportsTheRouter() throws ReflectiveOperationException {
        // The endpoint's package differs between the two versions.
        Object endpoint = application.getBean("healthEndpoint");
        for (String component : new String[] {"shardRouter", "db"}) {
            Object health = endpoint.getClass()
                    .getMethod("healthForPath", String[].class)
                    .invoke(endpoint, (Object) new String[] {component});
            assertThat(health).extracting("status.code").isEqualTo("UP");
        }
    }

    @Test
    void statementsAreTimedInTheApplicationsRegistry() {
        long before = scattered();
        accounts.total();
        assertThat(scattered()).isEqualTo(before + 1);
        assertThat(metrics.get("shardrouter.pool.idle").gauges()).hasSize(2);
    }

    @Test
    void shutdownLetsAnOpenTransactionFinish(Store store) {
        try (ConfigurableApplicationContext other = store.start(
                JdbcApplication.class,
                "--spring.flyway.enabled=false",
                "--shard-router.pool.hikari.pool-name=other",
                "--shard-router.pool.borrow-timeout=2m")) {
            DataSource dataSource = other.getBean(DataSource.class);
            Accounts theirs = other.getBean(Accounts.class);
            CompletableFuture<Void> begun = new CompletableFuture<>();
            CompletableFuture<Void> closed = begun.thenRunAsync(other::close);
            other.getBean(Transactions.class).required(() -> {
                theirs.addToEach(1);
                begun.complete(null);
                await().atMost(Duration.ofMinutes(1))
                        .until(() ->
                                catchThrowable(() -> dataSource.getConnection().close()) != null);
                theirs.addToEach(1);
                assertThat(closed).isNotDone();
            });
            closed.join();
        }
        assertThat(accounts.total()).isEqualTo(Accounts.OPENING_TOTAL + 2 * Accounts.COUNT);
    }

    private long scattered() {
        return metrics.find("shardrouter.statements").tag("tier", "scatter").timers().stream()
                .mapToLong(Timer::count)
                .sum();
    }
}

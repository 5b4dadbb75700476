package io.shardrouter.frameworks.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Transactions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.PessimisticLockingFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.SQLErrorCodeSQLExceptionTranslator;

@RunsIn(JdbcApplication.class)
class ExceptionTranslationTest {
    @Autowired
    JdbcTemplate jdbc;

    @Autowired
    Accounts accounts;

    @Autowired
    Transactions in;

    @BeforeEach
    void reset() {
        accounts.reset();
    }

    /** Spring translates by an exception's class and SQLSTATE, or by the vendor's codes if told to. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INSERT INTO accounts VALUES (1, 0)                      | DuplicateKeyException
            INSERT INTO accounts VALUES (50, 0), (51, 0), (9, 0)    | DuplicateKeyException
            INSERT INTO countries VALUES ('PT', 'Again')            | DuplicateKeyException
            INSERT INTO notes (account_id, body) VALUES (99, '')    | DataIntegrityViolationException
            INSERT INTO notes (account_id, body) VALUES (1, NULL)   | DataIntegrityViolationException
            UPDATE accounts SET balance = 9999999999                | DataIntegrityViolationException
            SELECT missing FROM accounts ORDER BY id                | BadSqlGrammarException
            SELECT * FROM missing                                   | BadSqlGrammarException
            SELECT FROM accounts                                    | BadSqlGrammarException
            """)
    void errorsBecomeTheUsualExceptions(String sql, String exception) {
        JdbcTemplate byCodes = new JdbcTemplate(jdbc.getDataSource());
        byCodes.setExceptionTranslator(new SQLErrorCodeSQLExceptionTranslator(jdbc.getDataSource()));
        for (JdbcTemplate template : List.of(jdbc, byCodes)) {
            assertThat(catchThrowable(() -> template.execute(sql)).getClass().getSimpleName())
                    .isEqualTo(exception);
        }
    }

    @Test
    void aDuplicateInABatchIsADuplicate() {
        List<Object[]> ids = List.of(new Object[] {60}, new Object[] {2}, new Object[] {61});
        assertThatThrownBy(() -> jdbc.batchUpdate("INSERT INTO accounts VALUES (?, 0)", ids))
                .isInstanceOf(DuplicateKeyException.class);
    }

    @Test
    void aLockWaitThatEndsCannotAcquireTheLock() {
        in.required(() -> {
            lock(1);
            assertThatThrownBy(() -> in.requiresNew(() -> {
                        jdbc.execute("SET innodb_lock_wait_timeout = 1");
                        lock(1);
                    }))
                    .isInstanceOf(CannotAcquireLockException.class);
        });
    }

    /** Wherever the two rows lie, at least one side is told to try again, and no side is half done. */
    @Test
    void aDeadlockIsAFailureToRetry() {
        CyclicBarrier bothHoldOne = new CyclicBarrier(2);
        ExecutorService threads = Executors.newFixedThreadPool(2);
        try {
            List<Throwable> failures = List.of(
                            CompletableFuture.supplyAsync(() -> cross(1, 3, bothHoldOne), threads),
                            CompletableFuture.supplyAsync(() -> cross(3, 1, bothHoldOne), threads))
                    .stream()
                    .map(CompletableFuture::join)
                    .filter(failure -> failure != null)
                    .toList();
            assertThat(failures).isNotEmpty().hasOnlyElementsOfType(PessimisticLockingFailureException.class);
            assertThat(accounts.total()).isEqualTo(Accounts.OPENING_TOTAL + 2 * (2 - failures.size()));
        } finally {
            threads.shutdown();
        }
    }

    private Throwable cross(int first, int second, CyclicBarrier bothHoldOne) {
        return catchThrowable(() -> in.required(() -> {
            lock(first);
            assertThat(catchThrowable(() -> bothHoldOne.await(1, TimeUnit.MINUTES)))
                    .isNull();
            lock(second);
        }));
    }

    private void lock(int id) {
        jdbc.update("UPDATE accounts SET balance = balance + 1 WHERE id = ?", id);
    }
}

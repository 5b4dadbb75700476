package io.shardrouter.frameworks.jdbc;

import static io.shardrouter.frameworks.jdbc.Accounts.COUNT;
import static io.shardrouter.frameworks.jdbc.Accounts.OPENING_TOTAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Transactions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionTimedOutException;

/** Every transaction here spans both replica sets. */
@RunsIn(JdbcApplication.class)
class TransactionalTest {
    @Autowired
    Transactions in;

    @Autowired
    Accounts accounts;

    @Autowired
    JdbcTemplate jdbc;

    @BeforeEach
    void reset() {
        accounts.reset();
    }

    @Test
    void commitsOrRollsBackEverywhere() {
        in.required(() -> accounts.addToEach(1));
        assertThatThrownBy(() -> in.required(() -> addThenFail(10))).isInstanceOf(DuplicateKeyException.class);
        assertThat(accounts.total()).isEqualTo(OPENING_TOTAL + COUNT);
    }

    @Test
    void readOnlyReadsButCannotWrite() {
        in.readOnly(() -> {
            assertThat(accounts.total()).isEqualTo(OPENING_TOTAL);
            String gathered = "SELECT COUNT(*) FROM accounts a JOIN accounts b ON a.id < b.id";
            assertThat(jdbc.queryForObject(gathered, Integer.class)).isEqualTo(COUNT * (COUNT - 1) / 2);
            assertThatThrownBy(() -> accounts.addToEach(1))
                    .isInstanceOf(DataAccessException.class)
                    .hasMessageContaining("READ ONLY");
        });
        in.required(() -> accounts.addToEach(1));
        assertThat(accounts.total()).isEqualTo(OPENING_TOTAL + COUNT);
    }

    @Test
    void requiresNewIsApartFromTheOuterTransaction() {
        assertThatThrownBy(() -> in.required(() -> {
                    // By key, since a scan would lock the gaps that the inner transaction fills.
                    for (int id = 1; id <= COUNT; id++) {
                        jdbc.update("UPDATE accounts SET balance = 0 WHERE id = ?", id);
                    }
                    in.requiresNew(() -> {
                        assertThat(accounts.total()).isEqualTo(OPENING_TOTAL);
                        openTenMore();
                    });
                    jdbc.update("INSERT INTO accounts VALUES (1, 0)");
                }))
                .isInstanceOf(DuplicateKeyException.class);
        assertThat(accounts.total()).isEqualTo(OPENING_TOTAL + 10);
    }

    @Test
    void nestedUndoesOnlyItself() {
        in.required(() -> {
            // No server has joined yet.
            assertThatThrownBy(() -> in.nested(() -> addThenFail(1000))).isInstanceOf(DuplicateKeyException.class);
            in.nested(() -> {
                accounts.addToEach(1);
                assertThatThrownBy(() -> in.nested(() -> addThenFail(100))).isInstanceOf(DuplicateKeyException.class);
            });
        });
        in.required(() -> {
            jdbc.update("UPDATE accounts SET balance = balance + 7 WHERE id = 1");
            assertThatThrownBy(() -> in.nested(() -> addThenFail(1000))).isInstanceOf(DuplicateKeyException.class);
        });
        assertThat(accounts.total()).isEqualTo(OPENING_TOTAL + COUNT + 7);
    }

    @Test
    void isolationHoldsOnEveryShardAndForOneTransaction() {
        in.readCommitted(() -> assertThat(seenOfAnotherCommit()).isEqualTo(COUNT));
        in.required(() -> assertThat(seenOfAnotherCommit()).isZero());
    }

    @Test
    void aTimeoutStopsTheStatementAndRollsBack() {
        assertThatThrownBy(() -> in.withinOneSecond(() -> {
                    accounts.addToEach(1);
                    jdbc.queryForList("SELECT id FROM accounts WHERE SLEEP(60) = 0");
                }))
                .isInstanceOfAny(QueryTimeoutException.class, TransactionTimedOutException.class);
        assertThat(accounts.total()).isEqualTo(OPENING_TOTAL);
    }

    private int seenOfAnotherCommit() {
        int before = accounts.total();
        in.requiresNew(() -> accounts.addToEach(1));
        return accounts.total() - before;
    }

    private void addThenFail(int amount) {
        accounts.addToEach(amount);
        jdbc.update("INSERT INTO accounts VALUES (1, 0)");
    }

    private void openTenMore() {
        for (int id = 101; id <= 110; id++) {
            jdbc.update("INSERT INTO accounts VALUES (?, 1)", id);
        }
    }
}

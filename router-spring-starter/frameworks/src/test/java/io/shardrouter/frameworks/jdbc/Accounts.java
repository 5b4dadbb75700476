package io.shardrouter.frameworks.jdbc;

import org.springframework.jdbc.core.JdbcTemplate;

/** Twenty accounts, which are enough to lie on every shard. */
class Accounts {
    static final int COUNT = 20;
    static final int OPENING_TOTAL = COUNT * 100;

    private final JdbcTemplate jdbc;

    Accounts(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Leaves 100 in each, and no notes. */
    void reset() {
        jdbc.update("DELETE FROM notes");
        jdbc.update("DELETE FROM accounts");
        jdbc.update("""
                INSERT INTO accounts
                WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < ?) SELECT id, 100 FROM n
                """, COUNT);
    }

    void addToEach(int amount) {
        jdbc.update("UPDATE accounts SET balance = balance + ?", amount);
    }

    int total() {
        return jdbc.queryForObject("SELECT SUM(balance) FROM accounts", Integer.class);
    }
}

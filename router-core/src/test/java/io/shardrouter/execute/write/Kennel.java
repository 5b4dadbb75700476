package io.shardrouter.execute.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.Server;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.sql.Quote;
import io.shardrouter.testing.Answer;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Tables with every kind of key, through the router and in one plain MySQL. */
final class Kennel implements AutoCloseable {
    private static final Map<String, String> KEYS = Map.of(
            "owners",
            "id",
            "pets",
            "owner",
            "toys",
            "owner",
            "debts",
            "owner",
            "sales",
            "owner",
            "tickets",
            "id",
            "words",
            "word",
            "events",
            "owner",
            "samples",
            "k",
            "readings",
            "sensor");
    private static final List<String> BROADCAST = List.of("kinds", "tags", "facts", "shared_samples");

    final TestDatabase database;
    final ShardRouterDataSource router;

    /** By table, the INSERT that fills it. */
    private final Map<String, String> loads = new LinkedHashMap<>();

    private final Map<String, Answer> loaded = new LinkedHashMap<>();

    Kennel() throws SQLException {
        StringBuilder rules = new StringBuilder("tables:\n");
        KEYS.forEach((table, key) -> rules.append("  %s: {shard-key: %s}\n".formatted(table, key)));
        BROADCAST.forEach(table -> rules.append("  %s: {type: broadcast}\n".formatted(table)));
        database = TestDatabase.create(rules.toString());
        router = ShardRouterDataSource.open(database.settings());
        List<SqlCases.Case> schema = cases("schema.sql");
        schema.get(1).statements().forEach(insert -> loads.put(insert.split(" ", 4)[2], insert));
        try (Connection plain = database.oracle();
                Connection routed = router.getConnection()) {
            for (Connection side : List.of(plain, routed)) {
                run(side, schema.get(0).statements());
                run(side, schema.get(1).statements());
            }
            loads.keySet().forEach(table -> loaded.put(table, contents(plain, table)));
        }
    }

    static List<SqlCases.Case> cases(String file) {
        return SqlCases.read("/io/shardrouter/execute/write/" + file);
    }

    static void run(Connection connection, List<String> statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    static List<List<String>> rows(Connection connection, String sql) {
        Answer answer = SqlCases.answer(connection, sql, SqlCases.Mode.TEXT);
        assertThat(answer).as(sql).isInstanceOf(Answer.Table.class);
        return ((Answer.Table) answer).rows();
    }

    private static Answer contents(Connection connection, String table) {
        return SqlCases.answer(connection, "SELECT * FROM " + table, SqlCases.Mode.TEXT);
    }

    /** Checks that both sides hold the same rows, each in its place, and then brings back the first ones. */
    void compareAndReset() throws SQLException {
        List<String> changed = new ArrayList<>();
        try (Connection plain = database.oracle();
                Connection routed = router.getConnection()) {
            Map<String, Answer> expected = new LinkedHashMap<>();
            Map<String, Answer> actual = new LinkedHashMap<>();
            loaded.forEach((table, first) -> {
                expected.put(table, contents(plain, table));
                actual.put(table, contents(routed, table));
                if (!first.equals(expected.get(table)) || !first.equals(actual.get(table))) {
                    changed.add(table);
                }
            });
            try {
                for (String table : changed) {
                    SqlCases.assertSameAnswer(table, actual.get(table), expected.get(table));
                    assertInPlace(routed, table);
                }
            } finally {
                reload(plain, changed);
                reload(routed, changed);
            }
        }
    }

    /** After writes through the router only. */
    void reset() throws SQLException {
        try (Connection routed = router.getConnection()) {
            reload(
                    routed,
                    loaded.keySet().stream()
                            .filter(table -> !contents(routed, table).equals(loaded.get(table)))
                            .toList());
        }
    }

    /** Every row is found by its key, and every copy of a broadcast table equals home's. */
    void assertInPlace(Connection routed, String table) throws SQLException {
        if (BROADCAST.contains(table)) {
            List<String> copies = copies(table);
            assertThat(copies).as("copies of %s", table).hasSize(5).containsOnly(copies.get(0));
        } else if (KEYS.containsKey(table)) {
            String key = KEYS.get(table);
            for (List<String> row : rows(routed, "SELECT " + key + " FROM " + table).stream()
                    .distinct()
                    .limit(30)
                    .toList()) {
                String value = row.get(0) == null ? "NULL" : Quote.text(row.get(0), true);
                String where = "SELECT COUNT(*) FROM %s WHERE %s <=> %s".formatted(table, key, value);
                assertThat(rows(routed, where)).as(where).isEqualTo(rows(routed, where + " OR RAND() > 1"));
            }
        }
    }

    private List<String> copies(String table) throws SQLException {
        List<String> copies = new ArrayList<>();
        for (Server server : List.of(TestServers.one(), TestServers.two())) {
            try (Connection direct = TestServers.connect(server)) {
                String schemas =
                        "SELECT table_schema FROM information_schema.tables WHERE table_schema LIKE '%s%%' AND table_name = '%s'";
                for (List<String> schema : rows(direct, schemas.formatted(database.name(), table))) {
                    copies.add(
                            contents(direct, Quote.name(schema.get(0), table)).toString());
                }
            }
        }
        return copies;
    }

    private void reload(Connection side, List<String> tables) throws SQLException {
        run(side, List.of("SET foreign_key_checks = 0"));
        for (String table : tables) {
            run(side, List.of("DELETE FROM " + table, loads.get(table)));
        }
    }

    @Override
    public void close() {
        router.close();
        database.close();
    }
}

package io.shardrouter.frameworks.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.frameworks.RunsIn;
import io.shardrouter.frameworks.Store;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.namedparam.MapSqlParameterSource;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.jdbc.core.namedparam.SqlParameterSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.core.simple.SimpleJdbcCall;
import org.springframework.jdbc.core.simple.SimpleJdbcInsert;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.jdbc.support.KeyHolder;
import org.springframework.jdbc.support.rowset.SqlRowSet;

@RunsIn(JdbcApplication.class)
class SpringJdbcTest {
    record Account(int id, int balance) {}

    @Autowired
    JdbcTemplate jdbc;

    @Autowired
    NamedParameterJdbcTemplate named;

    @Autowired
    JdbcClient client;

    @Autowired
    Accounts accounts;

    @BeforeEach
    void reset() {
        accounts.reset();
    }

    @Test
    void jdbcClientMapsRowsAndReturnsKeys() {
        assertThat(client.sql("SELECT * FROM accounts WHERE id IN (:ids) ORDER BY id DESC LIMIT :most")
                        .param("ids", List.of(3, 5, 8, 13))
                        .param("most", 3)
                        .query(Account.class)
                        .list())
                .containsExactly(new Account(13, 100), new Account(8, 100), new Account(5, 100));

        KeyHolder key = new GeneratedKeyHolder();
        client.sql("INSERT INTO notes (account_id, body) VALUES (?, ?)")
                .params(7, "it's \\ 100% ?")
                .update(key);
        assertThat(bodyOf(key.getKey())).isEqualTo("it's \\ 100% ?");
    }

    @Test
    void aBatchGivesEachRowItsOwnKeyAndCount() {
        SqlParameterSource[] notes = IntStream.rangeClosed(1, Accounts.COUNT)
                .mapToObj(id -> new MapSqlParameterSource("id", id).addValue("body", "note " + id))
                .toArray(SqlParameterSource[]::new);
        KeyHolder keys = new GeneratedKeyHolder();
        named.batchUpdate("INSERT INTO notes (account_id, body) VALUES (:id, :body)", notes, keys);
        assertThat(keys.getKeyList())
                .extracting(key -> bodyOf(key.get("GENERATED_KEY")))
                .isEqualTo(Stream.of(notes).map(note -> note.getValue("body")).toList());

        List<Object[]> bounds = List.of(new Object[] {0}, new Object[] {5}, new Object[] {99});
        assertThat(jdbc.batchUpdate("UPDATE accounts SET balance = 1 WHERE id <= ?", bounds))
                .containsExactly(0, 5, Accounts.COUNT);
    }

    @Test
    void simpleInsertsAndCallsFindTheirMetadata() {
        Number id = new SimpleJdbcInsert(jdbc)
                .withTableName("notes")
                .usingGeneratedKeyColumns("id")
                .executeAndReturnKey(Map.of("account_id", 4, "body", "simple", "stars", 5));
        assertThat(bodyOf(id)).isEqualTo("simple");
        assertThat(new SimpleJdbcCall(jdbc).withProcedureName("with_tax").execute(Map.of("net", 50)))
                .containsEntry("gross", 60);
    }

    @Test
    void resultsStreamAndFillRowSets() {
        JdbcTemplate streaming = new JdbcTemplate(jdbc.getDataSource());
        streaming.setFetchSize(Integer.MIN_VALUE);
        try (Stream<Integer> ids =
                streaming.queryForStream("SELECT id FROM accounts ORDER BY id", (row, n) -> row.getInt(1))) {
            assertThat(ids.limit(3)).containsExactly(1, 2, 3);
        }
        SqlRowSet rows = jdbc.queryForRowSet("SELECT id AS number, balance FROM accounts ORDER BY id");
        assertThat(rows.last()).isTrue();
        assertThat(rows.getInt("number")).isEqualTo(Accounts.COUNT);
    }

    @Test
    void aRefusalReachesTheApplicationWithItsRemedy() {
        assertThatThrownBy(() -> jdbc.execute("ALTER TABLE notes DISCARD TABLESPACE"))
                .isInstanceOf(DataAccessException.class)
                .rootCause()
                .hasMessageContaining("Leave the option out");
    }

    @Test
    void metadataNamesTheLogicalDatabaseAndNoServer(Store store) throws SQLException {
        DataSource dataSource = jdbc.getDataSource();
        try (Connection connection = dataSource.getConnection()) {
            assertThat(connection.getCatalog()).isEqualTo(store.name());
            assertThat(connection.getMetaData().getURL())
                    .isEqualTo("jdbc:mysql://shard-router.invalid/" + store.name());
        }
    }

    private String bodyOf(Object id) {
        return jdbc.queryForObject("SELECT body FROM notes WHERE id = ?", String.class, id);
    }
}

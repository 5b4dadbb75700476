package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.sql.Refusal;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.SqlCases;
import io.shardrouter.testing.SqlCases.Mode;
import io.shardrouter.testing.TestDatabase;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Triggers and routines beside one MySQL: each statement's answer, and after each case all rows. */
class ProgramCasesTest {
    private static final List<SqlCases.Case> CASES = SqlCases.read("/io/shardrouter/analyze/programs.sql");
    private static final List<String> TABLES =
            List.of("accounts", "entries", "audit", "members", "posts", "tags", "rates", "memos");
    private static final String REFUSED = "-- refused: ";

    @RegisterExtension
    static final Twins TWINS =
            new Twins(TestDatabase.KEEP_NOTHING + """
            tables:
              accounts: {shard-key: id}
              entries: {shard-key: account}
              audit: {shard-key: account}
              members: {shard-key: id}
              posts: {shard-key: id}
              tags: {shard-key: name}
              rates: {type: broadcast}
            """, CASES.get(0).statements().toArray(String[]::new));

    @TestFactory
    Stream<DynamicTest> cases() {
        return CASES.stream()
                .skip(1)
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> {
                    try (Connection routed = TWINS.routed();
                            Connection plain = TWINS.plain()) {
                        for (String statement : each.statements()) {
                            compare(routed, plain, statement.replaceAll("\\bshop\\b", plain.getCatalog()));
                        }
                        for (String table : TABLES) {
                            compare(routed, plain, "SELECT * FROM " + table);
                        }
                    }
                }));
    }

    @Test
    void aCallableStatementGoesToTheShardOfItsArgument() throws Exception {
        TWINS.onBoth("""
                CREATE PROCEDURE look(who INT, INOUT n INT) BEGIN
                  SELECT id FROM accounts WHERE id = who;
                  SELECT n + id INTO n FROM accounts WHERE id = who;
                  SELECT COUNT(*) FROM accounts WHERE id = who;
                END""");
        for (int who : List.of(1, 2, 3, 4)) {
            TWINS.assertSame(connection -> {
                try (CallableStatement call = connection.prepareCall("{call look(?, ?)}")) {
                    call.setInt(1, who);
                    call.setInt(2, 10);
                    call.registerOutParameter(2, Types.INTEGER);
                    call.execute();
                    return List.of(
                            Twins.table(call.getResultSet()),
                            call.getMoreResults(),
                            Twins.table(call.getResultSet()),
                            call.getInt(2));
                }
            });
        }
    }

    private static void compare(Connection routed, Connection plain, String statement) throws SQLException {
        if (statement.startsWith(REFUSED)) {
            String[] lines = statement.substring(REFUSED.length()).split("\n", 2);
            SQLException error = Jdbc.error(routed, lines[1]);
            assertThat((Throwable) error).as(lines[1]).hasMessageContaining(lines[0]);
            assertThat(error.getErrorCode()).isEqualTo(Refusal.CODE);
        } else {
            SqlCases.assertSame(routed, plain, statement, Mode.TEXT);
        }
    }
}

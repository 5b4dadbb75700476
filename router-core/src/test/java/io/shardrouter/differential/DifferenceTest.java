package io.shardrouter.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.TestServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The comparison must notice what differs, and forgive only what MySQL leaves open. */
class DifferenceTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            VALUES ROW('a'), ROW('b')           | VALUES ROW('b'), ROW('a')           | any     | none
            VALUES ROW('a'), ROW('b')           | VALUES ROW('b'), ROW('a')           | ordered | order
            VALUES ROW('a'), ROW('A')           | VALUES ROW('A'), ROW('a')           | ordered | none
            VALUES ROW('a'), ROW('a'), ROW('b') | VALUES ROW('a'), ROW('b'), ROW('b') | any     | rows
            SELECT 'a' x                        | SELECT 'Á ' x                       | any     | rows
            SELECT 'a' x                        | SELECT 'Á ' x                       | blurred | none
            SELECT 'a' x                        | SELECT 'b' x                        | blurred | rows
            SELECT 'NULL' x                     | SELECT NULLIF('a', 'a') x           | any     | rows
            SELECT 1.0 x                        | SELECT 1.00 x                       | any     | rows
            SELECT 0.3e0 x                      | SELECT 0.1e0 + 0.2e0 x              | any     | rows
            SELECT 1 x                          | SELECT '1' x                        | any     | types
            SELECT 1 x                          | SELECT 1 X                          | any     | labels
            SELECT missing                      | SELECT 1                            | any     | error 0 for 1054
            SELECT missing                      | SELECT )                            | any     | error 1064 for 1054
            """)
    void compares(String expected, String actual, String determined, String difference) throws SQLException {
        Query query = new Query(
                expected,
                List.of(new Term("x", Types.TEXT, determined.equals("blurred"))),
                determined.equals("ordered") ? List.of(0) : List.of());
        try (Connection mysql = TestServers.connect(TestServers.oracle())) {
            assertThat(Difference.between(Result.of(mysql, expected), Result.of(mysql, actual), query)
                            .map(Difference::kind)
                            .orElse("none"))
                    .isEqualTo(difference);
        }
    }

    @Test
    void aSeedFixesTheStatements() {
        assertThat(new Workload(7).statements())
                .isEqualTo(new Workload(7).statements())
                .isNotEqualTo(new Workload(8).statements());
    }
}

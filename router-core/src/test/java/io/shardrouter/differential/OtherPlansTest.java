package io.shardrouter.differential;

import static io.shardrouter.differential.Result.require;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An answer is excused only if MySQL itself gives it. Another MySQL connection plays the router. */
class OtherPlansTest {
    private static TestDatabase database;

    @BeforeAll
    static void start() {
        database = TestDatabase.create(Table.RULES);
    }

    @AfterAll
    static void stop() {
        database.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT MAX(m) x FROM a     | SELECT MAX(m) x FROM a IGNORE INDEX (m) | true
            SELECT MAX(m) x FROM a t1  | SELECT MAX(m) x FROM a IGNORE INDEX (m) | true
            SELECT MAX(m) x FROM a     | SELECT MIN(m) x FROM a WHERE id = 3     | false
            SELECT (SELECT MAX(m) FROM a) | SELECT 'z' `(SELECT MAX(m) FROM a)`  | true
            SELECT (SELECT MAX(m) FROM a) | SELECT 'z' x                         | false
            SELECT y FROM a            | SELECT y FROM a WHERE id > 1            | false
            SELECT y + 0 y FROM a      | SELECT y FROM a                         | false
            SELECT t1.y FROM b LEFT JOIN a t1 ON n = x GROUP BY t1.y WITH ROLLUP HAVING SUM(DISTINCT id) | SELECT y FROM a WHERE id = 1 GROUP BY y WITH ROLLUP | true
            SELECT t1.y FROM b LEFT JOIN a t1 ON n = x GROUP BY t1.y WITH ROLLUP HAVING SUM(DISTINCT id) | SELECT y FROM a WHERE id = 2 GROUP BY y WITH ROLLUP | false
            """)
    void judgesAQuery(String sql, String given, boolean excused) throws SQLException {
        try (Connection mysql = withTables()) {
            Trial query = Trial.read(new Query(sql, List.of(new Term("x", Types.TEXT)), List.of()));
            assertThat(new OtherPlans(mysql).read(query, Result.of(mysql, sql), Result.of(mysql, given)))
                    .isEqualTo(excused);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            UPDATE a SET n = id + 5, id = n WHERE id = 1 | true
            UPDATE a SET n = id + 5, id = 9 WHERE id = 1 | false
            UPDATE a SET n = id + 5, id = n WHERE id < 3 | false
            """)
    void judgesAWrite(String given, boolean excused) throws SQLException {
        try (Connection mysql = withTables();
                Connection router = withTables()) {
            Trial write = Trial.write("UPDATE a SET n = id + 5, id = n WHERE n IN (SELECT x FROM b)", "a");
            Runnable undo = () -> {
                require(mysql, "ROLLBACK");
                require(mysql, "BEGIN");
            };
            assertThat(new OtherPlans(mysql).write(write, List.of(Result.of(router, given)), router, undo))
                    .isEqualTo(excused);
        }
    }

    private static Connection withTables() throws SQLException {
        Connection side = database.oracle();
        require(side, "CREATE TEMPORARY TABLE a (id INT PRIMARY KEY, n INT, m SET('z', 'y'), y YEAR, KEY (m))");
        require(side, "INSERT INTO a VALUES (1, 4, 'z', 0), (2, 8, 'y', 2001), (3, 9, '', 2002)");
        require(side, "CREATE TEMPORARY TABLE b (x INT)");
        require(side, "INSERT INTO b VALUES (4)");
        return side;
    }
}

package io.shardrouter.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;

import io.shardrouter.catalog.Sql;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Without ORDER BY, short results and pages come by primary key, as from one InnoDB table. */
class KeyOrderTest {
    private static final String NUMBERS =
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40) SELECT ";

    @RegisterExtension
    static final Twins TWINS = new Twins(
            """
            tables:
              books: {shard-key: id}
              tags: {shard-key: name}
              authors: {shard-key: id}
            """,
            "CREATE TABLE books (id INT PRIMARY KEY, author INT, title VARCHAR(9), KEY (author))",
            "CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY, uses INT)",
            "CREATE TABLE authors (id INT PRIMARY KEY, name VARCHAR(9))",
            "INSERT INTO books " + NUMBERS + "i, i % 3 + 1, CONCAT('t', 50 - i) FROM n",
            "INSERT INTO tags " + NUMBERS + "CONCAT(IF(i % 2, 'A', 'a'), i), i FROM n",
            "INSERT INTO authors " + NUMBERS + "i, CONCAT('n', i) FROM n");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM books",
                "SELECT title FROM books WHERE title > 't2'",
                "SELECT id, title FROM books WHERE author = 2",
                "SELECT title FROM books WHERE id IN (9, 3, 27, 1)",
                "SELECT title FROM books LIMIT 7 OFFSET 12",
                "SELECT id, title FROM books WHERE author = 1 LIMIT 3",
                "SELECT uses FROM tags",
                "SELECT id, MAX(title) FROM books GROUP BY id",
                "SELECT b.title, a.name FROM books b LEFT JOIN authors a ON a.id = b.author"
            })
    void comesAsFromOneTable(String query) throws Exception {
        assertThat(TWINS.assertSame(connection -> Sql.strings(connection, query)))
                .asInstanceOf(LIST)
                .hasSizeGreaterThan(2);
    }

    @Test
    void aLongResultLosesNoRow() throws Exception {
        TWINS.assertSame(connection -> Sql.strings(
                        connection,
                        "SELECT CONCAT(b.id, '.', j.n) FROM books b, JSON_TABLE('[" + "0,".repeat(29)
                                + "0]', '$[*]' COLUMNS (n FOR ORDINALITY)) j")
                .stream()
                .sorted()
                .toList());
    }
}

package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.shardrouter.sql.Refusal;
import io.shardrouter.testing.TestDatabase;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What cannot hold across shards is refused, and changes nothing. */
class DdlRefusalsTest {
    private static TestDatabase database;
    private static DdlRouter router;

    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("""
                initial-shards: 2
                tables:
                  lands: {type: broadcast}
                  users: {shard-key: id}
                  tags: {shard-key: name}
                  fresh: {shard-key: k}
                  loose: {shard-key: k, unique-per-shard: true}
                  named: {shard-key: k, global-indexes: [a]}
                """);
        router = new DdlRouter(database.settings());
        router.ddl(
                "CREATE TABLE lands (id INT PRIMARY KEY)",
                "CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(20), n INT, KEY (n))",
                "CREATE TABLE tags (name VARCHAR(20) PRIMARY KEY)",
                "CREATE TABLE notes (id INT PRIMARY KEY)");
        router.execute(router.shards().get(1), "INSERT INTO users (id) VALUES (1)");
        router.execute(router.home(), "INSERT INTO lands VALUES (1)");
    }

    @AfterAll
    static void stop() {
        router.close();
        database.close();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE TABLE fresh (k INT, j JSON, UNIQUE ((CAST(j AS SIGNED ARRAY))))         | multi-valued
            CREATE TABLE named (k INT, a INT, KEY (a))                                     | needs a primary key
            CREATE TABLE fresh (id INT)                                                    | must have its shard key
            CREATE TABLE fresh (k DOUBLE)                                                  | type double
            CREATE TABLE fresh (a INT, k INT AS (a + 1))                                   | generated
            CREATE TABLE fresh (k CHAR(9) COLLATE utf8mb4_cs_0900_ai_ci)                   | collation
            CREATE TABLE fresh (k INT) ENGINE = MyISAM                                     | Use InnoDB
            CREATE TABLE fresh LIKE notes                                                  | must have its shard key
            ALTER TABLE users DROP id                                                      | cannot be dropped
            ALTER TABLE tags MODIFY name DATE                                              | cannot change
            ALTER TABLE users RENAME TO fresh                                              | place the two differently
            RENAME TABLE notes TO fresh                                                    | place the two differently
            CREATE VIEW fresh AS SELECT 1                                                  | cannot be a view
            CREATE TRIGGER t BEFORE INSERT ON users FOR EACH ROW SET NEW.id = 1            | sets NEW.id
            CREATE TRIGGER t AFTER INSERT ON notes FOR EACH ROW DELETE FROM `lands`        | writes lands
            CREATE PROCEDURE p() SELECT * FROM users                                       | can reach rows of users
            CREATE PROCEDURE p() BEGIN PREPARE s FROM @text; EXECUTE s; END                | PREPARE
            CREATE FUNCTION f() RETURNS INT READS SQL DATA RETURN (SELECT 1 FROM tags)     | can reach rows of tags
            CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM users                    | can reach rows of users
            CREATE TABLE {db}__s1.t (id INT)                                               | cannot name the database
            CREATE PROCEDURE p() SELECT * FROM {db}__catalog.state                         | cannot name the database
            CREATE PROCEDURE p() SELECT later.id FROM later.t AS later                     | database later
            CREATE PROCEDURE p() SELECT 1 + later.f() AS later                             | database later
            CREATE PROCEDURE p() CREATE TEMPORARY TABLE later SELECT * FROM later.t        | database later
            CREATE TRIGGER t AFTER INSERT ON notes FOR EACH ROW DELETE FROM new.t          | database new
            CREATE TABLE t (id INT) DATA DIRECTORY = 'elsewhere'                           | outside the database
            """)
    void refuses(String sql, String reason) throws SQLException {
        long version = router.catalog().reload().schema().version();
        List<String> users = router.copiesOf("users");

        SQLException error =
                catchThrowableOfType(SQLException.class, () -> router.ddl(sql.replace("{db}", database.name())));

        assertThat((Throwable) error).hasMessageContaining(reason);
        assertThat(error.getErrorCode()).isEqualTo(Refusal.CODE);
        assertThat(error.getSQLState()).isEqualTo("42000");
        assertThat(router.catalog().reload().schema().version()).isEqualTo(version);
        assertThat(router.copiesOf("users")).isEqualTo(users);
        assertThat(router.copiesOf("fresh")).containsOnly("");
    }

    @Test
    void allowsWhatHolds() throws SQLException {
        router.ddl(
                "CREATE TABLE loose (id INT PRIMARY KEY, k INT)",
                "ALTER TABLE loose MODIFY k BIGINT",
                "CREATE PROCEDURE aliased() CREATE TEMPORARY TABLE kept SELECT MAX(n.id), n.id FROM notes n GROUP BY n.id",
                "ALTER TABLE tags MODIFY name VARCHAR(40)");

        assertThat(router.table("loose").shardKey().dataType()).isEqualTo("bigint");
        assertThat(router.table("tags").shardKey().maxLength()).isEqualTo(40);
    }
}

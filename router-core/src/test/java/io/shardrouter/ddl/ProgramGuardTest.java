package io.shardrouter.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.catalog.Catalog;
import io.shardrouter.engine.Router;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.sql.Refusal;
import io.shardrouter.testing.Jdbc;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No view or stored program gets round a foreign key across shards, whichever of the two comes first. */
class ProgramGuardTest {
    private static TestDatabase database;
    private static ShardRouterDataSource router;
    private static Connection client;

    /** In home, {@code teams} is a parent of sharded rows, {@code notes} their child, and {@code leagues} cascades into teams. */
    @BeforeAll
    static void start() throws SQLException {
        database = TestDatabase.create("{initial-shards: 2, tables: {users: {shard-key: id}, fresh: {shard-key: id}}}");
        router = ShardRouterDataSource.open(database.settings());
        client = router.getConnection();
        Jdbc.run(client, """
                CREATE TABLE leagues (id INT PRIMARY KEY, name TEXT)
                CREATE TABLE teams (id INT PRIMARY KEY, name TEXT, league INT, FOREIGN KEY (league) REFERENCES leagues (id) ON DELETE CASCADE)
                CREATE TABLE fans (id INT PRIMARY KEY, league INT, FOREIGN KEY (league) REFERENCES leagues (id) ON DELETE SET NULL)
                CREATE TABLE users (id INT PRIMARY KEY, team INT, CONSTRAINT plays FOREIGN KEY (team) REFERENCES teams (id))
                CREATE TABLE notes (id INT PRIMARY KEY, body TEXT, author INT, \
                CONSTRAINT wrote FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE)
                CREATE TABLE log (id INT PRIMARY KEY, line TEXT)
                CREATE VIEW all_teams AS SELECT id AS number, name FROM teams
                CREATE VIEW some_teams AS SELECT * FROM all_teams WHERE number > 0
                CREATE VIEW all_users AS SELECT * FROM users
                CREATE PROCEDURE pick(OUT n INT) SET n = 1
                CREATE PROCEDURE add_fan() INSERT INTO fans VALUES (1, 1)
                CREATE PROCEDURE tidy() BEGIN DELETE FROM log; DELETE FROM later; END""".split("\n"));
    }

    @AfterAll
    static void stop() throws SQLException {
        client.close();
        router.close();
        database.close();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE PROCEDURE p() DELETE FROM teams                                             | writes teams
            CREATE PROCEDURE p() TRUNCATE teams                                                | key plays
            CREATE PROCEDURE p() REPLACE teams (id) VALUES (1)                                 | key plays
            CREATE PROCEDURE p() INSERT teams (id) VALUES (1) ON DUPLICATE KEY UPDATE id = 2   | key plays
            CREATE PROCEDURE p() UPDATE log l JOIN teams t USING (id) SET t.ID = 1             | key plays
            CREATE PROCEDURE p(n INT) BEGIN IF n THEN DELETE FROM teams LIMIT n; END IF; END   | key plays
            CREATE PROCEDURE p() /*!50003 DELETE t FROM log */ JOIN teams t USING (id)         | key plays
            CREATE PROCEDURE p() DELETE FROM some_teams                                        | writes teams
            CREATE PROCEDURE p() DELETE FROM leagues                                           | from teams to leagues
            CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN INSERT notes SET id = 1; RETURN 1; END | key wrote
            CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO UPDATE notes SET author = 1              | key wrote
            CREATE TRIGGER t AFTER INSERT ON log FOR EACH ROW DELETE FROM teams                | key plays
            CREATE TRIGGER t BEFORE INSERT ON notes FOR EACH ROW SET NEW.body = '', NEW.author = 1 | sets a column
            CREATE TRIGGER t BEFORE UPDATE ON teams FOR EACH ROW CALL pick(NEW.id)             | sets a column
            CREATE TRIGGER t AFTER DELETE ON notes FOR EACH ROW SET @gone = 1                  | would fire
            CREATE TRIGGER t AFTER UPDATE ON fans FOR EACH ROW SET @gone = 1                   | would fire
            CREATE TRIGGER t AFTER INSERT ON notes FOR EACH ROW CALL add_fan()                 | may be off
            CREATE VIEW later AS SELECT * FROM all_teams                                       | procedure tidy
            RENAME TABLE teams TO later                                                        | procedure tidy
            RENAME TABLE some_teams TO later                                                   | procedure tidy
            ALTER TABLE teams ADD more INT, RENAME TO later                                    | procedure tidy
            CREATE TABLE fresh (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES log (id))      | procedure tidy
            ALTER TABLE teams ADD FOREIGN KEY (id) REFERENCES log (id) ON DELETE CASCADE       | procedure tidy
            ALTER TABLE fans ADD FOREIGN KEY (id) REFERENCES users (id)                        | procedure add_fan
            CREATE PROCEDURE p() SELECT * FROM all_users                                       | view all_users
            CREATE VIEW later AS SELECT * FROM all_users                                       | procedure tidy
            """)
    void refuses(String sql, String reason) throws SQLException {
        Catalog catalog = router.unwrap(Router.class).catalog();
        long version = catalog.reload().schema().version();

        SQLException error = Jdbc.error(client, sql);

        assertThat((Throwable) error).hasMessageContaining(reason);
        assertThat(error.getErrorCode()).isEqualTo(Refusal.CODE);
        assertThat(catalog.reload().schema().version()).isEqualTo(version);
    }

    @Test
    void allowsWhatIsHarmless() throws SQLException {
        Jdbc.run(
                client,
                """
                CREATE PROCEDURE harmless() BEGIN
                  INSERT INTO teams (id, name) VALUES (1, REPLACE('a', 'a', 'b'));
                  INSERT INTO log SELECT id, name FROM teams FOR UPDATE;
                  UPDATE teams t JOIN log USING (id) SET t.name = CONCAT(line, '!'), log.id = 2;
                  DELETE log FROM log JOIN teams USING (id);
                  DELETE FROM notes;
                END""",
                "CREATE TRIGGER stamp BEFORE INSERT ON notes FOR EACH ROW"
                        + " BEGIN IF NEW.author = 1 THEN SET NEW.body = 'new'; INSERT log VALUES (3, 'noted'); END IF; END",
                "CALL harmless()",
                "INSERT INTO all_teams VALUES (2, 'c')",
                "INSERT INTO users VALUES (1, 1)",
                "INSERT INTO notes VALUES (1, '', 1)",
                "DROP PROCEDURE harmless",
                "DROP TRIGGER stamp");

        assertThat(Jdbc.column(client, "SELECT name FROM some_teams ORDER BY 1"))
                .containsExactly("b!", "c");
        assertThat(Jdbc.column(client, "SELECT body FROM notes UNION ALL SELECT line FROM log"))
                .containsExactlyInAnyOrder("new", "b", "noted");
    }
}

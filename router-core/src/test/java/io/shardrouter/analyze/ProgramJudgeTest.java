package io.shardrouter.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Programs;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Parses and judges programs without a server. Each table has the integers k, n and v. */
class ProgramJudgeTest {
    private static final Map<String, TableRule> RULES = Map.of(
            "a", new TableRule("k", false),
            "b", new TableRule("k", false),
            "narrow", new TableRule("k", false),
            "numbered", new TableRule("k", false),
            "fired", new TableRule("k", false),
            "later", new TableRule("k", false),
            "everywhere", new TableRule(null, false));

    private static final List<String> STORED = List.of(
            "CREATE PROCEDURE of_key(x INT) DELETE FROM b WHERE k = x",
            "CREATE PROCEDURE gives(OUT x INT) SET x = 1",
            "CREATE PROCEDURE again(x INT) BEGIN DELETE FROM a WHERE k = x; CALL again(x); END",
            "CREATE FUNCTION counted(x INT) RETURNS INT RETURN (SELECT COUNT(*) FROM b WHERE k = x)",
            "CREATE TRIGGER logs AFTER DELETE ON fired FOR EACH ROW INSERT INTO home VALUES (1, 1, 1)");

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            FUNCTION f(x INT) RETURNS INT RETURN x + 1                                                     | ANYWHERE
            FUNCTION f(a INT) RETURNS INT RETURN (SELECT a + v FROM everywhere LIMIT a)                    | ANYWHERE
            FUNCTION f() RETURNS INT RETURN @n := 1                                                        | HOME
            FUNCTION f() RETURNS INT RETURN GET_LOCK('x', 0)                                               | HOME
            PROCEDURE p() INSERT INTO home SELECT * FROM everywhere                                        | HOME
            PROCEDURE p() BEGIN CREATE TEMPORARY TABLE t (i INT); SET sql_mode = ''; END                   | HOME
            PROCEDURE p() BEGIN what ever this is END                                                      | HOME
            PROCEDURE p(y INT, x INT) SELECT * FROM a JOIN b USING (k) WHERE a.k = x AND a.n = y           | SHARD 1
            PROCEDURE p(x INT) SELECT * FROM a WHERE (k = x AND n = 1) OR (k IN (x) AND n = 2)             | SHARD 0
            PROCEDURE p(k INT) UPDATE a SET n = k WHERE a.k = k                                            | SHARD 0
            PROCEDURE p(x INT, n INT) INSERT a (k, n) VALUES (x, n) ON DUPLICATE KEY UPDATE n = VALUES(n)  | SHARD 0
            PROCEDURE p(x INT) INSERT INTO b SELECT k, n, v FROM a WHERE k = x                             | SHARD 0
            PROCEDURE p(x INT) UPDATE numbered SET v = 1 WHERE k = x                                       | SHARD 0
            PROCEDURE p(x INT) BEGIN CALL of_key(x); CALL again(x); SELECT counted(k) FROM a WHERE k = x; END | SHARD 0
            PROCEDURE p(x INT) BEGIN BEGIN DECLARE x INT; SET x = 1; END; CALL of_key(x); END              | SHARD 0
            PROCEDURE p(x INT) INSERT INTO fired VALUES (x, 1, 1)                                          | SHARD 0
            TRIGGER t BEFORE UPDATE ON a FOR EACH ROW SET NEW.v = OLD.v + counted(NEW.k)                   | SHARD
            TRIGGER t AFTER DELETE ON a FOR EACH ROW CALL of_key(old.K)                                    | SHARD
            TRIGGER t AFTER DELETE ON everywhere FOR EACH ROW DELETE FROM home                             | HOME
            """)
    void places(String definition, String expected) throws SQLException {
        ProgramReach reach = reach(definition);

        assertThat(reach.objection()).isNull();
        assertThat(reach.place() + (reach.key() == null ? "" : " " + reach.key().position()))
                .isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            PROCEDURE p(k INT) DELETE FROM a WHERE k = k                                          | "DELETE FROM a WHERE k = k" can reach
            PROCEDURE p(x INT) DELETE FROM a WHERE k = x OR n = 1                                 | can reach rows of a
            PROCEDURE p(x INT) DELETE FROM a WHERE k <=> x                                        | can reach rows of a
            PROCEDURE p(x TEXT) DELETE FROM a WHERE k = x                                         | can reach rows of a
            PROCEDURE p(INOUT x INT) DELETE FROM a WHERE k = x                                    | can reach rows of a
            PROCEDURE p(x INT) SELECT * FROM a LEFT JOIN b ON a.k = x AND b.k = x                 | can reach rows of a
            PROCEDURE p(x INT, y INT) BEGIN CALL of_key(x); DELETE FROM a WHERE k = y; END        | can reach rows of
            PROCEDURE p(x INT) BEGIN SELECT n INTO x FROM everywhere; CALL of_key(x); END         | in the procedure of_key can reach
            PROCEDURE p(x INT) BEGIN CALL gives(x); CALL of_key(x); END                           | can reach rows of b
            PROCEDURE p(x INT) BEGIN GET DIAGNOSTICS x = NUMBER; CALL of_key(x); END              | can reach rows of b
            PROCEDURE p(x INT) BEGIN DECLARE x INT DEFAULT 1; CALL of_key(x); END                 | can reach rows of b
            PROCEDURE p(x INT) CALL of_key(x + 1)                                                 | can reach rows of b
            PROCEDURE p() IF (SELECT 1 FROM a) THEN DO 1; END IF                                  | "IF (SELECT 1 FROM a)"
            PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR 1062, SQLSTATE '23000' DELETE FROM a; END | "DELETE FROM a"
            PROCEDURE p(x INT) INSERT INTO b SELECT n, n, v FROM a WHERE k = x                    | can reach rows of b
            PROCEDURE p(x INT) INSERT INTO b SELECT k, COUNT(*), 1 FROM a WHERE k = x             | can reach rows of b
            PROCEDURE p(x INT) UPDATE a SET k = 1 WHERE k = x                                     | changes the shard key of a
            PROCEDURE p(x INT) INSERT INTO numbered (k) VALUES (x)                                | gives ids to rows of numbered
            PROCEDURE p() UPDATE everywhere SET v = 1                                             | a broadcast table
            PROCEDURE p(x INT) BEGIN CALL of_key(x); DELETE FROM home; END                        | "DELETE FROM home" uses home
            PROCEDURE p(x INT) DELETE FROM fired WHERE k = x                                      | in the trigger logs uses home
            PROCEDURE p(x INT) BEGIN SET foreign_key_checks = 0; CALL of_key(x); END              | "SET foreign_key_checks = 0"
            PROCEDURE p() TRUNCATE a                                                              | names a
            TRIGGER t BEFORE INSERT ON a FOR EACH ROW CALL gives(NEW.k)                           | sets NEW.k
            TRIGGER t BEFORE INSERT ON numbered FOR EACH ROW SET NEW.v = NEW.n                    | reads NEW.n
            TRIGGER t AFTER INSERT ON a FOR EACH ROW DELETE FROM b WHERE k = NEW.n                | can reach rows of b
            TRIGGER t AFTER INSERT ON a FOR EACH ROW INSERT narrow VALUES (NEW.k, 1, 1)           | cannot hold every value
            TRIGGER t AFTER INSERT ON home FOR EACH ROW CALL of_key(NEW.k)                        | can reach rows of b
            EVENT e ON SCHEDULE EVERY 1 DAY DO CALL of_key(1)                                     | can reach rows of b
            """)
    void objects(String definition, String expected) throws SQLException {
        assertThat(reach(definition).objection()).contains(expected);
    }

    @Test
    void waitsForATableThatIsYetToBeMade() throws SQLException {
        ProgramReach reach = reach("TRIGGER t AFTER INSERT ON a FOR EACH ROW DELETE FROM later");

        assertThat(reach.objection()).isNull();
        assertThat(reach.absent()).isEqualTo("later");
    }

    @Test
    void parsesEveryCompoundStatement() {
        Tokens tokens = Lexer.lex("""
                CREATE PROCEDURE p(IN x INT UNSIGNED, OUT y VARCHAR(3) CHARACTER SET ascii) COMMENT 'c' whole: BEGIN
                  DECLARE i, j INT DEFAULT x;
                  DECLARE odd CONDITION FOR SQLSTATE VALUE '45000';
                  DECLARE c CURSOR FOR SELECT i FROM a LIMIT x, j;
                  DECLARE CONTINUE HANDLER FOR NOT FOUND, odd BEGIN
                    GET STACKED DIAGNOSTICS CONDITION 1 @text = MESSAGE_TEXT;
                    RESIGNAL SET MYSQL_ERRNO = i;
                  END;
                  OPEN c;
                  l: LOOP
                    FETCH NEXT FROM c INTO i;
                    CASE i WHEN 1 THEN ITERATE l; WHEN CASE WHEN j THEN 2 END THEN LEAVE whole; ELSE BEGIN END; END CASE;
                    IF i THEN SIGNAL odd; ELSEIF j THEN COMMIT; ELSE SET y := REPEAT('a', 2), @z = 1; END IF;
                  END LOOP l;
                  REPEAT SELECT end INTO y, @w FROM a; UNTIL y END REPEAT;
                  WHILE j DO CLOSE c; END WHILE;
                END whole""", SqlMode.DEFAULT);

        ProgramBody body = ProgramBody.of((Ddl) Parser.parse(tokens), tokens);

        assertThat(body.steps())
                .extracting(step -> step.sql().replaceAll(" +", " "))
                .containsExactly(
                        "DO ?",
                        "SELECT ? FROM a LIMIT ?, ?",
                        "DO ?",
                        "DO ?",
                        "DO 1",
                        "DO CASE WHEN ? THEN 2 END",
                        "DO ?",
                        "DO ?",
                        "COMMIT",
                        "DO REPEAT('a', 2)",
                        "DO 1",
                        "SELECT end FROM a",
                        "DO ?",
                        "DO ?");
        assertThat(body.assigned())
                .extracting(ProgramBody.Variable::name)
                .containsExactlyInAnyOrder("text", "i", "y", "z", "w");
    }

    private static ProgramReach reach(String definition) throws SQLException {
        Program judged = program("CREATE " + definition);
        Programs all =
                new Programs(STORED.stream().map(ProgramJudgeTest::program).toList(), Map.of()).with(judged);
        ServerDefaults defaults = new ServerDefaults("8.4.2", "utf8mb4", "utf8mb4_0900_ai_ci", false);
        Schema schema = new Schema("shop", 1, defaults, RULES, ProgramJudgeTest::table).with(all);
        return NotLoaded.loading(() -> ProgramJudge.of(schema).reach(judged));
    }

    private static Program program(String sql) {
        Tokens tokens = Lexer.lex(sql, SqlMode.DEFAULT);
        return Program.definedBy((Ddl) Parser.parse(tokens), tokens, "STRICT_TRANS_TABLES");
    }

    private static Table table(String name) {
        if (name.equals("later") || !(name.equals("home") || RULES.containsKey(name))) {
            return null;
        }
        List<TableColumn> columns = List.of(
                column("k", 0, name.equals("narrow") ? "tinyint" : "int", false),
                column("n", 1, "int", name.equals("numbered")),
                column("v", 2, "int", false));
        return new Table(
                new TableDefinition(name, "InnoDB", columns, List.of(), List.of(), List.of()),
                RULES.get(name),
                KeyHasher.integer(columns.get(0).integerBits(), false, false));
    }

    private static TableColumn column(String name, int position, String type, boolean id) {
        return new TableColumn(name, position, type, type, null, null, 0, false, null, false, id, false, false, false);
    }
}

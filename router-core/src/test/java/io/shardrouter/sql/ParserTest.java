package io.shardrouter.sql;

import static io.shardrouter.sql.Corpus.lex;
import static io.shardrouter.sql.Corpus.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.Write;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ParserTest {
    @ParameterizedTest
    @MethodSource("io.shardrouter.sql.Corpus#statements")
    void noTableHides(String sql) {
        Tokens tokens = lex(sql);
        Statement statement = Parser.parse(tokens);
        List<Integer> tables = IntStream.range(0, tokens.count())
                .filter(i -> tokens.text(i).matches("`?t\\d`?"))
                .boxed()
                .toList();
        assertThat(Nodes.all(statement, TableName.class)).map(TableName::last).isEqualTo(tables);
        assertThat(List.of(statement.first(), statement.last())).containsExactly(0, tokens.count() - 1);
        assertWellFormed(tokens, statement);
    }

    @ParameterizedTest
    @MethodSource("io.shardrouter.sql.Corpus#ofClients")
    void readsWhatClientsSend(String sql) {
        Statement statement = parse(sql);
        assertThat(statement).isNotInstanceOf(Command.Unsupported.class);
        assertWellFormed(lex(sql), statement);
    }

    /** Children lie in order within their parent, and the walk reaches every query block and marker. */
    static void assertWellFormed(Tokens tokens, Statement statement) {
        Set<Integer> reached = new HashSet<>();
        Nodes.walk(statement, node -> {
            int next = node.first();
            for (Node child : node.children()) {
                if (!(child instanceof Query.Into)) {
                    assertThat(child.first())
                            .as("%s in %s", child, tokens.sql())
                            .isBetween(next, child.last());
                    next = child.last() + 1;
                }
            }
            assertThat(next - 1).as(tokens.sql()).isLessThanOrEqualTo(node.last());
            if (node instanceof QueryBody.Select || node instanceof Expr.Marker) {
                reached.add(node.first());
            }
            return true;
        });
        boolean unparsed =
                statement instanceof Command.Unsupported || (statement instanceof Ddl ddl && ddl.name() != null);
        boolean takesMarkers = statement instanceof Query || statement instanceof Write;
        for (int i = 0; i < tokens.count() && !unparsed; i++) {
            if (tokens.is(i, "SELECT") || (takesMarkers && tokens.kind(i) == TokenKind.MARKER)) {
                assertThat(reached).as(tokens.sql()).contains(i);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            SELECT a FROM                                     | at its end
            SELECT a, FROM t                                  | near 'FROM t' at line 1
            SELECT 1; SELECT 2                                | near '; SELECT 2'
            SELECT 'a                                         | near ''a'
            SELECT 1 FROM t LEFT JOIN u                       | at its end
            SELECT 1 FROM (SELECT 1)                          | at its end
            SELECT (SELECT 1 INTO @a)                         | near 'INTO @a)'
            SELECT 1 INTO @a UNION SELECT 2                   | near 'UNION
            SELECT 1 LIMIT 1 UNION SELECT 2                   | near 'UNION
            SELECT RANK() FROM t                              | near 't'
            CREATE TABLE t (a INT CHECK (a IN (TABLE u)))     | near 'TABLE u
            DROP TABLE t; DROP TABLE u                        | near '; DROP
            ALTER TABLE t ADD a INT; DO 1                     | near '; DO 1'
            CREATE PROCEDURE p() BEGIN DO 1; END; DO 2        | near '; DO 2'
            CREATE EVENT e ON SCHEDULE AT (SELECT 1) DO DO 1  | near 'SELECT 1
            """)
    void refusesAndNamesThePlace(String sql, String place) {
        assertThatThrownBy(() -> parse(sql)).isInstanceOf(Refusal.class).hasMessageContaining(place);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            SELECT 1            | OR a = 1         | ¤¤
            SELECT 1            | AND a            | ¤¤
            SELECT 1            | + a * 2 - 1      | ¤¤
            SELECT 1            | UNION SELECT 1   | ¤¤
            SELECT 1 IN (1      | , -2             | )
            INSERT t VALUES (1) | , (2)            | ¤¤
            """)
    void longChainsStayFlat(String start, String link, String end) {
        Statement statement = parse(start + (" " + link).repeat(20_000) + end);
        assertThat(Nodes.all(statement, Expr.Literal.class)).hasSizeGreaterThan(link.equals("AND a") ? 0 : 20_000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            SELECT          | (                | 1        | )
            SELECT          | NOT              | 1        | ¤¤
            SELECT          | -                | 1        | ¤¤
            SELECT          | ABS(             | 1        | )
            SELECT          | 1 =              | 1        | ¤¤
            SELECT          | 1 BETWEEN 1 AND  | 1        | ¤¤
            SELECT          | 1 IN (           | 1        | )
            SELECT          | @a :=            | 1        | ¤¤
            SELECT          | (SELECT          | 1        | )
            SELECT          | INTERVAL 1 DAY + | 1        | ¤¤
            SELECT          | 1 + INTERVAL     | 1        | DAY
            SELECT          | ¤¤               | 1        | IS NULL
            SELECT          | ¤¤               | 'a'      | COLLATE x
            SELECT 1 FROM   | t JOIN           | t        | ¤¤
            SELECT 1 FROM t | ¤¤               | ¤¤       | JOIN t ON 1
            SELECT 1 FROM   | (t,              | t        | )
            ¤¤              | (                | SELECT 1 | )
            ¤¤              | WITH x AS (      | SELECT 1 | ) SELECT 1
            """)
    void depthIsLimited(String start, String open, String middle, String close) {
        Function<Integer, String> nested =
                depth -> start + (" " + open).repeat(depth) + " " + middle + (" " + close).repeat(depth);
        assertThat(parse(nested.apply(60))).isInstanceOf(Query.class);
        assertThatThrownBy(() -> parse(nested.apply(20_000)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("levels deep");
    }

    @Test
    void tokensAreLimited() {
        assertThatThrownBy(() -> parse("DO 1" + ",1".repeat(Lexer.MAX_TOKENS / 2)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("tokens");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            sum(a)           | Aggregate
            sum(a) OVER ()   | WindowCall
            sum (a)          | StoredCall
            `sum`(a)         | StoredCall
            db.concat(a)     | StoredCall
            `concat` (a)     | Call
            current_date     | Call
            a IN ((TABLE t)) | InQuery
            a IN ((TABLE t), 1) | InList
            """)
    void tellsKindsOfExpressionsApart(String expr, String kind) {
        assertThat(((Command.Do) parse("DO " + expr))
                        .expressions()
                        .get(0)
                        .getClass()
                        .getSimpleName())
                .isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            COMMIT AND NO CHAIN RELEASE          | commit=true, chain=false, release=true
            ROLLBACK TO savepoint                | action=ROLLBACK_TO, name=Name[token=2, text=savepoint]
            START TRANSACTION READ WRITE         | readOnly=false, consistentSnapshot=false
            SET TRANSACTION READ ONLY            | scope=null, isolation=null, readOnly=true
            SET GLOBAL a = 1, B = 2              | scope=GLOBAL, prefixed=false, name=b
            SET GLOBAL a = 1, @@b = 2            | scope=null, prefixed=true, name=b
            SET @@Persist_Only.a.b = 1           | scope=PERSIST_ONLY, prefixed=true, name=a.b
            SET NAMES DEFAULT                    | charset=-1, collation=-1
            SET PASSWORD = 'x'                   | kind=ACCOUNT, words=SET PASSWORD
            DROP SCHEMA x                        | kind=DATABASE
            XA START 'x'                         | kind=XA
            CREATE FUNCTION f RETURNS INT SONAME 'x' | kind=ADMINISTRATION
            KILL QUERY 5                         | queryOnly=true
            SHOW FULL FIELDS IN t FROM d LIKE 'a' | kind=COLUMNS, full=true, global=false, schema=Name[token=6, text=d]
            SELECT 1 INTO DUMPFILE 'f'           | file=true
            ALTER TABLE t ADD UNIQUE KEY (a, b), DROP c | words=[ADD, UNIQUE, KEY]], Action[first=12, last=13, words=[DROP, C]]
            """)
    void readsDetails(String sql, String expected) {
        assertThat(parse(sql).toString()).contains(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            CREATE TABLE t (engine INT, connection TEXT) ENGINE 'a' DATA DIRECTORY = 'b' CONNECTION 'c' | ENGINE=a DATA_DIRECTORY=b CONNECTION=c
            CREATE TABLE t (a INT) PARTITION BY HASH (engine) (PARTITION engine INDEX DIRECTORY 'a')    | INDEX_DIRECTORY=a
            ALTER TABLE t ADD engine TEXT, CHANGE a tablespace TEXT, COMMENT 'x' TABLESPACE `a`         | TABLESPACE=a
            ALTER TABLE t ADD PARTITION (PARTITION p VALUES IN (1) DATA DIRECTORY 'a')                  | DATA_DIRECTORY=a
            ALTER TABLE t DROP a PARTITION BY KEY (b) (PARTITION p STORAGE ENGINE = a)                  | ENGINE=a
            CREATE DEFINER = 'a'@'%' VIEW v AS SELECT 1                                                 | DEFINER=a
            """)
    void findsOptionsThatReachOutside(String sql, String expected) {
        Tokens tokens = lex(sql);
        assertThat(((Ddl) Parser.parse(tokens)).options())
                .map(option -> option.kind() + "=" + tokens.name(option.value()))
                .containsExactly(expected.split(" ", -1));
    }

    @Test
    void treesThatDependOnALiteralAreNotCacheable() {
        Predicate<String> cacheable = sql -> Parser.isCacheable(parse(sql), lex(sql));
        assertThat(cacheable).accepts("SELECT a AS 'x', 'y' 'z'").rejects("SELECT 1 FROM (SELECT a 'x') d");
    }
}

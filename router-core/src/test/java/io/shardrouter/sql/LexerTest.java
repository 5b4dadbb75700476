package io.shardrouter.sql;

import static io.shardrouter.sql.Corpus.lex;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.sql.ast.Command;
import java.util.HexFormat;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LexerTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '¤', textBlock = """
            1 1. .5 1e3 1.e-3 1a 1e 0x1F 0x1G 0X1 0b1 0b2 => INTEGER DECIMAL DECIMAL FLOAT FLOAT NAME NAME HEX NAME NAME BIT NAME
            t.1e3 select.from => NAME SYMBOL NAME NAME SYMBOL NAME
            `t`.5 => NAME DECIMAL
            1--1 -- 1 => INTEGER SYMBOL SYMBOL INTEGER
            <=> ->> := @@x @x.y @'a b' ? => SYMBOL SYMBOL SYMBOL SYMBOL WORD USER_VARIABLE USER_VARIABLE MARKER
            N'a' _latin1'a' _other 'a' => INTRODUCER STRING INTRODUCER STRING WORD STRING
            count( count ( abs ( => WORD SYMBOL NAME SYMBOL WORD SYMBOL
            /*!80400 a*/ /*!80401 b /* c */ d */ /*!1 */ /*!080400 e */ => WORD INTEGER WORD
            a;; => WORD
            a 'b => WORD INVALID
            a /* b => WORD INVALID
            a /*! b => WORD WORD INVALID
            x'1' => INVALID
            $$ a $$ => INVALID
            a\u00A0b => WORD INVALID
            """)
    void cutsWhereMysqlDoes(String sql, String kinds) {
        Tokens tokens = lex(sql);
        assertThat(IntStream.range(0, tokens.count())
                        .mapToObj(i -> tokens.kind(i).name())
                        .collect(Collectors.joining(" ")))
                .isEqualTo(kinds);
    }

    @Test
    void followsTheSqlMode() {
        String sql = "\"a\" 'b\\' , 'c' -- '";
        assertThat(Corpus.texts(lex(sql))).containsExactly("\"a\"", "'b\\' , '", "c", "' -- '");
        Tokens other = Lexer.lex(sql, SqlMode.of("ansi,NO_BACKSLASH_ESCAPES", 80400));
        assertThat(Corpus.texts(other)).containsExactly("\"a\"", "'b\\'", ",", "'c'");
        assertThat(other.kind(0)).isEqualTo(TokenKind.NAME);
        assertThat(Lexer.lex("count (", SqlMode.of("IGNORE_SPACE", 80400)).kind(0))
                .isEqualTo(TokenKind.WORD);
        assertThat(SqlMode.versionNumber("8.4.2-log")).isEqualTo(80402);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            SELECT 1, 'a', 0x1, 1.5 | SELECT/* c */22 ,"b",X'00', .1; | true
            SELECT 1 + 2            | SELECT 1 /*!80000 + 3 */        | true
            SELECT 1                | SELECT 1.0                      | false
            SELECT 1                | SELECT '1'                      | false
            SELECT 1                | SELECT ?                        | false
            SELECT a b              | SELECT ab                       | false
            SELECT a                | SELECT A                        | false
            SELECT @a               | SELECT @b                       | false
            SELECT a AS 'x'         | SELECT a AS 'y'                 | false
            SELECT sum(a)           | SELECT sum (a)                  | false
            """)
    void fingerprintsIgnoreOnlyLiteralsSpacingAndComments(String one, String other, boolean same) {
        assertThat(Set.of(lex(one).fingerprint()).contains(lex(other).fingerprint()))
                .isEqualTo(same);
    }

    @Test
    void fingerprintsCoverTheModeAndHoldNoLiterals() {
        assertThat(lex("a || b").fingerprint())
                .isNotEqualTo(Lexer.lex("a || b", SqlMode.of("PIPES_AS_CONCAT", 80400))
                        .fingerprint());
        Fingerprint large = lex("SELECT '" + "x".repeat(100_000) + "'").fingerprint();
        assertThat(large.weight()).isLessThan(50);
        assertThat(large).hasToString("SELECT ?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '¤', textBlock = """
            007                  | Int[value=7]
            -(+5)                | Int[value=-5]
            -9223372036854775808 | Int[value=-9223372036854775808]
            9223372036854775808  | Decimal[value=9223372036854775808]
            1.50                 | Decimal[value=1.50]
            -1e2                 | Approximate[value=-100.0]
            TRUE                 | Int[value=1]
            -NULL                | Null[]
            'a''b\\\\\\%\\q' "c" | Text[value=a'b\\\\%qc]
            _utf8mb4'a'          | Text[value=a]
            _latin1'é'           | Unknown[]
            _utf16'ab'           | Unknown[]
            -'1'                 | Unknown[]
            DATE '2020-01-01'    | Unknown[]
            {d '2020-01-01'}     | Unknown[]
            1 + 1                | Unknown[]
            0xABC                | 0abc
            b'100000001'         | 0101
            _binary'a'           | 61
            """)
    void readsValues(String literal, String expected) {
        Tokens tokens = lex("DO " + literal);
        Value value =
                tokens.value(((Command.Do) Parser.parse(tokens)).expressions().get(0), Parameters.NONE);
        assertThat(value instanceof Value.Bytes bytes ? HexFormat.of().formatHex(bytes.value()) : value.toString())
                .isEqualTo(expected);
    }

    @Test
    void keepsCommentsAndHints() {
        Tokens tokens = lex("/* a */ SELECT /*+ b */ 1 /*!99999 c */ # d");
        assertThat(tokens.comments()).containsExactly("/* a */", "# d");
        assertThat(tokens.optimizerHints()).containsExactly("/*+ b */");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT ';' /* ; */, `;`",
                "BEGIN",
                "CREATE TABLE x (begin INT, event INT)",
                "ALTER EVENT e DISABLE",
                "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.begin = IF(1, 2, CASE WHEN 1 THEN begin END)",
                "CREATE FUNCTION f() RETURNS INT RETURN REPEAT('a', 2)",
                "CREATE PROCEDURE p() BEGIN END",
                "CREATE PROCEDURE p() BEGIN SELECT begin, end FROM t; DROP TABLE IF EXISTS x; DO IF(1, 2, 3); END",
                "CREATE DEFINER = a@b PROCEDURE p() l: LOOP IF (1) THEN LEAVE l; ELSEIF 2 THEN BEGIN DO 1; END; ELSE DO 2; END IF; END LOOP l",
                "CREATE PROCEDURE p() CASE CASE 1 WHEN 1 THEN IF(1, 2, 3) END WHEN 1 THEN DO 1; WHEN 2 THEN IF 1 THEN DO 2; END IF; END CASE",
                "CREATE PROCEDURE p() BEGIN DECLARE EXIT HANDLER FOR NOT FOUND, SQLSTATE VALUE '23000' BEGIN DO 1; END; REPEAT DO 1; UNTIL 1 END REPEAT; END",
                "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO WHILE 0 DO BEGIN DO 1; END; END WHILE"
            })
    void splitsAfterAWholeStatement(String statement) {
        assertThat(Lexer.split(statement + "; DO 1;\n" + statement + " ;; ", SqlMode.DEFAULT))
                .containsExactly(statement, "DO 1", statement);
    }

    @Test
    void keepsEmptyStatementsForMysqlToReject() {
        assertThat(Lexer.split("DO 1;; DO 2", SqlMode.DEFAULT)).containsExactly("DO 1", "", "DO 2");
        assertThat(Lexer.split(";", SqlMode.DEFAULT)).containsExactly("");
    }
}

package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.Write;
import io.shardrouter.testing.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks the lexer and parser against a real server. */
class MysqlAgreementTest {
    private static final int SYNTAX_ERROR = 1064;
    private static final List<String> INFIX = List.of(
            "OR",
            "||",
            "XOR",
            "AND",
            "&&",
            "=",
            "<=>",
            "<",
            "!=",
            "|",
            "&",
            "<<",
            "+",
            "-",
            "*",
            "/",
            "DIV",
            "%",
            "^",
            "LIKE",
            "NOT LIKE",
            "REGEXP",
            "SOUNDS LIKE",
            "BETWEEN b AND",
            "NOT BETWEEN a + b AND");
    private static final List<String> PREFIX = List.of("NOT", "!", "-", "~", "BINARY", "INTERVAL a DAY +", "@v :=");
    private static final List<String> POSTFIX =
            List.of("IS NULL", "IS NOT TRUE", "IN (a, b)", "COLLATE utf8mb4_bin", "+ INTERVAL b DAY", "MEMBER OF (j)");

    private static final int PRINTED_QUERY = 1003;

    private static TestDatabase database;
    private static Connection mysql;
    private static int version;

    @BeforeAll
    static void createTables() throws SQLException {
        database = TestDatabase.create();
        mysql = database.oracle();
        version = SqlMode.versionNumber(mysql.getMetaData().getDatabaseProductVersion());
        for (int t = 1; t <= 5; t++) {
            run("CREATE TABLE t%d (a INT, b INT, c VARCHAR(9), j JSON) CHARSET utf8mb4".formatted(t));
            run("INSERT INTO t%d (a) VALUES (%d), (%d)".formatted(t, t % 3, 3 + t % 2));
        }
    }

    @AfterAll
    static void dropTables() {
        database.close();
    }

    @Test
    void theCorpusIsValid() throws SQLException {
        SoftAssertions softly = new SoftAssertions();
        for (String sql : Stream.concat(Corpus.statements().stream(), Corpus.ofClients().stream())
                .toList()) {
            softly.assertThat(prepare(sql)).as(sql).isNotEqualTo(SYNTAX_ERROR);
        }
        softly.assertAll();
    }

    @Test
    void whatMysqlPreparesIsParsed() throws SQLException {
        List<String> statements = Corpus.statements().stream()
                .filter(sql -> Corpus.parse(sql) instanceof Query || Corpus.parse(sql) instanceof Write)
                .toList();
        Random random = new Random(3);
        SoftAssertions softly = new SoftAssertions();
        for (int i = 0; i < Integer.getInteger("mutations", 3000); i++) {
            String sql = Corpus.mutated(statements, random);
            int error = prepare(sql);
            if (error == 0) {
                softly.assertThat(parses(sql, SqlMode.of("", version))).as(sql).isTrue();
            }
        }
        softly.assertAll();
    }

    /** MySQL prints an expression with all its parentheses; putting in ours must not change what it prints. */
    @ParameterizedTest
    @ValueSource(strings = {"", "PIPES_AS_CONCAT,HIGH_NOT_PRECEDENCE"})
    void operatorsBindAlike(String sqlMode) throws SQLException {
        SqlMode mode = SqlMode.of(sqlMode, version);
        Random random = new Random(4);
        SoftAssertions softly = new SoftAssertions();
        run("SET sql_mode = '" + sqlMode + "'");
        for (int i = 0; i < Integer.getInteger("mutations", 600); i++) {
            StringBuilder expr = new StringBuilder(operand(random));
            for (int n = 1 + random.nextInt(3); n > 0; n--) {
                expr.append(' ').append(pick(INFIX, random)).append(' ').append(operand(random));
            }
            String sql = "SELECT " + expr + " AS x FROM t1";
            String printed = printed(sql);
            boolean valid = !printed.equals("error " + SYNTAX_ERROR);
            softly.assertThat(parses(sql, mode)).as(sql).isEqualTo(valid);
            if (valid && parses(sql, mode)) {
                String explicit = parenthesized(Lexer.lex(sql, mode));
                softly.assertThat(printed(explicit))
                        .as("%s as %s", sql, explicit)
                        .isEqualTo(printed);
            }
        }
        run("SET sql_mode = DEFAULT");
        softly.assertAll();
    }

    @Test
    @Tag("soak")
    void joinsNestAlike() throws SQLException {
        List<String> joins = List.of(",", "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "NATURAL JOIN", "STRAIGHT_JOIN");
        Random random = new Random(5);
        SoftAssertions softly = new SoftAssertions();
        for (int i = 0; i < 500; i++) {
            StringBuilder sql = new StringBuilder("SELECT COUNT(*) FROM t1");
            for (int t = 2; t <= 4; t++) {
                sql.append(' ').append(pick(joins, random)).append(" t").append(t);
                for (int n = random.nextInt(5) / 2; n > 0; n--) {
                    sql.append(" ON t%d.a <= t%d.a".formatted(t, 1 + random.nextInt(t - 1)));
                }
            }
            String printed = printed(sql.toString());
            boolean parses = parses(sql.toString(), SqlMode.DEFAULT);
            softly.assertThat(parses).as(sql.toString()).isEqualTo(!printed.equals("error " + SYNTAX_ERROR));
            if (parses) {
                String explicit = parenthesized(Corpus.lex(sql.toString()));
                softly.assertThat(printed(explicit))
                        .as("%s as %s", sql, explicit)
                        .isEqualTo(printed);
            }
        }
        softly.assertAll();
    }

    @Test
    void labelsAreAlike() throws SQLException {
        List<String> items = new ArrayList<>(List.of(
                "A",
                "t1.`a`",
                "(a)",
                "+a",
                "-a",
                "1",
                "(1)",
                "+1",
                "-1",
                "- 1",
                "01.50",
                "1e3",
                "null",
                "(null)",
                "true",
                "(true)",
                "'it''s'",
                "('a')",
                "' a '",
                "'a' 'b'",
                "''",
                "_latin1'a'",
                "N'a'",
                "n'a' 'b'",
                "0x41",
                "(0x41)",
                "b'1'",
                "_binary 0x41",
                "date '2020-01-01'",
                "{d '2020-01-01'}",
                "{fn a}",
                "'a\\nb'",
                "'\\ta'",
                "'a\\0b'",
                "concat('é😀', a)",
                "'é😀'",
                "a  +\n1",
                "(a + 1)",
                "a /* c */ + 1",
                "/* c */ a + 1 /* d */",
                "a -- c\n + 1",
                "a /*!80000 + 1 */ + 2",
                "a /*!99999 + 1 */ + 2",
                "a + /*!80000 1 */",
                "a/*!+1*/",
                "@v",
                "(@v)",
                "@@sql_mode",
                "count(*)",
                "(select 1)",
                "'a' collate utf8mb4_bin"));
        for (int length : new int[] {63, 84, 85, 127, 128, 250, 254, 255, 256, 300}) {
            for (String letter : List.of("x", "é", "€")) {
                items.add("'" + letter.repeat(length) + "'");
                items.add("hex('" + letter.repeat(length) + "')");
            }
        }
        SoftAssertions softly = new SoftAssertions();
        for (String item : items) {
            Tokens tokens = Corpus.lex("SELECT " + item + " FROM t1");
            Expr expr = Nodes.all(Parser.parse(tokens), QueryBody.SelectItem.class)
                    .get(0)
                    .expr();
            softly.assertThat(tokens.label(expr)).as(item).isEqualTo(label(tokens.sql()));
            softly.assertThat(label(tokens.splicer().render()))
                    .as("spliced " + item)
                    .isEqualTo(label(tokens.sql()));
        }
        softly.assertAll();
    }

    @Test
    void functionsAreBuiltInAlike() throws SQLException {
        Set<String> ofOtherVersions = Set.of(
                "FROM_VECTOR",
                "STRING_TO_VECTOR",
                "TO_VECTOR",
                "VECTOR_DIM",
                "VECTOR_TO_STRING",
                "WAIT_UNTIL_SQL_THREAD_AFTER_GTIDS",
                "MD5",
                "SHA",
                "SHA1",
                "LOG");
        Set<String> names = new TreeSet<>(Functions.NATIVE);
        names.addAll(Functions.KEYWORDS);
        names.addAll(List.of(
                "SUM", "AVG", "ST_COLLECT", "JSON_ARRAYAGG", "JSON_OBJECTAGG", "STDDEV_SAMP", "BIT_OR", "RANK"));
        names.addAll(documentedFunctions());
        names.removeAll(ofOtherVersions);
        SoftAssertions softly = new SoftAssertions();
        for (String name : names) {
            for (String call : List.of(name + "(a)", name + " (a)", "`" + name + "`(a)")) {
                String sql = "SELECT " + call + " FROM t1";
                int error = prepare(sql);
                if (error != SYNTAX_ERROR) {
                    boolean stored =
                            !Nodes.all(Corpus.parse(sql), Expr.StoredCall.class).isEmpty();
                    softly.assertThat(stored).as(call).isEqualTo(error == 1305 || error == 1630);
                }
            }
        }
        softly.assertAll();
    }

    private static List<String> documentedFunctions() throws SQLException {
        List<String> names = new ArrayList<>();
        try (var statement = mysql.createStatement();
                ResultSet rows = statement.executeQuery("""
                        SELECT UPPER(topic.name) FROM mysql.help_topic topic JOIN mysql.help_category category USING (help_category_id)
                        WHERE category.name LIKE '%Functions%' AND category.name <> 'Internal Functions'
                          AND topic.name REGEXP '^[A-Za-z0-9_]+$'""")) {
            while (rows.next()) {
                names.add(rows.getString(1));
            }
        }
        return names;
    }

    private static String operand(Random random) {
        return (random.nextInt(4) == 0 ? pick(PREFIX, random) + " " : "")
                + pick(List.of("a", "b", "c"), random)
                + (random.nextInt(5) == 0 ? " " + pick(POSTFIX, random) : "");
    }

    private static String pick(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static String parenthesized(Tokens tokens) {
        Splicer splicer = tokens.splicer();
        Nodes.walk(Parser.parse(tokens), node -> {
            boolean operator = node instanceof Expr
                    && !(node instanceof Expr.Interval)
                    && !node.children().isEmpty();
            if (operator || node instanceof TableRef.Join) {
                splicer.insertBefore(node.first(), "(").insertAfter(node.last(), ")");
            }
            return true;
        });
        return splicer.render();
    }

    private static boolean parses(String sql, SqlMode mode) {
        try {
            Parser.parse(Lexer.lex(sql, mode));
            return true;
        } catch (Refusal refusal) {
            return false;
        }
    }

    private static String printed(String sql) {
        try (var statement = mysql.createStatement()) {
            statement.execute("EXPLAIN " + sql);
            try (ResultSet warnings = statement.executeQuery("SHOW WARNINGS")) {
                String printed = "";
                while (warnings.next()) {
                    printed = warnings.getInt("Code") == PRINTED_QUERY ? warnings.getString("Message") : printed;
                }
                return printed;
            }
        } catch (SQLException e) {
            return "error " + e.getErrorCode();
        }
    }

    private static String label(String sql) throws SQLException {
        try (var statement = mysql.createStatement()) {
            statement.setEscapeProcessing(false);
            try (ResultSet rows = statement.executeQuery(sql)) {
                // The driver reports an empty label as none.
                return Objects.requireNonNullElse(rows.getMetaData().getColumnLabel(1), "");
            }
        }
    }

    /** MySQL's error code, or 0. Nothing is executed. */
    private static int prepare(String sql) throws SQLException {
        try (PreparedStatement set = mysql.prepareStatement("SET @sql = ?")) {
            set.setString(1, sql);
            set.execute();
        }
        try {
            run("PREPARE probe FROM @sql");
            return 0;
        } catch (SQLException e) {
            return e.getErrorCode();
        }
    }

    private static void run(String sql) throws SQLException {
        try (var statement = mysql.createStatement()) {
            statement.execute(sql);
        }
    }
}

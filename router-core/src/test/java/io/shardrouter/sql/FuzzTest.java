package io.shardrouter.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Whatever the text, only a refusal may come out, and splicing keeps the tokens. */
class FuzzTest {
    private static final List<String> FRAGMENTS = List.of(
            "'",
            "\"",
            "`",
            "\\",
            "/*",
            "*/",
            "/*!",
            "/*!80000",
            "/*!99999",
            "/*+",
            "--",
            "-- ",
            "#",
            "\n",
            " ",
            " ",
            ".",
            "@",
            "0x",
            "1",
            "e",
            "x",
            "b",
            "N",
            "_binary",
            "?",
            ";",
            "(",
            ")",
            "-",
            "*",
            "/",
            "<",
            "=",
            ">",
            "\0",
            "é",
            "\uD83D",
            "$",
            "a",
            "SELECT ",
            ",");
    private static final List<SqlMode> MODES =
            List.of(SqlMode.DEFAULT, SqlMode.of("ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE", 80030));

    @Test
    void mutatedStatements() {
        Random random = new Random(1);
        List<String> statements = Corpus.statements();
        int parsed = 0;
        for (int i = 0; i < 20_000; i++) {
            parsed += check(Corpus.mutated(statements, random), MODES.get(i % 2), random) ? 1 : 0;
        }
        assertThat(parsed).isGreaterThan(1000);
    }

    @Test
    void randomText() {
        Random random = new Random(2);
        int parsed = 0;
        for (int i = 0; i < 50_000; i++) {
            StringBuilder sql = new StringBuilder("SELECT ");
            for (int n = random.nextInt(10); n > 0; n--) {
                sql.append(FRAGMENTS.get(random.nextInt(FRAGMENTS.size())));
            }
            parsed += check(sql.toString(), MODES.get(i % 2), random) ? 1 : 0;
        }
        assertThat(parsed).isGreaterThan(1000);
    }

    private static boolean check(String sql, SqlMode mode, Random random) {
        Tokens tokens = Lexer.lex(sql, mode);
        assertThat(Lexer.split(sql, mode)).isNotEmpty();
        Statement statement;
        try {
            statement = Parser.parse(tokens);
        } catch (Refusal refusal) {
            return false;
        }
        ParserTest.assertWellFormed(tokens, statement);
        for (Expr expr : Nodes.all(statement, Expr.class)) {
            assertThat(tokens.value(expr, Parameters.NONE)).isNotNull();
            assertThat(tokens.label(expr)).isNotNull();
        }
        if (statement instanceof Query || statement instanceof Write) {
            Tokens rendered = Lexer.lex(tokens.splicer().render(), mode);
            assertThat(Corpus.texts(rendered)).as(sql).isEqualTo(Corpus.texts(tokens));
            assertThat(rendered.fingerprint()).as(sql).isEqualTo(tokens.fingerprint());
            List<Node> nodes = Nodes.all(statement, Node.class);
            Node node = nodes.get(random.nextInt(nodes.size()));
            String spliced = tokens.splicer().replace(node, tokens.text(node)).render();
            assertThat(Corpus.texts(Lexer.lex(spliced, mode))).as(sql).isEqualTo(Corpus.texts(tokens));
        }
        return true;
    }
}

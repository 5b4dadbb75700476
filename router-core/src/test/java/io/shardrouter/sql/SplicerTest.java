package io.shardrouter.sql;

import static io.shardrouter.sql.Corpus.lex;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SplicerTest {
    @Test
    void keepsTheTextBetweenEdits() {
        Splicer splicer = lex("/* trace */ SELECT /*+ h */ a FROM  t -- x\n WHERE b; -- end")
                .splicer();
        splicer.insertAfter(5, " LIMIT 1")
                .replace(3, 3, "`s`.`t`")
                .insertAfter(3, "AS t")
                .insertBefore(1, "1, ");
        assertThat(splicer.render())
                .isEqualTo("/* trace */ SELECT /*+ h */ 1, a FROM  `s`.`t` AS t -- x\n WHERE b LIMIT 1");
        assertThat(splicer.render(2, 3)).isEqualTo("FROM  `s`.`t` AS t");
    }

    @Test
    void outerAndLaterReplacementsWin() {
        Splicer splicer = lex("a + b + c").splicer();
        splicer.replace(2, 2, "inner")
                .replace(0, 2, "early")
                .replace(0, 2, "late")
                .insertBefore(0, "(")
                .insertAfter(2, ")");
        assertThat(splicer.render()).isEqualTo("(late) + c");
        assertThat(splicer.render(2, 4)).isEqualTo("inner) + c");
    }

    @Test
    void rangesMayCutVersionComments() {
        Tokens tokens = lex("a/*!80000b c*/d /*!99999 e */f");
        assertThat(tokens.splicer().render(0, 1)).isEqualTo("a b");
        assertThat(tokens.splicer().render(2, 4)).isEqualTo("c d f");
    }

    @Test
    void inlinedValuesStayTokensOfTheirOwn() {
        List<String> literals = List.of("-1", "'x'", "'y'", "2");
        Parameters parameters = new Parameters() {
            @Override
            public int count() {
                return literals.size();
            }

            @Override
            public Value value(int index) {
                return Value.UNKNOWN;
            }

            @Override
            public String literal(int index, boolean backslashEscapes) {
                return literals.get(index);
            }
        };
        Splicer splicer = lex("SELECT 1-?, '?' LIKE?, x=? LIMIT?").splicer().inline(parameters);
        assertThat(splicer.render()).isEqualTo("SELECT 1-(-1), '?' LIKE 'x', x='y' LIMIT 2");
        assertThat(splicer.render(9, 11)).isEqualTo("x='y'");
    }
}

package io.shardrouter.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;

class FigureTest {

    @Test
    void isTheMedianWithTheLowestAndHighestRound() {
        assertThat(Figure.of("g", "n", "ms", List.of(9.0, 1.0, 2.0), ""))
                .isEqualTo(new Figure("g", "n", "ms", 2, 1, 9, ""));
        assertThat(Figure.of("g", "n", "ms", List.of(9.0, 1.0, 2.0, 4.0), "").value())
                .isEqualTo(3);
    }

    @Test
    void dividesRoundByRound() {
        assertThat(Figure.ratio("g", "n", List.of(2.0, 30.0, 8.0), List.of(1.0, 10.0, 16.0), ""))
                .isEqualTo(new Figure("g", "n", "×", 2, 0.5, 3, ""));
    }

    @Test
    void refusesRoundsThatGiveNoNumber() {
        assertThatIllegalArgumentException().isThrownBy(() -> Figure.of("g", "n", "ms", List.of(), ""));
        assertThatIllegalArgumentException().isThrownBy(() -> Figure.ratio("g", "n", List.of(1.0), List.of(0.0), ""));
        assertThatIllegalArgumentException().isThrownBy(() -> Figure.ratio("g", "n", List.of(1.0), List.of(), ""));
    }

    @Test
    void isWrittenAsARowAndAsABar() {
        List<Figure> figures = List.of(new Figure("a|b", "x < y & z", "ms", 1.2345, 0.5, 12_345.6, "under 2"));
        assertThat(FigureTable.markdown("title", figures))
                .endsWith("| a\\|b | x < y & z | 1.23 ms | 0.5 to 12,346 | under 2 |\n");
        assertThat(FigureChart.svg("title", figures)).contains(">x &lt; y &amp; z<", ">1.23 ms<");
    }

    @Test
    void eachBenchmarkHasANameOfItsOwn() {
        assertThat(Suite.all().stream().map(Benchmark::name))
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("[a-z0-9-]+"));
    }
}

package io.shardrouter.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class GtidSetTest {
    private static final List<String> SOURCES =
            List.of("bbbbbbbb-0000-0000-0000-000000000001", "aaaaaaaa-0000-0000-0000-000000000002");

    @Test
    void addsOneTransactionAsAUnionDoes() {
        Random random = new Random(3);
        for (int run = 0; run < 200; run++) {
            GtidSet set = GtidSet.EMPTY;
            for (int step = 1; step < 12; step++) {
                String source = SOURCES.get(random.nextInt(1 + run % 2));
                int number = random.nextInt(4) == 0 ? 1 + random.nextInt(12) : step;
                GtidSet expected = set.union(GtidSet.parse(source + ":" + number));
                set = set.with(source, number);
                assertThat(set).isEqualTo(expected).hasToString(expected.toString());
            }
        }
    }

    @Test
    void subtractsAsSetsDo() {
        Random random = new Random(4);
        for (int run = 0; run < 500; run++) {
            GtidSet one = GtidSet.EMPTY;
            GtidSet other = GtidSet.EMPTY;
            GtidSet expected = GtidSet.EMPTY;
            for (String source : SOURCES) {
                for (int number = 1; number < 12; number++) {
                    boolean inOne = random.nextBoolean();
                    boolean inOther = random.nextBoolean();
                    one = inOne ? one.with(source, number) : one;
                    other = inOther ? other.with(source, number) : other;
                    expected = inOne && !inOther ? expected.with(source, number) : expected;
                }
            }
            assertThat(one.minus(other)).isEqualTo(expected);
        }
    }
}

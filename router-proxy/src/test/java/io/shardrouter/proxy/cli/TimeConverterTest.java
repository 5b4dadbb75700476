package io.shardrouter.proxy.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeConverterTest {
    private final TimeConverter times =
            new TimeConverter(Clock.fixed(Instant.parse("2030-01-31T15:00:00Z"), ZoneId.of("Europe/Paris")));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2030-01-31 14:05              | 2030-01-31T13:05:00Z
            2030-01-31T14:05:30.123456    | 2030-01-31T13:05:30.123456Z
            2030-01-31T14:05:30Z          | 2030-01-31T14:05:30Z
            2030-01-31 14:05:30 utc       | 2030-01-31T14:05:30Z
            2030-01-31 14:05:30+05:30     | 2030-01-31T08:35:30Z
            2030-01-31 14:05:30 -0800     | 2030-01-31T22:05:30Z
            2030-01-31                    | 2030-01-30T23:00:00Z
            9:05                          | 2030-01-31T08:05:00Z
            9:05 America/New_York         | 2030-01-31T14:05:00Z
            2030/1/31 2:05 pm             | 2030-01-31T13:05:00Z
            12:05:30AM UTC                | 2030-01-31T00:05:30Z
            yesterday 23:50               | 2030-01-30T22:50:00Z
            @1896098730.25                | 2030-01-31T14:05:30.25Z
            Thu Jan 31 14:05:30 UTC 2030  | 2030-01-31T14:05:30Z
            31 Jan 2030 14:05:30 +0100    | 2030-01-31T13:05:30Z
            '#300131  9:05:30'            | 2030-01-31T08:05:30Z
            20300131T140530Z              | 2030-01-31T14:05:30Z
            10 minutes ago                | 2030-01-31T14:50:00Z
            2029-10-28 02:30              | 2029-10-28T00:30:00Z
            """)
    void readsTimesAsPeopleTypeThem(String typed, Instant meant) {
        assertThat(times.convert(typed)).isEqualTo(meant);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "noon",
                "2030-02-30 10:00",
                "25:00",
                "13:00 pm",
                "20300230T100000",
                "10:00 Nowhere",
                "01/02/2030"
            })
    void namesTheFormsForAnyOther(String typed) {
        assertThatThrownBy(() -> times.convert(typed)).hasMessageContaining("Write it as");
    }
}

package io.shardrouter.proxy.cli;

import java.time.Clock;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a time as people and programs write it. One without a zone is this host's, and one without a date is today's. */
final class TimeConverter implements ITypeConverter<Instant> {
    private static final Pattern TIME = Pattern.compile(
            "(?i)(?:(\\d{4}-\\d\\d-\\d\\d)(?:T|\\s+|$))?(?:(\\d\\d?)(:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?)\\s*([+-][\\d:]+|[a-z][\\w/+:-]*)?)?");
    private static final Pattern AGO =
            Pattern.compile("(?i)(\\d{1,6})\\s*(s|sec|second|m|min|minute|h|hour|d|day)s?\\s+ago");

    private final Clock clock;

    TimeConverter() {
        this(Clock.system(ZoneId.systemDefault()));
    }

    TimeConverter(Clock clock) {
        this.clock = clock;
    }

    @Override
    public Instant convert(String typed) {
        String text = typed.strip();
        Matcher ago = AGO.matcher(text);
        Matcher time = TIME.matcher(text);
        try {
            if (ago.matches()) {
                return clock.instant()
                        .minus(
                                Long.parseLong(ago.group(1)),
                                switch (Character.toLowerCase(ago.group(2).charAt(0))) {
                                    case 's' -> ChronoUnit.SECONDS;
                                    case 'm' -> ChronoUnit.MINUTES;
                                    case 'h' -> ChronoUnit.HOURS;
                                    default -> ChronoUnit.DAYS;
                                });
            } else if (!text.isEmpty() && time.matches()) {
                String named = time.group(4);
                ZoneId zone = named == null
                        ? clock.getZone()
                        : ZoneId.of(named.contains("/") ? named : named.toUpperCase(Locale.ROOT));
                LocalDate date =
                        time.group(1) == null ? LocalDate.now(clock.withZone(zone)) : LocalDate.parse(time.group(1));
                LocalTime clockTime = time.group(2) == null
                        ? LocalTime.MIDNIGHT
                        : LocalTime.parse("0".repeat(2 - time.group(2).length())
                                + time.group(2)
                                + time.group(3).replace(',', '.'));
                // When clocks go back, the earlier of the two is before the accident in either case.
                return ZonedDateTime.of(date, clockTime, zone).toInstant();
            }
        } catch (DateTimeException e) {
            // Answered below.
        }
        throw new TypeConversionException(
                "'%s' is no time. Write it as '2030-01-31 14:05:30', '2030-01-31T13:05:30Z', '14:05 Europe/Paris' or '10 minutes ago'."
                        .formatted(Printable.line(typed)));
    }
}

package io.shardrouter.proxy.cli;

import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a time as people and programs write it. One without a zone is this host's, and one without a date is today's. */
final class TimeConverter implements ITypeConverter<Instant> {
    private static final Pattern TIME = Pattern.compile(
            "(?i)(?:(?<date>\\d{4}[-/]\\d\\d?[-/]\\d\\d?|today|yesterday)(?:[T_ ]|$))?"
                    + "(?:(?<time>\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?(?: ?[ap]m\\b)?) ?(?<zone>[+-][\\d:]+|[a-z][\\w/+:-]*)?)?");
    private static final Pattern AGO =
            Pattern.compile("(?i)(\\d{1,6}) ?(s|sec|second|m|min|minute|h|hour|d|day)s? ago");
    private static final Pattern UNIX = Pattern.compile("@?(\\d{10}(?:\\.\\d{1,9})?)");
    private static final DateTimeFormatter DATE = format("uuuu-M-d");
    private static final DateTimeFormatter TWELVE_HOURS = format("hh:mm[:ss]a");

    /** As Java, mail, date and mysqlbinlog print times, and as file names have them. */
    private static final List<DateTimeFormatter> PRINTED = List.of(
            DateTimeFormatter.ISO_ZONED_DATE_TIME,
            DateTimeFormatter.RFC_1123_DATE_TIME,
            format("EEE MMM d HH:mm:ss VV uuuu"),
            format("['#']uuMMdd H:mm:ss"),
            format("uuuuMMdd'T'HHmmss[X]"));

    private final Clock clock;

    TimeConverter() {
        this(Clock.system(ZoneId.systemDefault()));
    }

    TimeConverter(Clock clock) {
        this.clock = clock;
    }

    private static DateTimeFormatter format(String pattern) {
        return DateTimeFormatter.ofPattern(pattern, Locale.US).withResolverStyle(ResolverStyle.STRICT);
    }

    @Override
    public Instant convert(String typed) {
        String text = typed.replaceAll("[\\s\\h]+", " ").strip();
        Matcher ago = AGO.matcher(text);
        Matcher unix = UNIX.matcher(text);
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
            } else if (unix.matches()) {
                return Instant.EPOCH.plus(Duration.parse("PT" + unix.group(1) + "S"));
            } else if (!text.isEmpty() && time.matches()) {
                return written(time);
            }
        } catch (DateTimeException e) {
            // Answered below.
        }
        for (DateTimeFormatter form : PRINTED) {
            try {
                TemporalAccessor read = form.parseBest(text, ZonedDateTime::from, LocalDateTime::from);
                return Instant.from(read instanceof LocalDateTime local ? local.atZone(clock.getZone()) : read);
            } catch (DateTimeException e) {
                // It has another form.
            }
        }
        throw new TypeConversionException(
                "'%s' is no time. Write it as '2030-01-31 14:05:30', '2030-01-31T13:05:30Z', '14:05 Europe/Paris' or '10 minutes ago'."
                        .formatted(Printable.line(typed)));
    }

    private Instant written(Matcher parts) {
        String named = parts.group("zone");
        ZoneId zone = named == null
                ? clock.getZone()
                : ZoneId.of(named.contains("/") ? named : named.toUpperCase(Locale.ROOT));
        String day = Objects.requireNonNullElse(parts.group("date"), "today").toLowerCase(Locale.ROOT);
        LocalDate date = switch (day) {
            case "today" -> LocalDate.now(clock.withZone(zone));
            case "yesterday" -> LocalDate.now(clock.withZone(zone)).minusDays(1);
            default -> LocalDate.parse(day.replace('/', '-'), DATE);
        };
        String time = Objects.requireNonNullElse(parts.group("time"), "00:00")
                .replace(" ", "")
                .replace(',', '.')
                .replaceFirst("^\\d:", "0$0")
                .toUpperCase(Locale.ROOT);
        // When clocks go back, the earlier of the two is before the accident in either case.
        return ZonedDateTime.of(
                        date,
                        LocalTime.parse(time, time.endsWith("M") ? TWELVE_HOURS : DateTimeFormatter.ISO_LOCAL_TIME),
                        zone)
                .toInstant();
    }
}

package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The settings under which a client's {@code ALTER TABLE} would run. Each method wraps statements, so that they run under
 * those settings on a {@link Channel}. After an error the channel keeps them, and must be closed.
 *
 * @param zone a literal
 * @param copies as in {@link Conversion}
 */
record ConversionSession(List<String> modes, String zone, String timestamp, boolean copies) {
    private static final Set<String> ABOUT_ZERO_DATES = Set.of("NO_ZERO_DATE", "NO_ZERO_IN_DATE");

    /** One stands for modes that are listed beside it. The other would change how MySQL reads its own definitions. */
    private static final Set<String> LEFT_OUT = Set.of("", "TRADITIONAL", "NO_BACKSLASH_ESCAPES");

    private static final String RESTORE =
            "SET sql_mode = '%s', time_zone = '+00:00', timestamp = DEFAULT, character_set_client = binary"
                    .formatted(ChannelOpener.SQL_MODE);

    /** MySQL evaluates the settings. That spoils the channel, so it is closed. */
    static ConversionSession of(Conversion conversion, Channel channel) throws SQLException {
        List<String> values = new ArrayList<>();
        try (channel) {
            channel.execute("SET sql_mode = DEFAULT, character_set_client = utf8mb4; " + conversion.settings());
            channel.query(
                    "SET character_set_results = binary; SELECT @@sql_mode, @@time_zone, @@timestamp",
                    row -> values.addAll(List.of(row.text(0), row.text(1), row.text(2))));
        }
        List<String> modes = Stream.of(values.get(0).split(",", -1))
                .filter(mode -> !LEFT_OUT.contains(mode))
                .toList();
        return new ConversionSession(modes, Quote.text(values.get(1)), values.get(2), conversion.copies());
    }

    boolean isInUtc() {
        return zone.equals("'+00:00'");
    }

    boolean isStrict() {
        return modes.stream().anyMatch(ConversionSession::isStrict);
    }

    private static boolean isStrict(String mode) {
        return mode.startsWith("STRICT_");
    }

    /** Whether a 0 stays what it is in a column that becomes {@code AUTO_INCREMENT}. */
    boolean keepsZeroIds() {
        return modes.contains("NO_AUTO_VALUE_ON_ZERO");
    }

    /** MySQL objects to the zero dates of a new column with any algorithm. */
    ConversionSession addingZeroDates() {
        return new ConversionSession(modes, zone, timestamp, copies || (isStrict() && modes.contains("NO_ZERO_DATE")));
    }

    /** Gives the same values, and cuts those that do not fit. */
    ConversionSession lenient() {
        return new ConversionSession(
                modes.stream().filter(mode -> !isStrict(mode)).toList(), zone, timestamp, copies);
    }

    /** For what stands in for the {@code ALTER TABLE}. */
    String altering(String statements) {
        return under(copies ? modes.stream() : takingAnyDate(), statements);
    }

    /** For an insert that converts. */
    String converting(String statements) {
        return under(keepingZeroIds(copies ? modes.stream() : takingAnyDate()), statements);
    }

    /** For an insert of values that are converted already. Generated columns and checks still depend on the settings. */
    String storing(String statements) {
        return under(keepingZeroIds(takingAnyDate()), statements);
    }

    private Stream<String> takingAnyDate() {
        return Stream.concat(
                modes.stream().filter(mode -> !ABOUT_ZERO_DATES.contains(mode)), Stream.of("ALLOW_INVALID_DATES"));
    }

    private static Stream<String> keepingZeroIds(Stream<String> modes) {
        return Stream.concat(modes, Stream.of("NO_AUTO_VALUE_ON_ZERO"));
    }

    private String under(Stream<String> sqlMode, String statements) {
        return "SET sql_mode = '%s', time_zone = %s, timestamp = %s, character_set_client = utf8mb4; %s; %s"
                .formatted(sqlMode.collect(Collectors.joining(",")), zone, timestamp, statements, RESTORE);
    }
}

package io.shardrouter.proxy.compare;

import io.shardrouter.catalog.Sql;
import io.shardrouter.proxy.suggest.Digest;
import io.shardrouter.proxy.suggest.DigestReader;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Redacted;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Makes samples of the reads that {@code performance_schema} has recorded. */
final class SampleReader {
    private static final int MOST = 1000;
    private static final Set<String> READS = Set.of("SELECT", "WITH", "TABLE", "(");
    private static final Set<String> SYSTEM = Set.of("information_schema", "performance_schema", "mysql", "sys");

    private final Connection source;
    private final String schema;
    private final SqlMode mode;
    private final Set<String> known = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    /** The connection is in the schema. */
    SampleReader(Connection source, String schema) throws SQLException {
        this.source = source;
        this.schema = schema;
        this.mode = Sql.list(
                        source,
                        "SELECT @@sql_mode, @@version",
                        row -> SqlMode.of(row.getString(1), SqlMode.versionNumber(row.getString(2))))
                .get(0);
        known.addAll(Sql.strings(source, """
                SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()
                UNION SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()"""));
    }

    /** The most frequent first. It adds a note for whatever keeps statements from it. */
    List<ReadSample> read(List<String> notes) throws SQLException {
        List<Digest> digests = new ArrayList<>(DigestReader.read(source, schema, notes));
        digests.sort(Comparator.comparingLong(Digest::runs).reversed());
        MadeUpValues values = new MadeUpValues(source, schema);
        Map<String, ReadSample> samples = new LinkedHashMap<>();
        for (Digest digest : digests) {
            List<String> readings = digest.readings();
            Tokens tokens = Lexer.lex(readings.isEmpty() ? digest.text() : readings.get(0), mode);
            if (!isRead(tokens) || digest.sample().startsWith(ReadShape.REWRITTEN)) {
                continue;
            }
            if (samples.size() == MOST) {
                notes.add("Only the " + MOST + " most frequent forms of read were taken.");
                break;
            }
            // Where a string with a backslash ends depends on the sql_mode of its session, which is not recorded.
            String text = readings.isEmpty() || tokens.sql().contains("\\") ? digest.shown() : tokens.sql();
            String shown = Redacted.text(Lexer.lex(text, SqlMode.DEFAULT));
            boolean lacksValues = tokens.parameterCount() > 0;
            boolean madeUp = lacksValues || digest.sample().startsWith(MadeUpValues.MARK);
            ReadSample sample = readings.isEmpty()
                    ? ReadSample.skipped(shown + " ...", digest.runs(), "MySQL has recorded only its beginning.")
                    : new ReadSample(shown, digest.runs(), lacksValues ? values.fill(tokens) : tokens, madeUp, "");
            samples.putIfAbsent(shown.replaceAll("[\\s`]", "").toLowerCase(Locale.ROOT), sample);
        }
        if (samples.values().stream().anyMatch(sample -> sample.tokens() == null)) {
            notes.add(
                    "To record longer statements, start the source with a higher performance_schema_max_sql_text_length.");
        }
        return List.copyOf(samples.values());
    }

    /** Of the application's tables, rather than of the server's state. */
    private boolean isRead(Tokens tokens) {
        List<String> names = IntStream.range(0, tokens.count())
                .filter(tokens::isName)
                .mapToObj(tokens::name)
                .toList();
        boolean system = IntStream.range(0, tokens.count())
                .anyMatch(i -> tokens.isName(i)
                        && tokens.is(i + 1, ".")
                        && SYSTEM.contains(tokens.name(i).toLowerCase(Locale.ROOT)));
        return READS.contains(tokens.keyword(0)) && !system && names.stream().anyMatch(known::contains);
    }
}

package io.shardrouter.proxy.cli;

import io.shardrouter.proxy.compare.ReadReport;
import io.shardrouter.proxy.compare.ReadReport.Finding;
import io.shardrouter.proxy.compare.ReadReport.Verdict;
import java.util.EnumMap;
import java.util.Map;
import java.util.StringJoiner;

/** A {@link ReadReport} for people. */
final class ReadReportText {
    private static final Map<Verdict, String> HEADINGS = new EnumMap<>(Map.of(
            Verdict.REFUSED, "Refused by the router",
            Verdict.DIFFERS, "Answered differently",
            Verdict.SLOWER, "Slower",
            Verdict.UNDECIDED, "Answered, but not comparable",
            Verdict.SKIPPED, "Not replayed"));

    private ReadReportText() {}

    static String of(ReadReport report) {
        StringBuilder text = new StringBuilder();
        HEADINGS.forEach((verdict, heading) -> {
            if (report.count(verdict) > 0) {
                text.append(heading).append(":\n");
                report.statements().stream()
                        .filter(finding -> finding.verdict().equals(verdict.word()))
                        .forEach(finding -> text.append(lines(finding, verdict)));
                text.append('\n');
            }
        });
        report.notes().forEach(note -> text.append("Note: ").append(note).append('\n'));
        if (report.count(Verdict.SLOWER) > 0) {
            text.append(
                    "Note: Global indexes are built after the cut-over. Until then, lookups by them ask every shard.\n");
        }
        return Printable.lines(text + summary(report));
    }

    private static String lines(Finding finding, Verdict verdict) {
        StringJoiner about = new StringJoiner(" ", "    ", "\n");
        about.add("Ran %d time%s%s."
                .formatted(
                        finding.runs(),
                        finding.runs() == 1 ? "" : "s",
                        finding.madeUpValues() ? "; replayed with values from the tables" : ""));
        if (verdict == Verdict.SLOWER) {
            about.add("%s ms on the source, %s ms through the router."
                    .formatted(finding.sourceMillis(), finding.routerMillis()));
        }
        if (finding.errorCode() != null) {
            about.add("Error " + finding.errorCode() + ":");
        }
        if (finding.detail() != null) {
            about.add(Printable.line(finding.detail()));
        }
        return "  " + finding.sql() + "\n" + about;
    }

    static String summary(ReadReport report) {
        if (report.replayed() == 0) {
            return ("Nothing was compared: %s has no samples of reads that can be replayed. Let the application run, with"
                            + " performance_schema and its statements_digest consumer on, and compare again.")
                    .formatted(report.source());
        }
        return "Replayed %d of %d forms of read from %s: %d refused, %d differ, %d slower, %d not comparable, %d the same."
                .formatted(
                        report.replayed(),
                        report.statements().size(),
                        report.source(),
                        report.count(Verdict.REFUSED),
                        report.count(Verdict.DIFFERS),
                        report.count(Verdict.SLOWER),
                        report.count(Verdict.UNDECIDED),
                        report.count(Verdict.SAME));
    }
}

package io.shardrouter.execute.write;

import io.shardrouter.backend.Outcome;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds up the outcomes of a statement's parts into the one that a single MySQL would report. */
final class Tally {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private long affected;
    private long records;
    private long duplicates;
    private long matched;
    private long changed;
    private long warnings;

    void addWarnings(long count) {
        warnings += count;
    }

    void addDelete(Outcome outcome) {
        affected += outcome.affectedRows();
        warnings += outcome.warnings();
    }

    void addUpdate(Outcome outcome) {
        addDelete(outcome);
        matched += number(outcome, 0);
        changed += number(outcome, 1);
    }

    /** An INSERT of one row of values has no info string, so its count must tell. */
    void addInsert(Outcome outcome, boolean ignore) {
        addDelete(outcome);
        if (outcome.info().isEmpty()) {
            records++;
            duplicates += ignore ? (outcome.affectedRows() == 0 ? 1 : 0) : Math.max(0, outcome.affectedRows() - 1);
        } else {
            records += number(outcome, 0);
            duplicates += number(outcome, 1);
        }
    }

    /** Rows that a REPLACE deleted on another shard than the one it inserts into. */
    void addReplaced(Outcome deletion) {
        affected += deletion.affectedRows();
        duplicates += deletion.affectedRows();
    }

    /** A row of an upsert that found its duplicate, and ran as an UPDATE. */
    void addUpserted(Outcome update, boolean ignore, boolean foundRows) {
        boolean didChange = number(update, 1) > 0;
        records++;
        affected += didChange ? 2 : foundRows ? 1 : 0;
        duplicates += (ignore ? !didChange : didChange || foundRows) ? 1 : 0;
        warnings += update.warnings();
    }

    long affected() {
        return affected;
    }

    Outcome ofDelete() {
        return outcome(0, "");
    }

    Outcome ofUpdate() {
        return outcome(0, "Rows matched: " + matched + "  Changed: " + changed + "  Warnings: " + warnings);
    }

    Outcome ofInsert(long insertId, boolean withInfo) {
        return outcome(
                insertId,
                withInfo ? "Records: " + records + "  Duplicates: " + duplicates + "  Warnings: " + warnings : "");
    }

    private Outcome outcome(long insertId, String info) {
        return new Outcome(affected, insertId, (int) Math.min(warnings, 0xFFFF), info, null);
    }

    /** By its place, since the words depend on {@code lc_messages}. */
    static long number(Outcome outcome, int place) {
        Matcher numbers = NUMBER.matcher(outcome.info());
        for (int i = 0; numbers.find(); i++) {
            if (i == place) {
                return Long.parseLong(numbers.group());
            }
        }
        return 0;
    }
}

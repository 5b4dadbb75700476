package io.shardrouter.execute.write;

import io.shardrouter.execute.Scope;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.sql.ast.Write;
import java.math.BigDecimal;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Adds up the outcomes of a statement's parts into the one that a single MySQL would report. */
final class WriteTotals {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    /** Bounds the memory of a large {@code INSERT … SELECT}. */
    private static final int MAX_KEPT_IDS = 1 << 20;

    private final LongStream.Builder keptIds = LongStream.builder();
    private int keptIdCount;
    private long firstGenerated;
    private OptionalLong lastId = OptionalLong.empty();
    private boolean stored;
    private long affected;
    private long records;
    private long duplicates;
    private long matched;
    private long changed;

    /** Of a part that is the same kind of statement as the whole. */
    void add(Write write, Outcome outcome) {
        if (write instanceof Write.Insert) {
            addInsert(outcome, write.ignore());
        } else if (write instanceof Write.Update) {
            addUpdate(outcome);
        } else {
            addDelete(outcome.affectedRows());
        }
    }

    void addDelete(long rows) {
        affected += rows;
    }

    void addUpdate(Outcome outcome) {
        affected += outcome.affectedRows();
        matched += number(outcome, 0);
        changed += number(outcome, 1);
    }

    /** Rows of an UPDATE that the router has compared itself. */
    void addUpdate(long rowsMatched, long rowsChanged, boolean foundRows) {
        affected += foundRows ? rowsMatched : rowsChanged;
        matched += rowsMatched;
        changed += rowsChanged;
    }

    /** An INSERT of one row of values has no info string, so its count must tell. */
    void addInsert(Outcome outcome, boolean ignore) {
        affected += outcome.affectedRows();
        stored |= outcome.insertId() != 0;
        if (outcome.info().isEmpty()) {
            records++;
            duplicates += ignore ? (outcome.affectedRows() == 0 ? 1 : 0) : Math.max(0, outcome.affectedRows() - 1);
        } else {
            records += number(outcome, 0);
            duplicates += number(outcome, 1);
        }
    }

    /** Rows that the router has deleted for a REPLACE. */
    void addReplaced(long rows) {
        affected += rows;
        duplicates += rows;
    }

    /** A row of an upsert that found its duplicate, and ran as an UPDATE. */
    void addUpserted(WriteTotals update, boolean ignore, boolean foundRows) {
        boolean didChange = update.changed > 0;
        records++;
        stored |= didChange;
        affected += didChange ? 2 : foundRows ? 1 : 0;
        duplicates += (ignore ? !didChange : didChange || foundRows) ? 1 : 0;
    }

    /** An id that the router made, for a row that was inserted. */
    void addGenerated(long id) {
        addGeneratedByHome(id);
        if (keptIdCount < MAX_KEPT_IDS) {
            keptIdCount++;
            keptIds.add(id);
        }
    }

    void addGeneratedByHome(long id) {
        firstGenerated = firstGenerated == 0 ? id : firstGenerated;
    }

    /**
     * The id of the latest row, or of the row that it updated; 0 if unknown. MySQL reports that of the last row if it
     * generated none, and has stored or changed any row.
     */
    void addLastId(long id) {
        lastId = id == 0 ? lastId : OptionalLong.of(id);
    }

    OptionalLong lastId() {
        return lastId;
    }

    /** As the protocol has it: a negative id is sent as if it were unsigned. */
    static long idOf(byte @Nullable [] stored) {
        return stored == null ? 0 : new BigDecimal(RunningWrite.ascii(stored)).longValue();
    }

    long matched() {
        return matched;
    }

    long affected() {
        return affected;
    }

    /** Tells the session about ids, and gives the statement's outcome. */
    Outcome finish(Write write, RunningWrite running) {
        Scope scope = running.scope;
        OptionalLong lastInsertId = firstGenerated != 0 ? OptionalLong.of(firstGenerated) : running.givenLastInsertId();
        lastInsertId.ifPresent(scope.report()::lastInsertId);
        if (keptIdCount > 0) {
            scope.report().generatedIds(keptIds.build().toArray());
        }
        long warnings = scope.warningCount();
        String info = "";
        if (write instanceof Write.Update) {
            info = "Rows matched: " + matched + "  Changed: " + changed + "  Warnings: " + warnings;
        } else if (write instanceof Write.Insert insert
                && (insert.query() != null || insert.rows().size() > 1)) {
            info = "Records: " + records + "  Duplicates: " + duplicates + "  Warnings: " + warnings;
        }
        return new Outcome(
                affected,
                lastInsertId.orElse(stored ? lastId.orElse(0) : 0),
                (int) Math.min(warnings, 0xFFFF),
                info,
                null);
    }

    /** By its place, since the words depend on {@code lc_messages}. */
    private static long number(Outcome outcome, int place) {
        Matcher numbers = NUMBER.matcher(outcome.info());
        for (int i = 0; numbers.find(); i++) {
            if (i == place) {
                return Long.parseLong(numbers.group());
            }
        }
        return 0;
    }
}

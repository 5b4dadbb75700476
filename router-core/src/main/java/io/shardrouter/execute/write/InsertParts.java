package io.shardrouter.execute.write;

import io.shardrouter.execute.LegResult;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.schema.Location;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Writes the parts of one INSERT so that its error and its warnings are those of the whole, with its row numbers. */
final class InsertParts {
    /** From here on, failing at once counts for more than the numbers in messages. */
    private static final int BULK_ROWS = 1000;

    private final InsertText text;
    private final boolean plain;
    private final RunningWrite running;
    private boolean metEntry;
    private final List<Placed> warnings = new ArrayList<>();

    /** The rows for one location, in their order. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Part(Location location, int[] rows) {}

    private record Placed(int row, Warning warning) {}

    private record Failure(Part part, SQLException error) {}

    /** {@code plain} is as for {@link InsertTarget#send}. */
    InsertParts(InsertText text, boolean plain, RunningWrite running) {
        this.plain = plain;
        this.text = text;
        this.running = running;
    }

    /** The parts are in {@link LockOrder}. The entries run in the same round. */
    List<Outcome> write(List<Part> parts, List<Leg> entries) throws SQLException {
        boolean inAnyOrder =
                plain ? !text.shape().insert().ignore() : !text.shape().settlesDuplicates();
        boolean bulk =
                inAnyOrder && parts.stream().mapToInt(part -> part.rows.length).sum() >= BULK_ROWS;
        List<Leg> legs =
                Stream.concat(parts.stream().map(this::leg), entries.stream()).toList();
        // Two statements with the same row could each win on one replica set.
        List<LegResult> results = running.setsLastInsertId()
                ? Collections.nCopies(legs.size(), LegResult.NOT_RUN)
                : running.scope.tryWrite(legs, inAnyOrder && (bulk || entries.isEmpty()), running.settings());
        List<Outcome> outcomes = new ArrayList<>();
        List<Failure> failures = new ArrayList<>();
        for (int i = 0; i < parts.size(); i++) {
            try {
                outcomes.add(finish(parts.get(i), results.get(i), outcomes.isEmpty()));
            } catch (SQLException e) {
                if (!ErrorKind.ABOUT_ROW.covers(e) || (bulk && parts.size() > 1)) {
                    throw e;
                }
                failures.add(new Failure(parts.get(i), e));
            }
        }
        if (!failures.isEmpty()) {
            throw earliest(failures);
        }
        for (int i = parts.size(); i < legs.size() && !metEntry; i++) {
            finishEntries(legs.get(i), results.get(i));
        }
        return outcomes;
    }

    private void finishEntries(Leg leg, LegResult result) throws SQLException {
        SQLException error = result.error() != null || result.outcome() != null
                ? result.error()
                : running.scope
                        .tryWrite(List.of(leg), false, running.settings())
                        .get(0)
                        .error();
        if (error != null && !ErrorKind.ABOUT_ROW.covers(error)) {
            throw error;
        }
        metEntry = error != null;
    }

    /** Whether a unique key's index had one of the entries already. */
    boolean metEntry() {
        return metEntry;
    }

    /** In the order of their rows. */
    List<Warning> warnings() {
        return warnings.stream()
                .sorted(Comparator.comparingInt(Placed::row))
                .map(Placed::warning)
                .toList();
    }

    private Leg leg(Part part) {
        return text.leg(part.location, part.rows, plain);
    }

    /** A part that has not run, because one before it failed, does so now: it may have an earlier row that fails. */
    private Outcome finish(Part part, LegResult result, boolean first) throws SQLException {
        if (result.error() != null) {
            throw result.error();
        }
        List<Warning> raised = new ArrayList<>(result.warnings());
        Outcome ran = result.outcome();
        Outcome outcome = running.warnings.capture(raised, () -> ran != null ? ran : running.send(leg(part)));
        int row = part.rows[0];
        for (Warning warning : raised) {
            if (!ClientWarnings.isAboutText(warning)) {
                row = Math.max(row, rowOf(warning.message(), part.rows));
                warnings.add(new Placed(row, warning.withMessage(renumbered(warning.message(), part.rows))));
            } else if (first) {
                warnings.add(new Placed(-1, warning));
            }
        }
        return outcome;
    }

    /** A failed part has left nothing behind, so its rows can be tried again in the statement's order. */
    private SQLException earliest(List<Failure> failures) {
        Failure any = failures.get(0);
        if (failures.size() == 1) {
            return renumbered(any.error, any.part);
        }
        Map<Integer, Location> rows = new TreeMap<>();
        failures.forEach(
                failure -> Arrays.stream(failure.part.rows).forEach(row -> rows.put(row, failure.part.location)));
        for (Map.Entry<Integer, Location> row :
                rows.entrySet().stream().limit(BULK_ROWS).toList()) {
            Part alone = new Part(row.getValue(), new int[] {row.getKey()});
            try {
                running.scope.quietly(() -> running.send(leg(alone)));
            } catch (SQLException e) {
                return ErrorKind.ABOUT_ROW.covers(e) ? renumbered(e, alone) : e;
            }
        }
        return renumbered(any.error, any.part);
    }

    private static SQLException renumbered(SQLException error, Part part) {
        return RowNumbers.renumbered(error, message -> renumbered(message, part.rows));
    }

    static String renumbered(String message, int[] rows) {
        int row = rowOf(message, rows);
        return row < 0 ? message : RowNumbers.replace(message, row + 1L);
    }

    /** The statement's row that a message about a part names, or -1. */
    private static int rowOf(String message, int[] rows) {
        int row = RowNumbers.in(message);
        return row >= 1 && row <= rows.length ? rows[row - 1] : -1;
    }
}

package io.shardrouter.execute.write;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.keys.KeyValue;
import io.shardrouter.plan.write.ApplyRows;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.GlobalKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.UniqueIndexes;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Inserts rows whose keys, parents or duplicates their own location cannot see to alone. Rows are tried together, and a
 * try that meets anything is undone and halved; so each row that meets something is dealt with alone, and in its turn.
 */
final class CheckedInsert {
    private static final int MOST_CONFLICTS = 6;
    private static final int BULK_ROWS = 100;

    private final NewRows rows;
    private final InsertTarget target;
    private final RunningWrite running;
    private final WriteTotals totals;
    private final Write.Insert insert;
    private final TiedTable tied;
    private final InsertValues values;
    private final NewKeys keys;
    private final DuplicateSearch search;
    private final MetDuplicates duplicates;
    private final FaultOrder order;
    private final boolean oneByOne;

    /** Whether a row's own location can deal with the duplicates that lie there. */
    private final boolean settlesInPlace;

    private final List<GlobalKey> probed;
    private List<byte[][]> stored = List.of();

    /** Why a try was undone. */
    private static final class Fault extends SQLException {
        private static final long serialVersionUID = 1;

        /** What MySQL said, if it took the rows. */
        final transient InsertTarget.@Nullable Sent sent;
        /** Null if a value was taken, or MySQL skipped a row. */
        final @Nullable SQLException error;

        Fault(InsertTarget.@Nullable Sent sent, @Nullable SQLException error) {
            super("The rows were not inserted.", ErrorCode.DUPLICATE_KEY.sqlState());
            this.sent = sent;
            this.error = error;
        }

        boolean isDuplicate() {
            if (error != null) {
                return ErrorCode.DUPLICATE_KEY.is(error);
            }
            return sent == null
                    || sent.affected() > 0
                    || sent.warnings().stream().anyMatch(ErrorCode.DUPLICATE_KEY::is);
        }
    }

    CheckedInsert(NewRows rows, InsertTarget target, ApplyRows operator, RunningWrite running, WriteTotals totals)
            throws SQLException {
        this.rows = rows;
        this.target = target;
        this.running = running;
        this.totals = totals;
        this.insert = rows.text.shape().insert();
        this.tied = running.tied(rows.text.table());
        this.values = new InsertValues(rows, running);
        this.keys = new NewKeys(tied, rows, target, values);
        this.search = new DuplicateSearch(tied, running);
        this.duplicates = new MetDuplicates(rows.text, values, target, operator, running, totals);
        this.order = new FaultOrder(tied.table);
        this.oneByOne = operator.oneByOne();
        this.settlesInPlace = duplicates.settleInPlace();
        this.probed =
                tied.table.globalKeys().stream().filter(GlobalKey::needsProbe).toList();
    }

    void run() throws SQLException {
        int size = rows.text.size();
        readValues();
        if (settlesInPlace
                && !oneByOne
                && tied.parents(false).isEmpty()
                && !tied.ties.needsChecksOff()
                && keys.wanted(probed, 0, size).isEmpty()) {
            target.send(IntStream.range(0, size).toArray(), null, false, List.of())
                    .keep(running);
            return;
        }
        if (!insert.onDuplicate().isEmpty()) {
            running.validate(rows.text.analysis(), rows.text.bindings());
        }
        // Looking for each row of a load costs more than inserting it, and most loads meet nothing.
        if (size >= BULK_ROWS
                && insert.ignore()
                && !changesDuplicates()
                && !settlesInPlace
                && !oneByOne
                && tryRows(0, size, false) == null) {
            return;
        }
        // Looking first spares a try, and keeps a claim from waiting for a row.
        boolean looksAtAll = rows.text.shape().settlesDuplicates()
                && !settlesInPlace
                && (size > 1 || changesDuplicates() || !probed.isEmpty());
        List<DuplicateSearch.Wanted> looked =
                keys.wanted(looksAtAll ? UniqueIndexes.asKeys(tied.table) : size > 1 ? List.of() : probed, 0, size);
        Map<DuplicateSearch.Wanted, Set<Location>> seen = search.look(looked);
        BitSet suspects = new BitSet();
        seen.forEach((wanted, places) -> suspects.set(
                wanted.row(), suspects.get(wanted.row()) || !settlesInPlace || !places.equals(Set.of(wanted.own()))));
        int from = 0;
        for (int row = suspects.nextSetBit(0); row >= 0; row = suspects.nextSetBit(from)) {
            insertTogether(from, row);
            insertAlone(row, row == 0 && looksAtAll ? seen : null, null);
            from = row + 1;
        }
        insertTogether(from, size);
    }

    private boolean changesDuplicates() {
        return insert.replace() || !insert.onDuplicate().isEmpty();
    }

    /** All at once, since each question to MySQL costs a temporary table. */
    private void readValues() throws SQLException {
        List<TableColumn> columns = tied.table.globalKeys().stream()
                .filter(key -> key.entries() != null || !key.holdsId())
                .flatMap(key -> key.inputs().stream())
                .toList();
        stored = valuesOf(columns, tied.parents(false), 0);
    }

    /** The rows from this one on, with these columns and those that the foreign keys read. */
    private List<byte[][]> valuesOf(List<TableColumn> others, List<ForeignKey> parents, int from) throws SQLException {
        Table table = tied.table;
        List<TableColumn> columns = new ArrayList<>(others);
        for (ForeignKey key : parents) {
            columns.addAll(table.columns(key.columns()));
            columns.addAll(key.parentTable().equals(table.name()) ? table.columns(key.parentColumns()) : List.of());
        }
        boolean generates = columns.stream().anyMatch(TableColumn::generated) && !parents.isEmpty();
        List<byte[][]> read = values.with(
                        generates ? tied.needed() : table.expressions().withInputs(columns, table.definition()), from)
                .subList(from, rows.text.size());
        if (generates) {
            tied.generate(read);
        }
        return read;
    }

    private void insertTogether(int from, int to) throws SQLException {
        Fault fault = null;
        if (from == to || ((to - from == 1 || !oneByOne) && (fault = tryRows(from, to, false)) == null)) {
            return;
        }
        if (to - from == 1) {
            insertAlone(from, null, fault);
        } else {
            insertTogether(from, (from + to) >>> 1);
            insertTogether((from + to) >>> 1, to);
        }
    }

    /** Null if the rows are in. {@code vacated}: the one row replaces one that had all its claimed values. */
    private @Nullable Fault tryRows(int from, int to, boolean vacated) throws SQLException {
        running.scope.checkCancelled();
        ParentLocks parents = new ParentLocks(tied, running);
        parents.addOfNewRows(tied.parents(false), stored.subList(from, to));
        SQLException orphan = parents.lock();
        List<DuplicateSearch.Wanted> claimed = keys.wanted(probed, from, to);
        if ((orphan != null && to - from > 1) || repeatAcrossShards(claimed)) {
            return new Fault(null, orphan);
        }
        search.claim(claimed);
        if (!vacated && search.taken(claimed, true) != null) {
            return new Fault(null, null);
        }
        int[] some = IntStream.range(from, to).toArray();
        boolean plain = !settlesInPlace || orphan != null || parents.reliesOnNewRows();
        List<Leg> entries = keys.entries(from, to, running.layout().shards(), changesDuplicates());
        InsertTarget.Sent kept;
        try {
            kept = running.orUndo(true, () -> {
                InsertTarget.Sent sent = running.withChecksOff(
                        tied.ties.needsChecksOff(), () -> target.send(some, null, plain, entries));
                if (sent.conflict() || (plain && sent.affected() < some.length)) {
                    throw new Fault(sent, null);
                }
                SQLException stillOrphan = orphan == null ? null : parents.lockAgain(orphan);
                if (stillOrphan != null) {
                    throw new Fault(sent, stillOrphan);
                }
                return sent;
            });
        } catch (SQLException e) {
            if (!ErrorKind.ABOUT_ROW.covers(e)) {
                throw e;
            }
            return e instanceof Fault fault ? fault : new Fault(null, e);
        }
        kept.keep(running);
        return null;
    }

    private static boolean repeatAcrossShards(List<DuplicateSearch.Wanted> claimed) {
        Map<String, Location> places = new HashMap<>();
        return claimed.stream()
                .anyMatch(wanted -> !wanted.own()
                        .equals(places.computeIfAbsent(
                                wanted.value().digest() + wanted.key().name(), any -> wanted.own())));
    }

    /** For a row that has been seen to have a duplicate, or whose try has failed. */
    private void insertAlone(
            int row, @Nullable Map<DuplicateSearch.Wanted, Set<Location>> firstSeen, @Nullable Fault firstFault)
            throws SQLException {
        Map<DuplicateSearch.Wanted, Set<Location>> seen = firstSeen;
        Fault fault = firstFault;
        for (int conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
            if (fault != null && rejects(row, fault)) {
                return;
            }
            List<DuplicateSearch.Wanted> wanted = keys.wanted(UniqueIndexes.asKeys(tied.table), row, row + 1);
            // What a look keeps missing is locked wherever it could be.
            seen = conflicts > 1 ? null : seen != null ? seen : search.look(wanted);
            List<DuplicateSearch.Duplicate> replaced = new ArrayList<>();
            for (int at = 0; at < wanted.size(); ) {
                DuplicateSearch.Duplicate found = search.lock(
                        wanted.subList(at, wanted.size()),
                        seen,
                        duplicates.columnsNeeded(),
                        changesDuplicates() ? " FOR UPDATE" : " FOR SHARE");
                if (found == null) {
                    break;
                }
                GlobalKey met = found.wanted().key();
                SQLException orphan =
                        orphanBefore(row, order.of(met.index()), met.index().columns());
                if (orphan != null) {
                    reject(row, orphan, List.of());
                    return;
                } else if (!insert.replace()) {
                    duplicates.meet(row, found);
                    return;
                }
                duplicates.delete(found);
                replaced.add(found);
                at = wanted.indexOf(found.wanted()) + 1;
                seen = seen == null ? null : without(seen, found, wanted.subList(at, wanted.size()));
            }
            fault = tryRows(
                    row,
                    row + 1,
                    keys.wanted(probed, row, row + 1).stream()
                            .allMatch(claimed ->
                                    replaced.stream().anyMatch(it -> it.wanted().equals(claimed))));
            if (fault == null) {
                duplicates.countReplaced(row, replaced);
                return;
            }
            totals.addReplaced(replaced.size());
            seen = null;
        }
        throw search.contended();
    }

    /** Looking for a deleted row by its other keys would only lock gaps. */
    private Map<DuplicateSearch.Wanted, Set<Location>> without(
            Map<DuplicateSearch.Wanted, Set<Location>> seen,
            DuplicateSearch.Duplicate deleted,
            List<DuplicateSearch.Wanted> rest)
            throws SQLException {
        Map<DuplicateSearch.Wanted, Set<Location>> left = new HashMap<>(seen);
        for (DuplicateSearch.Wanted wanted : rest) {
            KeyValue had = wanted.key().isComputed()
                    ? null
                    : tied.values(wanted.key(), List.<byte[][]>of(deleted.row().values()))
                            .get(0);
            if (had != null
                    && had.digest().equals(wanted.value().digest())
                    && (search.isGlobal(wanted.key()) || deleted.at().equals(wanted.own()))) {
                left.remove(wanted);
            }
        }
        return left;
    }

    private void requireNoLostFiring() throws SQLException {
        tied.triggers().before("INSERT").changingState().refuse("for a row that IGNORE skips", "Leave IGNORE out");
    }

    /** Fails the statement, or skips the row as {@code IGNORE} asks, unless there is a duplicate to look for. */
    private boolean rejects(int row, Fault fault) throws SQLException {
        InsertTarget.Sent sent = fault.sent;
        SQLException error = fault.error;
        if (fault.isDuplicate() && (changesDuplicates() || (sent == null && error == null))) {
            return false;
        }
        if (error == null && sent != null && sent.affected() > 0) {
            error = search.confirm(keys.wanted(UniqueIndexes.asKeys(tied.table), row, row + 1));
            if (error == null) {
                return false;
            }
            SQLException orphan = orphanBefore(row, order.of(asWarning(error)).orElse(Integer.MIN_VALUE), List.of());
            error = orphan != null ? orphan : error;
        }
        List<Warning> warnings = new ArrayList<>(sent == null ? List.of() : sent.warnings());
        // Any other fault was found with all keys in view.
        boolean byOwnLocation = sent == null || sent.affected() == 0;
        for (Warning said : !byOwnLocation
                ? List.<Warning>of()
                : error != null ? List.of(asWarning(error)) : List.copyOf(warnings)) {
            OptionalInt place = order.of(said);
            SQLException earlier = place.isEmpty() ? null : faultBefore(row, place.getAsInt());
            if (earlier != null && ErrorCode.DUPLICATE_KEY.is(earlier) && changesDuplicates()) {
                return false;
            } else if (earlier != null) {
                warnings.remove(said);
                error = earlier;
            }
        }
        reject(row, error, warnings);
        return true;
    }

    /** Without an error, the warnings say why. */
    private void reject(int row, @Nullable SQLException error, List<Warning> warnings) throws SQLException {
        if (error != null && !(insert.ignore() && ErrorKind.IGNORABLE.covers(error))) {
            throw error;
        }
        requireNoLostFiring();
        running.warnings.tellAll(warnings);
        if (error != null) {
            running.warnings.tellAll(List.of(asWarning(error)));
        }
        duplicates.countSkipped(row);
    }

    private static Warning asWarning(SQLException error) {
        return new Warning("Warning", error.getErrorCode(), String.valueOf(error.getMessage()));
    }

    /** What one MySQL would have met before this place in the {@link FaultOrder}, and the row's location cannot see. */
    private @Nullable SQLException faultBefore(int row, int place) throws SQLException {
        List<GlobalKey> earlier = UniqueIndexes.asKeys(tied.table).stream()
                .filter(key -> search.isGlobal(key) && order.of(key.index()) < place)
                .toList();
        List<DuplicateSearch.Wanted> wanted = keys.wanted(earlier, row, row + 1);
        SQLException duplicate = search.look(wanted).isEmpty() ? null : search.confirm(wanted);
        SQLException orphan = orphanBefore(
                row, duplicate == null ? place : order.of(asWarning(duplicate)).orElse(place), List.of());
        return orphan != null ? orphan : duplicate;
    }

    /** A duplicate in {@code shared} columns has the same parents for them. */
    private @Nullable SQLException orphanBefore(int row, int place, List<String> shared) throws SQLException {
        List<ForeignKey> earlier = tied.parents(true).stream()
                .filter(key -> order.of(key) < place && !shared.containsAll(key.columns()))
                .toList();
        if (earlier.isEmpty()) {
            return null;
        }
        ParentLocks parents = new ParentLocks(tied, running);
        parents.addOfNewRows(earlier, valuesOf(List.of(), earlier, row).subList(0, 1));
        return parents.lock();
    }
}

package io.shardrouter.execute.write;

import io.shardrouter.execute.ConcatRows;
import io.shardrouter.mysql.Rows;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.LockOrder;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.UniqueKeys;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Finds and locks the rows that refer to some parents by one foreign key. */
final class Children {
    private final TiedTable child;
    private final RunningWrite running;
    private final List<TableColumn> columns;
    private final Map<String, Reference> references = new LinkedHashMap<>();

    interface Sink {
        void accept(List<PlacedRow> rows) throws SQLException;
    }

    Children(TiedTable child, ForeignKey key, Table parent, List<byte[][]> parents, RunningWrite running) {
        this.child = child;
        this.running = running;
        this.columns = child.table.columns(key.columns());
        for (byte[][] row : parents) {
            Reference reference = Reference.to(child.table, key.columns(), row, parent.columns(key.parentColumns()));
            if (reference != null) {
                references.put(reference.condition, reference);
            }
        }
    }

    boolean includeAny(List<byte[][]> rows) {
        return rows.stream().anyMatch(row -> references.containsKey(UniqueKeys.equalTo(columns, row)));
    }

    boolean exist() throws SQLException {
        List<Leg> legs = legs(at -> "SELECT 1 FROM " + RunningWrite.name(at, child.table), " LIMIT 1 FOR SHARE");
        return !legs.isEmpty()
                && running.scope.quietly(() -> {
                    boolean found = false;
                    for (Rows rows : running.scope.read(legs)) {
                        found |= !rows.toList().isEmpty();
                    }
                    return found;
                });
    }

    /** Hands them on in pieces, once all are locked. */
    void forEach(List<TableColumn> selected, Sink sink) throws SQLException {
        List<Leg> legs = legs(at -> child.select(selected, at), " FOR UPDATE");
        if (legs.isEmpty()) {
            return;
        }
        Rows all = running.scope.quietly(() -> running.scope.spool(new ConcatRows(running.scope.read(legs))));
        try (Rows rows = new ReservingRows(all, running.scope.memory().work())) {
            byte[][] row = rows.next();
            while (row != null) {
                List<PlacedRow> piece = new ArrayList<>();
                for (long bytes = 0;
                        row != null && piece.size() < Batches.ROWS && bytes < ReservingRows.BATCH_BYTES;
                        row = rows.next()) {
                    piece.add(child.rowOf(selected, row));
                    bytes += StoredRows.size(row);
                }
                running.scope.checkCancelled();
                sink.accept(piece);
            }
        }
    }

    private List<Leg> legs(Function<Location, String> select, String tail) throws SQLException {
        Map<Location, Set<String>> conditions = new HashMap<>();
        Search<Reference> entries = new Search<>(running);
        for (Reference reference : references.values()) {
            Location known = reference.location(running.layout());
            if (known != null || !reference.askIndex(entries, reference)) {
                for (Location at : known != null ? List.of(known) : running.shards()) {
                    conditions.computeIfAbsent(at, any -> new LinkedHashSet<>()).add(reference.condition);
                }
            }
        }
        for (Search.Hit<Reference> hit : entries.lock(" FOR SHARE")) {
            conditions.computeIfAbsent(hit.at(), any -> new LinkedHashSet<>()).add(hit.wanted().condition);
        }
        String index = Search.forcing(
                references.values().stream().findFirst().map(Reference::index).orElse(null));
        return LockOrder.of(conditions.keySet()).stream()
                .map(at -> new Leg(
                        at, select.apply(at) + index + " WHERE " + String.join(" OR ", conditions.get(at)) + tail))
                .toList();
    }
}

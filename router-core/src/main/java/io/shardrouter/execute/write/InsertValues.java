package io.shardrouter.execute.write;

import io.shardrouter.analyze.GivenId;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.plan.write.StoredValue;
import io.shardrouter.schema.TableColumn;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What the rows of an INSERT will store, as far as it has been asked for. MySQL works out what the router cannot read. */
final class InsertValues {
    private final NewRows rows;
    private final InsertText text;
    private final RunningWrite running;
    private final List<byte[][]> stored = new ArrayList<>();
    private final Set<TableColumn> known = new HashSet<>();

    InsertValues(NewRows rows, RunningWrite running) {
        this.rows = rows;
        this.text = rows.text;
        this.running = running;
        for (int row = 0; row < text.size(); row++) {
            stored.add(new byte[text.table().columns().size()][]);
        }
    }

    /**
     * {@link StoredRows} rows, which from this one on have those of these columns that are not generated. An id that home
     * is to generate is null. Never ask for an earlier row than before.
     */
    List<byte[][]> with(Collection<TableColumn> columns, int from) throws SQLException {
        List<TableColumn> unsure = new ArrayList<>();
        for (TableColumn column : columns) {
            if (!column.generated() && known.add(column) && !read(column, from)) {
                unsure.add(column);
            }
        }
        if (!unsure.isEmpty()) {
            // Errors about the statement come before those about its values.
            running.validate(text.analysis(), text.bindings());
            List<ValueStage.Staged> staged = running.stage.settle(text, unsure, from);
            for (int row = from; row < text.size(); row++) {
                Reference.copy(staged.get(row - from).row(), unsure, stored.get(row), unsure);
            }
        }
        TableColumn id = text.table().autoIncrement();
        for (int row = from; id != null && columns.contains(id) && row < text.size(); row++) {
            byte[][] values = stored.get(row);
            if (GivenId.ofStored(values[id.position()], InsertShape.keepsZero(text.bindings()))
                            .kind()
                    == GivenId.Kind.GENERATED) {
                values[id.position()] = null;
            }
        }
        return stored;
    }

    private boolean read(TableColumn column, int from) {
        int at = text.shape().columns().indexOf(column);
        for (int row = from; row < text.size(); row++) {
            byte[][] values = stored.get(row);
            if (column.autoIncrement()
                    && rows.generated[row] != 0
                    && !column.fullType().endsWith("zerofill")) {
                values[column.position()] =
                        Long.toUnsignedString(rows.generated[row]).getBytes(StandardCharsets.US_ASCII);
            } else if ((column.autoIncrement() && rows.generated[row] != 0)
                    || !StoredValue.put(
                            at < 0 ? null : text.shape().rows().get(row).get(at), column, text.bindings(), values)) {
                return false;
            }
        }
        return true;
    }
}

package io.shardrouter.execute.write;

import io.shardrouter.analyze.GivenId;
import io.shardrouter.analyze.InsertShape;
import io.shardrouter.analyze.Source;
import io.shardrouter.analyze.Traits;
import io.shardrouter.plan.WriteRouter;
import io.shardrouter.plan.write.Evaluate;
import io.shardrouter.plan.write.InlineSubqueries;
import io.shardrouter.plan.write.InsertText;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sequence.IdUse;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;

/** One batch of an INSERT's rows, and what the operators so far have found out about each. */
final class NewRows implements WriteBatch {
    final InsertText text;

    /** Empty if the table has no {@code AUTO_INCREMENT} column. */
    final GivenId[] given;

    /** For each row, the id that the router made, or 0. */
    final long[] generated;

    final long[] hashes;

    /** Of a broadcast table: each row's values in its unique keys. An id that home is to generate is null. */
    List<byte[][]> keyValues;

    /** Sorted. */
    private long[] explicitIds = {};

    private final Source source;
    private final InsertShape shape;
    private final Table table;

    NewRows(Source source, InsertText text) {
        this.source = source;
        this.text = text;
        this.shape = text.shape();
        this.table = text.table();
        this.hashes = new long[text.size()];
        this.given = new GivenId[table.autoIncrement() == null ? 0 : text.size()];
        this.generated = new long[text.size()];
        this.keyValues =
                Collections.nCopies(text.size(), new byte[table.columns().size()][]);
    }

    @Override
    public Source source() {
        return source;
    }

    void evaluate(Evaluate operator, RunningWrite running) throws SQLException {
        if (operator.purpose() == Evaluate.Purpose.SHARD_KEYS && readKeys()) {
            return;
        }
        // Errors about the statement come before those about its values.
        running.validate(text.analysis(), text.bindings());
        List<ValueStage.Staged> staged =
                operator.columns().isEmpty() ? List.of() : running.stage.settle(text, operator.columns());
        TableColumn id = table.autoIncrement();
        for (int row = 0; row < staged.size(); row++) {
            hashes[row] = staged.get(row).hash();
            if (id != null) {
                byte[][] values = staged.get(row).row();
                given[row] = GivenId.ofStored(values[id.position()], InsertShape.keepsZero(text.bindings()));
                if (given[row].kind() == GivenId.Kind.GENERATED) {
                    values[id.position()] = null;
                }
            }
        }
        if (operator.purpose() == Evaluate.Purpose.UNIQUE_KEYS) {
            keyValues = staged.stream().map(ValueStage.Staged::row).toList();
        } else if (operator.purpose() == Evaluate.Purpose.EQUAL_COPIES) {
            requireRepeatable();
        }
    }

    /** False if some key or id is such that only MySQL can tell what it stores. */
    private boolean readKeys() throws SQLException {
        for (int row = 0; row < text.size(); row++) {
            List<Expr> values = shape.rows().get(row);
            if (given.length > 0) {
                given[row] = shape.idOf(values, text.bindings());
                if (given[row].kind() == GivenId.Kind.UNSURE || shape.valuesReadGivenId()) {
                    return false;
                }
                if (given[row].kind() == GivenId.Kind.GENERATED
                        && table.shardKey().autoIncrement()) {
                    continue;
                }
            }
            OptionalLong hash =
                    NotLoaded.loading(() -> WriteRouter.keyHashOf(shape, values, text.analysis(), text.bindings()));
            if (hash.isEmpty()) {
                return false;
            }
            hashes[row] = hash.getAsLong();
        }
        return true;
    }

    private void requireRepeatable() {
        boolean generates = given.length > 0
                && (shape.idAt() < 0 || Arrays.stream(given).anyMatch(id -> id.kind() == GivenId.Kind.GENERATED));
        boolean updateVaries = shape.insert().onDuplicate().stream()
                .anyMatch(assignment -> Traits.varies(assignment)
                        || assignment.value() instanceof Expr.Default
                        || !Nodes.all(assignment, Expr.Subquery.class).isEmpty()
                        || InlineSubqueries.needsOtherPlace(
                                assignment.value(), text.analysis().resolution(), false));
        if (generates || updateVaries) {
            throw Refusal.of(
                    ("The rows that this statement writes into the broadcast table %s cannot be found again to copy them. "
                                    + "Give the table a primary key, and only unique keys of whole, plain columns.")
                            .formatted(table));
        }
    }

    void assignIds(TableColumn id, IdUse ids) throws SQLException {
        long[] explicit = Arrays.stream(given).mapToLong(GivenId::floor).toArray();
        do {
            number(id, ids);
        } while (!ids.fence(explicit));
        Arrays.sort(explicit);
        explicitIds = explicit;
    }

    /** Whether the row's id was generated, and no later row of this batch names it. */
    boolean hasUnrivalledId(int row) {
        return generated[row] != 0 && Arrays.binarySearch(explicitIds, generated[row]) < 0;
    }

    private void number(TableColumn id, IdUse ids) throws SQLException {
        long count = Arrays.stream(given)
                .filter(it -> it.kind() == GivenId.Kind.GENERATED)
                .count();
        IdNumbering numbering = new IdNumbering(ids, count);
        for (int row = 0; row < given.length; row++) {
            if (given[row].kind() == GivenId.Kind.EXPLICIT) {
                numbering.pass(given[row].floor());
                continue;
            }
            generated[row] = numbering.generate();
            text.fix(row, id, Long.toUnsignedString(generated[row]));
            if (table.isShardKey(id)) {
                hashes[row] = GivenId.hashOf(generated[row], table);
            }
        }
    }
}

package io.shardrouter.execute;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.Link;
import io.shardrouter.backend.Outcome;
import io.shardrouter.backend.Rows;
import io.shardrouter.plan.read.QueryPlan;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The answer of a gather's final query, with nothing in it that shows the temporary tables. */
final class GatheredRows implements Rows {
    /** PRI_KEY, UNIQUE_KEY, MULTIPLE_KEY, AUTO_INCREMENT, TIMESTAMP, NO_DEFAULT_VALUE, ON_UPDATE_NOW and PART_KEY. */
    private static final int ORIGIN_FLAGS = 2 | 4 | 8 | 512 | 1024 | 4096 | 8192 | 16384;

    private final Link workbench;
    private final QueryPlan.Gather plan;
    private final Scope scope;
    private final Rows rows;
    private @Nullable List<Column> columns;
    private @Nullable Outcome outcome;

    GatheredRows(Link workbench, QueryPlan.Gather plan, Scope scope) throws SQLException {
        this.workbench = workbench;
        this.plan = plan;
        this.scope = scope;
        this.rows = workbench.query(plan.sql());
    }

    /** Types are those of the execution, which can differ from what preparing the query announces. */
    @Override
    public List<Column> columns() throws SQLException {
        if (columns == null) {
            List<Column> actual = rows.columns();
            if (!actual.isEmpty()) {
                Definitions.requireAlike(plan.described(), actual);
            }
            columns = IntStream.range(0, actual.size())
                    .mapToObj(i -> withOrigin(actual.get(i), plan.described().get(i)))
                    .toList();
        }
        return columns;
    }

    private static Column withOrigin(Column actual, Column described) {
        return new Column(
                described.schema(),
                described.table(),
                described.originalTable(),
                described.name(),
                described.originalName(),
                actual.collation(),
                actual.length(),
                actual.type(),
                (actual.flags() & ~ORIGIN_FLAGS) | (described.flags() & ORIGIN_FLAGS),
                actual.decimals());
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (outcome != null) {
            return null;
        }
        byte[][] row = rows.next();
        if (row == null) {
            outcome = rows.outcome();
            rows.close();
            if (plan.countsFoundRows()) {
                scope.foundRows(scope.quietly(() -> Executor.count(workbench.query("SELECT FOUND_ROWS()"))));
            }
        }
        return row;
    }

    @Override
    public Outcome outcome() {
        return Objects.requireNonNull(outcome);
    }

    /** An unfinished query is left to the {@link Scope}, which cancels it. */
    @Override
    public void close() {}
}

package io.shardrouter.session.statement;

import io.shardrouter.memory.Buffer;
import io.shardrouter.memory.Work;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The executor's rows on their way to the client; their end is the statement's. The first are read ahead, so that an
 * early failure can still be tried elsewhere, and a small result frees its connections at once.
 */
final class ResultRows implements Rows {
    private static final Logger LOG = LoggerFactory.getLogger(ResultRows.class);
    private static final long READ_AHEAD_BYTES = 256 * 1024;

    private final Execution execution;
    private final SpreadStatement statement;
    private final Rows rows;
    private final List<Column> columns;
    private final ArrayDeque<byte[][]> ahead = new ArrayDeque<>();
    private Outcome outcome = Outcome.NONE;
    private long count;
    private boolean ended;

    ResultRows(Execution execution, SpreadStatement statement, Rows rows) throws SQLException {
        this.execution = execution;
        this.statement = statement;
        this.rows = rows;
        this.columns =
                execution.session.cluster.names().columns(Column.withOrigins(rows.columns(), execution.origins()));
        Buffer aheadMemory = execution.session.memory.buffer();
        long bytes = 0;
        while (bytes < Work.FREE || (bytes < READ_AHEAD_BYTES && aheadMemory.tryGrowTo(READ_AHEAD_BYTES))) {
            byte[][] row = pull();
            if (row == null) {
                return;
            }
            ahead.add(row);
            bytes += Rows.weight(row);
        }
        statement.answered();
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
        if (!ahead.isEmpty() || ended) {
            return ahead.poll();
        }
        try {
            return pull();
        } catch (SQLException | RuntimeException | Error e) {
            return execution.orFail(() -> {
                fail();
                throw e;
            });
        }
    }

    private byte @Nullable [][] pull() throws SQLException {
        execution.session.links.checkCancelled();
        byte[][] row = rows.next();
        if (row != null) {
            count++;
        } else {
            succeed();
        }
        return row;
    }

    private void succeed() throws SQLException {
        rows.close();
        outcome = statement.succeed(Outcome.NONE, count);
        ended = true;
    }

    private void fail() {
        ended = true;
        statement.fail(rows);
    }

    @Override
    public Outcome outcome() {
        return outcome;
    }

    @Override
    public void close() {
        ahead.clear();
        if (ended) {
            return;
        }
        try {
            execution.orFail(() -> {
                try {
                    statement.stopEarly();
                    succeed();
                    return outcome;
                } catch (SQLException | RuntimeException e) {
                    fail();
                    throw e;
                }
            });
        } catch (SQLException e) {
            LOG.debug("A result that was closed early ended in error {}", e.getErrorCode());
        }
    }
}

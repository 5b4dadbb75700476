package io.shardrouter.session.statement;

import io.shardrouter.execute.Rounds;
import io.shardrouter.mysql.Rows;
import io.shardrouter.session.Reply;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A plain read that an event loop has sent to its shards. A small answer then needs no worker at all. */
final class PendingQuery implements Reply.Pending {
    private final Execution execution;
    private final SpreadStatement statement;
    private final Rounds rounds;
    private boolean failed;

    PendingQuery(Execution execution, SpreadStatement statement, Rounds rounds) {
        this.execution = execution;
        this.statement = statement;
        this.rounds = rounds;
    }

    @Override
    public void whenAnswered(Consumer<Boolean> complete) {
        statement.whenAnswered(complete);
    }

    @Override
    public @Nullable Reply tryResume() {
        execution.session.holdings.onEventLoop(true);
        Rows rows = null;
        try {
            rows = rounds.proceed();
            return rows == null ? this : new Reply.Result(new ResultRows(execution, statement, statement.settle(rows)));
        } catch (SQLException | RuntimeException e) {
            // Whether to try again can take a wait, so a worker runs it anew and meets the fault itself.
            failed = true;
            statement.fail(rows);
            return null;
        } finally {
            execution.session.holdings.onEventLoop(false);
        }
    }

    @Override
    public Reply resume() throws SQLException {
        return execution.orFail(() -> failed ? execution.attempt() : statement.run(scope -> rounds.finish()));
    }
}

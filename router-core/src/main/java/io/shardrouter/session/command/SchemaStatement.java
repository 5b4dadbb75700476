package io.shardrouter.session.command;

import io.shardrouter.ddl.DdlClient;
import io.shardrouter.ddl.SchemaChanges;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.Layout;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.topology.ReplicaSetState;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A session's DDL: its implicit commit, then the change on every shard. Blocks. */
final class SchemaStatement implements DdlClient {
    private final Execution execution;
    private final SessionState session;
    private final Ddl ddl;
    private final Layout layout;
    private final Set<ReplicaSetState> written = new LinkedHashSet<>();

    SchemaStatement(Execution execution, Ddl ddl, Layout layout) {
        this.execution = execution;
        this.session = execution.session;
        this.ddl = ddl;
        this.layout = layout;
    }

    Reply run(SchemaChanges changes) throws SQLException {
        if (session.isReadOnly()) {
            throw session.readOnlyError();
        }
        Tokens tokens = execution.tokens;
        if (tokens.parameterCount() > 0) {
            return execution.runInstead(
                    tokens.splicer().inline(execution.parameters).render());
        }
        CreateSelectStatement copy = ddl.kind() == Ddl.Kind.CREATE_TABLE && ddl.query() != null
                ? new CreateSelectStatement(execution, ddl, layout)
                : null;
        if (copy != null && copy.concerned()) {
            return copy.run();
        }
        TemporaryTableStatement temporary = new TemporaryTableStatement(execution, ddl, layout);
        if (temporary.concerned()) {
            return temporary.run();
        }
        session.holdings.commitFirst();
        // Or the change would wait for this very session.
        session.leaveTables();
        CheckStatement check = new CheckStatement(execution, ddl, layout);
        if (check.concerned()) {
            return check.run(() -> onServers(changes));
        }
        Rows rows = onServers(changes);
        for (ReplicaSetState set : written) {
            if (session.cluster.commits().waitsForCopies(set)) {
                session.cluster.commits().awaitCopy(set, set.awaitPrimary(session.links::cancelled), null);
            }
        }
        List<Column> columns = rows.columns();
        List<byte[][]> report = rows.toList();
        Outcome outcome = execution.succeeded(rows.outcome(), columns.isEmpty() ? -1 : report.size());
        return columns.isEmpty() ? new Reply.Done(outcome) : new Reply.Result(Rows.of(columns, report, outcome));
    }

    private Rows onServers(SchemaChanges changes) throws SQLException {
        try {
            return changes.run(ddl, execution.tokens, this);
        } finally {
            session.onCancel = null;
        }
    }

    @Override
    public SessionSettings settings() {
        return session.variables.settingsFor(ddl);
    }

    @Override
    public void warn(Warning warning) {
        execution.warnings.add(warning);
    }

    @Override
    public void wroteOn(String replicaSet) {
        ReplicaSetState set = session.cluster.topology().set(replicaSet);
        set.committed(null);
        session.cluster.recentWrites().raiseFloor(replicaSet);
        written.add(set);
    }

    @Override
    public boolean hasLeft() {
        return session.closed || session.abandoned;
    }

    @Override
    public void onCancel(Runnable cancel) {
        session.onCancel = cancel;
        if (session.links.cancelled()) {
            cancel.run();
        }
    }
}

package io.shardrouter.session.statement;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Footprint;
import io.shardrouter.analyze.ProgramUse;
import io.shardrouter.analyze.Traits;
import io.shardrouter.config.Settings.Consistency;
import io.shardrouter.execute.route.Requirements;
import io.shardrouter.execute.route.Requirements.Use;
import io.shardrouter.execute.route.StoredPrograms;
import io.shardrouter.execute.route.TemporaryBranches;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Table;
import io.shardrouter.session.SessionState;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Works out what a statement requires, from what it does and from its session's variables, transaction and locks. */
public final class RequirementRules {

    private RequirementRules() {}

    /** With autocommit off, this begins the transaction. */
    public static Requirements of(SessionState session, Analysis analysis, Tokens tokens) throws SQLException {
        Statement statement = analysis.statement();
        Traits traits = analysis.traits();
        boolean explained = statement instanceof Command.Explain explain && !explain.analyze();
        StoredPrograms programs = explained ? null : programs(session, analysis);
        Use use = explained ? Use.READ : use(statement, traits, programs);
        boolean usesTables = !explained
                && (use == Use.WRITE
                        || analysis.programs().callsUseTables()
                        || !traits.read().isEmpty()
                        || !traits.unknownTables().isEmpty());
        Consistency hinted = Hints.consistency(tokens);

        SessionSettings settings = session.variables.settings();
        if (use != Use.READ && session.isReadOnly()) {
            if (statement instanceof Write
                    && (session.client.readOnly() || !traits.written().isEmpty())) {
                throw session.readOnlyError();
            }
            // Only MySQL can tell whether a routine writes.
            settings = settings.with("transaction_read_only", "1");
        }
        Transaction transaction = usesTables ? transaction(session) : null;
        boolean needsPrimary = use != Use.READ || session.tableLocks.holdsAny();
        if (session.tableLocks.holdsAny()) {
            // A read would queue behind DDL that is waiting for this very session's locks.
            settings = session.cluster.commits().withBoundedLockWait(settings);
        }
        boolean readsSnapshot = false;
        if (transaction != null) {
            String isolation = session.variables.isolation(transaction);
            needsPrimary |= !transaction.readOnly() || isolation.equals("SERIALIZABLE");
            readsSnapshot = keepsSnapshot(isolation)
                    && (use == Use.LOCK ? leavesTablesUnlocked(tokens) : use != Use.WRITE || programs != null);
            if (!needsPrimary && isolation.startsWith("READ ")) {
                // It has no snapshot to keep, and each statement must see the writes made since it began.
                transaction = null;
            } else if (use == Use.READ && isolation.equals("SERIALIZABLE")) {
                use = Use.LOCK;
            }
        } else if (use == Use.LOCK) {
            // Where it spans shards, it is a transaction of its own.
            readsSnapshot = keepsSnapshot(session.variables.isolation(null)) && leavesTablesUnlocked(tokens);
        } else if (use == Use.WRITE && !(statement instanceof Write)) {
            // So is a query that may call a function, which keeps its snapshots even under READ COMMITTED.
            String isolation = session.variables.isolation(null);
            readsSnapshot = keepsSnapshot(isolation) || isolation.equals("READ COMMITTED");
        }
        return new Requirements(
                use,
                transaction,
                needsPrimary,
                readsSnapshot,
                hinted != null ? hinted : consistency(session),
                session.presentedToken(),
                session.tableLocks.writeLock(),
                settings,
                programs,
                TemporaryBranches.goesAside(session.holdings, analysis, programs),
                programs != null && programs.inHome()
                        ? Footprint.ANY
                        : analysis.footprint()
                                .without(session.holdings.temporaryTables().values()),
                statement instanceof Write ? 0 : tokens.fingerprint().hashCode());
    }

    /** For the router's own reads on a client's behalf. */
    public static Requirements plainRead(SessionState session, @Nullable Transaction transaction) {
        boolean primary = (transaction != null && !transaction.readOnly()) || session.tableLocks.holdsAny();
        return new Requirements(
                Use.READ,
                transaction,
                primary,
                transaction != null && keepsSnapshot(session.variables.isolation(transaction)),
                consistency(session),
                session.presentedToken(),
                session.tableLocks.writeLock(),
                session.variables.settings(),
                null,
                false,
                Footprint.ANY,
                0);
    }

    private static boolean keepsSnapshot(String isolation) {
        return isolation.equals("REPEATABLE READ");
    }

    /** A locking clause covers only its own query block, and with OF only some of that. */
    private static boolean leavesTablesUnlocked(Tokens tokens) {
        int selects = 0;
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.is(i, "OF") || (tokens.is(i, "SELECT") && ++selects > 1)) {
                return true;
            }
        }
        return false;
    }

    private static Consistency consistency(SessionState session) {
        return session.scopedConsistency != null ? session.scopedConsistency : session.variables.consistency;
    }

    private static @Nullable Transaction transaction(SessionState session) throws SQLException {
        Transaction open = session.transaction();
        if (open != null) {
            open.requireAlive();
            return open;
        }
        if (!session.variables.autocommit) {
            return session.begin(null);
        }
        // This statement is the next transaction.
        session.variables.nextIsolation = null;
        session.variables.nextReadOnly = null;
        return null;
    }

    private static Use use(Statement statement, Traits traits, @Nullable StoredPrograms programs) {
        if (statement instanceof Write || programs != null) {
            return Use.WRITE;
        }
        return traits.lockingRead() ? Use.LOCK : traits.sideEffects() ? Use.SIDE_EFFECT : Use.READ;
    }

    private static @Nullable StoredPrograms programs(SessionState session, Analysis analysis) {
        ProgramUse use = analysis.programs();
        Traits traits = analysis.traits();
        boolean calls = analysis.statement() instanceof Command.Call;
        if (use.firesInHome() || (use.needsHome() && (calls || !use.callsOnlyRead()))) {
            return session.cluster.storedPrograms(analysis.schema());
        }
        if (calls || use.actsOnShards()) {
            return StoredPrograms.onShards(use);
        }
        if (!analysis.needsHome()) {
            return null;
        }
        // What the router has not looked into: a view in home, or a table that has just been made there.
        boolean views = traits.anyTable(Table::isView);
        boolean writesUnseen = analysis.statement() instanceof Write
                && (views || !traits.unknownTables().isEmpty());
        if (!views && !writesUnseen) {
            return null;
        }
        StoredPrograms all = session.cluster.storedPrograms(analysis.schema());
        return (views && all.anyFunctions()) || (writesUnseen && all.anyTriggers()) ? all : null;
    }
}

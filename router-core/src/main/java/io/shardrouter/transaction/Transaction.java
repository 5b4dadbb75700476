package io.shardrouter.transaction;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One transaction over any number of replica sets, each of which joins when a statement first needs it. The first is
 * an ordinary MySQL transaction; the others are XA branches. Under write locks on tables all are ordinary, since MySQL
 * starts no XA branch on a connection that holds such locks.
 *
 * <p>If MySQL rolls one branch back, all are rolled back at once. After a deadlock the transaction is then over, as in
 * MySQL. After anything else it is doomed: it stays open, and fails every statement, until the client ends it. One MySQL
 * would have hung up, and a client that ignores an error must not go on to commit the rest.
 */
public final class Transaction {
    private static final String STATEMENT_SAVEPOINT = "sr_statement";

    private final Commits commits;
    private final Links links;
    private final boolean readOnly;
    private final @Nullable String isolation;
    private final boolean underLocks;
    private final List<Branch> branches = new ArrayList<>(2);
    private final Savepoints savepoints = new Savepoints();
    private TransactionReads reads = new TransactionReads();
    /** An ordinary branch for temporary tables alone. Their rows outlive no crash, so it needs no part in the decision. */
    private @Nullable Branch aside;

    private @Nullable Xid xid;
    private @Nullable String doom;
    private boolean over;

    /** {@code isolation} is in SQL's words; null leaves the connections' level. */
    public Transaction(Commits commits, Links links, boolean readOnly, @Nullable String isolation) {
        this.commits = commits;
        this.links = links;
        this.readOnly = readOnly;
        this.isolation = isolation;
        this.underLocks = links.locksTables();
    }

    public boolean readOnly() {
        return readOnly;
    }

    public @Nullable String isolation() {
        return isolation;
    }

    public boolean isOver() {
        return over;
    }

    public boolean isDoomed() {
        return doom != null;
    }

    /** Whether nothing has happened in it yet. */
    public boolean isBlank() {
        return branches().isEmpty()
                && aside() == null
                && !isDoomed()
                && savepoints.latest() == 0
                && reads().wholeMap() == null;
    }

    public List<Branch> branches() {
        return branches;
    }

    public @Nullable Branch branch(String replicaSet) {
        for (Branch branch : branches) {
            if (branch != aside && branch.set.name().equals(replicaSet)) {
                return branch;
            }
        }
        return null;
    }

    public @Nullable Branch aside() {
        return aside;
    }

    /** Whether this set's branch is, or would be, an XA branch, in which MySQL allows no temporary table. */
    public boolean usesXaOn(String replicaSet) {
        return !readOnly
                && !underLocks
                && !branches.isEmpty()
                && !branches.get(0).set.name().equals(replicaSet);
    }

    public void requireAlive() throws SQLException {
        if (doom != null) {
            String message = "The transaction was rolled back: %s Send ROLLBACK, then run it again.";
            throw Errors.of(ErrorCode.XA_ROLLED_BACK.number(), "40000", message.formatted(doom));
        }
    }

    /** The settings for a statement on this set. No server sees a deadlock that spans servers, so waits are bounded. */
    public SessionSettings settingsOn(String replicaSet, SessionSettings settings) {
        return usesOtherThan(branch(replicaSet)) ? commits.withBoundedLockWait(settings) : settings;
    }

    private boolean usesOtherThan(@Nullable Branch own) {
        for (Branch branch : branches) {
            if (branch != own && !branch.standsBy()) {
                return true;
            }
        }
        return false;
    }

    /** What a link must run to become the next branch. */
    public List<String> opening() {
        return opening(nextXid());
    }

    private List<String> opening(@Nullable Xid next) {
        List<String> opening = new ArrayList<>(2);
        if (isolation != null) {
            opening.add("SET TRANSACTION ISOLATION LEVEL " + isolation);
        }
        opening.add(next != null ? "XA START " + next.sql() : beginSql());
        savepoints.addOpening(opening);
        return opening;
    }

    /** BEGIN would end table locks. */
    private String beginSql() {
        return underLocks ? "SET autocommit = 0" : readOnly ? "START TRANSACTION READ ONLY" : "BEGIN";
    }

    /** Takes over a link that has deferred {@link #opening}. */
    public Branch join(ReplicaSetState set, Member member, Link link) {
        if (underLocks) {
            links.taint(link);
        }
        Branch branch = new Branch(set, member, link, nextXid(), savepoints.latest());
        branches.add(branch);
        return branch;
    }

    /** Borrows a link and makes it a branch, which begins with its first statement. */
    public Branch open(ReplicaSetState set, Member member, SessionSettings settings) throws SQLException {
        SessionSettings bounded = settingsOn(set.name(), settings);
        Link link = aside == null
                ? links.reservedOrBorrow(member.server(), bounded)
                : links.borrow(member.server(), bounded);
        opening().forEach(link::defer);
        return join(set, member, link);
    }

    /** Opens the {@link #aside} branch, on the session's reserved link if it has one. */
    public Branch openAside(ReplicaSetState set, Member member, SessionSettings settings) throws SQLException {
        Link link = links.reservedOrBorrow(member.server(), settings);
        opening(null).forEach(link::defer);
        aside = new Branch(set, member, link, null, savepoints.latest());
        // Ahead of the set's other branch, for whoever looks for a link that knows all tables.
        branches.add(1, aside);
        return aside;
    }

    /** Rolls back a branch that the running statement has opened, which frees its locks, and leaves it open. */
    public void beginAgain(Branch branch) throws SQLException {
        try {
            Commit.undo(branch);
        } catch (SQLException e) {
            links.discard(branch.link);
            throw e;
        }
        opening(branch.xid).forEach(branch.link::defer);
        if (branch.statementSavepoint) {
            branch.statementSavepoint = false;
            guardStatement(branch);
        }
    }

    /** Has a branch that {@linkplain Branch#hasOnlyRead has only read} give up its snapshot, ahead of its next statement. */
    public void dropSnapshot(Branch branch) {
        if (branch.xid != null) {
            branch.link.defer("XA END " + branch.xid.sql());
        }
        branch.link.defer(branch.xid == null ? "ROLLBACK" : "XA ROLLBACK " + branch.xid.sql());
        opening(branch.xid).forEach(branch.link::defer);
        branch.forgetSnapshot(savepoints.latest());
        branch.statementSavepoint = false;
    }

    /** Ends a branch that has only read. Unless the transaction is read-only, the first must be the last to go. */
    public void leave(Branch branch) {
        branches.remove(branch);
        Commit.rollBack(links, branch);
        if (branches.isEmpty()) {
            xid = null;
        }
    }

    /** Forgets the newest branch, whose first statement failed, so that the statement can be tried elsewhere. */
    public void withdraw(Branch newest) {
        branches.remove(newest);
        links.discard(newest.link);
        if (branches.isEmpty()) {
            xid = null;
        }
    }

    private @Nullable Xid nextXid() {
        if (readOnly || underLocks || branches.isEmpty()) {
            return null;
        }
        if (xid == null) {
            xid = commits.newXid(branches.get(0).set.name());
        }
        return xid;
    }

    /** Finds out what an error did to the transaction, and gives the error that the client is to see. Blocks. */
    public SQLException failed(Branch branch, SQLException error) {
        if (over || doom != null || ErrorCode.DUPLICATE_KEY.is(error)) {
            return error;
        }
        if (ErrorCode.DEADLOCK.is(error)) {
            rollback();
            return error;
        }
        if (ErrorCode.LOCK_WAIT_TIMEOUT.is(error) && usesOtherThan(branch)) {
            rollback();
            return ErrorCode.DEADLOCK.error(
                    "Deadlock assumed: a transaction that spans replica sets waited for a lock longer than"
                            + " writes.lock-wait; try restarting transaction");
        }
        if (ErrorKind.CONNECTION_FAILURE.covers(error)) {
            links.discard(branch.link);
            doom("the connection to " + branch.link.server() + " was lost.");
            String message = "Lost the connection to MySQL at %s. The transaction was rolled back; run it again.";
            return ErrorCode.CONNECTION_LOST.statementError(message.formatted(branch.link.server()), error);
        }
        if (!isOpen(branch.link)) {
            doom("MySQL ended it with error " + error.getErrorCode() + ".");
        }
        return error;
    }

    /** MySQL has no query for this, but outside a transaction a savepoint is gone at once. */
    public static boolean isOpen(Link link) {
        try {
            link.execute("SAVEPOINT sr_probe");
            link.execute("RELEASE SAVEPOINT sr_probe");
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    /** Rolls everything back, but leaves it to the client to end the transaction. The reason is a sentence. */
    public void doom(String reason) {
        rollback();
        over = false;
        doom = reason;
    }

    /** Takes back a {@link #doom} that has undone only the running statement, which is to run again. */
    public void revive() {
        doom = null;
        xid = null;
        reads = new TransactionReads();
    }

    /** Makes what the running statement does next on this branch undoable by {@link #undoStatement}. */
    public void guardStatement(Branch branch) {
        if (!branch.statementSavepoint) {
            branch.link.defer("SAVEPOINT " + STATEMENT_SAVEPOINT);
            branch.statementSavepoint = true;
        }
    }

    public void keepStatement() {
        branches.forEach(branch -> branch.statementSavepoint = false);
    }

    public void undoStatement() {
        for (Branch branch : List.copyOf(branches)) {
            if (branch.statementSavepoint && doom == null) {
                try {
                    branch.link.execute("ROLLBACK TO SAVEPOINT " + STATEMENT_SAVEPOINT);
                } catch (SQLException e) {
                    doom("a failed statement could not be undone on " + branch.link.server() + ".");
                }
            }
        }
        keepStatement();
    }

    public void setSavepoint(String name) throws SQLException {
        onEveryBranch(savepoints.set(name));
    }

    public void rollbackToSavepoint(String name) throws SQLException {
        onEveryBranch(savepoints.rollbackTo(name));
    }

    public void releaseSavepoint(String name) throws SQLException {
        onEveryBranch(savepoints.release(name));
    }

    private void onEveryBranch(Savepoints.Step step) throws SQLException {
        for (Branch branch : List.copyOf(branches)) {
            try {
                for (String sql : step.sql(branch)) {
                    branch.link.execute(sql);
                }
            } catch (SQLException e) {
                doom("a savepoint statement failed on " + branch.link.server() + ".");
                throw e;
            }
        }
    }

    /** The branch, if a bare COMMIT or ROLLBACK on it is all that ending the transaction takes. */
    public @Nullable Branch soleBranch() {
        return branches.size() == 1 && !underLocks ? branches.get(0) : null;
    }

    /** After the caller committed the {@link #soleBranch}; null if the outcome is unknown. Never blocks. */
    public void soleBranchCommitted(@Nullable Outcome outcome) {
        commits.record(branches.get(0), outcome == null ? null : outcome.gtid());
    }

    /** After the caller ended the {@link #soleBranch}. */
    public void soleBranchEnded(boolean linkIsClean) {
        Link link = branches.remove(0).link;
        if (linkIsClean) {
            links.release(link);
        } else {
            links.discard(link);
        }
        over = true;
    }

    /** After a procedure ended the {@link #soleBranch}. Its link is the caller's to give back. */
    public void soleBranchHandedBack() {
        branches.clear();
        over = true;
    }

    /** Before the caller commits the {@link #soleBranch}. Never blocks. */
    public void stampSoleBranch() {
        commits.stampAlone(branches.get(0));
    }

    public TransactionReads reads() {
        return reads;
    }

    /** The version of the schema at its first snapshot; the highest number if it has none. */
    public long oldestSnapshot() {
        long oldest = Long.MAX_VALUE;
        for (Branch branch : branches) {
            oldest = Math.min(oldest, branch.snapshotVersion);
        }
        return oldest;
    }

    public TableGroups writtenGroups() {
        return branches.stream().map(branch -> branch.writtenGroups).reduce(TableGroups.NONE, TableGroups::and);
    }

    /** Whether it has written to a shard that this map lacks. */
    public boolean wroteOutside(ShardMap map) {
        return branches.stream()
                .flatMap(branch -> branch.written.stream())
                .anyMatch(written -> written.location() instanceof Shard shard && !map.contains(shard));
    }

    /** Ends the transaction, whatever happens. Unless the error says otherwise, a failed commit changed nothing. */
    public void commit() throws SQLException {
        over = true;
        requireAlive();
        links.statementCommits();
        Branch temporary = aside;
        branches.remove(temporary);
        aside = null;
        List<Branch> ending = List.copyOf(branches);
        branches.clear();
        boolean committed = false;
        try {
            new Commit(commits, links, ending, underLocks).run();
            committed = true;
        } catch (SQLException e) {
            committed = ErrorCode.COMMITTED_NOT_COPIED.is(e);
            throw e;
        } finally {
            if (temporary != null && committed) {
                commitAside(temporary.link);
            } else if (temporary != null) {
                Commit.rollBack(links, temporary);
            }
            restoreAutocommit(ending);
        }
    }

    private void commitAside(Link link) {
        try {
            link.execute("COMMIT");
            links.release(link);
        } catch (SQLException e) {
            links.discard(link);
        }
    }

    public void rollback() {
        over = true;
        branches.forEach(branch -> Commit.rollBack(links, branch));
        restoreAutocommit(branches);
        aside = null;
        branches.clear();
    }

    private void restoreAutocommit(List<Branch> ended) {
        for (Branch branch : underLocks ? ended : List.<Branch>of()) {
            try {
                if (links.holds(branch.link)) {
                    branch.link.execute("SET autocommit = 1");
                }
            } catch (SQLException e) {
                // The next statement finds its locks gone.
                links.discard(branch.link);
            }
        }
    }
}

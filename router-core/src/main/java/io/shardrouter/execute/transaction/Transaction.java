package io.shardrouter.execute.transaction;

import io.shardrouter.backend.Errors;
import io.shardrouter.backend.Link;
import io.shardrouter.backend.Outcome;
import io.shardrouter.backend.SessionSettings;
import io.shardrouter.replica.Member;
import io.shardrouter.replica.ReplicaSetState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One transaction over any number of replica sets, each of which joins when a statement first needs it. The first is
 * an ordinary MySQL transaction; the others are XA branches.
 *
 * <p>If MySQL rolls one branch back, all are rolled back at once. After a deadlock the transaction is then over, as in
 * MySQL. After anything else it is doomed: it stays open, and fails every statement, until the client ends it. One MySQL
 * would have hung up, and a client that ignores an error must not go on to commit the rest.
 */
public final class Transaction {
    private static final String STATEMENT_SAVEPOINT = "sr_statement";
    private static final int ROLLED_BACK = 1402;

    private final Commits commits;
    private final Links links;
    private final boolean readOnly;
    private final @Nullable String isolation;
    private final List<Branch> branches = new ArrayList<>(2);
    private final Savepoints savepoints = new Savepoints();
    private @Nullable Xid xid;
    private @Nullable String doom;
    private boolean over;

    /** {@code isolation} is in SQL's words; null leaves the connections' level. */
    public Transaction(Commits commits, Links links, boolean readOnly, @Nullable String isolation) {
        this.commits = commits;
        this.links = links;
        this.readOnly = readOnly;
        this.isolation = isolation;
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

    public List<Branch> branches() {
        return branches;
    }

    public @Nullable Branch branch(String replicaSet) {
        for (Branch branch : branches) {
            if (branch.set.name().equals(replicaSet)) {
                return branch;
            }
        }
        return null;
    }

    public void requireAlive() throws SQLException {
        if (doom != null) {
            String message = "The transaction was rolled back: %s Send ROLLBACK, then run it again.";
            throw Errors.of(ROLLED_BACK, "40000", message.formatted(doom));
        }
    }

    /** The settings for a statement on this set. No server sees a deadlock that spans servers, so waits are bounded. */
    public SessionSettings settingsOn(String replicaSet, SessionSettings settings) {
        return branches.size() > (branch(replicaSet) == null ? 0 : 1)
                ? commits.withBoundedLockWait(settings)
                : settings;
    }

    /** What a link must run to become the next branch. */
    public List<String> opening() {
        List<String> opening = new ArrayList<>(2);
        if (isolation != null) {
            opening.add("SET TRANSACTION ISOLATION LEVEL " + isolation);
        }
        Xid next = nextXid();
        opening.add(next != null ? "XA START " + next.sql() : readOnly ? "START TRANSACTION READ ONLY" : "BEGIN");
        savepoints.addOpening(opening);
        return opening;
    }

    /** Takes over a link that has run {@link #opening}. */
    public Branch join(ReplicaSetState set, Member member, Link link) {
        Branch branch = new Branch(set, member, link, nextXid(), savepoints.latest());
        branches.add(branch);
        return branch;
    }

    /** Borrows a link and makes it a branch. If that fails, the transaction is as it was. */
    public Branch open(ReplicaSetState set, Member member, SessionSettings settings) throws SQLException {
        Link link = links.reservedOrBorrow(member.server(), settingsOn(set.name(), settings));
        try {
            for (String sql : opening()) {
                link.execute(sql);
            }
        } catch (SQLException e) {
            links.discard(link);
            throw e;
        }
        return join(set, member, link);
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
        if (readOnly || branches.isEmpty()) {
            return null;
        }
        if (xid == null) {
            xid = commits.newXid(branches.get(0).set.name());
        }
        return xid;
    }

    /** Finds out what an error did to the transaction, and gives the error that the client is to see. Blocks. */
    public SQLException failed(Branch branch, SQLException error) {
        int code = error.getErrorCode();
        if (over || doom != null || code == Errors.DUPLICATE_KEY) {
            return error;
        }
        if (code == Errors.DEADLOCK) {
            rollback();
            return error;
        }
        if (code == Errors.LOCK_WAIT_TIMEOUT && branches.size() > 1) {
            rollback();
            return Errors.of(
                    Errors.DEADLOCK,
                    "40001",
                    "Deadlock assumed: a transaction that spans replica sets waited for a lock longer than"
                            + " writes.lock-wait; try restarting transaction");
        }
        if (Errors.isConnectionFailure(error)) {
            links.discard(branch.link);
            doom("the connection to " + branch.link.server() + " was lost.");
            String message = "Lost the connection to MySQL at %s. The transaction was rolled back; run it again.";
            return new SQLException(message.formatted(branch.link.server()), "HY000", Errors.CONNECTION_LOST, error);
        }
        if (!isOpen(branch.link)) {
            doom("MySQL ended it with error " + code + ".");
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

    /** Makes what the running statement does next on this branch undoable by {@link #undoStatement}. */
    public void guardStatement(Branch branch) throws SQLException {
        if (!branch.statementSavepoint) {
            branch.link.execute("SAVEPOINT " + STATEMENT_SAVEPOINT);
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
        return branches.size() == 1 ? branches.get(0) : null;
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

    public boolean wrote() {
        return branches.stream().anyMatch(Branch::wrote);
    }

    /** Ends the transaction, whatever happens. Unless the error says otherwise, a failed commit changed nothing. */
    public void commit() throws SQLException {
        over = true;
        requireAlive();
        links.statementCommits();
        List<Branch> ending = List.copyOf(branches);
        branches.clear();
        new Commit(commits, links, ending).run();
    }

    public void rollback() {
        over = true;
        branches.forEach(branch -> Commit.rollBack(links, branch));
        branches.clear();
    }
}

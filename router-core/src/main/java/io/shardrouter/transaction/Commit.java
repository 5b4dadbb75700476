package io.shardrouter.transaction;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Rows;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.Standbys;
import io.shardrouter.transaction.marks.MarksTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of the commit protocol.
 *
 * <p>If at most one branch wrote, committing that one decides. Otherwise the XA branches that wrote are prepared, and the
 * first branch commits together with a decision row. So a prepared branch is to commit if and only if that row exists
 * and says so, which {@link Recovery} can find out without us. Meanwhile a named lock marks the first branch's
 * connection, so that recovery can close it if this process freezes.
 *
 * <p>Where replication is asynchronous, a {@linkplain Standbys standby} gets each prepared branch before the decision, and
 * the decision before any branch is committed. So its promotion keeps all of the transaction or none.
 *
 * <p>A transaction that wrote several locations leaves its {@linkplain MarksTable marks} in each branch.
 *
 * <p>Each step is one round trip to all its branches at once. A branch that only holds locks must be seen alive before
 * anything is decided, and keeps them until then. One that holds nothing of the kind ends with the first step.
 */
final class Commit {
    private final Commits commits;
    private final Links links;
    private final List<Branch> branches;
    private final boolean underLocks;
    /** Branches that are neither prepared nor finished. */
    private final List<Branch> open;

    private final List<Branch> prepared = new ArrayList<>();
    private final Map<Branch, @Nullable String> gtids = new HashMap<>();

    private final Set<Branch> ended = new HashSet<>();
    private boolean marked;
    private long decidedAt;

    /** {@code underLocks}: its connections hold table locks, and so can write no marks. Readers wait for those locks. */
    Commit(Commits commits, Links links, List<Branch> branches, boolean underLocks) {
        this.underLocks = underLocks;
        this.commits = commits;
        this.links = links;
        this.branches = branches;
        this.open = new ArrayList<>(branches);
    }

    void run() throws SQLException {
        List<Branch> writers = branches.stream().filter(Branch::wrote).toList();
        try {
            if (writers.size() > 1 && hasXa()) {
                commitInTwoPhases(writers.stream().filter(it -> it.xid != null).toList());
            } else if (writers.size() > 1) {
                proveAlive(open);
                commitUnprepared(writers);
            } else if (writers.size() == 1) {
                List<Branch> others = open.stream().filter(it -> !it.wrote()).toList();
                if (others.stream().anyMatch(Commit::isReliedOn)) {
                    proveAlive(others);
                }
                commitAlone(writers.get(0));
            }
        } catch (SQLException e) {
            if (marked && links.holds(branches.get(0).link)) {
                branches.get(0).link.defer(unmarkSql());
            }
            open.forEach(branch -> rollBack(links, branch));
            throw e;
        }
        awaitFinished(finishAll(it -> true));
        for (Branch writer : writers) {
            commits.awaitCopy(writer.set, writer.member, gtids.get(writer));
        }
    }

    private static boolean isReliedOn(Branch branch) {
        return !branch.hasOnlyRead();
    }

    private static boolean mayEndEarly(Branch branch) {
        return !branch.wrote() && !branch.locked;
    }

    private void proveAlive(List<Branch> unproven) throws SQLException {
        SQLException failure = awaitProof(askForProof(unproven));
        if (failure != null) {
            throw rolledBack(failure);
        }
    }

    private Map<Branch, Rows> askForProof(List<Branch> unproven) {
        List<Branch> asked = List.copyOf(unproven);
        Map<Branch, Rows> answers = finishAll(it -> asked.contains(it) && mayEndEarly(it));
        for (Branch branch : asked) {
            if (!answers.containsKey(branch)) {
                ended.add(branch);
                answers.put(branch, branch.link.send(branch.xid == null ? "DO 0" : "XA END " + branch.xid.sql()));
            }
        }
        return answers;
    }

    /** The error of a branch that may have lost locks on which the writers relied. */
    private @Nullable SQLException awaitProof(Map<Branch, Rows> answers) {
        SQLException failure = null;
        for (Map.Entry<Branch, Rows> entry : answers.entrySet()) {
            Branch branch = entry.getKey();
            try (Rows answer = entry.getValue()) {
                answer.drain();
                if (!open.contains(branch)) {
                    links.release(branch.link);
                }
            } catch (SQLException e) {
                links.discard(branch.link);
                failure = isReliedOn(branch) ? e : failure;
            }
        }
        return failure;
    }

    /** Starts to end open branches that changed nothing. They commit rather than roll back, for temporary tables. */
    private Map<Branch, Rows> finishAll(Predicate<Branch> due) {
        Map<Branch, Rows> answers = new LinkedHashMap<>();
        for (Branch branch : open.stream().filter(due).toList()) {
            answers.put(branch, sendCommit(branch));
        }
        return answers;
    }

    /** Once the outcome is settled, a failure only costs the connection. */
    private void awaitFinished(Map<Branch, Rows> answers) {
        var unused = awaitProof(answers);
    }

    private Rows sendCommit(Branch branch) {
        open.remove(branch);
        if (branch.xid == null) {
            return branch.link.send("COMMIT");
        }
        if (ended.add(branch)) {
            branch.link.defer("XA END " + branch.xid.sql());
        }
        return branch.link.send("XA COMMIT " + branch.xid.sql() + " ONE PHASE");
    }

    private boolean hasXa() {
        return branches.get(1).xid != null;
    }

    private Xid xid() {
        return Objects.requireNonNull(branches.get(1).xid);
    }

    private String unmarkSql() {
        return "DO RELEASE_LOCK(" + xid().markSql() + ")";
    }

    private void commitAlone(Branch branch) throws SQLException {
        if (!underLocks) {
            commits.stampAlone(branch);
        }
        Rows committing = sendCommit(branch);
        Map<Branch, Rows> others = finishAll(Commit::mayEndEarly);
        try (committing) {
            committed(branch, committing.drain().gtid());
        } catch (SQLException e) {
            links.discard(branch.link);
            if (ErrorKind.CONNECTION_FAILURE.covers(e)) {
                commits.record(branch, null);
                throw Commits.outcomeUnknown(branch.link.server(), e);
            }
            throw e;
        } finally {
            awaitFinished(others);
        }
    }

    /** For a dump's rows under its table locks, where nothing can be prepared. All were alive a moment ago. */
    private void commitUnprepared(List<Branch> writers) throws SQLException {
        open.removeAll(writers);
        List<Rows> answers = writers.stream().map(it -> it.link.send("COMMIT")).toList();
        SQLException failure = null;
        for (int i = 0; i < answers.size(); i++) {
            Branch branch = writers.get(i);
            try (Rows answer = answers.get(i)) {
                committed(branch, answer.drain().gtid());
            } catch (SQLException e) {
                links.discard(branch.link);
                commits.record(branch, null);
                String message = "The commit under LOCK TABLES failed on %s, and may have happened on the other"
                        + " replica sets only. Restore the table again.";
                failure = ErrorCode.OUTCOME_UNKNOWN.error(message.formatted(branch.link.server()), e);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void commitInTwoPhases(List<Branch> participants) throws SQLException {
        Branch first = branches.get(0);
        Xid xid = xid();
        commits.reached(CommitStep.BEGUN);
        commits.recovery().leaveAlone(xid);
        try {
            MarksTable.Stamp stamp = commits.stamp(
                    Stream.concat(Stream.of(first), participants.stream()).toList());
            prepare(first, participants, xid, stamp);
            awaitCopiesOfPrepared(first, xid);
            decide(first, xid, stamp);
            commits.reached(CommitStep.DECIDED);
            links.release(first.link);
            Map<Branch, Rows> others = finishAll(it -> true);
            try {
                awaitCopyOfDecision(first);
                expose(first, xid, stamp);
                commitPrepared(xid);
            } finally {
                awaitFinished(others);
            }
        } finally {
            commits.recovery().mayResolve(xid);
        }
    }

    private void prepare(Branch first, List<Branch> participants, Xid xid, MarksTable.Stamp stamp) throws SQLException {
        open.removeAll(participants);
        prepared.addAll(participants);
        for (Branch branch : participants) {
            branch.link.defer(stamp.preparingSql(branch.set.name(), branch.wroteSeveralLocations()));
            branch.link.defer("XA END " + xid.sql());
        }
        marked = true;
        Rows marking = first.link.send("DO GET_LOCK(" + xid.markSql() + ", 0)");
        List<Rows> answers = sendToPrepared("XA PREPARE " + xid.sql());
        SQLException failure = awaitProof(askForProof(open.subList(1, open.size())));
        try (marking) {
            marking.drain();
        } catch (SQLException e) {
            failure = e;
        }
        for (int i = 0; i < answers.size(); i++) {
            try (Rows answer = answers.get(i)) {
                gtids.put(prepared.get(i), answer.drain().gtid());
                commits.reached(CommitStep.PREPARED);
            } catch (SQLException e) {
                failure = e;
            }
        }
        if (failure != null) {
            rollBackPrepared(xid);
            throw rolledBack(failure);
        }
    }

    /** The deciding set must show now that its standby keeps up, since there is no way back from a decision. */
    private void awaitCopiesOfPrepared(Branch first, Xid xid) throws SQLException {
        List<Standbys.Receipt> receipts =
                new ArrayList<>(List.of(first.set.standbys().expectLife(first.member)));
        prepared.forEach(branch -> receipts.add(branch.set.standbys().expect(branch.member, gtids.get(branch))));
        try {
            for (Standbys.Receipt receipt : receipts) {
                String obstacle = receipt.await(commits.copyWait());
                if (obstacle != null) {
                    String message =
                            "The transaction was rolled back, since a promotion could leave it in part: %s. Then run it again.";
                    throw ErrorCode.DEADLOCK.error(message.formatted(obstacle));
                }
            }
        } catch (SQLException e) {
            rollBackPrepared(xid);
            throw e;
        }
    }

    /** Without it the branches stay prepared, and recovery ends them as the next primary's decisions say. */
    private void awaitCopyOfDecision(Branch first) throws SQLException {
        String gtid = gtids.get(first);
        // After a lost connection, the decision was read from whichever server is the primary now.
        Member primary = gtid == null ? Objects.requireNonNullElse(first.set.primary(), first.member) : first.member;
        String obstacle;
        try {
            obstacle = first.set.standbys().expect(primary, gtid).await(commits.copyWait());
        } catch (SQLException interrupted) {
            obstacle = "the wait was interrupted";
        }
        if (obstacle != null) {
            prepared.forEach(branch -> links.discard(branch.link));
            throw ErrorCode.OUTCOME_UNKNOWN.error(
                    ("The commit is decided, but no replica has the decision yet: %s. It will happen wholly,"
                                    + " or after a promotion perhaps not at all; check which before repeating it.")
                            .formatted(obstacle));
        }
        record(first, gtid);
    }

    private void expose(Branch first, Xid xid, MarksTable.Stamp stamp) {
        List<Branch> members =
                Stream.concat(Stream.of(first), prepared.stream()).toList();
        if (members.stream().allMatch(it -> it.set.members().size() == 1)
                || members.stream().anyMatch(it -> gtids.get(it) == null)) {
            return;
        }
        List<ExposedCommits.Part> parts = members.stream()
                .map(it -> new ExposedCommits.Part(
                        it.set.name(),
                        Objects.requireNonNull(gtids.get(it)),
                        it.written.stream()
                                .map(written -> written.location().schema())
                                .distinct()
                                .sorted()
                                .toList()))
                .toList();
        commits.exposed().add(new ExposedCommits.Entry(Instant.now(), xid.id(), stamp.word(), stamp.groups(), parts));
    }

    private void decide(Branch first, Xid xid, MarksTable.Stamp stamp) throws SQLException {
        List<String> sets = prepared.stream().map(it -> it.set.name()).toList();
        // The decision comes before the door, so that recovery sees a commit that waits there.
        List<String> statements = List.of(
                commits.decisions().commitSql(xid, sets),
                stamp.decidingSql(first.set.name(), first.wroteSeveralLocations()),
                unmarkSql(),
                "COMMIT");
        decidedAt = System.nanoTime();
        int done = 0;
        try {
            String gtid = null;
            while (done < statements.size()) {
                for (Rows answer : first.link.sendTogether(statements.subList(done, statements.size()))) {
                    gtid = answer.drain().gtid();
                    done++;
                }
            }
            open.remove(first);
            gtids.put(first, gtid);
        } catch (SQLException e) {
            // A duplicate means that a router took us for dead and has aborted the transaction.
            boolean mayHaveCommitted = done == statements.size() - 1 || ErrorKind.CONNECTION_FAILURE.covers(e);
            open.remove(first);
            links.discard(first.link);
            if (!mayHaveCommitted || !askDecision(first, xid, e)) {
                rollBackPrepared(xid);
                throw rolledBack(e);
            }
        }
    }

    /** Whatever the error was, only the decision row can tell whether the commit happened. */
    private boolean askDecision(Branch first, Xid xid, SQLException commitError) throws SQLException {
        try {
            first.set.recheck(first.link.server());
            boolean committed = commits.decisions()
                    .readOrAbort(xid, first.set.awaitPrimary(() -> false).server());
            if (!committed && System.nanoTime() - decidedAt >= Commits.DECISION_LIFE.toNanos()) {
                throw new SQLException("Its decision may have been deleted since.");
            }
            return committed;
        } catch (SQLException e) {
            prepared.forEach(branch -> links.discard(branch.link));
            commits.record(first, null);
            commitError.addSuppressed(e);
            throw Commits.outcomeUnknown(first.link.server(), commitError);
        }
    }

    private void commitPrepared(Xid xid) {
        List<Rows> answers = sendToPrepared("XA COMMIT " + xid.sql());
        for (int i = 0; i < answers.size(); i++) {
            Branch branch = prepared.get(i);
            try (Rows answer = answers.get(i)) {
                committedPrepared(branch, answer.drain().gtid());
                commits.reached(CommitStep.BRANCH_COMMITTED);
            } catch (SQLException e) {
                // The transaction has committed, so the client is told so; nobody here reads the set until it shows.
                links.discard(branch.link);
                commits.recovery().owe(branch.set, xid);
                commits.record(branch, gtids.get(branch));
                if (commits.recovery().tryToSettle(branch.set)) {
                    record(branch, null);
                }
            }
        }
    }

    private void rollBackPrepared(Xid xid) {
        List<Rows> answers = sendToPrepared("XA ROLLBACK " + xid.sql());
        for (int i = 0; i < answers.size(); i++) {
            try (Rows answer = answers.get(i)) {
                answer.drain();
                links.release(prepared.get(i).link);
            } catch (SQLException e) {
                // If it is still prepared, recovery finds no decision and aborts it.
                links.discard(prepared.get(i).link);
            }
        }
    }

    private List<Rows> sendToPrepared(String sql) {
        return prepared.stream().map(branch -> branch.link.send(sql)).toList();
    }

    private void committedPrepared(Branch branch, @Nullable String gtid) {
        String prepareGtid = gtids.put(branch, gtid);
        if (prepareGtid == null || gtid == null) {
            commits.record(branch, gtid);
        } else {
            commits.recordPrepared(branch, prepareGtid, gtid);
        }
        links.release(branch.link);
    }

    private void committed(Branch branch, @Nullable String gtid) {
        record(branch, gtid);
        links.release(branch.link);
    }

    private void record(Branch branch, @Nullable String gtid) {
        gtids.put(branch, gtid);
        commits.record(branch, gtid);
    }

    /** For a branch that is not prepared. It cannot fail: closing the connection rolls back too. */
    static void rollBack(Links links, Branch branch) {
        if (!links.holds(branch.link)) {
            return;
        }
        try {
            undo(branch);
            links.release(branch.link);
        } catch (SQLException e) {
            links.discard(branch.link);
        }
    }

    static void undo(Branch branch) throws SQLException {
        if (branch.xid != null) {
            endQuietly(branch, branch.xid);
        }
        branch.link.execute(branch.xid == null ? "ROLLBACK" : "XA ROLLBACK " + branch.xid.sql());
    }

    private static void endQuietly(Branch branch, Xid xid) {
        try {
            branch.link.execute("XA END " + xid.sql());
        } catch (SQLException ignored) {
            // It has ended already, or MySQL has marked it for rollback.
        }
    }

    private static SQLException rolledBack(SQLException cause) {
        if (ErrorCode.DUPLICATE_KEY.is(cause)) {
            String message = "The commit took so long that another router rolled it back; try restarting transaction";
            return ErrorCode.DEADLOCK.error(message);
        }
        if (ErrorCode.LOCK_WAIT_TIMEOUT.is(cause)) {
            // Clients take 1205 to mean that their transaction is still open.
            return ErrorCode.DEADLOCK.error(
                    "The commit waited too long for a lock, and was rolled back; try restarting transaction");
        }
        if (!ErrorKind.CONNECTION_FAILURE.covers(cause)) {
            return cause;
        }
        String message = cause.getMessage() + " The transaction was rolled back; run it again.";
        return ErrorCode.CONNECTION_LOST.statementError(message, cause);
    }
}

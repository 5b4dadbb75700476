package io.shardrouter.execute;

import io.shardrouter.config.Settings;
import io.shardrouter.memory.Account;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Leg;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.NotLoaded;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What one statement may do on MySQL. All of it blocks, on one thread.
 *
 * <p>The scope chooses the servers, keeps the client's transaction, gives every connection the client's settings and
 * one clock, collects warnings, hides physical names and passes cancels on. All reads see the same transactions. A statement that writes is atomic: if it
 * throws, the scope undoes what it wrote anywhere. When the statement's rows are closed, the scope closes all
 * that it lent, cancelling what still runs.
 */
public interface Scope {

    /**
     * Starts the legs and gives their cursors, in order; they may be read in any interleaving. Where legs must share a
     * connection, the earlier ones are spooled. In a statement that writes, they run in its transaction.
     */
    List<Rows> read(List<Leg> legs) throws SQLException;

    /**
     * Like {@link #read}, but legs that would share a connection are sent as one {@code UNION ALL}, which has one cursor. Null,
     * with nothing sent, if there are none.
     *
     * @param probes whether each is so quick that one connection to each server will do
     * @param operand the SQL for the leg at a place
     */
    @Nullable
    List<Rows> readUnited(List<Leg> legs, boolean probes, IntFunction<String> operand) throws SQLException;

    /** Throw it to start the statement again with no legs united. {@code failure} is the union's, if it had one. */
    SQLException askApart(@Nullable SQLException failure);

    /** Says that the next legs are all that the statement reads, so that a single one needs no snapshot. */
    void expectOneRound();

    /** Says that they look for one row. Tell the result what they found, before anybody gets it. */
    SoleRow expectSoleRow();

    /** Throws if the statement must start again. */
    interface SoleRow {
        void found(boolean exactlyOne) throws SQLException;
    }

    /**
     * Runs the legs in the statement's transaction, in such a way that two statements cannot deadlock across servers. The
     * legs of one replica set run in the order given.
     */
    List<Outcome> write(List<Leg> legs) throws SQLException;

    /** Like {@link #write(List)}, but no replica set waits for its turn: for plain inserts, and one row by its key. */
    List<Outcome> writeAtOnce(List<Leg> legs) throws SQLException;

    /** Like {@link #write(List)} or {@link #writeAtOnce}, but leaves warnings, and errors that spare the transaction, to the caller. */
    List<LegResult> tryWrite(List<Leg> legs, boolean atOnce, SessionSettings settings) throws SQLException;

    /** Runs work, and undoes what it wrote if it fails with an error {@linkplain ErrorKind#ABOUT_ROW about a row}. */
    <T> T orUndo(NotLoaded.Work<T> work) throws SQLException;

    /** Locks numbers that stand for values in a table's keys, each beside the shard that owns it, until the transaction ends. */
    void claim(Table table, Map<Shard, Set<Long>> numbers) throws SQLException;

    /** Has the statement run again after a deadlock. False if that would lose or repeat anything. */
    boolean startAgainAfterDeadlock();

    /**
     * For a statement that is nothing but these legs, of which one at most finds a row: runs and commits that one alone.
     * Null if that cannot be done, and nothing has changed.
     *
     * @param lookup the FROM and WHERE that find the row
     */
    @Nullable
    Outcome writeWhereFound(List<Leg> legs, SqlTemplate lookup) throws SQLException;

    /** Like {@link #write(List)}, with other settings than the client's, such as for copying rows exactly. */
    List<Outcome> write(List<Leg> legs, SessionSettings settings) throws SQLException;

    /**
     * A connection outside any transaction, for temporary tables and evaluating expressions; the same one throughout the
     * statement, and with {@link #settings()} at first. It may be on any server, so only temporary tables may be named
     * on it. Do not release it.
     */
    Link scratch() throws SQLException;

    /** Runs this on the scratch link when the statement ends, however it ends. Says whether it had any before. */
    boolean cleanUpScratch(String sql);

    /** The columns of a query on home's tables, without running it; or MySQL's error, if it is invalid. */
    List<Column> describeOnHome(String sql) throws SQLException;

    /** The settings that legs run with. */
    SessionSettings settings();

    Settings.Limits limits();

    /** Pays for what grows with the statement's rows. A cursor pays for its last row itself. */
    Account memory();

    PlanCaches caches();

    IndexAccess indexes();

    /** Takes what the client is told besides the rows. */
    StatementReport report();

    /** Ends the legs that have been started, whose rows nobody wants any more. */
    void dropReads() throws SQLException;

    /** Runs work whose legs' warnings are not the client's, such as repeating a write on the copies of a table. */
    <T> T quietly(NotLoaded.Work<T> work) throws SQLException;

    /** Runs work, and shows the observer each leg that it reads, except {@link #quietly}. */
    <T> T observing(BiConsumer<Leg, Rows> observer, NotLoaded.Work<T> work) throws SQLException;

    /**
     * Runs work whose legs read outside the transaction: they see the newest rows, committed or not, and lock nothing.
     * Each replica set's legs share one connection, which is closed if the work fails. The work must read their rows.
     */
    <T> T peeking(NotLoaded.Work<T> work) throws SQLException;

    /** Whether the statement runs under REPEATABLE READ or above. */
    boolean locksGaps();

    /** The quoted name of the table of commit decisions, which every replica set has. */
    String decisionsTable();

    /** The {@link #decisionsTable}, or one like it where legs cannot write to that. */
    String decisionsTableForLegs();

    /** The client's warnings so far. */
    long warningCount();

    /** Reads rows to their end, which frees their connection, and gives them back from memory or from disk. */
    Rows spool(Rows rows) throws SQLException;

    /** Throws if the statement was cancelled or timed out; for loops that run long without calling MySQL. */
    void checkCancelled() throws SQLException;
}

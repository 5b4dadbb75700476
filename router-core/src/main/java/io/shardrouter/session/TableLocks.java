package io.shardrouter.session;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Traits;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.Server;
import io.shardrouter.ddl.KeySwitch;
import io.shardrouter.execute.route.WriteLock;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.Transaction;
import io.shardrouter.transaction.marks.Calm;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's {@code LOCK TABLES}.
 *
 * <p>The locks are MySQL's own, held on one connection to each primary. Under READ locks alone, the session's statements
 * run on other connections. Under a WRITE lock they can only run on these, where MySQL starts no XA branch: so a
 * transaction may write on only one replica set, except in a dump, which is restored anew after a crash.
 */
public final class TableLocks {
    private final SessionState session;
    private final List<Link> holders = new ArrayList<>(0);
    /** The tables that the client has named, by folded name, with whether it may write them. */
    private Map<String, Boolean> tables = Map.of();

    private TiedLocks tied = new TiedLocks(Map.of(), Map.of());
    private long schemaVersion;
    private boolean restoringDump;
    private List<Shard> shards = List.of();
    private long expiry;

    /** Whether {@code UNLOCK TABLES} commits. */
    private boolean active;

    TableLocks(SessionState session) {
        this.session = session;
    }

    public boolean isActive() {
        return active;
    }

    public boolean holdsAny() {
        return !holders.isEmpty();
    }

    /** As {@link System#nanoTime}; null without locks. */
    @Nullable
    Long lapsesAt() {
        return holdsAny() ? Long.valueOf(expiry) : null;
    }

    /** Whether the session's statements must run on the links that hold the locks. */
    boolean holdsForWriting() {
        return holdsAny() && writesAny();
    }

    private boolean writesAny() {
        return tables.containsValue(true);
    }

    private boolean isWritable(String name) {
        return tables.getOrDefault(name, false);
    }

    /** Blocks. */
    public void commitAndRelease() throws SQLException {
        try {
            session.holdings.commitFirst();
        } finally {
            release();
        }
    }

    /**
     * Locks tables, for a session that has none. Blocks.
     *
     * @param bySet the {@code LOCK TABLES} of each replica set, in the order in which writes take them
     * @param named the client's tables by folded name, with whether each is locked for writing
     * @param onShards whether any of them lies outside home
     * @param givesWay whether it waits only a second while it holds the locks of other sets
     */
    public void acquire(
            Map<String, String> bySet,
            Map<String, Boolean> named,
            TiedLocks besides,
            boolean onShards,
            boolean givesWay,
            Layout layout)
            throws SQLException {
        restoringDump = isRestoringDump();
        tables = named;
        tied = besides;
        schemaVersion = layout.schema().version();
        shards = onShards ? layout.shards().shards() : List.of();
        renew();
        try {
            for (Map.Entry<String, String> set : bySet.entrySet()) {
                lockOn(set.getKey(), set.getValue(), givesWay);
            }
            if (writesAny()) {
                session.links.locked(holders);
                endCalm(layout);
            }
            // No cut-over can begin now, but one may have fenced a shard before.
            for (Shard shard : shards) {
                session.cluster.catalog().leases().await(shard, layout.shards(), session.links::cancelled);
            }
        } catch (SQLException | RuntimeException e) {
            release();
            throw e;
        }
        active = true;
    }

    /** Its commits will pass no door, so a read that has begun in a {@link Calm} must not end in it. */
    private void endCalm(Layout layout) throws SQLException {
        Topology topology = session.cluster.topology();
        try (Connection home = topology.control(topology.primary(layout.home().replicaSet()))) {
            Sql.execute(home, session.cluster.marks().knockSql());
        }
    }

    private boolean isRestoringDump() {
        return Stream.of("foreign_key_checks", "unique_checks")
                .map(session.variables::word)
                .allMatch(word -> "0".equals(word) || "OFF".equals(word));
    }

    private void lockOn(String set, String sql, boolean givesWay) throws SQLException {
        SessionSettings settings = session.variables.settings();
        if (holdsAny()) {
            // Whoever it waits for may be waiting for the locks on an earlier set.
            settings = givesWay
                    ? settings.with("lock_wait_timeout", "1")
                    : session.cluster.commits().withBoundedLockWait(settings);
        }
        Server primary = session.holdings
                .admittedToPrimary(session.cluster.topology().set(set))
                .server();
        // Statements under a WRITE lock must see the session's temporary tables and named locks.
        Link link = !writesAny()
                ? session.links.borrow(primary, settings)
                : session.links.reservedOrBorrow(primary, settings);
        holders.add(link);
        limitLife(link);
        if (writesAny()) {
            session.links.taint(link);
            link.execute("CREATE TEMPORARY TABLE IF NOT EXISTS " + WriteLock.standIn(session.cluster)
                    + " (xid VARCHAR(64) PRIMARY KEY, committed BOOL) ENGINE = InnoDB");
        }
        link.execute(sql);
    }

    private void renew() {
        expiry = System.nanoTime()
                + session.cluster.settings().limits().maxTableLock().toNanos();
    }

    /** MySQL then ends the locks itself, even if this process is frozen. */
    private void limitLife(Link holder) throws SQLException {
        holder.execute(
                "SET wait_timeout = " + Math.max(1, TimeUnit.NANOSECONDS.toSeconds(expiry - System.nanoTime()) + 1));
    }

    /** Before each statement: a client must not go on in the belief that it holds its locks. Blocks. */
    public void requireHeld(Layout layout) throws SQLException {
        String loss = findLoss(layout);
        if (loss != null) {
            session.links.checkCancelled();
            Transaction open = session.transaction();
            if (open != null && holdsForWriting()) {
                open.doom("its table locks were lost.");
            }
            release();
            throw ErrorCode.CONNECTION_LOST.statementError(
                    "The statement did not run: this session's table locks are gone, because " + loss
                            + ". Lock the tables again.");
        }
    }

    private @Nullable String findLoss(Layout layout) throws SQLException {
        if (System.nanoTime() - expiry > 0) {
            return "they were held for longer than limits.max-table-lock";
        }
        if (holdsForWriting()) {
            // A restore takes as long as its table is large.
            renew();
        }
        if (!shards.stream().allMatch(layout.shards()::contains)) {
            return "a shard was replaced";
        }
        if (layout.schema().version() != schemaVersion) {
            if (!tied.covers(TiedLocks.of(tables, layout.schema()))) {
                return "a locked table has got a new global index or foreign key";
            }
            schemaVersion = layout.schema().version();
        }
        for (Link holder : holders) {
            String lost = "the connection to " + holder.server() + " was lost";
            try {
                if (!session.links.holds(holder) || !isPrimary(holder)) {
                    return lost;
                }
                limitLife(holder);
            } catch (SQLException e) {
                return lost;
            }
        }
        return null;
    }

    private boolean isPrimary(Link holder) {
        return session.cluster.topology().replicaSets().stream()
                .map(set -> session.cluster.topology().set(set).primary())
                .anyMatch(primary -> primary != null && primary.server().equals(holder.server()));
    }

    /** Fails, as MySQL does, a statement that the session's own locks would hold up or that they do not cover. */
    public void admit(Analysis analysis, Tokens tokens) throws SQLException {
        if (!holdsAny() || analysis.statement() instanceof Command.LockTables) {
            return;
        }
        if (analysis.statement() instanceof Ddl ddl && !isOnTemporaryTables(ddl) && !switchesKeys(ddl, tokens)) {
            throw ErrorCode.LOCK_OR_ACTIVE_TRANSACTION.error(
                    "Tables cannot be changed while some are locked. Send UNLOCK TABLES.");
        }
        Traits traits = analysis.traits();
        boolean forUpdate = traits.lockingRead()
                && IntStream.range(0, tokens.count()).anyMatch(i -> tokens.is(i, "FOR") && tokens.is(i + 1, "UPDATE"));
        for (Table table :
                Stream.concat(traits.written().stream(), traits.read().stream()).toList()) {
            if (!tables.containsKey(fold(table.name()))) {
                throw ErrorCode.TABLE_NOT_LOCKED.error("Table '" + table + "' was not locked with LOCK TABLES");
            }
            if ((forUpdate || traits.written().contains(table)) && !isWritable(fold(table.name()))) {
                throw ErrorCode.TABLE_NOT_LOCKED_FOR_WRITE.error(
                        "Table '" + table + "' was locked with a READ lock and can't be updated");
            }
        }
    }

    private boolean isOnTemporaryTables(Ddl ddl) {
        return ddl.temporary()
                || ddl.tables().stream()
                        .anyMatch(use -> use.role() == Ddl.Role.TARGET
                                && session.holdings
                                        .temporaryTables()
                                        .containsKey(fold(use.table().name().text())));
    }

    /** Whether it is the DISABLE KEYS or ENABLE KEYS of a table that is locked for writing. */
    public boolean switchesKeys(Ddl ddl, Tokens tokens) {
        return holdsForWriting()
                && KeySwitch.is(ddl, tokens)
                && isWritable(fold(ddl.tables().get(0).table().name().text()));
    }

    public WriteLock writeLock() {
        return !holdsForWriting() ? WriteLock.NONE : restoringDump ? WriteLock.OF_DUMP : WriteLock.HELD;
    }

    /** Blocks if it {@link #holdsAny}. Under a WRITE lock, no transaction may be open. */
    private void release() {
        session.links.unlocked();
        for (Link holder : holders) {
            if (!unlock(holder) || !holder.equals(session.links.reserved())) {
                session.links.discard(holder);
            }
        }
        forget();
    }

    /** Closing frees the locks too, but only after the client has had its answer. */
    private boolean unlock(Link holder) {
        try {
            if (session.links.holds(holder)) {
                holder.execute("UNLOCK TABLES");
                if (holder.equals(session.links.reserved())) {
                    String usual = SessionSettings.DEFAULT.get("wait_timeout");
                    holder.execute("SET wait_timeout = " + Objects.requireNonNullElse(usual, "DEFAULT"));
                }
            }
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    /** After the session's links were closed. */
    public void forget() {
        holders.clear();
        active = false;
    }

    private String fold(String name) {
        return session.cluster.catalog().layout().schema().defaults().fold(name);
    }
}

package io.shardrouter.session;

import io.shardrouter.backend.Errors;
import io.shardrouter.backend.Link;
import io.shardrouter.backend.SessionSettings;
import io.shardrouter.backend.Warning;
import io.shardrouter.plan.Access;
import io.shardrouter.plan.Analysis;
import io.shardrouter.plan.Traits;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Table;
import io.shardrouter.shard.Location;
import io.shardrouter.shard.Shard;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's {@code LOCK TABLES}.
 *
 * <p>READ locks are MySQL's own, held on one further connection to each primary. The session's statements cannot run on
 * those, so it could not write under a WRITE lock; and MySQL starts no XA branch on a connection that has locked tables.
 * WRITE is therefore refused, except where a dump asks for it merely to load faster.
 */
final class TableLocks {
    private static final int LOCKED_FOR_READING = 1099;
    private static final int NOT_LOCKED = 1100;
    private static final int UNDER_LOCK = 1192;

    private final SessionState session;
    private final List<Link> holders = new ArrayList<>(0);
    private Set<String> tables = Set.of();
    private List<Shard> shards = List.of();
    private long expiry;

    /** Whether {@code UNLOCK TABLES} commits. */
    private boolean active;

    TableLocks(SessionState session) {
        this.session = session;
    }

    boolean isActive() {
        return active;
    }

    boolean holdsAny() {
        return !holders.isEmpty();
    }

    /** Blocks. */
    void lock(Command.LockTables statement, Layout layout, Warnings warnings) throws SQLException {
        statement.locks().forEach(lock -> Access.requireOwn(lock.table().schema(), layout.schema()));
        if (session.client.readOnly()) {
            throw Refusal.of(
                    "A read-only user cannot hold up writers with LOCK TABLES. Use a transaction, or mysqldump --single-transaction.");
        }
        List<Command.TableLock> locks = statement.locks().stream()
                .filter(lock -> !session.temporaryTables.containsKey(
                        fold(lock.table().name().text())))
                .toList();
        boolean writes = locks.stream().anyMatch(Command.TableLock::write);
        if (writes && !(isRestoringDump() && locks.stream().allMatch(Command.TableLock::write))) {
            throw Refusal.of(
                    "LOCK TABLES … WRITE does not run through the router. Use a transaction with SELECT … FOR UPDATE, or GET_LOCK().");
        }
        session.commitFirst();
        release();
        if (writes) {
            warnings.add(new Warning(
                    "Warning",
                    Refusal.CODE,
                    "LOCK TABLES … WRITE locks nothing while a dump is restored: other clients can use the table."));
        } else {
            acquire(locks, layout);
        }
        active = true;
    }

    private boolean isRestoringDump() {
        return Stream.of("foreign_key_checks", "unique_checks")
                .map(session.variables::word)
                .allMatch(word -> "0".equals(word) || "OFF".equals(word));
    }

    private void acquire(List<Command.TableLock> locks, Layout layout) throws SQLException {
        // In the order in which writes take the replica sets.
        Map<String, StringJoiner> bySet = new TreeMap<>();
        Set<String> names = new HashSet<>();
        boolean onShards = false;
        for (Command.TableLock lock : locks) {
            String name = lock.table().name().text();
            Table table = layout.schema().loadTable(name);
            boolean spread = table != null && table.placement() != Placement.HOME;
            for (Location location : spread ? layout.locations() : List.<Location>of(layout.home())) {
                bySet.computeIfAbsent(location.replicaSet(), set -> new StringJoiner(", ", "LOCK TABLES ", ""))
                        .add(Quote.name(location.schema(), name)
                                + (lock.alias() == null
                                        ? ""
                                        : " AS " + Quote.name(lock.alias().text())) + " READ");
            }
            names.add(fold(name));
            onShards |= spread;
        }
        tables = names;
        shards = onShards ? layout.shards().shards() : List.of();
        expiry = System.nanoTime()
                + session.router.settings().limits().maxTableLock().toNanos();
        try {
            for (Map.Entry<String, StringJoiner> set : bySet.entrySet()) {
                lockOn(set.getKey(), set.getValue().toString());
            }
            // No cut-over can begin now, but one may have fenced a shard before.
            for (Shard shard : shards) {
                session.router.catalog().leases().await(shard, layout.shards(), session.links::cancelled);
            }
        } catch (SQLException | RuntimeException e) {
            release();
            throw e;
        }
    }

    private void lockOn(String set, String sql) throws SQLException {
        SessionSettings settings = session.variables.settings();
        if (holdsAny()) {
            // Whoever it waits for may be waiting for the locks on an earlier set.
            settings = session.router.commits().withBoundedLockWait(settings);
        }
        Link link = session.links.borrow(
                session.router
                        .topology()
                        .set(set)
                        .awaitPrimary(session.links::cancelled)
                        .server(),
                settings);
        holders.add(link);
        limitLife(link);
        link.execute(sql);
    }

    /** MySQL then ends the locks itself, even if this process is frozen. */
    private void limitLife(Link holder) throws SQLException {
        holder.execute(
                "SET wait_timeout = " + Math.max(1, TimeUnit.NANOSECONDS.toSeconds(expiry - System.nanoTime()) + 1));
    }

    /** Before each statement: a client must not go on in the belief that it holds its locks. Blocks. */
    void requireHeld(Layout layout) throws SQLException {
        String loss = findLoss(layout);
        if (loss != null) {
            session.links.checkCancelled();
            release();
            throw Errors.of(
                    Errors.CONNECTION_LOST,
                    "HY000",
                    "The statement did not run: this session's table locks are gone, because " + loss
                            + ". Lock the tables again.");
        }
    }

    private @Nullable String findLoss(Layout layout) {
        if (System.nanoTime() - expiry > 0) {
            return "they were held for longer than limits.max-table-lock";
        }
        if (!shards.stream().allMatch(layout.shards()::contains)) {
            return "a shard was replaced";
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
        return session.router.topology().replicaSets().stream()
                .map(set -> session.router.topology().set(set).primary())
                .anyMatch(primary -> primary != null && primary.server().equals(holder.server()));
    }

    /** Fails, as MySQL does, a statement that the session's own locks would hold up or that they do not cover. */
    void admit(Analysis analysis, Tokens tokens) throws SQLException {
        if (!holdsAny() || analysis.statement() instanceof Command.LockTables) {
            return;
        }
        if (analysis.statement() instanceof Ddl ddl && !ddl.temporary()) {
            throw Errors.of(UNDER_LOCK, "HY000", "Tables cannot be changed while some are locked. Send UNLOCK TABLES.");
        }
        Traits traits = analysis.traits();
        boolean forUpdate = traits.lockingRead()
                && IntStream.range(0, tokens.count()).anyMatch(i -> tokens.is(i, "FOR") && tokens.is(i + 1, "UPDATE"));
        for (Table table :
                Stream.concat(traits.written().stream(), traits.read().stream()).toList()) {
            if (!tables.contains(fold(table.name()))) {
                throw Errors.of(NOT_LOCKED, "HY000", "Table '" + table + "' was not locked with LOCK TABLES");
            }
            if (forUpdate || traits.written().contains(table)) {
                throw Errors.of(
                        LOCKED_FOR_READING,
                        "HY000",
                        "Table '" + table + "' was locked with a READ lock and can't be updated");
            }
        }
    }

    /** Blocks if it {@link #holdsAny}. */
    void release() {
        for (Link holder : holders) {
            try {
                if (session.links.holds(holder)) {
                    // Closing frees them too, but only after the client has had its answer.
                    holder.execute("UNLOCK TABLES");
                }
            } catch (SQLException ignored) {
                // It is closed next.
            }
            session.links.discard(holder);
        }
        forget();
    }

    /** After the session's links were closed. */
    void forget() {
        holders.clear();
        active = false;
    }

    private String fold(String name) {
        return session.router.catalog().layout().schema().defaults().fold(name);
    }
}

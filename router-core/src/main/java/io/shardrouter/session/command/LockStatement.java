package io.shardrouter.session.command;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.ViewReach;
import io.shardrouter.catalog.TransactionHold;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.plan.view.Expansion;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.TiedLocks;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** {@code LOCK TABLES}: finds every copy of each table, for the session to lock. Blocks. */
final class LockStatement {
    private static final int MOST_TRIES = 10;

    /** MySQL wants a lock for each alias that a statement gives a table. */
    private static final int USES_THROUGH_VIEWS = 4;

    private final SessionState session;
    private final Layout layout;

    LockStatement(SessionState session, Layout layout) {
        this.session = session;
        this.layout = layout;
    }

    /** A dump locks all tables at once, with READ LOCAL, and under load would meet a transaction that holds some of them. */
    void run(Command.LockTables statement, Tokens tokens) throws SQLException {
        boolean forDump =
                IntStream.range(0, tokens.count()).anyMatch(i -> tokens.is(i, "READ") && tokens.is(i + 1, "LOCAL"));
        statement.locks().forEach(lock -> Access.requireOwn(lock.table().schema(), layout.schema()));
        if (session.client.readOnly()) {
            throw Refusal.of(
                    "A read-only user cannot hold up writers with LOCK TABLES. Use a transaction, or mysqldump --single-transaction.");
        }
        List<Command.TableLock> locks = statement.locks().stream()
                .filter(lock -> !session.holdings
                        .temporaryTables()
                        .containsKey(fold(lock.table().name().text())))
                .toList();
        if (session.isReadOnly() && locks.stream().anyMatch(Command.TableLock::write)) {
            throw session.readOnlyError();
        }
        session.tableLocks.commitAndRelease();
        if (forDump && locks.stream().anyMatch(this::isSpread)) {
            acquireBetweenTransactions(locks);
        } else {
            acquire(locks, false);
        }
    }

    /** A transaction that outlasts the hold may be waiting for the first set's locks, so these give way before it fails. */
    private void acquireBetweenTransactions(List<Command.TableLock> locks) throws SQLException {
        for (int tries = 1; ; tries++) {
            boolean givesWay = tries < MOST_TRIES;
            try {
                var unused = TransactionHold.during(session.cluster.catalog(), () -> {
                    acquire(locks, givesWay);
                    return true;
                });
                return;
            } catch (SQLException e) {
                if (!givesWay || !ErrorCode.LOCK_WAIT_TIMEOUT.is(e)) {
                    throw e;
                }
            }
        }
    }

    private boolean isSpread(Command.TableLock lock) {
        return layout.schema().rule(lock.table().name().text()) != null;
    }

    private void acquire(List<Command.TableLock> locks, boolean givesWay) throws SQLException {
        // In the order in which writes take the replica sets.
        Map<String, Map<String, Boolean>> bySet = new TreeMap<>();
        Map<String, Boolean> named = new HashMap<>();
        Set<String> labels = new HashSet<>();
        boolean onShards = false;
        for (Command.TableLock lock : locks) {
            String name = lock.table().name().text();
            String label = lock.alias() == null ? name : lock.alias().text();
            if (!labels.add(fold(label))) {
                throw ErrorCode.NOT_UNIQUE_TABLE.error("Not unique table/alias: '" + label + "'");
            }
            List<Location> locations = locationsOf(name);
            add(bySet, locations, name, label, lock.write());
            // The router's own statements give the table no alias.
            add(bySet, locations, name, name, lock.write());
            named.merge(fold(name), lock.write(), Boolean::logicalOr);
            onShards |= locations.size() > 1;
        }
        for (Command.TableLock lock : locks) {
            for (String name : behindView(lock.table().name().text())) {
                List<Location> locations = locationsOf(name);
                add(bySet, locations, name, name, lock.write());
                for (int use = 2; use <= USES_THROUGH_VIEWS; use++) {
                    add(bySet, locations, name, Expansion.furtherAlias(name, use), lock.write());
                }
                named.merge(name, lock.write(), Boolean::logicalOr);
                onShards |= locations.size() > 1;
            }
        }
        TiedLocks tied = TiedLocks.of(named, layout.schema());
        for (Map.Entry<String, Boolean> table : tied.tables().entrySet()) {
            List<Location> locations = locationsOf(table.getKey());
            add(bySet, locations, table.getKey(), table.getKey(), table.getValue());
            onShards |= locations.size() > 1;
        }
        tied.indexes().forEach((name, write) -> add(bySet, layout.shards().shards(), name, name, write));
        Map<String, String> statements = new TreeMap<>();
        bySet.forEach((set, items) -> statements.put(set, sql(items)));
        session.tableLocks.acquire(statements, named, tied, onShards, givesWay, layout);
    }

    /** What a statement names once this view is expanded. Home reports what is missing. */
    private List<String> behindView(String name) throws SQLException {
        Schema schema = layout.schema();
        return NotLoaded.loading(() -> ViewReach.namesBehind(name, schema).stream()
                .filter(behind -> schema.table(behind) != null)
                .toList());
    }

    private List<Location> locationsOf(String name) throws SQLException {
        Table table = layout.schema().loadTable(name);
        return table != null && table.placement() != Placement.HOME ? layout.locations() : List.of(layout.home());
    }

    private void add(
            Map<String, Map<String, Boolean>> bySet,
            List<? extends Location> locations,
            String name,
            String label,
            boolean write) {
        for (Location location : locations) {
            bySet.computeIfAbsent(location.replicaSet(), set -> new TreeMap<>())
                    .merge(
                            Quote.name(location.schema(), fold(name)) + " AS " + Quote.name(fold(label)),
                            write,
                            Boolean::logicalOr);
        }
    }

    private static String sql(Map<String, Boolean> items) {
        return items.entrySet().stream()
                .map(item -> item.getKey() + (item.getValue() ? " WRITE" : " READ"))
                .collect(Collectors.joining(", ", "LOCK TABLES ", ""));
    }

    private String fold(String name) {
        return layout.schema().defaults().fold(name);
    }
}

package io.shardrouter.ddl;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.TimedStatement;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Shard;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The tables that MySQL's DDL must have to itself for a change, and whether anybody still has a metadata lock on them. */
final class IdleTables {
    private final PrimaryConnections servers;
    private final Layout layout;
    private final TableReader home;
    private final Set<String> tables = new LinkedHashSet<>();

    /** The items of {@code LOCK TABLES}, by replica set. */
    private final Map<String, List<String>> locks = new TreeMap<>();

    /** MySQL's DDL also waits for the tables that foreign keys tie these to. */
    IdleTables(PrimaryConnections servers, Layout layout, Collection<String> named) throws SQLException {
        this.servers = servers;
        this.layout = layout;
        this.home = new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
        Scratch.withRelatives(home, named)
                .forEach(table -> tables.add(layout.schema().defaults().fold(table)));
    }

    /** With their relatives, by folded name. */
    Set<String> tables() {
        return tables;
    }

    /** A write to any of them can reach the tables. */
    List<String> withCascadingParents() throws SQLException {
        List<String> all = new ArrayList<>(tables);
        for (int i = 0; i < all.size(); i++) {
            for (ForeignKey key : home.foreignKeys(all.get(i))) {
                String parent = layout.schema().defaults().fold(key.parentTable());
                if (key.cascades() && !all.contains(parent)) {
                    all.add(parent);
                }
            }
        }
        return all;
    }

    /** Does what it can before anybody is held. A replica set that is down is left to the change, which may not need it. */
    void prepare(String settings) throws SQLException {
        locks.clear();
        List<String> spread = tables.stream()
                .filter(table -> layout.schema().rule(table) != null)
                .toList();
        for (Location location : spread.isEmpty() ? List.<Location>of(layout.home()) : layout.locations()) {
            List<String> found = Sql.unlessOutage(
                    () -> List.copyOf(new TableReader(servers.on(location.replicaSet()), location.schema())
                            .existing(location instanceof Shard ? spread : tables)));
            for (String table : found == null ? List.<String>of() : found) {
                locks.computeIfAbsent(location.replicaSet(), set -> new ArrayList<>())
                        .add(Quote.name(location.schema(), table) + " WRITE");
            }
        }
        for (String set : locks.keySet()) {
            // Bounds the wait of a router that freezes.
            Sql.execute(servers.on(set), settings + ", lock_wait_timeout = 1");
        }
    }

    /** Locks them for a moment, on one replica set after the other. True also if the account may not. */
    boolean areUnlocked(long withinNanos) throws SQLException {
        long deadline = System.nanoTime() + withinNanos;
        for (Map.Entry<String, List<String>> set : locks.entrySet()) {
            Connection primary = servers.on(set.getKey());
            try {
                boolean locked = TimedStatement.execute(
                        primary,
                        "LOCK TABLES " + String.join(", ", set.getValue()),
                        Math.max(deadline - System.nanoTime(), withinNanos / 2));
                Sql.execute(primary, "UNLOCK TABLES");
                if (!locked) {
                    return false;
                }
            } catch (SQLException e) {
                if (ErrorCode.DEADLOCK.is(e) || ErrorCode.LOCK_WAIT_TIMEOUT.is(e)) {
                    return false;
                } else if (!ErrorCode.SCHEMA_ACCESS_DENIED.is(e)) {
                    throw e;
                }
            }
        }
        return true;
    }

    /** For a change that does not need them held afterwards. */
    void await(String settings) throws SQLException {
        prepare(settings);
        for (Map.Entry<String, List<String>> set : locks.entrySet()) {
            Location any = layout.locations().stream()
                    .filter(it -> it.replicaSet().equals(set.getKey()))
                    .findFirst()
                    .orElseThrow();
            try (WriterLockout lockout = new WriterLockout(servers, settings)) {
                var unused = lockout.take(List.of(any), it -> set.getValue());
            }
        }
    }
}

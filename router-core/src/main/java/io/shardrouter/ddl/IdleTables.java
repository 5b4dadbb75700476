package io.shardrouter.ddl;

import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.TimedStatement;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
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

    /** Those that exist, as home spells them, with whether each is a view. */
    private final Map<String, Boolean> existing = new HashMap<>();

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
        existing.putAll(home.existingWithViews(tables));
    }

    boolean anyExists() {
        return !existing.isEmpty();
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

    /** Before anybody is held. A replica set that is down is left to the change, which may not need it. */
    void connect() throws SQLException {
        locks.clear();
        existing.forEach((table, isView) -> {
            List<Location> locations =
                    layout.schema().rule(table) == null ? List.of(layout.home()) : layout.locations();
            // Locking a view would lock its tables too.
            for (Location location : isView ? List.<Location>of() : locations) {
                locks.computeIfAbsent(location.replicaSet(), set -> new ArrayList<>())
                        .add(Quote.name(location.schema(), table) + " WRITE");
            }
        });
        for (String set : List.copyOf(locks.keySet())) {
            if (Sql.unlessOutage(() -> servers.on(set)) == null) {
                locks.remove(set);
            }
        }
    }

    /**
     * Locks them for a moment, on one replica set after the other. True also where that cannot tell, so that the change itself
     * must wait: if the account may not lock tables, or an earlier change has left a shard without one.
     */
    boolean areUnlocked(long withinNanos) throws SQLException {
        long deadline = System.nanoTime() + withinNanos;
        for (Map.Entry<String, List<String>> set : locks.entrySet()) {
            Connection primary = servers.on(set.getKey());
            // Bounds the wait if this router freezes.
            Sql.execute(primary, "SET @table_wait = @@lock_wait_timeout, lock_wait_timeout = 1");
            try {
                String sql = "LOCK TABLES " + String.join(", ", set.getValue());
                if (!TimedStatement.execute(primary, sql, Math.max(deadline - System.nanoTime(), withinNanos / 2))) {
                    return false;
                }
            } catch (SQLException e) {
                if (ErrorCode.DEADLOCK.is(e) || ErrorCode.LOCK_WAIT_TIMEOUT.is(e)) {
                    return false;
                } else if (!ErrorCode.SCHEMA_ACCESS_DENIED.is(e) && !ErrorKind.MISSING_TABLE.covers(e)) {
                    throw e;
                }
            } finally {
                if (!primary.isClosed()) {
                    Sql.execute(primary, "UNLOCK TABLES");
                    Sql.execute(primary, "SET lock_wait_timeout = @table_wait");
                }
            }
        }
        return true;
    }
}

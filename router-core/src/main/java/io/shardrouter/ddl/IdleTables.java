package io.shardrouter.ddl;

import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Waits for the transactions that use some tables, by locking them for a moment in one location after the other. */
final class IdleTables {
    private final PrimaryConnections servers;
    private final Layout layout;
    private final Set<String> tables = new LinkedHashSet<>();

    /** MySQL's DDL also waits for the tables that foreign keys tie these to. */
    IdleTables(PrimaryConnections servers, Layout layout, Collection<String> named) throws SQLException {
        this.servers = servers;
        this.layout = layout;
        TableReader home = new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
        Scratch.withRelatives(home, named)
                .forEach(table -> tables.add(layout.schema().defaults().fold(table)));
    }

    /** With their relatives, by folded name. */
    Set<String> tables() {
        return tables;
    }

    void await(String settings) throws SQLException {
        for (Location location : layout.locations()) {
            List<String> locks = new TableReader(servers.on(location.replicaSet()), location.schema())
                    .existing(tables).stream()
                            .map(table -> Quote.name(location.schema(), table) + " WRITE")
                            .toList();
            try (WriterLockout lockout = new WriterLockout(servers, settings)) {
                var unused = locks.isEmpty() || lockout.take(List.of(location), it -> locks);
            }
        }
    }
}

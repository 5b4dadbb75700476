package io.shardrouter.ddl;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.ddl.keys.KeyChecks;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Location;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.ast.Ddl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs an {@code ALTER TABLE} that cannot be undone on a copy of each shard's rows, to learn whether they would make it
 * fail. The table stays locked from before the copying until after the real change, so that the answer still holds.
 *
 * <p>A broadcast table is only locked: home has all its rows, and changes first.
 */
final class Rehearsal {
    private static final Logger LOG = LoggerFactory.getLogger(Rehearsal.class);

    private final PrimaryConnections servers;
    private final Layout layout;
    private final PhysicalNames names;
    private final Alteration alteration;
    private final String table;
    private final @Nullable Table result;
    private final KeyChecks checks;
    private final String settings;
    private final Condition condition;
    /** The other tables whose rows MySQL checks the foreign keys against. */
    private final List<String> parents;

    /** MySQL adds no foreign key under table locks unless its parent is locked too. */
    private final Set<String> newParentsInHome = new TreeSet<>();

    private final Map<Location, Scratch> copies = new ConcurrentHashMap<>();

    /** What the rows met when the change was planned, and must still meet now that nobody writes them. */
    interface Condition {
        void require() throws SQLException;
    }

    /** {@code result} is null for a broadcast table. The copies are changed under {@code settings}. */
    Rehearsal(
            PrimaryConnections servers,
            Layout layout,
            PhysicalNames names,
            Alteration alteration,
            @Nullable Table result,
            KeyChecks checks,
            String settings,
            Condition condition) {
        this.settings = settings;
        this.condition = condition;
        this.result = result;
        this.checks = checks;
        this.servers = servers;
        this.layout = layout;
        this.names = names;
        this.alteration = alteration;
        this.table = alteration.before().name();
        this.parents = alteration.after().foreignKeys().stream()
                .filter(key -> !alteration.text().spans(key))
                .map(ForeignKey::parentTable)
                .filter(parent -> !parent.equals(table)
                        && !parent.equals(alteration.after().name()))
                .distinct()
                .toList();
    }

    /** Does the rollout only if the change has succeeded on every copy. */
    DdlOutcome before(Change change, Sql.Work<DdlOutcome> rollout) throws SQLException {
        condition.require();
        List<? extends Location> shards =
                change.homeFirst() ? List.of() : layout.shards().shards();
        TableReader home = new TableReader(
                servers.on(layout.home().replicaSet()), layout.home().schema());
        for (String parent : alteration.text().tables(Ddl.Role.REFERENCES)) {
            TableDefinition found = home.read(parent);
            if (found != null && !copied().contains(found.name())) {
                newParentsInHome.add(found.name());
            }
        }
        try (WriterLockout locks = new WriterLockout(servers, change.settings())) {
            // A connection that has locked tables can create none.
            servers.forEach(shards, shard -> {
                Scratch copy = new Scratch(servers, layout, names, shard, change.settings());
                copies.put(shard, copy);
                copy.fill(copied());
            });
            if (!locks.take(layout.locations(), this::locksAt)) {
                LOG.warn(
                        "Rows written to {} from now on can fail its change on some shards. Grant the router's"
                                + " account LOCK TABLES, so that writers wait.",
                        table);
            }
            servers.forEach(shards, shard -> rehearse(shard, change));
            if (result != null) {
                checks.runOnCopies(
                        servers,
                        result,
                        shards.stream().map(copies::get).map(Scratch::location).toList());
            }
            return rollout.run();
        } finally {
            dropCopies();
        }
    }

    private List<String> locksAt(Location location) {
        List<String> locks = new ArrayList<>(List.of(Quote.name(location.schema(), table) + " WRITE"));
        parents.forEach(parent -> locks.add(Quote.name(location.schema(), parent) + " READ"));
        if (location instanceof Location.Home) {
            newParentsInHome.forEach(parent -> locks.add(Quote.name(location.schema(), parent) + " READ"));
        }
        Scratch copy = copies.get(location);
        if (copy != null) {
            copied().forEach(name -> locks.add(Quote.name(copy.schema(), name) + " WRITE"));
        }
        return locks;
    }

    private List<String> copied() {
        List<String> tables = new ArrayList<>(parents);
        tables.add(table);
        return tables;
    }

    private void rehearse(Location shard, Change change) throws SQLException {
        Scratch copy = Objects.requireNonNull(copies.get(shard));
        for (String name : copied()) {
            copy.copyRows(name);
        }
        if (!change.shardStatement().isEmpty()) {
            copy.run(settings, change.shardStatement());
        }
        // So that a server needs room for only one shard's rows, unless they must be compared.
        // Under the locks, DROP would break the next ALTER.
        if (checks.uniqueKeys().isEmpty()) {
            copy.empty(alteration.after().name());
        }
        for (String parent : parents) {
            copy.empty(parent);
        }
    }

    private void dropCopies() {
        servers.ignoreCancels();
        for (Scratch copy : copies.values()) {
            try {
                copy.close();
            } catch (SQLException e) {
                LOG.warn("The schema {} is left until the next rehearsal: {}", copy.schema(), e.getMessage());
            }
        }
    }
}

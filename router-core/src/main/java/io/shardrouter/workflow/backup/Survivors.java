package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RestoredCatalog;
import io.shardrouter.catalog.ServerChanges;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.job.JobStore;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.ServerChange;
import io.shardrouter.topology.Topology;
import io.shardrouter.workflow.importing.StoredProgram;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What has happened on the other replica sets since the backup of one that was lost, and so is missing on that one. */
record Survivors(Crew crew, Topology topology, Manifest manifest, String lost) {
    private static final String WHOLE_RESTORE =
            "restore all replica sets, without --set, which takes the whole database back to the backup";

    private boolean isHome() {
        return lost.equals(manifest.homeSet);
    }

    private Connection home() throws SQLException {
        return crew.jdbc(topology.primary(manifest.homeSet));
    }

    /** Before anything is changed. A lost catalog is compared with the other sets afterwards, as after a promotion. */
    void requireRestorable(Settings settings, Settings.ReplicaSet replacement) throws SQLException {
        new ServerChanges(settings, topology).discover();
        PhysicalNames names = new PhysicalNames(manifest.database);
        for (String set : topology.replicaSets()) {
            if (!set.equals(lost)
                    && Objects.requireNonNull(manifest.last).positions().containsKey(set)) {
                try (Connection primary = topology.control(topology.primary(set))) {
                    if (!new TableReader(primary, names.commits()).exists("marks")) {
                        throw new SQLException(
                                "Replica set %s does not have %s either. Name the servers that survived, or restore without --set."
                                        .formatted(set, manifest.database));
                    }
                }
            }
        }
        if (isHome()) {
            return;
        }
        try (Connection home = home()) {
            if (!manifest.catalogId.equals(new RestoredCatalog(home, names).id())) {
                throw new SQLException(
                        "The other replica sets are not those of the database that the folder holds. Nothing was changed.");
            }
            requireGone(new RestoredCatalog(home, names), replacement);
            BackupRecords records = new BackupRecords(home, names);
            for (PhysicalNames database : records.databases()) {
                RestoredCatalog.Outline then = manifest.outlines.get(database.database());
                for (String shard : shards(new RestoredCatalog(home, database).outline())) {
                    if (then == null || !shards(then).contains(shard)) {
                        throw new SQLException(
                                "The shard %s was put on replica set %s after this backup, which lacks it. Nothing was changed. Use a later backup, or %s."
                                        .formatted(shard, lost, WHOLE_RESTORE));
                    }
                }
            }
        }
    }

    /** The set's servers before this restore, other than those that it fills. */
    private List<Server> oldServers(RestoredCatalog catalog, Settings.ReplicaSet replacement) throws SQLException {
        Map<String, Server> old = new TreeMap<>();
        catalog.servers(lost).forEach(server -> old.put(server.place(), server));
        replacement.servers().forEach(server -> old.remove(server.place()));
        return List.copyOf(old.values());
    }

    /** A server that still has the set's rows has newer ones, and routers would go on using it. */
    void requireGone(RestoredCatalog catalog, Settings.ReplicaSet replacement) throws SQLException {
        for (Server old : oldServers(catalog, replacement)) {
            boolean alive;
            try (Connection server = crew.jdbc(old)) {
                alive = new TableReader(server, catalog.names().commits()).exists("marks");
            } catch (SQLException e) {
                if (!ErrorKind.OUTAGE.covers(e)) {
                    throw e;
                }
                alive = false;
            }
            if (alive) {
                throw new SQLException(
                        "%s still has replica set %s. If its rows are good, promote it and add replicas; otherwise shut it down first."
                                .formatted(old, lost));
            }
        }
    }

    /** Tells the running routers, which know only the old servers. */
    void announce(Settings settings, RestoredCatalog catalog, Settings.ReplicaSet replacement) throws SQLException {
        List<Server> old = oldServers(catalog, replacement);
        if (!old.isEmpty()) {
            // A change counts for the routers that know one of the set's servers at that time.
            Set<String> known =
                    replacement.servers().stream().map(Server::place).collect(Collectors.toSet());
            topology.apply(old.stream()
                    .map(server -> new ServerChange(lost, server, true, System.currentTimeMillis() - 1, known))
                    .toList());
            ServerChanges changes = new ServerChanges(settings, topology);
            for (Server server : replacement.servers()) {
                changes.record(lost, server, true);
            }
            for (Server server : old) {
                changes.record(lost, server, false);
            }
        }
    }

    private List<String> shards(RestoredCatalog.Outline outline) {
        return outline.shards().entrySet().stream()
                .filter(shard -> shard.getValue().equals(lost))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Fences the shards that were moved away since, and drops the databases that were dropped. */
    void retire(Target target, Connection home) throws SQLException {
        if (isHome()) {
            return;
        }
        BackupRecords records = new BackupRecords(home, new PhysicalNames(manifest.database));
        Set<String> gone = new HashSet<>(manifest.databases);
        gone.remove(manifest.database);
        records.created().forEach(entry -> gone.remove(entry.name()));
        for (Map.Entry<String, Boolean> schema :
                new OwnSchemas(gone).on(target.primary).entrySet()) {
            target.drop(schema.getKey(), schema.getValue());
        }
        for (PhysicalNames database : records.databases()) {
            RestoredCatalog.Outline then = manifest.outlines.get(database.database());
            List<String> serving = shards(new RestoredCatalog(home, database).outline());
            for (String shard : then == null ? List.<String>of() : shards(then)) {
                if (!serving.contains(shard)) {
                    target.primary.execute("ALTER SCHEMA " + Quote.name(shard) + " READ ONLY = 1");
                }
            }
        }
    }

    /** By schema, the DDL that brings each restored shard up to the others. Null if some of it cannot be repeated. */
    @Nullable
    Map<String, List<StatementEvent>> ddlSince(Connection home, List<PhysicalNames> databases)
            throws SQLException, IOException {
        Map<String, List<StatementEvent>> ddl = new TreeMap<>();
        for (PhysicalNames database : databases) {
            RestoredCatalog catalog = new RestoredCatalog(home, database);
            RestoredCatalog.Outline then = manifest.outlines.get(database.database());
            RestoredCatalog.Outline now = catalog.outline();
            if (then == null || !hasChanged(then, now)) {
                continue;
            }
            Map.Entry<String, String> other = now.shards().entrySet().stream()
                    .filter(shard ->
                            !shard.getValue().equals(lost) && then.shards().containsKey(shard.getKey()))
                    .findFirst()
                    .orElse(null);
            // Routers go on with an unfinished change from the step that they have recorded.
            if (other == null || new JobStore(home, database).hasSchemaChange()) {
                return null;
            }
            catalog.replicaSets().values().forEach(topology::add);
            List<StatementEvent> statements = new ShardHistory(crew, database, other.getValue(), other.getKey())
                    .since(Objects.requireNonNull(manifest.last).of(other.getValue()));
            if (statements == null) {
                return null;
            }
            shards(now).forEach(shard -> ddl.put(shard, statements));
        }
        return ddl;
    }

    private boolean hasChanged(RestoredCatalog.Outline then, RestoredCatalog.Outline now) {
        return !isHome()
                && !shards(now).isEmpty()
                && (now.schemaVersion() != then.schemaVersion() || now.lastChange() != then.lastChange());
    }

    /**
     * Throws if the restored shards' tables differ from the others'. Gives, in a sentence, that DDL has run since all the same;
     * a {@code TRUNCATE} leaves no difference. With {@code caughtUp}, they have run it too.
     */
    List<String> missedDdl(Connection home, PhysicalNames database, boolean caughtUp) throws SQLException {
        RestoredCatalog.Outline then = manifest.outlines.get(database.database());
        RestoredCatalog.Outline now = new RestoredCatalog(home, database).outline();
        if (then == null || !hasChanged(then, now)) {
            return List.of();
        }
        Optional<Map.Entry<String, String>> other = now.shards().entrySet().stream()
                .filter(shard -> !shard.getValue().equals(lost))
                .findFirst();
        if (other.isPresent()) {
            Map<String, String> wanted =
                    tables(other.get().getValue(), other.get().getKey());
            for (String shard : shards(now)) {
                Map<String, String> restored = tables(lost, shard);
                Set<String> differing = new TreeSet<>(wanted.keySet());
                differing.addAll(restored.keySet());
                differing.removeIf(table -> Objects.equals(wanted.get(table), restored.get(table)));
                if (!differing.isEmpty()) {
                    throw new SQLException(
                            ("DDL has run since the backup: %s in %s differs from %s on replica set %s. No router uses replica set %s yet."
                                            + " Make the same changes in its shards (%s) on %s, and run this command again; or %s.")
                                    .formatted(
                                            String.join(", ", differing),
                                            shard,
                                            other.get().getKey(),
                                            other.get().getValue(),
                                            lost,
                                            String.join(", ", shards(now)),
                                            topology.primary(lost),
                                            WHOLE_RESTORE));
                }
            }
        }
        return caughtUp || (now.lastChange() == then.lastChange() && other.isPresent())
                ? List.of()
                : List.of(
                        "Tables of %s were changed since the backup, and replica set %s lacks what that did to their rows, as by TRUNCATE or a new global index."
                                .formatted(database.database(), lost));
    }

    private Map<String, String> tables(String set, String schema) throws SQLException {
        Map<String, String> tables = new HashMap<>();
        try (Connection server = crew.jdbc(topology.primary(set))) {
            server.setCatalog(schema);
            TableReader reader = new TableReader(server, schema);
            for (String table : reader.names()) {
                tables.put(table, TableReader.withoutCounter(String.valueOf(reader.createStatement(table))));
            }
            StoredProgram.readAll(server).forEach(program -> tables.put(program.toString(), program.create()));
        }
        return tables;
    }

    /** By table, the highest ids that the other sets' shards have had. Only they know those of a broadcast table once home is lost. */
    Map<String, Long> ids(RestoredCatalog catalog) throws SQLException {
        Map<String, Long> ids = new HashMap<>();
        for (Map.Entry<String, String> shard : catalog.outline().shards().entrySet()) {
            if (isHome() && !shard.getValue().equals(lost)) {
                try (Connection server = crew.jdbc(topology.primary(shard.getValue()))) {
                    RestoredCatalog.counters(server, shard.getKey())
                            .forEach((table, id) -> ids.merge(table, id, Unsigned::max));
                }
            }
        }
        return ids;
    }
}

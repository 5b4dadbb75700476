package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.CatalogView;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.catalog.RestoredCatalog;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.marks.Agreement;
import io.shardrouter.transaction.marks.Marks;
import io.shardrouter.transaction.marks.MarksTable;
import io.shardrouter.workflow.loss.LostWrites;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The end of a {@link Restore}: makes the filled replica sets agree, corrects the catalogs, and lets routers in. */
final class Reopening {
    private final Settings settings;
    private final Restore.Request request;
    private final Manifest manifest;
    private final Crew crew;
    private final Topology topology;
    private final PhysicalNames names;
    /** Home's first. */
    private final List<SetRestore> restores;

    private final @Nullable Survivors survivors;

    Reopening(
            Settings settings,
            Restore.Request request,
            Manifest manifest,
            Crew crew,
            List<SetRestore> restores,
            @Nullable Survivors survivors) {
        this.settings = settings;
        this.request = request;
        this.manifest = manifest;
        this.crew = crew;
        this.topology = crew.topology();
        this.names = new PhysicalNames(settings.database());
        this.restores = restores;
        this.survivors = survivors;
    }

    /** Gives what is there in part or missing, in sentences. */
    List<String> run(RestorePoint point, Progress progress) throws SQLException, IOException {
        List<String> losses = new ArrayList<>();
        try (Connection home = crew.jdbc(primary(manifest.homeSet))) {
            progress.begin("Comparing marks", 0);
            losses.addAll(settle(home));
            progress.begin("Waiting for replicas", 0);
            crew.forEach(restores, restore -> restore.target.awaitReplicas());
            open(home);
        }
        losses.addAll(acceptLoss(point, !losses.isEmpty()));
        return losses;
    }

    private boolean restoresHome() {
        return request.set() == null || manifest.homeSet.equals(request.set());
    }

    private Server primary(String set) throws SQLException {
        for (SetRestore restore : restores) {
            if (restore.target.set.name().equals(set)) {
                return restore.target.primary.server();
            }
        }
        return topology.primary(set);
    }

    /** Makes the sets agree, and gives the losses that were accepted. */
    private List<String> settle(Connection home) throws SQLException, IOException {
        List<PhysicalNames> databases = new BackupRecords(home, names).databases();
        Map<String, PhysicalNames> byPrefix = new HashMap<>();
        for (PhysicalNames database : databases) {
            byPrefix.put(
                    PreparedBranches.idPrefix(Objects.requireNonNull(new RestoredCatalog(home, database).id())),
                    database);
        }
        // Only once: after a run that got this far, somebody may have changed the tables by hand.
        boolean mayRepeatDdl = !restores.get(0).isSettled();
        // The first set last: once it is settled, all are.
        for (int i = restores.size() - 1; i >= 0; i--) {
            restores.get(i).settle((id, coordinator) -> {
                PhysicalNames database = byPrefix.get(id.substring(0, id.indexOf('-') + 1));
                try (Connection decider = topology.control(primary(coordinator))) {
                    return database != null
                            && Sql.string(
                                            decider,
                                            "SELECT 1 FROM " + Quote.name(database.commits(), "decisions")
                                                    + " WHERE committed AND xid = ?",
                                            id)
                                    != null;
                }
            });
        }
        if (survivors != null && mayRepeatDdl) {
            Map<String, List<StatementEvent>> ddl = survivors.ddlSince(home, databases);
            if (ddl != null) {
                restores.get(0).catchUp(ddl);
            }
        }
        List<String> losses = new ArrayList<>();
        // Routers repair these, or refuse the statements concerned.
        List<String> outOfService = new ArrayList<>();
        for (PhysicalNames database : databases) {
            RestoredCatalog catalog = new RestoredCatalog(home, database);
            if (survivors != null) {
                catalog.replicaSets().values().forEach(topology::add);
                survivors.requireGone(catalog, restores.get(0).target.set);
                losses.addAll(
                        survivors.missedDdl(home, database, restores.get(0).hasCaughtUp()));
            } else {
                // First, so that no old server is asked anything.
                catalog.moveTo(settings.replicaSets(), true);
            }
            if (restoresHome()) {
                outOfService.addAll(catalog.compare(settings, topology));
            }
            losses.addAll(tornPairs(home, database));
        }
        boolean torn = !losses.isEmpty();
        losses.addAll(outOfService);
        if (torn && !request.acceptLoss()) {
            throw new SQLException(String.join("\n", losses) + "\nNo router uses the restored servers yet. "
                    + (survivors == null
                            ? "The database was like that at this moment; --at picks another."
                            : "To have the database whole, restore all replica sets, without --set, which takes it back to the backup.")
                    + " To go on as it is, run this command again with --accept-loss.");
        }
        return losses;
    }

    private List<String> tornPairs(Connection home, PhysicalNames database) throws SQLException {
        RestoredCatalog catalog = new RestoredCatalog(home, database);
        Map<String, Integer> numbers = catalog.setNumbers();
        MarksTable.Query query = new MarksTable(database, numbers).query(TableGroups.ALL);
        List<String> restored =
                restores.stream().map(restore -> restore.target.set.name()).toList();
        Map<String, Marks> marks = new TreeMap<>();
        for (String set : survivors == null ? restored : topology.replicaSets()) {
            boolean inUse = restored.contains(set)
                    || catalog.outline().shards().containsValue(set)
                    || topology.set(set).primary() != null;
            if (numbers.containsKey(set) && inUse) {
                try (Channel primary = crew.connect(primary(set))) {
                    primary.query(query.sql(), row -> marks.put(set, query.read(set, row.values())));
                }
            }
        }
        List<String> torn = new ArrayList<>();
        Agreement agreement = new Agreement(null);
        marks.forEach((one, its) -> marks.forEach((other, theirs) -> {
            boolean compared = restored.contains(one) && (!restored.contains(other) || one.compareTo(other) < 0);
            if (compared && !agreement.holds(List.of(its, theirs), TableGroups.ALL)) {
                torn.add("Transactions of %s that wrote to both replica sets %s and %s are there only in part."
                        .formatted(database.database(), one, other));
            }
        }));
        return torn;
    }

    /** Corrects the catalogs, and lets routers in. */
    private void open(Connection home) throws SQLException {
        BackupRecords records = new BackupRecords(home, names);
        if (survivors != null) {
            survivors.retire(restores.get(0).target, home);
            survivors.announce(settings, new RestoredCatalog(home, names), restores.get(0).target.set);
        }
        for (SetRestore restore : restores) {
            restore.target.forgetOldServers(new OwnSchemas(manifest.databases), survivors == null);
        }
        for (PhysicalNames database : records.databases()) {
            RestoredCatalog catalog = new RestoredCatalog(home, database);
            Map<String, Long> ids = new HashMap<>(survivors == null ? Map.of() : survivors.ids(catalog));
            Stream.concat(Stream.of(manifest.ids), restores.stream().map(SetRestore::laterIds))
                    .forEach(known -> known.getOrDefault(database.database(), Map.of())
                            .forEach((table, id) -> ids.merge(table, id, Unsigned::max)));
            if (restoresHome()) {
                if (survivors != null) {
                    catalog.beyondLostIds().forEach((table, id) -> ids.merge(table, id, Unsigned::max));
                }
                catalog.raiseIds(ids);
            }
            if (survivors != null) {
                catalog.moveTo(List.of(restores.get(0).target.set), false);
            }
        }
        for (SetRestore restore : restores) {
            records.restored(restore.target.set.name());
        }
        OptionalLong slowest = restores.stream()
                .mapToLong(SetRestore::speed)
                .filter(speed -> speed > 0)
                .min();
        if (slowest.isPresent()) {
            records.measured(slowest.getAsLong());
        }
        for (int i = restores.size() - 1; i >= 0; i--) {
            restores.get(i).target.marker.drop();
        }
        for (SetRestore restore : restores) {
            restore.target.awaitReplicas();
        }
    }

    /** Routers would otherwise wait for the writes that the old servers acknowledged. Gives what is known of those. */
    private List<String> acceptLoss(RestorePoint point, boolean torn) throws SQLException {
        List<String> lines = new ArrayList<>();
        for (Settings.ReplicaSet set :
                restores.stream().map(restore -> restore.target.set).toList()) {
            GtidSet restored = point.of(set.name());
            GtidSet missing;
            if (torn && request.acceptLoss()) {
                // The new servers have other GTIDs, so all the old ones seem lost.
                LostWrites.Report all = LostWrites.accept(settings, set.name());
                missing = GtidSet.parse(all.missing());
                List<LostWrites.InPart> inPart = all.inPart().stream()
                        .filter(transaction -> transaction.lost().stream()
                                .anyMatch(part -> !restored.containsAll(GtidSet.parse(part.gtid()))))
                        .toList();
                if (!inPart.isEmpty() || !all.remarks().isEmpty()) {
                    new LostWrites.Report(set.name(), "", inPart, all.remarks())
                            .lines().stream().skip(1).forEach(lines::add);
                }
            } else {
                try (Topology routers = new Topology(settings)) {
                    var unused = CatalogView.read(settings, routers);
                    missing = routers.forgetAcknowledged(set.name());
                }
            }
            if (survivors != null && !missing.minus(restored).isEmpty()) {
                lines.add(
                        "Replica set %s acknowledged writes after %s, which are lost. If other sets' rows refer to them, CHECK TABLE finds those."
                                .formatted(set.name(), point.time()));
            }
        }
        return lines;
    }
}

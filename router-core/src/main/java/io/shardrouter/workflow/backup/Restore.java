package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.catalog.RestoredCatalog;
import io.shardrouter.config.Settings;
import io.shardrouter.job.Waits;
import io.shardrouter.topology.RestoreWatch;
import io.shardrouter.topology.Topology;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fills empty servers from a folder, with all replica sets or with one that was lost. It checks the folder and the servers
 * before it changes anything, and the marks before it lets routers in.
 */
public final class Restore {
    /** Routers that watch these addresses have seen the markers by then. */
    private static final Duration NOTICE = Duration.ofMillis(600);

    private static final Duration CLOCK_SLACK = Duration.ofMinutes(5);

    /** DDL that is replayed answers only when it has ended. */
    private static final Duration LONGEST_SILENCE = Duration.ofDays(1);

    private final Settings settings;
    private final Request request;
    private final Folder folder;
    private final Manifest manifest;
    private final Crew crew;
    private final Topology topology;
    private final Progress progress;
    private final PhysicalNames names;
    private final @Nullable Survivors survivors;

    /** Names the backup, the moment and the servers, so that only the same restore resumes. */
    private String plan = "";

    /** Whether an earlier run got as far as taking its markers away. */
    private boolean ending;

    /**
     * What to restore.
     *
     * @param at null for the folder's last moment
     * @param set null for all
     * @param acceptLoss whether to let routers in although transactions across sets, or DDL, are there in part
     * @param threads connections to each primary
     */
    public record Request(
            Path folder, @Nullable Instant at, @Nullable String set, boolean acceptLoss, int threads) {}

    /**
     * What a restore has done. Its names are those of {@code restore --json}.
     *
     * @param reached the moment that the servers now hold; the folder has those from {@code earliest} to {@code latest}
     * @param losses what is there in part or missing, in sentences
     * @param warnings what is not exactly as it was
     */
    public record Report(
            String database,
            List<String> replicaSets,
            String reached,
            String earliest,
            String latest,
            long bytes,
            List<String> losses,
            List<String> warnings) {}

    private Restore(
            Settings settings, Request request, Folder folder, Manifest manifest, Crew crew, Progress progress) {
        this.settings = settings;
        this.request = request;
        this.folder = folder;
        this.manifest = manifest;
        this.crew = crew;
        this.topology = crew.topology();
        this.progress = progress;
        this.names = new PhysicalNames(settings.database());
        this.survivors = request.set == null ? null : new Survivors(crew, topology, manifest, request.set);
    }

    public static Report run(Settings settings, Request request, Progress progress) throws SQLException {
        try (Folder folder = Folder.toRead(request.folder)) {
            Manifest manifest = folder.manifest();
            if (manifest == null || manifest.last == null) {
                throw new SQLException(
                        "%s holds no finished backup. Name the folder that backup --to was given; if that was stopped, run it again."
                                .formatted(request.folder));
            }
            // The database's own routers take a server with a marker for down.
            try (Topology topology =
                            new Topology(settings.withDatabase(new RestoreWatch(settings.database()).marker()));
                    Crew crew = new Crew(settings, topology, LONGEST_SILENCE)) {
                return new Restore(settings, request, folder, manifest, crew, progress).run(manifest.last);
            }
        } catch (IOException e) {
            throw new SQLException("Cannot read the backup in %s: %s".formatted(request.folder, e), e);
        }
    }

    private Report run(RestorePoint last) throws SQLException, IOException {
        for (StoredFile file : manifest.points) {
            folder.verify(file, bytes -> {});
        }
        Moments moments = new Moments(folder, manifest);
        Instant earliest = moments.earliest();
        RestorePoint point = request.at == null ? last : moments.upTo(request.at);
        if (point == null) {
            throw new SQLException("The backup has no moment at or before %s. It reaches from %s to %s."
                    .formatted(request.at, earliest, last.time()));
        }
        List<String> warnings = request.at == null ? List.of() : shortfall(moments, point, request.at);
        List<Settings.ReplicaSet> sets = setsOf(point);
        progress.note("Restoring the moment %s. The backup reaches from %s to %s."
                .formatted(point.time(), earliest, last.time()));

        List<SetRestore> restores = check(sets, point);
        long bytes = verify(restores);
        for (SetRestore restore : restores) {
            restore.requireMayReplay();
        }
        fill(restores);
        List<String> losses =
                new Reopening(settings, request, manifest, crew, restores, survivors).run(point, progress);
        return new Report(
                settings.database(),
                sets.stream().map(Settings.ReplicaSet::name).toList(),
                point.time().toString(),
                earliest.toString(),
                last.time().toString(),
                bytes,
                losses,
                Stream.concat(warnings.stream(), restores.stream().flatMap(restore -> restore.warnings().stream()))
                        .distinct()
                        .toList());
    }

    /** Says if the point may be long before the time that was asked for. */
    private static List<String> shortfall(Moments moments, RestorePoint point, Instant asked)
            throws SQLException, IOException {
        RestorePoint next = moments.after(asked);
        if (next != null) {
            return point.positions().keySet().containsAll(next.positions().keySet())
                    ? List.of()
                    : List.of(
                            "The backup has no moment between %s and %s, when it first copied a replica set that was added."
                                    .formatted(point.time(), next.time()));
        } else if (!asked.isAfter(point.time())) {
            return List.of();
        } else if (asked.isAfter(Instant.now().plus(CLOCK_SLACK))) {
            // The backup's end would have the very accident that the time was to come before.
            throw new SQLException(
                    "%s is yet to come. Check its date and zone, or leave out --at for the backup's end, %s."
                            .formatted(asked, point.time()));
        }
        return List.of(
                "The backup ends before %s. If the old servers still run, another backup into the folder adds what came since."
                        .formatted(asked));
    }

    /** Home's first. */
    private List<Settings.ReplicaSet> setsOf(RestorePoint point) throws SQLException {
        List<String> listed =
                settings.replicaSets().stream().map(Settings.ReplicaSet::name).toList();
        Set<String> held = point.positions().keySet();
        if (!manifest.database.equals(settings.database())) {
            throw new SQLException(
                    "The folder holds the database %s, but the settings name %s. A database keeps its name; set database to it."
                            .formatted(manifest.database, settings.database()));
        } else if (request.set != null && !held.contains(request.set)) {
            throw new SQLException(
                    "The backup has no replica set %s. It has %s.".formatted(request.set, String.join(", ", held)));
        } else if (!listed.get(0).equals(manifest.homeSet) || !listed.containsAll(held)) {
            throw new SQLException("The backup has the replica sets %s. List them all under replica-sets, %s first."
                    .formatted(String.join(", ", held), manifest.homeSet));
        }
        return settings.replicaSets().stream()
                .filter(set -> request.set == null
                        ? held.contains(set.name())
                        : set.name().equals(request.set))
                .toList();
    }

    private List<SetRestore> check(List<Settings.ReplicaSet> sets, RestorePoint point)
            throws SQLException, IOException {
        List<SetRestore> restores = new ArrayList<>();
        StringBuilder identity = new StringBuilder(manifest.catalogId + point.text());
        for (Settings.ReplicaSet set : sets) {
            Target target = new Target(crew, set, new RestoreWatch(settings.database()));
            Definitions copy = Definitions.read(folder, manifest.set(set.name()).definitions());
            restores.add(new SetRestore(crew, folder, manifest, copy, target, point.of(set.name()), progress));
            identity.append(target.primary.string("SELECT @@server_uuid"));
        }
        plan = UUID.nameUUIDFromBytes(identity.toString().getBytes(StandardCharsets.UTF_8))
                .toString();
        // The first set's marker is the last to go.
        Marker.State first = restores.get(0).target.marker.read();
        ending = first != null && first.plan().equals(plan) && first.stage().isSettled();
        for (SetRestore restore : restores) {
            restore.target.requireEmpty(new OwnSchemas(manifest.databases), ending || restore.target.marker.exists());
        }
        List<String> problems = RestoredCatalog.serverProblems(topology, names, sets);
        if (!problems.isEmpty()) {
            throw new SQLException("Cannot restore onto these servers:\n  - " + String.join("\n  - ", problems));
        }
        if (survivors != null) {
            survivors.requireRestorable(settings, sets.get(0));
        }
        return restores;
    }

    private long verify(List<SetRestore> restores) throws SQLException, IOException {
        List<StoredFile> files =
                restores.stream().flatMap(restore -> restore.files().stream()).toList();
        long bytes = files.stream().mapToLong(StoredFile::bytes).sum();
        progress.begin("Verifying checksums", bytes);
        Queue<StoredFile> waiting = new ConcurrentLinkedQueue<>(files);
        crew.forEach(IntStream.range(0, request.threads).boxed().toList(), worker -> {
            for (StoredFile file = waiting.poll(); file != null; file = waiting.poll()) {
                folder.verify(file, progress::add);
            }
        });
        return bytes;
    }

    private void fill(List<SetRestore> restores) throws SQLException, IOException {
        for (SetRestore restore : restores) {
            restore.target.attachReplicas(settings);
            restore.begin(plan, ending);
        }
        Waits.pause(NOTICE);
        progress.begin(
                "Loading rows",
                restores.stream().mapToLong(SetRestore::rowBytes).sum());
        crew.forEach(restores, 4L * RowLoad.PART_BYTES * request.threads, restore -> restore.load(request.threads));
        progress.begin(
                "Replaying binlogs",
                restores.stream().mapToLong(SetRestore::logBytes).sum());
        crew.forEach(restores, 2L * RowLoad.PART_BYTES, SetRestore::replay);
    }
}

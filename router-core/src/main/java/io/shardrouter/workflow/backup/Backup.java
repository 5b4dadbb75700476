package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.BackupRecords;
import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.catalog.RestoredCatalog;
import io.shardrouter.config.Settings;
import io.shardrouter.engine.Router;
import io.shardrouter.job.Waits;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.topology.Topology;
import io.shardrouter.transaction.marks.RestorePoints;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** One run into a folder: copies the replica sets that it lacks, takes a restore point, and adds the binlogs up to that. */
public final class Backup {
    private static final Duration LONGEST_POINT_WAIT = Duration.ofMinutes(1);
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(10);
    private static final long BYTES_PER_THREAD = 2 << 20;

    private final Router router;
    private final Settings settings;
    private final Topology topology;
    private final PhysicalNames names;
    private final String homeSet;
    private final Folder folder;
    private final Crew crew;
    private final Progress progress;

    /**
     * What a run has done. Its names are those of {@code backup --json}.
     *
     * @param earliest the first moment that the folder can restore; {@code latest} is the last
     * @param copied the replica sets that this run copied in full
     * @param warnings what a restore will not give back exactly
     */
    public record Report(
            String database,
            String folder,
            String earliest,
            String latest,
            List<String> copied,
            long addedBytes,
            long bytes,
            List<String> warnings) {}

    private Backup(Router router, Folder folder, Crew crew, Progress progress) {
        this.router = router;
        this.settings = router.settings();
        this.topology = router.topology();
        this.names = router.catalog().names();
        this.homeSet = settings.replicaSets().get(0).name();
        this.folder = folder;
        this.crew = crew;
        this.progress = progress;
    }

    /** With so many connections to each replica set. A run that fails or is killed leaves the folder as usable as it was. */
    public static Report run(Router router, Path to, int threads, Progress progress) throws SQLException {
        try (Folder folder = Folder.toWrite(to);
                Crew crew = new Crew(router.settings(), router.topology(), LONGEST_SILENCE)) {
            return new Backup(router, folder, crew, progress).run(threads);
        } catch (IOException e) {
            throw new SQLException("Cannot back up to %s: %s. The same command resumes.".formatted(to, e), e);
        }
    }

    private Report run(int threads) throws SQLException, IOException {
        Manifest manifest = Objects.requireNonNullElse(
                folder.manifest(),
                new Manifest(names.database(), router.catalog().id(), homeSet));
        if (!manifest.database.equals(names.database())
                || !manifest.catalogId.equals(router.catalog().id())) {
            throw new SQLException(
                    "%s holds the backup of another database, %s with the catalog id %s. Name a new or empty folder."
                            .formatted(folder.path(), manifest.database, manifest.catalogId));
        }
        Set<String> warnings = new LinkedHashSet<>();
        List<StoredFile> before = files(manifest, warnings);
        folder.keepOnly(before);

        List<String> copied = new ArrayList<>();
        RestorePoint point;
        do {
            copied.addAll(copyMissingSets(manifest, threads));
            point = takePoint(manifest);
        } while (!manifest.sets.keySet().containsAll(point.positions().keySet()));
        addLogs(manifest, point);
        manifest.last = point;
        folder.put(manifest);
        try (Connection home = home()) {
            new BackupRecords(home, names).backedUp(point);
        }

        long bytes = length(files(manifest, warnings));
        return new Report(
                names.database(),
                folder.path().toString(),
                new Moments(folder, manifest).earliest().toString(),
                point.time().toString(),
                copied,
                bytes - length(before),
                bytes,
                List.copyOf(warnings));
    }

    private List<StoredFile> files(Manifest manifest, Set<String> warnings) throws SQLException, IOException {
        List<StoredFile> files = new ArrayList<>(manifest.points);
        for (Manifest.SetBackup set : manifest.sets.values()) {
            Definitions definitions = Definitions.read(folder, set.definitions());
            warnings.addAll(definitions.warnings);
            files.add(set.definitions());
            files.addAll(definitions.files());
            files.addAll(set.logs());
        }
        return files;
    }

    private static long length(List<StoredFile> files) {
        return files.stream().mapToLong(StoredFile::bytes).sum();
    }

    private Connection home() throws SQLException {
        return crew.jdbc(topology.primary(homeSet));
    }

    private List<String> copyMissingSets(Manifest manifest, int threads) throws SQLException, IOException {
        Set<String> sets;
        Map<String, BackupRecords.Entry> entries;
        var unused = topology.status();
        try (Connection home = home()) {
            BackupRecords records = new BackupRecords(home, names);
            sets = records.setsToKeep(topology);
            for (String set : sets) {
                topology.primary(set);
            }
            records.begin(sets);
            entries = records.entries();
        }
        Map<String, String> missing = new TreeMap<>();
        for (String set : sets) {
            String lineage = Objects.requireNonNull(entries.get(set)).lineage();
            if (!manifest.sets.containsKey(set)) {
                missing.put(set, lineage);
            } else if (!manifest.set(set).lineage().equals(lineage)) {
                throw new SQLException(
                        ("Replica set %s was restored after its backup in %s began, so its binlog does not continue that."
                                        + " Keep the folder, which restores as it is, and back up into a new one.")
                                .formatted(set, folder.path()));
            }
        }
        if (!missing.isEmpty()) {
            progress.begin("Copying rows", 0);
        }
        DdlPause ddl = new DdlPause(router.catalog());
        crew.forEach(missing.entrySet(), threads * BYTES_PER_THREAD, set -> {
            Sources sources = new Sources(crew, settings, set.getKey());
            Manifest.SetBackup copy =
                    new SetCopy(sources, folder, manifest, progress, ddl, threads).run(set.getValue());
            // So that the next run need not copy it again.
            synchronized (manifest) {
                manifest.sets.put(set.getKey(), copy);
                folder.put(manifest);
            }
        });
        return List.copyOf(missing.keySet());
    }

    /** Also notes what the catalogs held then, though not in the folder yet. */
    private RestorePoint takePoint(Manifest manifest) throws SQLException {
        RestorePoints points = new RestorePoints(topology, names, homeSet);
        String obstacle = "tables or shards kept changing";
        for (long start = System.nanoTime();
                System.nanoTime() - start < LONGEST_POINT_WAIT.toNanos();
                Waits.pause(Duration.ofMillis(200))) {
            try (Connection home = home()) {
                Map<String, RestoredCatalog.Outline> outlines = outlines(home);
                RestorePoint point = points.record(home);
                if (point == null || !outlines.equals(outlines(home))) {
                    continue;
                } else if (manifest.sets.keySet().containsAll(point.positions().keySet())) {
                    note(home, outlines, manifest);
                }
                return point;
            } catch (SQLException e) {
                if (!ErrorKind.OUTAGE_OR_CONFLICT.covers(e) && !ErrorKind.MISSING_TABLE.covers(e)) {
                    throw e;
                }
                obstacle = String.valueOf(e.getMessage());
            }
        }
        throw new SQLException("No restore point could be taken: %s. The same command resumes.".formatted(obstacle));
    }

    private Map<String, RestoredCatalog.Outline> outlines(Connection home) throws SQLException {
        Map<String, RestoredCatalog.Outline> outlines = new TreeMap<>();
        for (PhysicalNames database : new BackupRecords(home, names).databases()) {
            outlines.put(database.database(), new RestoredCatalog(home, database).outline());
        }
        return outlines;
    }

    private void note(Connection home, Map<String, RestoredCatalog.Outline> outlines, Manifest manifest)
            throws SQLException {
        manifest.outlines.clear();
        manifest.outlines.putAll(outlines);
        manifest.ids.clear();
        for (String database : outlines.keySet()) {
            manifest.ids.put(database, new RestoredCatalog(home, new PhysicalNames(database)).highestIds());
        }
    }

    private void addLogs(Manifest manifest, RestorePoint point) throws SQLException, IOException {
        progress.begin("Copying binlogs", 0);
        try (Folder.Output points = folder.create("points")) {
            LogCopy.PointSink sink = found -> {
                if (isReachable(manifest, found, point)) {
                    points.write((found.text() + "\n").getBytes(StandardCharsets.UTF_8));
                }
            };
            Crew.Work<String> copy = set -> {
                try (Folder.Output file = folder.create("binlog")) {
                    manifest.sets.put(
                            set,
                            new LogCopy(new Sources(crew, settings, set), manifest, progress, file, sink)
                                    .run(point.of(set)));
                }
            };
            // Home's says which databases clients have created, and so what to keep of the others.
            crew.forEach(List.of(homeSet), copy);
            crew.forEach(
                    point.positions().keySet().stream()
                            .filter(set -> !set.equals(homeSet))
                            .toList(),
                    copy);
            sink.found(point);
            manifest.points.add(points.finish());
        }
    }

    /** Whether it lies between each set's copy and the end of its logs. */
    private static boolean isReachable(Manifest manifest, RestorePoint point, RestorePoint end) {
        return point.positions().entrySet().stream().allMatch(position -> {
            Manifest.SetBackup set = manifest.sets.get(position.getKey());
            return set != null
                    && position.getValue().containsAll(set.earliest())
                    && end.positions()
                            .getOrDefault(position.getKey(), set.logged())
                            .containsAll(position.getValue());
        });
    }
}

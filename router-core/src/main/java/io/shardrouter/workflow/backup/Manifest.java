package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.RestorePoint;
import io.shardrouter.catalog.RestoredCatalog;
import io.shardrouter.topology.GtidSet;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** What a folder holds. This is a stored format, which docs/catalog.md describes. */
final class Manifest {
    private static final String MAGIC = "shard-router-backup";
    private static final int FORMAT = 1;
    private static final String CHECKSUM = "checksum\t";

    final String database;
    final String catalogId;
    final String homeSet;

    /** The configured database, and all that clients have created beside it at any time in the folder. */
    final Set<String> databases = new ConcurrentSkipListSet<>();

    final Map<String, SetBackup> sets = new ConcurrentSkipListMap<>();
    final List<StoredFile> points = new ArrayList<>();

    /** By database, as of the last point. */
    final Map<String, RestoredCatalog.Outline> outlines = new TreeMap<>();

    /** By database and table, the highest id that may have been handed out by the last point. */
    final Map<String, Map<String, Long>> ids = new TreeMap<>();

    /** Null until the first run has ended. */
    @Nullable
    RestorePoint last;

    /**
     * One replica set: a copy, and the binlog since.
     *
     * @param earliest what a point must hold for the copy to be brought to it
     * @param logged the transactions that came before the logs, or are in them
     * @param longestStatement the bytes that a restore must be able to send at once
     */
    record SetBackup(
            String lineage,
            StoredFile definitions,
            GtidSet earliest,
            GtidSet logged,
            long longestStatement,
            List<StoredFile> logs) {
        SetBackup with(StoredFile log, GtidSet upTo, long longest) {
            return new SetBackup(
                    lineage,
                    definitions,
                    earliest,
                    logged.union(upTo),
                    Math.max(longestStatement, longest),
                    Stream.concat(logs.stream(), Stream.of(log)).toList());
        }
    }

    Manifest(String database, String catalogId, String homeSet) {
        this.database = database;
        this.catalogId = catalogId;
        this.homeSet = homeSet;
        databases.add(database);
    }

    SetBackup set(String name) {
        return Objects.requireNonNull(sets.get(name), name);
    }

    byte[] bytes() {
        Lines lines = new Lines();
        lines.add(MAGIC, FORMAT);
        lines.add("database", database, catalogId, homeSet);
        databases.forEach(name -> lines.add("holds", name));
        sets.forEach((name, set) -> {
            lines.add("set", name, set.lineage, set.definitions, set.earliest, set.logged, set.longestStatement);
            set.logs.forEach(log -> lines.add("log", name, log));
        });
        points.forEach(file -> lines.add("points", file));
        outlines.forEach((name, outline) -> {
            lines.add("versions", name, outline.schemaVersion(), outline.lastChange());
            outline.shards().forEach((schema, set) -> lines.add("shard", name, schema, set));
        });
        ids.forEach((name, tables) -> tables.forEach((table, id) -> lines.add("id", name, table, id)));
        if (last != null) {
            lines.add("last", last.text());
        }
        lines.add(CHECKSUM.strip(), checksum(lines.bytes()));
        return lines.bytes();
    }

    private static long checksum(byte[] bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        return checksum.getValue();
    }

    /** Throws {@link IllegalArgumentException} if it is damaged. */
    static Manifest read(byte[] bytes) throws SQLException {
        String text = new String(bytes, StandardCharsets.UTF_8);
        if (!text.startsWith(MAGIC + "\t")) {
            throw new IllegalArgumentException("it is not that of a backup");
        }
        List<Lines.Line> lines = Lines.read(text);
        lines.get(0).text();
        long format = lines.get(0).number();
        if (format != FORMAT) {
            throw new SQLException(
                    "The backup has format %s, and this shard-router reads format %s. Upgrade shard-router."
                            .formatted(format, FORMAT));
        }
        String body = text.substring(0, text.lastIndexOf("\n" + CHECKSUM) + 1);
        if (lines.size() < 3
                || !text.equals(body + CHECKSUM + checksum(body.getBytes(StandardCharsets.UTF_8)) + "\n")) {
            throw new IllegalArgumentException("its checksum is wrong");
        }
        Lines.Line head = lines.get(1);
        head.text();
        Manifest manifest = new Manifest(head.text(), head.text(), head.text());
        lines.subList(2, lines.size() - 1).forEach(manifest::take);
        return manifest;
    }

    private void take(Lines.Line line) {
        switch (line.text()) {
            case "holds" -> databases.add(line.text());
            case "set" ->
                sets.put(
                        line.text(),
                        new SetBackup(
                                line.text(),
                                line.file(),
                                line.position(),
                                line.position(),
                                line.number(),
                                new ArrayList<>()));
            case "log" -> set(line.text()).logs.add(line.file());
            case "points" -> points.add(line.file());
            case "versions" ->
                outlines.put(line.text(), new RestoredCatalog.Outline(line.number(), line.number(), new TreeMap<>()));
            case "shard" ->
                Objects.requireNonNull(outlines.get(line.text())).shards().put(line.text(), line.text());
            case "id" ->
                ids.computeIfAbsent(line.text(), name -> new TreeMap<>()).put(line.text(), line.number());
            case "last" -> last = RestorePoint.parse(line.text());
            default -> throw new IllegalArgumentException("it has a line of an unknown kind");
        }
    }
}

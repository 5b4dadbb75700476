package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Benchmark;
import io.shardrouter.benchmarks.Build;
import io.shardrouter.benchmarks.Databases;
import io.shardrouter.benchmarks.Figure;
import io.shardrouter.benchmarks.Parallel;
import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.catalog.Sql;
import io.shardrouter.config.SettingsLoader;
import io.shardrouter.jdbc.ShardRouterDataSource;
import io.shardrouter.local.LocalServer;
import io.shardrouter.workflow.backup.Restore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Restores a backup onto an empty server, in turns with a bare {@code LOAD DATA} of the backup's own files on as many threads.
 * At two sizes, it also runs both commands in processes of their own, and takes their peak memory.
 */
public final class Restores implements Benchmark {
    private static final int THREADS = 4;
    private static final int SHARDS = 4;
    private static final int ROW_BYTES = 1000;
    private static final int BATCH = 1000;
    private static final String DATABASE = "bench";
    private static final String HEAP = "-Xmx64m";
    private static final String COLUMNS = " (id BIGINT PRIMARY KEY, n INT, body TEXT)";
    private static final String TABLES = "tables: {t: {shard-key: id}}";

    private record Piece(String schema, Path file) {}

    @Override
    public String name() {
        return "restore";
    }

    @Override
    public List<Figure> run(Scale scale) throws Exception {
        List<Figure> figures = new ArrayList<>();
        try (Rig rig = new Rig(scale);
                Servers.Own servers = Servers.start(2, "innodb-buffer-pool-size=1G", "innodb-redo-log-capacity=1G")) {
            LocalServer target = servers.get(1);
            Path live = settings(rig, servers.get(0));
            Path fresh = settings(rig, target);
            long rows = 0;
            for (int megabytes : scale.pick(List.of(1, 2), List.of(30, 300))) {
                rows = fill(live, rows, megabytes * 1_000_000L / ROW_BYTES);
                Path folder = Servers.scratch();
                String group = "%d MB in rows of %d bytes, %d shards".formatted(megabytes, ROW_BYTES, SHARDS);
                figures.add(peakMemory(group, "backup", "--to", folder, live));
                empty(target);
                figures.add(peakMemory(group, "restore", "--from", folder, fresh));
                figures.addAll(speeds(scale.pick(1, 2), group, folder, fresh, target, rows));
            }
        }
        return figures;
    }

    private static Path settings(Rig rig, LocalServer server) throws IOException {
        return rig.sharded(DATABASE, "one: {servers: [\"" + server.address() + "\"]}", SHARDS, TABLES)
                .settings();
    }

    private static long fill(Path settings, long from, long rows) throws SQLException {
        SplittableRandom random = new SplittableRandom(from);
        byte[] body = new byte[ROW_BYTES / 2 - 8];
        try (ShardRouterDataSource library = ShardRouterDataSource.open(settings);
                Connection connection = library.getConnection()) {
            Sql.execute(connection, "CREATE TABLE IF NOT EXISTS t" + COLUMNS);
            for (long first = from; first < rows; first += BATCH) {
                StringJoiner insert = new StringJoiner(", ", "INSERT INTO t VALUES ", "");
                for (long id = first; id < Math.min(rows, first + BATCH); id++) {
                    random.nextBytes(body);
                    insert.add("(" + id + ", " + random.nextInt(100_000) + ", '"
                            + HexFormat.of().formatHex(body) + "')");
                }
                Sql.execute(connection, insert.toString());
            }
        }
        return rows;
    }

    private static Figure peakMemory(String group, String command, String option, Path folder, Path settings)
            throws Exception {
        Path log = Servers.scratch().resolve("output");
        Process process = new ProcessBuilder(
                        Build.java().toString(),
                        HEAP,
                        "-jar",
                        Build.proxyJar().toString(),
                        command,
                        option,
                        folder.toString(),
                        "--config",
                        settings.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        double peak = 0;
        try {
            while (!process.waitFor(20, TimeUnit.MILLISECONDS)) {
                peak = Math.max(peak, Child.peakKilobytes(process.pid()) / 1e3);
            }
        } finally {
            process.destroyForcibly();
        }
        if (process.exitValue() != 0) {
            throw new IllegalStateException(command + " failed: " + Files.readString(log));
        }
        return Figure.of(
                group, "peak memory of " + command + ", " + HEAP, "MB", List.of(peak), "the same at both sizes");
    }

    private static List<Figure> speeds(
            int rounds, String group, Path folder, Path settings, LocalServer target, long rows) throws Exception {
        List<Piece> pieces = pieces(folder);
        long bytes = 0;
        for (Piece piece : pieces) {
            bytes += Files.size(piece.file());
        }
        List<Double> restores = new ArrayList<>();
        List<Double> loads = new ArrayList<>();
        for (int turn = 0; turn < 2 * rounds; turn++) {
            // Each goes first in every other round.
            boolean bare = (turn + turn / 2) % 2 == 0;
            empty(target);
            long start = System.nanoTime();
            if (bare) {
                load(pieces, target);
            } else {
                Restore.run(
                        SettingsLoader.load(settings),
                        new Restore.Request(folder, null, null, false, THREADS),
                        new io.shardrouter.workflow.backup.Progress(line -> {}));
            }
            (bare ? loads : restores).add(bytes * 1e3 / (System.nanoTime() - start));
            requireRows(pieces, target, rows);
        }
        return List.of(
                Figure.ratio(group, "restore / LOAD DATA", restores, loads, "at least 0.8"),
                Figure.of(group, "restore", "MB/s", restores, ""),
                Figure.of(group, "LOAD DATA", "MB/s", loads, ""),
                Figure.of(
                        group,
                        "restore of 250 GB at that speed",
                        "min",
                        restores.stream().map(speed -> 250_000 / speed / 60).toList(),
                        ""));
    }

    /** The shards' files, as the folder's definitions list them. */
    private static List<Piece> pieces(Path folder) throws IOException {
        List<Piece> pieces = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder)) {
            String[] table = {};
            for (String line :
                    Files.readAllLines(files.filter(file -> file.toString().endsWith(".definitions"))
                            .findAny()
                            .orElseThrow())) {
                String[] fields = line.split("\t", -1);
                if (fields[0].equals("table")) {
                    table = fields;
                } else if (fields[0].equals("rows") && table[2].equals("t")) {
                    pieces.add(new Piece(table[1], folder.resolve(fields[1])));
                }
            }
        }
        // The shards were written at once, so their files' numbers alternate.
        pieces.sort((one, other) -> one.file().compareTo(other.file()));
        return pieces;
    }

    private static void load(List<Piece> pieces, LocalServer target) throws Exception {
        for (String schema : schemas(pieces)) {
            target.execute("CREATE DATABASE " + schema, "CREATE TABLE " + schema + ".t" + COLUMNS);
        }
        Queue<Piece> left = new ConcurrentLinkedQueue<>(pieces);
        Parallel.run(THREADS, thread -> {
            try (Connection connection = Databases.connect(Servers.serverOf(target), "", "allowLoadLocalInfile=true")) {
                for (Piece piece = left.poll(); piece != null; piece = left.poll()) {
                    Sql.execute(
                            connection,
                            "LOAD DATA LOCAL INFILE '%s' INTO TABLE %s.t".formatted(piece.file(), piece.schema()));
                }
            }
            return true;
        });
    }

    private static List<String> schemas(List<Piece> pieces) {
        return pieces.stream().map(Piece::schema).distinct().toList();
    }

    private static void requireRows(List<Piece> pieces, LocalServer target, long rows) throws SQLException {
        long found = 0;
        try (Connection connection = target.connect()) {
            for (String schema : schemas(pieces)) {
                found += Sql.list(connection, "SELECT COUNT(*) FROM " + schema + ".t", row -> row.getLong(1))
                        .get(0);
            }
        }
        if (found != rows) {
            throw new IllegalStateException("The target has %d of %d rows.".formatted(found, rows));
        }
    }

    private static void empty(LocalServer target) throws SQLException {
        Databases.drop(Servers.serverOf(target), schema -> schema.startsWith(DATABASE));
        target.execute("FLUSH BINARY LOGS", "PURGE BINARY LOGS BEFORE NOW()");
    }
}

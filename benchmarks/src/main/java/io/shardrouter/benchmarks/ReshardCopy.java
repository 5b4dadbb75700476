package io.shardrouter.benchmarks;

import io.shardrouter.catalog.Sql;
import io.shardrouter.reshard.copy.Migration;
import io.shardrouter.schema.Table;
import io.shardrouter.shard.KeyHash;
import io.shardrouter.shard.Shard;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Splits a shard in two, beside {@code LOAD DATA} of the same rows into the same targets on as many threads. The loader
 * gets files that are sorted and divided already, so it neither reads a source nor hashes a key. The two take turns.
 */
public final class ReshardCopy {
    private static final Map<String, Integer> DEFAULTS =
            Map.of("megabytes", 1000, "row-bytes", 13_000, "tables", 1, "threads", 4, "rounds", 3);
    private static final int FILE_BYTES = 8 << 20;
    private static final int OTHER_COLUMNS_BYTES = 35;
    private static final int CATCH_UPS = 50;
    private static final Duration LONG = Duration.ofMinutes(5);

    private final CopyRig rig;
    private final int threads;
    private final List<Piece> pieces = new ArrayList<>();
    private long bytes;

    private record Piece(Path file, Table table, Shard target) {}

    private ReshardCopy(CopyRig rig, int threads) {
        this.rig = rig;
        this.threads = threads;
    }

    /** Takes words such as {@code megabytes=100}. */
    public static void main(String[] arguments) throws Exception {
        Map<String, Integer> options = new TreeMap<>(DEFAULTS);
        for (String argument : arguments) {
            String[] pair = argument.split("=", 2);
            if (pair.length < 2 || !options.containsKey(pair[0]) || !pair[1].matches("[1-9][0-9]{0,6}")) {
                System.err.println("Give positive numbers as NAME=NUMBER. The defaults are " + new TreeMap<>(DEFAULTS));
                System.exit(2);
            }
            options.put(pair[0], Integer.parseInt(pair[1]));
        }
        System.out.printf(
                Locale.ROOT, "%s, heap %d MB%n", options, Runtime.getRuntime().maxMemory() >> 20);
        try (CopyRig rig = new CopyRig(options.getOrDefault("tables", 0))) {
            ReshardCopy benchmark = new ReshardCopy(rig, options.getOrDefault("threads", 0));
            benchmark.writeFiles(
                    options.getOrDefault("megabytes", 0) * 1_000_000L, options.getOrDefault("row-bytes", 0));
            benchmark.load(true);
            benchmark.compare(options.getOrDefault("rounds", 0));
        }
    }

    private void writeFiles(long total, int rowBytes) throws IOException {
        Random random = new Random(1);
        char[] body = new char[Math.max(1, rowBytes - OTHER_COLUMNS_BYTES)];
        long rows = Math.max(1, total / rig.tables.size() / rowBytes);
        long step = Math.max(1, 2L * FILE_BYTES / rowBytes);
        for (long first = 0; first < rows; first += step) {
            for (Table table : rig.tables) {
                for (Shard target : rig.targets) {
                    Path file = rig.folder.resolve(pieces.size() + ".tsv");
                    try (Writer out = Files.newBufferedWriter(file)) {
                        for (long id = first; id < Math.min(rows, first + step); id++) {
                            if (target.range().contains(KeyHash.ofInteger(id))) {
                                out.write(id + "\t" + random.nextInt(100_000) + "\t2024-01-02 03:04:05\t");
                                out.write(letters(body, random));
                                out.write('\n');
                            }
                        }
                    }
                    pieces.add(new Piece(file, table, target));
                    bytes += Files.size(file);
                }
            }
        }
    }

    private static char[] letters(char[] text, Random random) {
        for (int i = 0; i < text.length; i++) {
            text[i] = (char) ('a' + random.nextInt(26));
        }
        return text;
    }

    private void compare(int rounds) throws Exception {
        double[] ratios = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            boolean loaderFirst = round % 2 == 0;
            double first = loaderFirst ? timeLoad() : timeCopy();
            double second = loaderFirst ? timeCopy() : timeLoad();
            ratios[round] = loaderFirst ? second / first : first / second;
        }
        Arrays.sort(ratios);
        System.out.printf(
                Locale.ROOT,
                "copy / LOAD DATA: median %.2f, from %.2f to %.2f%n",
                median(ratios),
                ratios[0],
                ratios[rounds - 1]);
    }

    /** In MB/s. */
    private double timeLoad() throws Exception {
        rig.emptyTargets();
        double[] before = rig.cpuSeconds();
        long start = System.nanoTime();
        load(false);
        double speed = speedSince(start);
        System.out.printf(Locale.ROOT, "LOAD DATA %6.1f MB/s; %s%n", speed, cpuSince(before));
        rig.requireSameRows();
        return speed;
    }

    private void load(boolean intoSource) throws Exception {
        Queue<Piece> left = new ConcurrentLinkedQueue<>(pieces);
        Callable<Boolean> loader = () -> {
            try (Connection connection = rig.connect(intoSource ? rig.source : rig.targets.get(0))) {
                for (Piece piece = left.poll(); piece != null; piece = left.poll()) {
                    String schema = (intoSource ? rig.source : piece.target()).schema();
                    Sql.execute(
                            connection,
                            "LOAD DATA LOCAL INFILE '%s' INTO TABLE %s.%s"
                                    .formatted(piece.file(), schema, piece.table()));
                }
            }
            return true;
        };
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (Future<Boolean> result : pool.invokeAll(Collections.nCopies(threads, loader))) {
                result.get();
            }
        } finally {
            pool.shutdown();
        }
    }

    /** In MB/s, with the time to open the job. */
    private double timeCopy() throws SQLException {
        rig.emptyTargets();
        double[] before = rig.cpuSeconds();
        long start = System.nanoTime();
        try (Migration migration = rig.open(threads)) {
            migration.copy();
            double speed = speedSince(start);
            System.out.printf(Locale.ROOT, "copy      %6.1f MB/s; %s%n", speed, cpuSince(before));
            rig.requireSameRows();
            start = System.nanoTime();
            migration.verify();
            double verifying = speedSince(start);
            double[] waits = lastChanges(migration);
            rig.requireSameRows();
            System.out.printf(
                    Locale.ROOT,
                    "  verify  %6.1f MB/s; last changes in %.1f ms, at most %.1f%n",
                    verifying,
                    median(waits),
                    waits[CATCH_UPS - 1]);
            return speed;
        }
    }

    /** The sorted milliseconds that a cut-over would wait right after ten rows have changed. They end as they began. */
    private double[] lastChanges(Migration migration) throws SQLException {
        double[] waits = new double[CATCH_UPS];
        migration.catchUp(LONG);
        try (Connection connection = rig.connect(rig.source)) {
            for (int i = 0; i < CATCH_UPS; i++) {
                String update = "UPDATE %s.t0 SET n = n + %d WHERE id < 10";
                Sql.execute(connection, update.formatted(rig.source.schema(), i % 2 == 0 ? 1 : -1));
                long start = System.nanoTime();
                if (!migration.applyLastChanges(LONG)) {
                    throw new IllegalStateException("The last changes were not applied.");
                }
                waits[i] = (System.nanoTime() - start) / 1e6;
            }
        }
        Arrays.sort(waits);
        return waits;
    }

    private String cpuSince(double[] before) {
        double[] now = rig.cpuSeconds();
        return String.format(
                Locale.ROOT,
                "CPU seconds: source %.2f, target %.2f, client %.2f",
                now[0] - before[0],
                now[1] - before[1],
                now[2] - before[2]);
    }

    private double speedSince(long start) {
        return bytes * 1e3 / (System.nanoTime() - start);
    }

    private static double median(double[] sorted) {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}

package io.shardrouter.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.shardrouter.config.Settings;
import io.shardrouter.testing.Front;
import io.shardrouter.testing.TestDatabase;
import io.shardrouter.testing.TestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

/**
 * Runs rounds, each with a seed and a schema of its own, through one front end.
 *
 * @param driverOptions those of Connector/J with which the front end connects, for the plain MySQL
 */
public record Differential(Opener opener, String driverOptions) {
    public static final Differential LIBRARY = new Differential(Front::library, "");

    /** Parts of the refusals that the manual lists, and that generated statements can meet. */
    private static final List<String> ALLOWED_REFUSALS = List.of(
            "has ROLLUP and ORDER BY, and computes with an aggregate, can crash MySQL",
            "cannot be turned into a write to the table behind the view",
            "has no primary key, so its rows cannot be told from those that an outer join makes up");

    public interface Opener {
        Front open(Settings settings, MeterRegistry meters) throws SQLException;
    }

    /** What a round is about. */
    public enum Subject {
        /** All of SQL, on tables whose keys hold the shard key. */
        STATEMENTS(Table.RULES, 200, 2000),
        /** Unique and foreign keys across shards. Their faults depend on the schema most, so rounds are short. */
        KEYS(KeySchema.RULES, 100, 250);

        private final String rules;
        private final int inShortRound;
        private final int inLongRound;

        Subject(String rules, int inShortRound, int inLongRound) {
            this.rules = rules;
            this.inShortRound = inShortRound;
            this.inLongRound = inLongRound;
        }
    }

    public void checkSeeds(Subject subject, long... seeds) throws Exception {
        assertAgreement(subject, run(subject, LongStream.of(seeds), subject.inShortRound));
    }

    /** Starts from a seed that no earlier run had, unless told one. Round n has that seed plus n. */
    public void checkAtLength(Subject subject) throws Exception {
        long seed = Long.getLong("differential.seed", System.currentTimeMillis());
        int rounds = Math.max(1, Integer.getInteger("differential.statements", 100_000) / subject.inLongRound);
        System.out.println("-Ddifferential.seed=" + seed);
        Report report = run(subject, LongStream.range(seed, seed + rounds), subject.inLongRound);
        System.out.println(report);
        assertAgreement(subject, report);
    }

    private Report run(Subject subject, LongStream seeds, int statementsInRound) throws Exception {
        Report report = new Report();
        Queue<Long> left = new ConcurrentLinkedQueue<>(seeds.boxed().toList());
        Callable<Void> lane = () -> {
            runRounds(subject, left, statementsInRound, report);
            return null;
        };
        int lanes = Math.min(left.size(), Integer.getInteger("differential.lanes", 2));
        ExecutorService threads = Executors.newFixedThreadPool(lanes);
        try {
            for (Future<Void> done : threads.invokeAll(Collections.nCopies(lanes, lane))) {
                done.get();
            }
        } finally {
            threads.shutdownNow();
        }
        return report;
    }

    private void runRounds(Subject subject, Queue<Long> seeds, int statements, Report report)
            throws SQLException, IOException {
        MeterRegistry meters = new SimpleMeterRegistry();
        String files = "pool: {driver: {allowLoadLocalInfileInPath: '%s'}}"
                .formatted(Files.createDirectories(KeyWorkload.FILES));
        try (TestDatabase database = TestDatabase.create(subject.rules + files);
                Front front = opener.open(database.settings(), meters)) {
            String url = "jdbc:mysql://%s/%s?sslMode=DISABLED&allowPublicKeyRetrieval=true&allowLoadLocalInfile=true&%s"
                    .formatted(TestServers.oracle(), database.name(), driverOptions);
            for (Long seed = seeds.poll(); seed != null; seed = seeds.poll()) {
                try (Connection router = front.connect();
                        Connection mysql = DriverManager.getConnection(url, "root", "")) {
                    switch (subject) {
                        case STATEMENTS -> new Round(router, meters, mysql, report, seed).run(statements);
                        case KEYS -> new KeyRound(router, mysql, report, seed).run(statements);
                    }
                }
            }
        }
    }

    private static void assertAgreement(Subject subject, Report report) {
        assertThat(report.wrong()).as("%s", report).isZero();
        assertThat(report.reasonsForRefusal())
                .as("%s", report)
                .allMatch(reason -> ALLOWED_REFUSALS.stream().anyMatch(reason::contains));
        // Two sides that found or changed nothing would agree too.
        boolean keys = subject == Subject.KEYS;
        assertThat(report.counted(Round.QUERIES_WITH_ROWS))
                .as("%s", report)
                .isGreaterThan(report.statements() / (keys ? 20 : 3));
        assertThat(report.counted(Round.WRITES_WITH_ROWS)).as("%s", report).isGreaterThan(report.statements() / 20);
        assertThat(report.counted(keys ? KeyRound.DUPLICATES : Round.FORCED))
                .as("%s", report)
                .isGreaterThan(report.statements() / (keys ? 100 : 20));
    }
}

package io.shardrouter.benchmarks.system;

import io.shardrouter.benchmarks.Scale;
import io.shardrouter.benchmarks.Servers;
import io.shardrouter.catalog.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs sysbench's OLTP scripts on one table. sysbench ignores the rows that it gets, so this checks them apart. */
final class Sysbench {
    static final String TABLES = "tables: {sbtest1: {shard-key: id}}";

    /** Four queries that each go to every shard, outside any transaction. */
    static final List<String> RANGES = List.of("oltp_read_only", "--point-selects=0", "--skip-trx=on");

    private static final int SMOKE_EVENTS = 50;
    private static final int CHECKED_KEYS = 20;
    private static final Pattern BUCKET = Pattern.compile("(?m)^ *([0-9.]+) \\|[* ]*([0-9]+)$");
    /** The scripts' reads. One of them leaves the order of its rows open, so they are sorted before comparing. */
    private static final List<String> READS = List.of(
            "SELECT c FROM sbtest1 WHERE id = ?",
            "SELECT c FROM sbtest1 WHERE id BETWEEN ? AND ?",
            "SELECT SUM(k) FROM sbtest1 WHERE id BETWEEN ? AND ?",
            "SELECT c FROM sbtest1 WHERE id BETWEEN ? AND ? ORDER BY c",
            "SELECT DISTINCT c FROM sbtest1 WHERE id BETWEEN ? AND ? ORDER BY c");

    private final Scale scale;
    private final int rows;
    /** Keeps the password off the command line. */
    private final Path login;

    /** An event is a statement or a transaction, as the script has it. */
    record Result(long events, long deadlocks, double seconds, double p99Millis) {
        double perSecond() {
            return events / seconds;
        }

        double millisEach() {
            return 1000 / perSecond();
        }
    }

    Sysbench(Scale scale) throws IOException {
        this.scale = scale;
        this.rows = scale.pick(1000, 100_000);
        this.login = Files.writeString(
                Servers.scratch().resolve("sysbench.cfg"),
                "mysql-user=%s%nmysql-password=%s%n".formatted(Servers.USER, Servers.PASSWORD));
    }

    /** The table that sysbench would prepare, but with the same rows each time. */
    void fill(Endpoint endpoint) throws SQLException {
        Random random = new Random(1);
        try (Connection connection = endpoint.connect()) {
            Sql.execute(connection, """
                    CREATE TABLE sbtest1 (
                      id INT PRIMARY KEY, k INT NOT NULL, c CHAR(120) NOT NULL, pad CHAR(60) NOT NULL, KEY (k))""");
            Data.insert(
                    connection,
                    "sbtest1",
                    1,
                    rows,
                    id -> id + "," + random.nextInt(rows) + "," + digits(random, 119) + "," + digits(random, 59));
        }
    }

    private static String digits(Random random, int count) {
        StringBuilder literal = new StringBuilder("'");
        random.ints(count, 0, 10).forEach(literal::append);
        return literal.append('\'').toString();
    }

    void requireSameReads(Endpoint ours, Endpoint plain) throws SQLException {
        try (Connection actual = ours.connect("useServerPrepStmts=true");
                Connection expected = plain.connect()) {
            for (int id : new Random(2).ints(CHECKED_KEYS, 1, rows).toArray()) {
                for (String read : READS) {
                    Data.requireEqual(read + " from " + id, answer(actual, read, id), answer(expected, read, id));
                }
            }
        }
    }

    private static List<String> answer(Connection connection, String sql, int id) throws SQLException {
        Object[] bounds = sql.contains("BETWEEN") ? new Object[] {id, id + 99} : new Object[] {id};
        List<String> rows = Sql.list(connection, sql, row -> row.getString(1), bounds);
        return sql.contains("ORDER BY") ? rows : rows.stream().sorted().toList();
    }

    /** The writing script inserts each row that it deletes again, in the same transaction. */
    void requireAllRows(Endpoint endpoint) throws SQLException {
        try (Connection connection = endpoint.connect()) {
            Data.requireEqual(
                    "the rows and the sum of their ids",
                    Data.rows(connection, "SELECT COUNT(*), SUM(id) FROM sbtest1"),
                    List.of(rows + " " + (rows + 1L) * rows / 2));
        }
    }

    /** {@code script} is its name and its options. Any error but a deadlock fails the run. */
    Result run(Endpoint endpoint, List<String> script, int clients, int seconds)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("sysbench", "--config-file=" + login));
        command.addAll(script);
        command.addAll(List.of(
                "--mysql-host=127.0.0.1",
                "--mysql-port=" + endpoint.port(),
                "--mysql-db=" + endpoint.database(),
                "--mysql-ignore-errors=1213",
                "--table-size=" + rows,
                "--rand-type=uniform",
                "--histogram=on",
                "--threads=" + clients,
                scale.pick("--events=" + SMOKE_EVENTS, "--time=" + seconds),
                "run"));
        String report = Child.run(command);
        return new Result(
                (long) field(report, "total number of events"),
                (long) field(report, "ignored errors"),
                field(report, "total time"),
                p99(report));
    }

    private static double field(String report, String name) throws IOException {
        Matcher matcher = Pattern.compile(name + ": +([0-9.]+)").matcher(report);
        if (!matcher.find()) {
            throw new IOException("sysbench did not report its %s. Use version 1.0.%n%s".formatted(name, report));
        }
        return Double.parseDouble(matcher.group(1));
    }

    /** From the histogram, because the summary rounds to 10 µs. */
    private static double p99(String report) throws IOException {
        List<MatchResult> buckets = BUCKET.matcher(report).results().toList();
        long slowest = buckets.stream().mapToLong(Sysbench::count).sum() / 100;
        for (int i = buckets.size() - 1; i >= 0; i--) {
            slowest -= count(buckets.get(i));
            if (slowest < 0) {
                return Double.parseDouble(buckets.get(i).group(1));
            }
        }
        throw new IOException("sysbench printed no histogram. Use version 1.0.%n%s".formatted(report));
    }

    private static long count(MatchResult bucket) {
        return Long.parseLong(bucket.group(2));
    }
}

package io.shardrouter.proxy.history;

import static io.shardrouter.testing.Jdbc.run;

import io.shardrouter.proxy.history.Attempt.Outcome;
import io.shardrouter.testing.Load;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Clients that append to and read lists on several shards, each time through any of the routers, and their history. */
final class ListClients {
    /** So few are in use at a time that transactions meet; the window moves on, so that lists stay short. */
    private static final int WINDOW = 12;

    private static final int APPENDS_FOR_EACH_LIST = 40;
    static final int LISTS = 30_000;

    /** These leave no doubt that a commit has failed. */
    private static final Set<Integer> ROLLED_BACK = Set.of(1158, 1205, 1213, 1402);

    /** Marks an error that the manual rules out. */
    static final String NEVER = " in a single read or a consistent snapshot";

    private final List<String> urls;
    private final long origin = System.nanoTime();
    private final AtomicLong numbers = new AtomicLong();
    private final Queue<Attempt> history = new ConcurrentLinkedQueue<>();
    private final Map<String, Long> errors = new ConcurrentHashMap<>();
    private final Map<List<Integer>, Connection> connections = new ConcurrentHashMap<>();

    /** While set, no transaction writes to two shards, which lets routers read without marks. */
    volatile boolean calm;

    /** While set, clients pause between transactions, and leave the cores to a server that starts or catches up. */
    private volatile boolean resting;

    ListClients(List<String> urls) throws SQLException {
        this.urls = urls;
        try (Connection connection = DriverManager.getConnection(urls.get(0))) {
            run(
                    connection,
                    "CREATE TABLE lists (id INT PRIMARY KEY, next INT, numbers VARCHAR(4000) NOT NULL DEFAULT '')");
            String rows = IntStream.range(0, LISTS)
                    .mapToObj(id -> "(" + id + "," + (id + 1) + ")")
                    .collect(Collectors.joining(","));
            run(connection, "INSERT INTO lists (id, next) VALUES " + rows);
        }
    }

    void step(int worker, Random random) throws SQLException {
        List<Integer> way = List.of(worker, random.nextInt(urls.size()));
        Attempt attempt = new Attempt(System.nanoTime() - origin);
        try {
            Connection connection = connections.get(way);
            if (connection == null) {
                connection = DriverManager.getConnection(urls.get(way.get(1)));
                connections.put(way, connection);
            }
            if (random.nextInt(calm ? 20 : 2) == 0) {
                write(connection, attempt, random);
            } else {
                read(connection, attempt, random);
            }
        } catch (SQLException e) {
            if (ROLLED_BACK.contains(e.getErrorCode())) {
                attempt.outcome = Outcome.FAILED;
            }
            String spared = attempt.spared && e.getErrorCode() == 1213 ? NEVER : "";
            errors.merge(e.getErrorCode() == 0 ? "no connection" : "error " + e.getErrorCode() + spared, 1L, Long::sum);
            Connection broken = connections.remove(way);
            if (broken != null) {
                broken.abort(Runnable::run);
            }
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
        history.add(attempt.end(attempt.outcome, System.nanoTime() - origin));
        if (resting) {
            LockSupport.parkNanos(Duration.ofMillis(random.nextInt(400)).toNanos());
        }
    }

    /** Lets the clients run at full speed for some steps and through the fault. From then on they rest. */
    void hurry(Load load, int steps, Runnable fault) {
        resting = false;
        load.awaitSteps(steps);
        fault.run();
        resting = true;
    }

    private List<Integer> pick(int most, Random random) {
        int first = (int) (numbers.get() / APPENDS_FOR_EACH_LIST);
        return random.ints(1 + random.nextInt(most), first, first + WINDOW)
                .sorted()
                .boxed()
                .toList();
    }

    private void write(Connection connection, Attempt attempt, Random random) throws SQLException {
        List<Integer> lists = pick(calm ? 1 : 4, random);
        if (random.nextInt(4) == 0) {
            StringJoiner cases = new StringJoiner(" ", "CASE id ", " END");
            lists.stream().distinct().forEach(list -> cases.add("WHEN " + list + " THEN " + append(attempt, list)));
            attempt.outcome = Outcome.UNKNOWN;
            run(connection, "UPDATE lists SET numbers = CONCAT(numbers, ' ', " + cases + ") WHERE " + among(lists));
            attempt.outcome = Outcome.COMMITTED;
            return;
        }
        run(connection, "BEGIN");
        for (int list : random.nextInt(3) == 0 ? pick(2, random) : List.<Integer>of()) {
            query(connection, "SELECT id, numbers FROM lists WHERE id = " + list, attempt);
        }
        for (int list : lists) {
            run(
                    connection,
                    "UPDATE lists SET numbers = CONCAT(numbers, ' ', " + append(attempt, list) + ") WHERE id = "
                            + list);
        }
        if (random.nextInt(10) == 0) {
            run(connection, "ROLLBACK");
            return;
        }
        attempt.outcome = Outcome.UNKNOWN;
        run(connection, "COMMIT");
        attempt.outcome = Outcome.COMMITTED;
    }

    private long append(Attempt attempt, int list) {
        long number = numbers.incrementAndGet();
        attempt.appends.add(new Attempt.Append(list, number));
        return number;
    }

    private void read(Connection connection, Attempt attempt, Random random) throws SQLException {
        String some = "SELECT id, numbers FROM lists WHERE id BETWEEN %1$d AND %1$d + 7"
                .formatted(pick(1, random).get(0));
        String join = "SELECT a.id, a.numbers, b.id, b.numbers FROM lists a JOIN lists b ON b.id = a.next WHERE a."
                + among(pick(3, random));
        int kind = random.nextInt(calm ? 3 : 7);
        attempt.spared = kind <= 3;
        switch (kind) {
            case 0 -> query(connection, "SELECT id, numbers FROM lists WHERE " + among(pick(4, random)), attempt);
            case 1 -> query(connection, some + " ORDER BY numbers", attempt);
            case 2 -> query(connection, join, attempt);
            case 3 -> {
                run(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN");
                query(connection, random.nextBoolean() ? some : join, attempt);
                run(connection, "COMMIT");
            }
            default -> {
                List<String> begins = List.of(
                        "BEGIN",
                        "START TRANSACTION READ ONLY",
                        "START TRANSACTION WITH CONSISTENT SNAPSHOT",
                        "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT");
                String begin = begins.get(random.nextInt(begins.size()));
                attempt.spared = begin.endsWith("SNAPSHOT");
                run(connection, begin);
                for (int list : pick(4, random)) {
                    query(connection, "SELECT id, numbers FROM lists WHERE id = " + list, attempt);
                }
                query(connection, random.nextBoolean() ? some : join, attempt);
                run(connection, "COMMIT");
            }
        }
        attempt.outcome = Outcome.COMMITTED;
    }

    private static String among(List<Integer> lists) {
        return lists.stream().map(Object::toString).collect(Collectors.joining(", ", "id IN (", ")"));
    }

    private static void query(Connection connection, String sql, Attempt attempt) throws SQLException {
        forEachList(connection, sql, (list, read) -> attempt.reads.add(Attempt.Read.of(list, read)));
    }

    private static void forEachList(Connection connection, String sql, BiConsumer<Integer, List<Long>> action)
            throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                for (int column = 1; column < rows.getMetaData().getColumnCount(); column += 2) {
                    action.accept(
                            rows.getInt(column),
                            Stream.of(rows.getString(column + 1).split(" "))
                                    .filter(it -> !it.isEmpty())
                                    .map(Long::valueOf)
                                    .toList());
                }
            }
        }
    }

    /** Once the load has ended. The read locks, so that it waits for commits which are still being finished. */
    Map<Integer, List<Long>> listsAtEnd() throws SQLException {
        for (Connection connection : connections.values()) {
            connection.abort(Runnable::run);
        }
        Map<Integer, List<Long>> lists = new HashMap<>();
        try (Connection connection = DriverManager.getConnection(urls.get(0))) {
            forEachList(connection, "SELECT id, numbers FROM lists FOR SHARE", lists::put);
        }
        return lists;
    }

    List<Attempt> history() {
        return List.copyOf(history);
    }

    Map<String, Long> errors() {
        return new TreeMap<>(errors);
    }
}

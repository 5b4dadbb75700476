package io.shardrouter.differential;

import static io.shardrouter.differential.Result.require;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a {@link KeyWorkload} on the router and on MySQL. After each write, all tables must be alike. */
final class KeyRound {
    static final String DUPLICATES = "MySQL rejects with 1062";

    /** Enough to meet every order of four rows. */
    private static final int OTHER_ORDERS = 150;

    private static final int REDUCED = 3;
    private static final Trial CHECK = Trial.write("CHECK TABLE");

    private final Connection router;
    private final Connection mysql;
    private final Report report;
    private final long seed;
    private final KeyWorkload workload;
    private final List<String> tables;
    private final OtherPlans otherPlans;

    /** What both sides have run since their tables were emptied, without queries. */
    private final List<Trial> history = new ArrayList<>();

    private int done;

    /** @param warnings their codes, sorted */
    private record Effect(Result result, List<String> warnings, List<Result> stored) {}

    KeyRound(Connection router, Connection mysql, Report report, long seed) {
        this.router = router;
        this.mysql = mysql;
        this.report = report;
        this.seed = seed;
        workload = new KeyWorkload(seed);
        tables = List.of(workload.schema().names());
        otherPlans = new OtherPlans(mysql);
    }

    void run(int statements) {
        if (create()) {
            while (done < statements) {
                List<Trial> trials = new ArrayList<>(workload.statements());
                trials.add(CHECK);
                done += trials.size();
                Optional<Difference> difference = firstDifference(trials, report);
                difference.ifPresent(this::reportHistory);
            }
        }
        for (Connection side : List.of(router, mysql)) {
            require(side, "SET foreign_key_checks = 0");
            require(side, "DROP TABLE IF EXISTS " + String.join(", ", tables));
        }
    }

    private boolean create() {
        List<String> ddl = workload.schema().ddl();
        for (String sql : ddl) {
            Result expected = Result.of(mysql, sql);
            Optional<Difference> difference = Difference.between(expected, Result.of(router, sql), null)
                    // An ALTER counts the rows that it copies.
                    .filter(found -> found.kind().startsWith("error"));
            difference.ifPresent(found -> report.wrong(found, sql, "keys-" + seed, ddl));
            if (difference.isPresent() || expected.error() != null) {
                report.count("schemas that could not be created");
                return false;
            }
        }
        return true;
    }

    /** Starts from empty tables. The history then ends with the statement that differed. */
    private Optional<Difference> firstDifference(List<Trial> trials, Report counts) {
        history.clear();
        empty(router);
        empty(mysql);
        for (Trial trial : trials) {
            Optional<Difference> difference = trial.equals(CHECK) ? checkTables() : compare(trial, counts);
            if (difference.isPresent()) {
                history.add(trial);
                return difference;
            }
        }
        return Optional.empty();
    }

    private Optional<Difference> checkTables() {
        Result checked = Result.of(router, "CHECK TABLE " + String.join(", ", tables));
        // Orphans are right where MySQL has them too.
        List<String> verdicts = checked.rows().stream()
                .map(row -> String.valueOf(row.get(3)))
                .filter(text -> !text.contains("has rows without a parent"))
                .toList();
        boolean sound = verdicts.equals(Collections.nCopies(tables.size(), "OK"));
        return sound
                ? Optional.empty()
                : Optional.of(new Difference("CHECK TABLE", checked.error() + " " + checked.rows()));
    }

    private Optional<Difference> compare(Trial trial, Report counts) {
        Effect actual = effect(router, trial);
        if (actual.result().refused()) {
            counts.ran("refused statements");
            counts.refused(String.valueOf(message(actual)), trial.sql());
            return storedDifference(stored(mysql, trial), actual.stored());
        }
        Effect expected = effect(mysql, trial);
        boolean query = trial.sql().startsWith("SELECT");
        counts.ran(outcome(expected.result(), query));
        Optional<Difference> difference = between(expected, actual);
        if (difference.isPresent() && !query && hasSeveralFaults(trial, expected, actual)) {
            counts.count("writes with several faults, of which the router names another than the first");
        } else if (difference.isPresent()
                && (query
                        ? otherPlans.read(trial, expected.result(), actual.result())
                        : underOtherPlan(trial, actual))) {
            counts.count("MySQL gives the router's answer under another plan: "
                    + difference.get().kind());
            return Optional.empty();
        } else if (difference.isPresent()) {
            return difference;
        }
        if (!query) {
            history.add(trial);
        }
        return Optional.empty();
    }

    private static String outcome(Result result, boolean query) {
        if (result.error() != null) {
            return "MySQL rejects with " + result.errorCode();
        }
        if (query) {
            return result.rows().isEmpty() ? "queries without rows" : Round.QUERIES_WITH_ROWS;
        }
        return result.affectedRows() > 0 ? Round.WRITES_WITH_ROWS : "other statements";
    }

    private Effect effect(Connection side, Trial trial) {
        Result result = Result.of(side, trial);
        List<String> warnings = result.error() != null || trial.changes().isEmpty()
                ? List.of()
                : Result.of(side, "SHOW WARNINGS").rows().stream()
                        .map(row -> String.valueOf(row.get(1)))
                        // These are about the text, which a server reads once, and shards each time with the values in
                        // it.
                        .filter(code -> !(trial.bound() && code.matches("1287|1300")))
                        .sorted()
                        .toList();
        return new Effect(result, warnings, stored(side, trial));
    }

    private static List<Result> stored(Connection side, Trial trial) {
        return trial.changes().stream()
                .map(table -> Result.of(side, "SELECT * FROM " + table))
                .toList();
    }

    private Optional<Difference> between(Effect expected, Effect actual) {
        return Difference.between(expected.result(), actual.result(), null)
                .or(() -> storedDifference(expected.stored(), actual.stored()))
                .or(() -> unequal("warnings", expected.warnings(), actual.warnings()))
                .or(() -> unequal("message", message(expected), message(actual)));
    }

    /** Applications read the name of the key in it. */
    private static @Nullable String message(Effect effect) {
        // The router's error 1761 does not name the parent's row.
        return effect.result().error() == null
                ? null
                : effect.result().error().getMessage().replaceFirst(", record '.*' would", " would");
    }

    private static Optional<Difference> unequal(String kind, @Nullable Object expected, @Nullable Object actual) {
        return Objects.equals(expected, actual)
                ? Optional.empty()
                : Optional.of(new Difference(kind, "MySQL: " + expected + "; router: " + actual));
    }

    private Optional<Difference> storedDifference(List<Result> expected, List<Result> actual) {
        return IntStream.range(0, expected.size())
                .mapToObj(i -> Difference.between(expected.get(i), actual.get(i), null)
                        .map(found -> new Difference("stored " + found.kind(), tables.get(i) + ": " + found.detail())))
                .flatMap(Optional::stream)
                .findFirst();
    }

    /**
     * Without ORDER BY, the order in which MySQL meets the rows is its plan's, and can decide which of them breaks a key.
     * It can also type a parameter otherwise than a literal. If one such way gives the router's answer, MySQL goes on from there.
     */
    private boolean underOtherPlan(Trial write, Effect actual) {
        boolean unordered = write.sql().matches("(UPDATE|DELETE) (?!.* ORDER BY ).*");
        Trial literal = Trial.write(write.sql(), workload.schema().names());
        repeatHistoryOnMysql();
        Optional<Trial> found = Stream.concat(
                        Stream.of(literal).filter(any -> write.bound()),
                        IntStream.range(0, unordered ? OTHER_ORDERS : 0)
                                .mapToObj(order ->
                                        write.rewritten(sql -> sql + " ORDER BY CRC32(CONCAT_WS(',', " + order * 7919
                                                + ", HEX(k), id, HEX(u), w, n)) * " + (2 * order + 1) + " % 1009")))
                .filter(ordered -> between(tried(ordered), actual).isEmpty())
                .findFirst();
        found.ifPresent(ordered -> {
            Result.of(mysql, ordered);
            history.add(ordered);
        });
        return found.isPresent();
    }

    /** Whether both sides reject the same rows, and the router names a fault that MySQL comes to later. */
    private boolean hasSeveralFaults(Trial write, Effect expected, Effect actual) {
        if (storedDifference(expected.stored(), actual.stored()).isPresent()
                || expected.result().affectedRows() != actual.result().affectedRows()) {
            return false;
        }
        // A new row's faults have an order, which the router keeps. Those of a changed row and its cascades have none.
        boolean changesRows = !write.sql().matches("(INSERT|LOAD) (?!.*(ON DUPLICATE|REPLACE)).*");
        if (expected.result().error() == null) {
            return changesRows && withFaultsAlike(expected.warnings()).equals(withFaultsAlike(actual.warnings()));
        }
        if (changesRows
                && isAboutReference(expected)
                && isAboutReference(actual)
                && !constraintOf(expected).equals(constraintOf(actual))) {
            return true;
        }
        repeatHistoryOnMysql();
        // With IGNORE, MySQL goes on after a row's fault. Without checks, it goes on to the row's duplicates.
        String ignoring = write.sql()
                .replaceFirst("^(INSERT|REPLACE) INTO", "INSERT IGNORE INTO")
                .replaceFirst("^(UPDATE|DELETE) (?!IGNORE)", "$1 IGNORE ");
        String unchecked = ignoring.replaceFirst(" ", " /*+ SET_VAR(foreign_key_checks = 0) */ ");
        return Stream.of(ignoring, changesRows ? unchecked : ignoring)
                .flatMap(sql -> undone(() -> {
                            Result.of(mysql, sql);
                            return Result.of(mysql, "SHOW WARNINGS");
                        })
                        .rows()
                        .stream())
                .anyMatch(row -> Objects.equals(row.get(2), message(actual)));
    }

    private static List<String> withFaultsAlike(List<String> codes) {
        return codes.stream()
                .map(code -> code.replaceFirst("1062|1451|1452|1761", "a key"))
                .sorted()
                .toList();
    }

    private static boolean isAboutReference(Effect effect) {
        return List.of(1451, 1452, 1761).contains(effect.result().errorCode());
    }

    private static String constraintOf(Effect effect) {
        return String.valueOf(message(effect)).replaceFirst(".*(CONSTRAINT|, key) (\\S+).*", "$2");
    }

    private Effect tried(Trial write) {
        return undone(() -> effect(mysql, write));
    }

    private <T> T undone(Supplier<T> onMysql) {
        require(mysql, "SAVEPOINT probe");
        boolean inTransaction = Result.of(mysql, "ROLLBACK TO probe").error() == null;
        require(mysql, inTransaction ? "DO 0" : "BEGIN");
        T answer = onMysql.get();
        require(mysql, inTransaction ? "ROLLBACK TO probe" : "ROLLBACK");
        return answer;
    }

    private void repeatHistoryOnMysql() {
        empty(mysql);
        history.forEach(earlier -> Result.of(mysql, earlier));
    }

    private void empty(Connection side) {
        require(side, "ROLLBACK");
        require(side, "SET foreign_key_checks = 0");
        tables.forEach(table -> require(side, "DELETE FROM " + table));
        require(side, "SET foreign_key_checks = 1");
    }

    /** The first scripts of a kind are cut down to the statements that they need. */
    private void reportHistory(Difference first) {
        Difference difference = first;
        List<Trial> needed = List.copyOf(history);
        for (int step : report.counted("wrong: " + first.kind()) >= REDUCED ? List.<Integer>of() : List.of(12, 4, 1)) {
            for (int end = needed.size() - 1; end > 0; end = Math.min(end - step, needed.size() - 1)) {
                List<Trial> fewer = new ArrayList<>(needed);
                fewer.subList(Math.max(0, end - step), end).clear();
                Optional<Difference> still = firstDifference(fewer, new Report());
                if (still.isPresent() && still.get().kind().equals(first.kind())) {
                    difference = still.get();
                    needed = List.copyOf(history);
                }
            }
        }
        List<String> script = Stream.concat(
                        workload.schema().ddl().stream(),
                        needed.stream().map(trial -> trial.sql() + (trial.bound() ? " /* with parameters */" : "")))
                .toList();
        report.wrong(difference, script.get(script.size() - 1), "keys-" + seed + "-" + done, script);
    }
}

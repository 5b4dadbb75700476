package io.shardrouter.differential;

import static io.shardrouter.differential.Result.require;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Runs the statements for one schema on the router and on MySQL, and reports where they differ. */
final class Round {
    static final String QUERIES_WITH_ROWS = "queries with rows";
    static final String WRITES_WITH_ROWS = "writes that match rows";
    static final String FORCED = "queries that ran again, forced to gather";
    private static final String UNDETERMINED = "MySQL gives the router's answer under another plan";

    private static final String FORCE_GATHER = "SET shard_router_force_gather = ";

    /** A gather costs as much as several other statements. */
    private static final int FORCE_EVERY = 3;

    private final Connection router;
    private final MeterRegistry meters;
    private final Connection mysql;
    private final Report report;
    private final long seed;
    private final Workload workload;
    private final OtherPlans otherPlans;
    /** What has changed the database or the session since the rows were last replaced. */
    private final List<Trial> history = new ArrayList<>();

    private int done;

    Round(Connection router, MeterRegistry meters, Connection mysql, Report report, long seed) {
        this.meters = meters;
        this.router = router;
        this.mysql = mysql;
        this.report = report;
        this.seed = seed;
        workload = new Workload(seed);
        otherPlans = new OtherPlans(mysql);
    }

    /** Runs at least so many statements, not counting those that create and load the tables. */
    void run(int statements) {
        OtherPlans.useUsual(router);
        OtherPlans.useUsual(mysql);
        for (Table table : workload.tables()) {
            onBoth("DROP TABLE IF EXISTS " + table.name());
            onBoth(table.create());
            if (table.hasView()) {
                onBoth(table.createView());
            }
        }
        while (done < statements) {
            history.clear();
            List<Trial> load = workload.load();
            List<Trial> trials = workload.statements();
            boolean alike = load.stream().allMatch(trial -> check(trial, false));
            if (!alike || !trials.stream().allMatch(trial -> check(trial, true))) {
                empty(mysql);
                empty(router);
            }
            if (!alike) {
                return;
            }
        }
    }

    /** Whether both sides still hold the same rows. */
    private boolean check(Trial trial, boolean counted) {
        done += counted ? 1 : 0;
        long gathered = gathered();
        List<Result> actual = Result.withFollowUp(router, trial);
        if (actual.get(0).refused() && trial.query() == null) {
            // MySQL skips it too, so that the stored rows show whether the refusal changed anything.
            report.ran("refused writes");
            refuse(trial, actual.get(0), "");
            return storedAlike(trial, actual);
        }
        if (actual.get(0).refused()) {
            // Some queries are refused because they can crash MySQL.
            report.ran("refused queries");
            refuse(trial, actual.get(0), "");
            return true;
        }
        List<Result> expected = Result.withFollowUp(mysql, trial);
        if (counted) {
            report.ran(outcome(trial, expected.get(0)));
        }
        boolean right = judge(trial, expected, actual, "");
        if (trial.query() == null) {
            boolean alike = right && storedAlike(trial, actual);
            history.add(trial);
            return alike;
        }
        if (gathered() > gathered) {
            report.count("queries that take tier 4 unforced");
        } else if (right && done % FORCE_EVERY == 0) {
            report.count(FORCED);
            require(router, FORCE_GATHER + 1);
            judge(trial, expected, Result.withFollowUp(router, trial), FORCE_GATHER + 1 + ";\n");
            require(router, FORCE_GATHER + 0);
        }
        return true;
    }

    private long gathered() {
        return meters.find("shardrouter.statements").tag("tier", "gather").timers().stream()
                .mapToLong(Timer::count)
                .sum();
    }

    private static String outcome(Trial trial, Result result) {
        if (result.error() != null) {
            return "MySQL rejects with " + result.errorCode();
        }
        if (trial.query() != null) {
            return result.rows().isEmpty() ? "queries without rows" : QUERIES_WITH_ROWS;
        }
        return result.affectedRows() > 0 ? WRITES_WITH_ROWS : "other statements";
    }

    /** Whether the answers are right. A fault or a refusal is reported. */
    private boolean judge(Trial trial, List<Result> expected, List<Result> actual, String setting) {
        Result answer = actual.get(0);
        if (answer.refused()) {
            refuse(trial, answer, setting);
            return false;
        }
        Optional<Difference> difference = Difference.between(expected.get(0), answer, trial.query());
        if (difference.isPresent() && trial.query() != null && otherPlans.read(trial, expected.get(0), answer)) {
            report.count(UNDETERMINED + ": " + difference.get().kind());
            return true;
        }
        if (difference.isPresent()
                && trial.query() != null
                && otherPlans.readWithLiterals(trial, expected.get(0), answer)) {
            report.count("prepared queries with the answer that MySQL gives for literals: "
                    + difference.get().kind());
            return true;
        }
        if (difference.isPresent()
                && trial.query() == null
                && expected.get(0).error() != null
                && hasFault(trial, answer.errorCode())) {
            report.count("writes with several faults, of which the router names another than the first");
            return true;
        }
        if (difference.isEmpty() && expected.size() > 1) {
            difference = Difference.between(expected.get(1), actual.get(1), null)
                    .map(found -> new Difference(Objects.requireNonNull(trial.followUp()), found.detail()));
        }
        difference.ifPresent(found -> differs(found, setting + trial.sql(), trial, actual));
        return difference.isEmpty();
    }

    /** With IGNORE, MySQL goes on after a write's first fault and lists them all. */
    private boolean hasFault(Trial write, int code) {
        require(mysql, "SAVEPOINT probe");
        boolean inTransaction = Result.of(mysql, "ROLLBACK TO probe").error() == null;
        require(mysql, inTransaction ? "DO 0" : "BEGIN");
        Result.of(
                mysql,
                write.sql()
                        .replaceFirst("^(INSERT|REPLACE) INTO", "INSERT IGNORE INTO")
                        .replaceFirst("^UPDATE", "UPDATE IGNORE"));
        Result warnings = Result.of(mysql, "SHOW WARNINGS");
        require(mysql, inTransaction ? "ROLLBACK TO probe" : "ROLLBACK");
        return warnings.rows().stream().anyMatch(row -> String.valueOf(code).equals(row.get(1)));
    }

    private boolean storedAlike(Trial trial, List<Result> actual) {
        for (String table : trial.changes()) {
            String sql = "SELECT * FROM " + table;
            Optional<Difference> difference = Difference.between(Result.of(mysql, sql), Result.of(router, sql), null);
            if (difference.isPresent()) {
                differs(
                        new Difference(
                                "stored " + difference.get().kind(),
                                difference.get().detail()),
                        trial.sql() + ";\n" + sql,
                        trial,
                        actual);
                return false;
            }
        }
        return true;
    }

    private void refuse(Trial trial, Result refusal, String setting) {
        report.refused(String.valueOf(Objects.requireNonNull(refusal.error()).getMessage()), setting + trial.sql());
    }

    private void differs(Difference difference, String sql, Trial trial, List<Result> actual) {
        if (trial.query() == null && otherPlans.write(trial, actual, router, this::repeatHistoryOnMysql)) {
            report.count(UNDETERMINED + ": " + difference.kind());
            return;
        }
        String shown = sql + (trial.bound() ? " /* with parameters */" : "");
        List<String> script = new ArrayList<>();
        workload.tables().forEach(table -> script.add(table.create()));
        history.forEach(earlier -> script.add(earlier.sql()));
        script.add(shown);
        report.wrong(difference, shown, seed + "-" + done, script);
    }

    private void repeatHistoryOnMysql() {
        empty(mysql);
        history.forEach(earlier -> Result.of(mysql, earlier));
    }

    private void empty(Connection side) {
        require(side, "ROLLBACK");
        require(side, "SET autocommit = 1");
        workload.tables().forEach(table -> require(side, "DELETE FROM " + table.name()));
    }

    private void onBoth(String sql) {
        require(mysql, sql);
        require(router, sql);
    }
}

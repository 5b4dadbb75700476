package io.shardrouter.differential;

import static io.shardrouter.differential.Result.require;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * MySQL's optimizer has faults of its own, and where its plans disagree it determines no answer. This asks the plain
 * MySQL whether it gives the router's answer too. MySQL 8.4.2 disagrees with itself on these, among others:
 *
 * <ul>
 *   <li>{@code MAX} of an indexed {@code SET} is the last in the index, or the greatest string.
 *   <li>{@code UPDATE … SET a = b, b = a WHERE … IN (SELECT …)} swaps the two as a semijoin, and otherwise does not.
 *   <li>{@code (a, b) IN} a derived table with a column of NULL can ignore that column.
 *   <li>The range of {@code c <= 'a '} on an indexed {@code CHAR} that does not pad misses {@code 'a\t'}.
 *   <li>{@code MAX} of a converted latin1 column over a grouped join is garbled without {@code SQL_BIG_RESULT}.
 *   <li>{@code SUM(x) + 1} in a sorted, grouped operand of {@code UNION ALL} is NULL when it is streamed.
 *   <li>A merged derived table's constant gets one label under two aliases.
 *   <li>A derived table with {@code ROLLUP} over one row that its key finds can lose the total.
 *   <li>{@code GROUP BY} an expression over a correlated derived table can give one group from the second outer row on.
 * </ul>
 *
 * <p>In MySQL 9.6, {@code GROUPING} in the total of a {@code ROLLUP} over no rows is 0 or 1.
 */
final class OtherPlans {
    private static final String TABLE =
            "((?:FROM|JOIN|UPDATE|USING|,) \\(*(?:[a-d]|everywhere|unsharded)\\b(?!\\.)(?:(?: AS)? t\\d+)?)";
    private static final String GROUPING = "GROUPING\\([\\w.]+\\)";

    /** Neither the setting nor the edit changes what a statement means. */
    private record Plan(String setting, UnaryOperator<String> edit) {
        static Plan switched(String switches) {
            return new Plan("optimizer_switch = '" + switches + "'", sql -> sql);
        }

        static Plan edited(UnaryOperator<String> edit) {
            return new Plan("sql_buffer_result = 0", edit);
        }
    }

    private static final List<Plan> PLANS = List.of(
            new Plan("sql_buffer_result = 1", sql -> sql),
            Plan.switched("default"),
            Plan.switched("semijoin=off"),
            Plan.switched("materialization=off"),
            Plan.switched("derived_merge=off"),
            Plan.switched("derived_condition_pushdown=off"),
            Plan.switched("semijoin=off,materialization=off,derived_merge=off,block_nested_loop=off"),
            Plan.edited(sql -> sql.replaceAll(TABLE, "$1 USE INDEX ()")),
            Plan.edited(sql -> sql.replace("SELECT ", "SELECT SQL_BIG_RESULT ")),
            // MySQL stores the rows of such a UNION ALL, instead of streaming them.
            Plan.edited(sql -> "(" + sql + ") ORDER BY NULL"),
            // MySQL evaluates such a condition row by row, as it is written.
            Plan.edited(sql -> sql.replace(" WHERE ", " WHERE FALSE XOR ")));

    private final Connection mysql;

    OtherPlans(Connection mysql) {
        this.mysql = mysql;
    }

    /** With hashed set operations, MySQL 8.4.2 gives wrong rows for a correlated EXCEPT, depending on the row order. */
    static void useUsual(Connection side) {
        require(side, "SET optimizer_switch = DEFAULT");
        if (Result.of(side, "SELECT @@optimizer_switch").rows().toString().contains("hash_set_operations")) {
            require(side, "SET optimizer_switch = 'hash_set_operations=off'");
        }
    }

    /** @param usual what MySQL answered at first */
    boolean read(Trial query, Result usual, Result answer) {
        return PLANS.stream()
                        .flatMap(plan -> run(plan, query).stream().limit(1))
                        .anyMatch(other ->
                                isSame(other, answer, query) || isSame(labelledLike(usual, other), answer, query))
                || isSame(unbuffered(query, usual), answer, query)
                || isOtherTotalOfNothing(query, usual, answer);
    }

    /** A server types a marker by what stands around it, but the shards of a spread query get its value as a literal. */
    boolean readWithLiterals(Trial query, Result usual, Result answer) {
        return query.bound() && isSame(labelledLike(usual, Result.of(mysql, query.withLiterals())), answer, query);
    }

    /** MySQL 9 gives a ROLLUP of no rows its total, whose GROUPING is 0 or 1 by when the optimizer sees that there are none. */
    private boolean isOtherTotalOfNothing(Trial query, Result usual, Result answer) {
        Result groups = Result.of(
                mysql, query.rewritten(sql -> sql.replace(" WITH ROLLUP", "").replaceAll(GROUPING, "(0 + 0)")));
        return usual.rows().size() == 1
                && !query.sql().contains(" HAVING ")
                && groups.error() == null
                && groups.rows().isEmpty()
                && Stream.of("(0 + 0)", "(0 + 1)")
                        .map(value -> Result.of(mysql, query.rewritten(sql -> sql.replaceAll(GROUPING, value))))
                        .anyMatch(other -> isSame(labelledLike(usual, other), answer, query));
    }

    /**
     * Whether MySQL can give these answers and end with the router's rows. It is left with those of the last try.
     *
     * @param undo brings MySQL back to where it was before the write
     */
    boolean write(Trial write, List<Result> answers, Connection router, Runnable undo) {
        return PLANS.stream().anyMatch(plan -> {
            undo.run();
            List<Result> others = run(plan, write);
            return others.size() == answers.size()
                    && IntStream.range(0, others.size()).allMatch(i -> isSame(others.get(i), answers.get(i), write))
                    && write.changes().stream()
                            .map(table -> "SELECT * FROM " + table)
                            .allMatch(sql -> isSame(Result.of(mysql, sql), Result.of(router, sql), write));
        });
    }

    /** Empty if an edit may have caused an error, which then proves nothing. */
    private List<Result> run(Plan plan, Trial trial) {
        require(mysql, "SET " + plan.setting());
        Trial edited = trial.rewritten(plan.edit());
        List<Result> results = Result.withFollowUp(mysql, edited);
        require(mysql, "SET sql_buffer_result = DEFAULT");
        useUsual(mysql);
        return edited.equals(trial) || results.get(0).error() == null ? results : List.of();
    }

    /** An edit shows in the label of a subquery. */
    private static Result labelledLike(Result usual, Result other) {
        if (usual.columns().size() != other.columns().size()) {
            return other;
        }
        List<Result.Column> columns = IntStream.range(0, other.columns().size())
                .mapToObj(i -> new Result.Column(
                        usual.columns().get(i).label(),
                        other.columns().get(i).type(),
                        other.columns().get(i).kind()))
                .toList();
        return new Result(other.error(), other.affectedRows(), columns, other.rows());
    }

    /**
     * A temporary table in MySQL's plan turns YEAR and BIT into integers. Gives the same answer, with these types where
     * MySQL announces them for the query limited to no rows.
     */
    private Result unbuffered(Trial query, Result usual) {
        List<Result.Column> announced = Result.of(mysql, query.rewritten(sql -> "(" + sql + ") LIMIT 0"))
                .columns();
        if (announced.size() != usual.columns().size()) {
            return usual;
        }
        List<Result.Column> columns = new ArrayList<>(usual.columns());
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).kind().equals("integer")
                    && announced.get(i).kind().matches("YEAR|BIT")) {
                columns.set(i, announced.get(i));
            }
        }
        return new Result(usual.error(), usual.affectedRows(), columns, usual.rows());
    }

    private static boolean isSame(Result other, Result answer, Trial trial) {
        return Difference.between(other, answer, trial.query()).isEmpty();
    }
}

package io.shardrouter.execute.write;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.analyze.RowCheck;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.Warning;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.write.StageTable;
import io.shardrouter.plan.write.StoredRows;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;

/** Has MySQL say which rows meet a {@link RowCheck}. */
final class ViewChecks {
    private static final int ROWS_IN_SEARCH = 50;

    private final RowCheck check;
    private final boolean ignore;
    private final RunningWrite running;

    ViewChecks(RowCheck check, boolean ignore, RunningWrite running) {
        this.check = check;
        this.ignore = ignore;
        this.running = running;
    }

    /** The places of the rows that pass. As in MySQL, an id that is still to be generated counts as 0. */
    int[] passing(NewRows rows) throws SQLException {
        List<byte[][]> values = new InsertValues(rows, running).with(check.columns(), 0);
        TableColumn id = check.table().autoIncrement();
        for (byte[][] row : values) {
            if (id != null && row[id.position()] == null) {
                row[id.position()] = new byte[] {'0'};
            }
        }
        return passing(values, "INSERT");
    }

    WriteBatch.Changed passing(WriteBatch.Changed rows) throws SQLException {
        List<RowChange> kept = Arrays.stream(passing(RowChange.afterwards(rows.changes()), "UPDATE"))
                .mapToObj(rows.changes()::get)
                .toList();
        return new WriteBatch.Changed(rows.source(), rows.target(), rows.matched(), kept);
    }

    private int[] passing(List<byte[][]> rows, String event) throws SQLException {
        BitSet passed = new BitSet();
        passed.set(0, rows.size());
        if (!rows.isEmpty() && !check.conditions().isEmpty()) {
            passed.andNot(places(running.stage.select(check.table(), check.columns(), rows, onStage())));
        }
        if (!rows.isEmpty() && !check.searches().isEmpty()) {
            List<byte[][]> whole = check.columns().stream().noneMatch(TableColumn::generated)
                    ? rows
                    : running
                            .stage
                            .compute(check.table(), check.columns(), rows, List.of(StoredRows.select(check.columns())))
                            .stream()
                            .map(row -> StoredRows.row(check.table(), check.columns(), row))
                            .toList();
            for (int from = 0; from < rows.size(); from += ROWS_IN_SEARCH) {
                try (Rows failing = running.select(search(whole, from, Math.min(rows.size(), from + ROWS_IN_SEARCH)))) {
                    passed.andNot(places(failing.toList()));
                }
            }
        }
        String message = "CHECK OPTION failed '%s.%s'"
                .formatted(running.layout().schema().database(), check.view());
        int failed = rows.size() - passed.cardinality();
        if (failed > 0 && !ignore) {
            throw ErrorCode.VIEW_CHECK_FAILED.error(message);
        }
        if (failed > 0) {
            NotLoaded.loading(() -> ProgramJudge.of(running.layout().schema()).triggers(check.table()))
                    .before(event)
                    .changingState()
                    .refuse("for a row that IGNORE skips", "Leave IGNORE out");
        }
        running.warnings.tellAll(
                Collections.nCopies(failed, new Warning("Warning", ErrorCode.VIEW_CHECK_FAILED.number(), message)));
        return passed.stream().toArray();
    }

    private static BitSet places(List<byte[][]> numbers) {
        BitSet places = new BitSet();
        numbers.forEach(row -> places.set(Integer.parseInt(RunningWrite.ascii(row[0])) - 1));
        return places;
    }

    private String failing(String from, List<String> conditions) {
        return "SELECT CAST(%s AS BINARY) FROM %s AS %s WHERE (%s) IS NOT TRUE"
                .formatted(StageTable.ORDER, from, Quote.name(check.alias()), String.join(" AND ", conditions));
    }

    /** With the session's own values for such as {@code USER()}. */
    private String onStage() throws SQLException {
        Plan.SpreadWrite query = running.analyze(failing(StageTable.NAME, check.conditions()));
        return query.analysis().sql(query.bindings(), running.layout().home(), true);
    }

    private String search(List<byte[][]> rows, int from, int to) {
        StringJoiner table = new StringJoiner(" UNION ALL ", "(", ")");
        for (int row = from; row < to; row++) {
            StringJoiner items = new StringJoiner(", ", "SELECT ", "").add((row + 1) + " AS " + StageTable.ORDER);
            for (TableColumn column : check.columns()) {
                items.add(StoredRows.operand(column, rows.get(row)[column.position()]) + " AS "
                        + Quote.name(column.name()));
            }
            table.add(items.toString());
        }
        Tokens tokens = Lexer.lex(failing(table.toString(), check.searches()), running.mode());
        Splicer sql = tokens.splicer();
        if (running.scope.locksGaps()) {
            // As in any subquery of a write.
            Nodes.all(Parser.parse(tokens), Expr.Subquery.class)
                    .forEach(subquery -> sql.insertAfter(subquery.query().last(), " FOR SHARE"));
        }
        return sql.render();
    }
}

package io.shardrouter.plan.view;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Field;
import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.RowCheck;
import io.shardrouter.analyze.Traits;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds what the {@code CHECK OPTION}s of a written view leave to be checked. */
final class CheckOption {
    private CheckOption() {}

    /** Null if no row can fail. {@code assigned} is null for an INSERT. */
    static @Nullable RowCheck of(
            Table target,
            ViewParts view,
            ViewParts.Entry entry,
            @Nullable Set<String> assigned,
            Schema schema,
            SqlMode mode) {
        Table table = Objects.requireNonNull(entry.table());
        Set<TableColumn> columns = new HashSet<>();
        List<String> conditions = new ArrayList<>();
        List<String> searches = new ArrayList<>();
        for (String check : view.checks()) {
            Analysis analysis =
                    AnalysisCache.analyzeOnce(Lexer.lex("SELECT " + check + " AS c FROM " + view.from(), mode), schema);
            Expr condition = ((QueryBody.Select) ((Query) analysis.statement()).body())
                    .items()
                    .get(0)
                    .expr();
            Resolution.Reach reach = analysis.resolution().reach(condition);
            List<TableColumn> read = reach.outer().stream()
                    .filter(field -> field.source().alias().equals(entry.alias()))
                    .map(Field::column)
                    .filter(Objects::nonNull)
                    .toList();
            List<TableColumn> inputs = table.expressions().withInputs(read, table.definition());
            requireUnset(table, inputs, assigned == null ? "INSERT" : "UPDATE", schema);
            if (assigned != null
                    && !Traits.varies(condition)
                    && inputs.stream().noneMatch(column -> column.onUpdate() || assigned.contains(column.name()))) {
                // The row met it when it was chosen.
                continue;
            }
            if (read.size() < reach.outer().size()) {
                throw Refusal.of(
                        "The CHECK OPTION of %s compares what is written with another table of its join. Write to %s itself."
                                .formatted(target, table));
            }
            columns.addAll(read);
            (read.isEmpty()
                                    || Nodes.hasSubquery(condition)
                                    || !Nodes.all(condition, Expr.StoredCall.class)
                                            .isEmpty()
                            ? searches
                            : conditions)
                    .add(check);
        }
        return conditions.isEmpty() && searches.isEmpty()
                ? null
                : new RowCheck(
                        target.name(),
                        table,
                        entry.alias(),
                        table.expressions().withInputs(columns, table.definition()),
                        conditions,
                        searches);
    }

    /** MySQL tests a row after its BEFORE triggers, and the router would before them. */
    static void requireUnset(Table table, List<TableColumn> checked, String event, Schema schema) {
        ProgramJudge.of(schema)
                .triggers(table)
                .before(event)
                .setting(checked)
                .refuse("before a view's CHECK OPTION tests a column that it sets", "Write to the table itself");
    }
}

package io.shardrouter.analyze;

import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.TableRef;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** The views of {@code information_schema} with figures of tables, which for a sharded table home's empty copy cannot give. */
public enum SummedView {
    TABLES("TABLE_ROWS AVG_ROW_LENGTH DATA_LENGTH INDEX_LENGTH DATA_FREE AUTO_INCREMENT", ""),
    PARTITIONS(
            "TABLE_ROWS AVG_ROW_LENGTH DATA_LENGTH INDEX_LENGTH DATA_FREE",
            "PARTITION_ORDINAL_POSITION SUBPARTITION_ORDINAL_POSITION"),
    STATISTICS("CARDINALITY", "INDEX_NAME SEQ_IN_INDEX");

    private final String figures;
    private final String parts;

    SummedView(String figures, String parts) {
        this.figures = figures;
        this.parts = parts;
    }

    public List<String> figures() {
        return List.of(figures.split(" ", -1));
    }

    /** An expression that tells the rows of one table apart. */
    public String part() {
        return parts.isEmpty() ? "''" : "CONCAT_WS(' ', " + parts.replace(" ", ", ") + ")";
    }

    /** One mention of such a view, of which a statement needs the rows whose {@code TABLE_NAME} meets a condition. */
    public record Need(TableRef ref, SummedView view, String condition) {}

    /** None unless the statement can see one of the figures. */
    public static List<Need> needs(Analysis analysis, Tokens tokens, Parameters parameters) {
        if (!analysis.traits().systemViews()) {
            return List.of();
        }
        Set<String> named = Nodes.all(analysis.statement(), Expr.ColumnRef.class).stream()
                .map(column -> column.name().text().toUpperCase(Locale.ROOT))
                .collect(Collectors.toSet());
        List<Need> needs = new ArrayList<>();
        for (Source source : analysis.resolution().sources()) {
            for (SummedView view : values()) {
                if (source.kind() == Source.Kind.SYSTEM
                        && view.name()
                                .equalsIgnoreCase(((TableRef.Table) source.ref())
                                        .name()
                                        .name()
                                        .text())
                        && (selectsAll(source.block()) || !Collections.disjoint(named, view.figures()))) {
                    needs.add(new Need(source.ref(), view, conditionOnName(source, tokens, parameters)));
                }
            }
        }
        return needs;
    }

    private static boolean selectsAll(Block block) {
        QueryBody.Select select = block.select();
        return !block.existential()
                && (select == null || select.items().stream().anyMatch(item -> item.expr() instanceof Expr.Star));
    }

    /** Tools ask about one table at a time, and each question should not measure all. */
    private static String conditionOnName(Source source, Tokens tokens, Parameters parameters) {
        for (Filter filter : source.block().filters()) {
            Expr condition = filter.targets().contains(source) ? filter.condition() : null;
            if (condition instanceof Expr.Comparison equal
                    && equal.operator() == Expr.Comparison.Operator.EQUAL
                    && isName(equal.left(), source)
                    && tokens.value(equal.right(), parameters) instanceof Value.Text name) {
                return "TABLE_NAME = " + Quote.text(name.value());
            } else if (condition instanceof Expr.Like like
                    && like.operator() == Expr.Like.Operator.LIKE
                    && !like.negated()
                    && like.escape() == null
                    && tokens.mode().backslashEscapes()
                    && isName(like.operand(), source)
                    && tokens.value(like.pattern(), parameters) instanceof Value.Text pattern) {
                return "TABLE_NAME LIKE " + Quote.text(pattern.value()) + " ESCAPE X'5c'";
            }
        }
        return "TRUE";
    }

    private static boolean isName(Expr expr, Source source) {
        return expr.unwrapped() instanceof Expr.ColumnRef column
                && column.name().text().equalsIgnoreCase("TABLE_NAME")
                && (column.table() == null
                        ? source.block().sources().size() == 1
                        : column.table().text().equals(source.alias()));
    }
}

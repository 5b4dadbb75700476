package io.shardrouter.plan.tree;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.analyze.Resolution;
import io.shardrouter.analyze.Rewrites;
import io.shardrouter.analyze.SessionFacts;
import io.shardrouter.analyze.Traits;
import io.shardrouter.mysql.Column;
import io.shardrouter.plan.SqlTemplate;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One statement while its tree is made. Rules see the execution at hand only through this, so that whatever they take from
 * it becomes a {@linkplain #assume guard} or a {@linkplain #slot slot}. SQL is plain text with marks for the slots, until
 * {@link #finish} is called on it.
 */
public final class Planning {
    /** Random, so that no statement can hold it. It looks like a name, so that splicing keeps it apart from words. */
    private static final String MARK = "`" + UUID.randomUUID() + ":";

    private static final Pattern HOLE =
            Pattern.compile(Pattern.quote(SqlTemplate.SCHEMA) + "|" + Pattern.quote(MARK) + "(\\d+)`");

    private final Analysis analysis;
    private final Bindings bindings;
    private final Descriptions descriptions;
    private final BitSet inSlots;
    private final Guards guards = new Guards();
    private final List<Function<Bindings, String>> slots = new ArrayList<>();
    private final IdentityHashMap<Node, String> marks = new IdentityHashMap<>();
    private boolean dependsOnSettings;

    public Planning(Analysis analysis, Bindings bindings, Descriptions descriptions) {
        this.analysis = analysis;
        this.bindings = bindings;
        this.descriptions = descriptions;
        this.inSlots = Slots.of(analysis.statement());
        for (int i = inSlots.nextClearBit(0); i < tokens().count(); i = inSlots.nextClearBit(i + 1)) {
            assumeValueAt(i);
        }
        var unused = assume(other -> other.tokens().innerComments());
        if (analysis.rewrites().dependsOnSession()) {
            unused = assume(other -> analysis.rewrites().sessionValues(other.facts()));
        }
    }

    private void assumeValueAt(int token) {
        if (tokens().isValue(token)) {
            var unused = assume(other -> textOf(token, token, other));
        }
    }

    /** For a part whose values shape the plan after all. */
    public void assumeValuesOf(Node part) {
        IntStream.rangeClosed(part.first(), part.last()).filter(inSlots::get).forEach(this::assumeValueAt);
    }

    private static String textOf(int first, int last, Bindings bindings) {
        Tokens tokens = bindings.tokens();
        return first == last && tokens.kind(first) != TokenKind.MARKER
                ? tokens.text(first)
                : tokens.splicer().inline(bindings.parameters()).render(first, last);
    }

    public Analysis analysis() {
        return analysis;
    }

    /** Of a query only. */
    public Query query() {
        return (Query) analysis.statement();
    }

    public Resolution resolution() {
        return analysis.resolution();
    }

    public Traits traits() {
        return analysis.traits();
    }

    /** For what the fingerprint and the guards fix: everything but the slots, the spacing, and comments at either end. */
    public Tokens tokens() {
        return bindings.tokens();
    }

    public Guards guards() {
        return guards;
    }

    /** Something about this execution. The tree will serve only those for which it is equal. */
    public <T> T assume(Function<Bindings, T> fact) {
        return guards.add(fact, bindings);
    }

    /** The session, of which the caller may go by whatever its settings decide. */
    public SessionFacts settings() {
        if (!dependsOnSettings) {
            dependsOnSettings = true;
            var unused = assume(other -> other.facts().settings());
        }
        return bindings.facts();
    }

    /** The mark for SQL that each execution works out for itself. */
    public String slot(Function<Bindings, String> value) {
        slots.add(value);
        return MARK + (slots.size() - 1) + "`";
    }

    /** Null for a node that is no slot. */
    @Nullable
    String markOf(Node node) {
        return (node instanceof Expr.Literal || node instanceof Expr.Marker) && inSlots.get(node.first())
                ? marks.computeIfAbsent(node, value -> slot(other -> textOf(value.first(), value.last(), other)))
                : null;
    }

    /** A splicer for a part of the statement in the client's own words, with marks for its slots. */
    public Splicer asWritten(Node part) {
        Splicer splicer = tokens().splicer().inline(bindings.parameters());
        Nodes.walk(part, node -> {
            String mark = markOf(node);
            if (mark != null) {
                splicer.replace(node, mark);
            }
            return true;
        });
        return splicer;
    }

    Splicer splicer(@Nullable String schemaSql, Rewrites.Labels labels) {
        return analysis.rewrites().splicer(bindings, schemaSql, true, labels);
    }

    /** The text may hold the marks of slots, and {@link SqlTemplate#SCHEMA}. */
    public SlottedSql finish(String sql) {
        List<SlottedSql.Piece> pieces = new ArrayList<>();
        Matcher hole = HOLE.matcher(sql);
        int from = 0;
        while (hole.find()) {
            pieces.add(new SlottedSql.Text(sql.substring(from, hole.start())));
            pieces.add(
                    hole.group(1) == null
                            ? new SlottedSql.SchemaName()
                            : new SlottedSql.Slot(slots.get(Integer.parseInt(hole.group(1)))));
            from = hole.end();
        }
        pieces.add(new SlottedSql.Text(sql.substring(from)));
        return new SlottedSql(pieces);
    }

    /** The columns of a query that is being written. May throw {@link NotLoaded}. */
    public List<Column> describe(String sql) {
        var unused = settings();
        return descriptions.of(finish(sql).text(bindings));
    }

    /** The statement's own columns; asking for them has MySQL check it. */
    public List<Column> describeStatement() {
        return describe(splicer(null, Rewrites.Labels.EDITED).render());
    }

    /** Has MySQL check the statement, for rules that need a valid one. May throw {@link NotLoaded}. */
    public void requireValid() {
        var unused = descriptions.of(analysis.sql(bindings, bindings.layout().home(), true));
    }

    /** Whether a part gives the same wherever, and however often, it is evaluated. */
    public boolean isStable(Node part) {
        return !analysis.programs().variesIn(part)
                && (traits().assignedVariables().isEmpty()
                        || Nodes.all(part, Expr.UserVariable.class).isEmpty());
    }
}

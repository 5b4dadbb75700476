package io.shardrouter.analyze;

import io.shardrouter.mysql.SessionVariables;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.LockNames;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Splicer;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody.SelectItem;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.TableAlias;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.sql.ast.VariableScope;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The edits that fit a statement to a pooled connection and to a shard, found once and applied at each execution. */
public final class Rewrites {
    private static final Set<String> SESSION_FACTS = Set.of(
            "LAST_INSERT_ID",
            "ROW_COUNT",
            "FOUND_ROWS",
            "CONNECTION_ID",
            "USER",
            "CURRENT_USER",
            "SESSION_USER",
            "SYSTEM_USER");
    private static final int MAX_COLUMN_NAME = 64;
    private static final long CLIENT_OF_ANOTHER_ROUTER = 0xFFFF_FFFFL;

    /** The tokens before which a shard's schema goes. */
    private final List<Integer> unqualified = new ArrayList<>();
    /** The tokens that name the database, and a shard's schema instead. */
    private final List<Integer> qualifiers = new ArrayList<>();

    private final List<Expr> facts = new ArrayList<>();
    private final List<Expr.Call> lockCalls = new ArrayList<>(0);
    private final List<Edit> fixed = new ArrayList<>();
    private final List<TableRef.Table> systemViews = new ArrayList<>(0);
    private final List<Label> labels = new ArrayList<>();

    private record Edit(int first, int last, String text) {}

    /** {@code position} is 0 in the statement's own result, and counted from 1 in a derived table. */
    private record Label(SelectItem item, int position, boolean edited, boolean hasMarkers) {}

    Rewrites(Statement statement, List<Node> nodes, Resolution resolution, Tokens tokens, Schema schema) {
        for (Node node : nodes) {
            Source source = resolution.source(node);
            Name qualifier = qualifier(node);
            if (node instanceof Expr.Call call && LockNames.takesName(call)) {
                lockCalls.add(call);
            }
            if (source != null && node instanceof TableRef.Table table) {
                findInTable(table, source);
            } else if (qualifier != null && SystemViews.isSchema(qualifier.text())) {
                fixed.add(new Edit(qualifier.token(), qualifier.token() + 1, ""));
            } else if (qualifier != null) {
                qualifiers.add(qualifier.token());
            } else if (source != null && node instanceof TableAlias && source.isOnShards()) {
                // Without an alias, MySQL would look for the target in the default schema.
                if (((TableRef.Table) source.ref()).alias() == null) {
                    unqualified.add(node.first());
                }
            } else if (node instanceof Expr.StoredCall call && call.schema() == null) {
                // Qualified, it cannot be one of the server's loadable functions.
                fixed.add(new Edit(
                        call.first(),
                        call.first(),
                        Quote.name(schema.database(), call.name().text())));
                unqualified.add(call.first());
            } else if (node instanceof Command.Call call && call.schema() == null) {
                unqualified.add(call.name().token());
            } else if ((node instanceof Expr.Call call && (isSessionFact(call) || namesLockHolder(call)))
                    || (node instanceof Expr.SystemVariable variable
                            && (variable.scope() != VariableScope.GLOBAL
                                    || SessionVariables.isInherited(variable.name())))) {
                facts.add((Expr) node);
            }
        }
        findLabels(statement, resolution, tokens);
    }

    private void findInTable(TableRef.Table table, Source source) {
        Name qualifier = table.name().schema();
        if (source.kind() == Source.Kind.SYSTEM) {
            systemViews.add(table);
        } else if (source.isOnShards() && qualifier != null) {
            qualifiers.add(qualifier.token());
        } else if (source.isOnShards()) {
            unqualified.add(table.name().name().token());
        }
    }

    private void findLabels(Statement statement, Resolution resolution, Tokens tokens) {
        BitSet edited = new BitSet();
        for (int token : unqualified) {
            edited.set(token);
        }
        for (int token : qualifiers) {
            edited.set(token);
        }
        for (Node fact : facts) {
            edited.set(fact.first());
        }
        for (Node call : lockCalls) {
            edited.set(call.first());
        }
        for (Edit edit : fixed) {
            edited.set(edit.first);
        }
        Set<Relation> named = new LinkedHashSet<>();
        for (Source source : resolution.sources) {
            // A gather replaces these too.
            edited.set(source.ref().first());
            Relation relation = source.relation();
            if (relation != null) {
                named.add(relation);
            }
        }
        Relation result = statement instanceof Query query ? resolution.relation(query) : null;
        if (result != null) {
            named.add(result);
        }
        for (Relation relation : named) {
            List<Output> outputs = relation.blocks.get(0).outputs;
            for (int i = 0; i < outputs.size(); i++) {
                SelectItem item = outputs.get(i).item();
                Expr expr = outputs.get(i).expr();
                if (item != null
                        && expr != null
                        && item.alias() == null
                        && !(expr.unwrapped() instanceof Expr.ColumnRef)) {
                    int edit = edited.nextSetBit(item.first());
                    boolean markers = IntStream.rangeClosed(item.first(), item.last())
                            .anyMatch(token -> tokens.kind(token) == TokenKind.MARKER);
                    labels.add(
                            new Label(item, relation == result ? 0 : i + 1, edit >= 0 && edit <= item.last(), markers));
                }
            }
        }
    }

    private static boolean isSessionFact(Expr.Call call) {
        return call.arguments().isEmpty() && SESSION_FACTS.contains(call.name());
    }

    /** The schema in {@code schema.table.column} and its like, or null. */
    public static @Nullable Name qualifier(Node node) {
        if (node instanceof Expr.ColumnRef column) {
            return column.schema();
        }
        if (node instanceof Expr.StoredCall call) {
            return call.schema();
        }
        if (node instanceof Command.Call call) {
            return call.schema();
        }
        if (node instanceof Expr.Star star) {
            return star.schema();
        }
        return node instanceof TableAlias alias ? alias.schema() : null;
    }

    /** Whether the SQL can differ between two executions of the same text on the same shard. */
    public boolean dependsOnSession() {
        return !facts.isEmpty() || readsSystemViews();
    }

    public boolean readsSystemViews() {
        return !systemViews.isEmpty();
    }

    /** What these edits take from a session. */
    public String sessionValues(SessionFacts session) {
        return facts.stream().map(fact -> valueOf(fact, session)).collect(Collectors.joining(" "))
                + (readsSystemViews() ? session.databases() : "");
    }

    boolean changesTextInHome() {
        return dependsOnSession() || !fixed.isEmpty() || !lockCalls.isEmpty();
    }

    /** Which select items without an alias get their label as one. */
    public enum Labels {
        /** Those whose text these edits change. */
        EDITED,

        /** None, for a caller that renders parts of the statement and asks for each {@link #label}. */
        NONE
    }

    /** The name that a select item must be given to keep its label when its text changes; null if it needs none. */
    public @Nullable String label(SelectItem item, Tokens tokens) {
        for (Label label : labels) {
            if (label.item.first() == item.first()) {
                return nameOf(label, tokens);
            }
        }
        return null;
    }

    /**
     * A splicer that holds the edits, and takes more.
     *
     * @param schemaSql the quoted schema of sharded and broadcast tables, or a template's slot for it; null for home
     * @param inline whether the parameters' values replace their markers
     */
    public Splicer splicer(Bindings bindings, @Nullable String schemaSql, boolean inline, Labels which) {
        Tokens tokens = bindings.tokens();
        Splicer splicer = tokens.splicer();
        if (inline && tokens.parameterCount() > 0) {
            splicer.inline(bindings.parameters());
        }
        for (int i = 0; i < fixed.size(); i++) {
            splicer.replace(fixed.get(i).first, fixed.get(i).last, fixed.get(i).text);
        }
        // Of two edits of a function's name, the later counts.
        if (schemaSql != null) {
            for (int i = 0; i < unqualified.size(); i++) {
                int token = unqualified.get(i);
                splicer.replace(token, token, schemaSql + '.' + tokens.text(token));
            }
            for (int i = 0; i < qualifiers.size(); i++) {
                splicer.replace(qualifiers.get(i), qualifiers.get(i), schemaSql);
            }
        }

        for (int i = 0; i < systemViews.size(); i++) {

            splicer.replace(systemViews.get(i), SystemViews.replacement(systemViews.get(i), bindings));
        }
        for (int i = 0; i < lockCalls.size(); i++) {
            LockNames.separate(splicer, lockCalls.get(i));
        }
        for (int i = 0; i < facts.size(); i++) {
            if (facts.get(i) instanceof Expr.Call call && namesLockHolder(call)) {
                translateLockHolder(splicer, call, bindings.facts());
                continue;
            }
            String value = valueOf(facts.get(i), bindings.facts());
            if (value != null) {
                splicer.replace(facts.get(i), value);
            }
        }
        for (int i = 0; i < labels.size() && which != Labels.NONE; i++) {
            Label label = labels.get(i);
            if (label.edited || (inline && label.hasMarkers)) {
                splicer.insertAfter(label.item.last(), " AS " + Quote.name(nameOf(label, tokens)));
            }
        }
        return splicer;
    }

    private static boolean namesLockHolder(Expr.Call call) {
        return call.name().equals("IS_USED_LOCK");
    }

    /** MySQL names the pooled connection, where a client expects the holder's {@code CONNECTION_ID()}. */
    private static void translateLockHolder(Splicer splicer, Expr.Call call, SessionFacts facts) {
        StringBuilder cases =
                new StringBuilder("), 0) WHEN 0 THEN NULL WHEN CONNECTION_ID() THEN " + facts.connectionId());
        facts.lockHolders().forEach((thread, client) -> cases.append(" WHEN " + thread + " THEN " + client));
        splicer.replace(call.first(), call.first(), "CAST(CASE COALESCE(IS_USED_LOCK");
        splicer.replace(call.last(), call.last(), cases + " ELSE " + CLIENT_OF_ANOTHER_ROUTER + " END AS UNSIGNED)");
    }

    private static String nameOf(Label label, Tokens tokens) {
        String name = tokens.label(label.item.expr());
        boolean unfit = name.isEmpty() || name.length() > MAX_COLUMN_NAME || name.endsWith(" ");
        return label.position > 0 && unfit ? "Name_exp_" + label.position : name;
    }

    /** With MySQL's type. A bare number would also be a position in ORDER BY. */
    private static @Nullable String valueOf(Expr fact, SessionFacts facts) {
        if (fact instanceof Expr.SystemVariable variable) {
            return variable.scope() == VariableScope.GLOBAL
                    ? facts.globalVariable(variable.name())
                    : facts.keptVariable(variable.name());
        }
        return switch (((Expr.Call) fact).name()) {
            case "LAST_INSERT_ID" -> "CAST(" + Long.toUnsignedString(facts.lastInsertId()) + " AS UNSIGNED)";
            case "CONNECTION_ID" -> "CAST(" + facts.connectionId() + " AS UNSIGNED)";
            case "ROW_COUNT" -> "CAST(" + facts.rowCount() + " AS SIGNED)";
            case "FOUND_ROWS" -> "CAST(" + facts.foundRows() + " AS SIGNED)";
            default -> {
                String user = facts.user();
                yield user == null ? null : "(" + Quote.text(user) + ")";
            }
        };
    }
}

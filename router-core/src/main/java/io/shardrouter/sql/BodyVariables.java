package io.shardrouter.sql;

import io.shardrouter.sql.ProgramBody.Origin;
import io.shardrouter.sql.ProgramBody.Step;
import io.shardrouter.sql.ProgramBody.Use;
import io.shardrouter.sql.ProgramBody.Variable;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The variables in sight while a body is parsed. As in MySQL, one hides a column of its name wherever a value stands. */
final class BodyVariables {
    private final Tokens tokens;
    private final boolean hasRow;
    private final Deque<Map<String, Variable>> blocks = new ArrayDeque<>();
    private final Set<Variable> assigned = new HashSet<>();

    BodyVariables(Tokens tokens, boolean hasRow) {
        this.tokens = tokens;
        this.hasRow = hasRow;
        enterBlock();
    }

    void enterBlock() {
        blocks.push(new HashMap<>());
    }

    void leaveBlock() {
        blocks.pop();
    }

    Variable declare(Origin origin, Name name) {
        Variable variable = new Variable(origin, lower(name.token()), name.token());
        blocks.element().put(variable.name(), variable);
        return variable;
    }

    boolean isDeclared(int token) {
        return declared(token) != null;
    }

    Set<Variable> assigned() {
        return Set.copyOf(assigned);
    }

    private @Nullable Variable declared(int token) {
        if (!tokens.isName(token) || tokens.is(token + 1, ".")) {
            return null;
        }
        return blocks.stream()
                .map(block -> block.get(lower(token)))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private @Nullable Variable ofRow(int token) {
        if (!hasRow || !tokens.isName(token) || !tokens.is(token + 1, ".") || !tokens.isName(token + 2)) {
            return null;
        }
        return switch (lower(token)) {
            case "new" -> new Variable(Origin.NEW, lower(token + 2), -1);
            case "old" -> new Variable(Origin.OLD, lower(token + 2), -1);
            default -> null;
        };
    }

    private @Nullable Variable startingAt(int token) {
        if (tokens.kind(token) == TokenKind.USER_VARIABLE) {
            return new Variable(Origin.USER, lower(token), -1);
        }
        return tokens.is(token + 1, ".") ? ofRow(token) : declared(token);
    }

    /** Takes the target of an assignment, unless it is no variable of the program's or the user's. */
    @Nullable
    Variable assign(Cursor in) {
        Variable target = startingAt(in.index());
        if (target != null) {
            assigned.add(target);
            in.take();
            if (in.accept(".")) {
                in.take();
            }
        }
        return target;
    }

    /** It may assign whatever it names. */
    Step unparsed(int first, int last) {
        assignAll(first, last);
        return new Step(first, last, null, List.of(), "");
    }

    private void assignAll(int first, int last) {
        IntStream.rangeClosed(first, last)
                .mapToObj(this::startingAt)
                .filter(Objects::nonNull)
                .forEach(assigned::add);
    }

    Step step(int first, int last, Node node) {
        List<Use> uses = new ArrayList<>();
        findUses(node, uses);
        uses.sort(Comparator.comparingInt(Use::first));
        Splicer sql = tokens.splicer();
        uses.forEach(use -> sql.replace(use.first(), use.last(), "?"));
        Query.Into into = node instanceof Query query ? query.into() : null;
        if (into != null && !into.file()) {
            assignAll(into.first() + 1, into.last());
            sql.replace(into, "");
        }
        return new Step(first, last, node, List.copyOf(uses), (node instanceof Expr ? "DO " : "") + sql.render(node));
    }

    private void findUses(Node root, List<Use> uses) {
        Nodes.walk(root, node -> {
            if (node instanceof Write.Assignment assignment) {
                findUses(assignment.value(), uses);
                return false;
            }
            Variable variable =
                    node instanceof Expr.ColumnRef column && column.schema() == null ? startingAt(node.first()) : null;
            if (variable != null) {
                uses.add(new Use(node.first(), node.last(), variable));
            }
            return !(node instanceof Write.ColumnList
                    || (node instanceof Expr.Call call && call.name().equals("VALUES")));
        });
    }

    private String lower(int token) {
        return tokens.name(token).toLowerCase(Locale.ROOT);
    }
}

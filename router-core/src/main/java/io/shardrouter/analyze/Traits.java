package io.shardrouter.analyze;

import io.shardrouter.schema.Table;
import io.shardrouter.sql.Functions;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.SetItem;
import io.shardrouter.sql.ast.TableRef;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What a statement does, as far as its text and the schema tell.
 *
 * @param read the tables and views that it names, other than as a target
 * @param unknownTables names that the schema lacks: mistakes, temporary tables, or tables made since it was read
 * @param systemViews whether it reads {@code information_schema}
 * @param sideEffects whether it calls a function that must run on a primary, and only once
 * @param nondeterministic whether a function can give another value at each call; the clock does not count
 * @param readVariables user variables, in lower case and without {@code @}
 * @param assignedVariables by {@code :=} or INTO; not by SET
 * @param setsLastInsertId whether it calls {@code LAST_INSERT_ID(x)}
 */
public record Traits(
        Set<Table> read,
        Set<Table> written,
        Set<String> unknownTables,
        boolean systemViews,
        boolean lockingRead,
        boolean sideEffects,
        boolean nondeterministic,
        Set<String> readVariables,
        Set<String> assignedVariables,
        boolean readsClock,
        boolean storedFunctions,
        boolean namedLocks,
        boolean setsLastInsertId,
        boolean calcFoundRows) {

    /** The nodes are all of the statement's, but for literals and markers. */
    static Traits of(List<Node> nodes, Resolution resolution, ProgramUse programs) {
        Set<Table> read = new LinkedHashSet<>();
        Set<Table> written = new LinkedHashSet<>();
        Set<String> unknown = new LinkedHashSet<>();
        boolean systemViews = false;
        for (Source source : resolution.sources) {
            systemViews |= source.kind() == Source.Kind.SYSTEM;
            if (source.kind() == Source.Kind.TABLE) {
                (resolution.written.contains(source) ? written : read).add(source.table());
            } else if (source.kind() == Source.Kind.UNKNOWN) {
                unknown.add(((TableRef.Table) source.ref()).name().name().text());
            }
        }
        Calls calls = new Calls();
        Set<Expr.UserVariable> mentioned = new HashSet<>();
        Set<Expr.UserVariable> assigned = new HashSet<>();
        Set<Expr.UserVariable> set = new HashSet<>();
        boolean stored = false;
        boolean lockingRead = false;
        boolean calcFoundRows = false;
        for (Node node : nodes) {
            if (node instanceof Expr.Call call) {
                calls.add(call);
            } else if (node instanceof Expr.UserVariable variable) {
                mentioned.add(variable);
            } else if (node instanceof Expr.Assign assign) {
                assigned.add(assign.variable());
            } else if (node instanceof Query.Into into) {
                assigned.addAll(into.variables());
            } else if (node instanceof SetItem.UserVariable item) {
                set.add(item.variable());
            }
            stored |= node instanceof Expr.StoredCall;
            lockingRead |= node instanceof Query.Lock;
            calcFoundRows |= node instanceof QueryBody.Select select && select.calcFoundRows() >= 0;
        }
        mentioned.removeAll(assigned);
        mentioned.removeAll(set);
        return new Traits(
                read,
                written,
                unknown,
                systemViews,
                lockingRead,
                (stored && !programs.callsOnlyRead()) || calls.namedLocks || calls.sideEffects,
                calls.vary || only(nodes, Expr.StoredCall.class).anyMatch(programs::varies),
                names(mentioned),
                names(assigned),
                calls.clock || programs.readsClock(),
                stored,
                calls.namedLocks,
                calls.lastInsertId,
                calcFoundRows);
    }

    /** What any of the built-in functions that a statement calls does. */
    private static final class Calls {
        boolean namedLocks;
        boolean sideEffects;
        boolean vary;
        boolean clock;
        boolean lastInsertId;

        void add(Expr.Call call) {
            namedLocks |= Functions.usesNamedLocks(call.name());
            sideEffects |= Functions.hasSideEffects(call.name());
            vary |= variesItself(call);
            clock |= readsClock(call);
            lastInsertId |= setsLastInsertId(call);
        }
    }

    /** Whether evaluating this part once more, or once less, or elsewhere, can make a difference. */
    public static boolean varies(Node part) {
        return varies(part, call -> true);
    }

    static boolean varies(Node part, Predicate<Expr.StoredCall> stored) {
        boolean[] found = {false};
        Nodes.walk(part, node -> {
            found[0] |= node instanceof Expr.Assign
                    || (node instanceof Expr.StoredCall routine && stored.test(routine))
                    || (node instanceof Expr.Call call && variesItself(call));
            return !found[0];
        });
        return found[0];
    }

    private static boolean variesItself(Expr.Call call) {
        return Functions.isNondeterministic(call.name()) || setsLastInsertId(call);
    }

    public static boolean setsLastInsertId(Expr.Call call) {
        return call.name().equals("LAST_INSERT_ID") && !call.arguments().isEmpty();
    }

    private static boolean readsClock(Expr.Call call) {
        return Functions.readsClock(call.name())
                && !(call.name().equals("UNIX_TIMESTAMP") && !call.arguments().isEmpty());
    }

    private static Set<String> names(Set<Expr.UserVariable> variables) {
        Set<String> names = new HashSet<>();
        for (Expr.UserVariable variable : variables) {
            names.add(variable.name().toLowerCase(Locale.ROOT));
        }
        return names;
    }

    static <T> Stream<T> only(List<Node> nodes, Class<T> type) {
        return nodes.stream().filter(type::isInstance).map(type::cast);
    }

    /** Among those that it reads or writes. */
    public boolean anyTable(Predicate<Table> test) {
        return read.stream().anyMatch(test) || written.stream().anyMatch(test);
    }
}

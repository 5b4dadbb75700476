package io.shardrouter.plan;

import io.shardrouter.schema.Table;
import io.shardrouter.sql.Functions;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.SetItem;
import io.shardrouter.sql.ast.TableRef;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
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
    static Traits of(List<Node> nodes, Resolution resolution) {
        Set<Table> read = new LinkedHashSet<>();
        Set<Table> written = new LinkedHashSet<>();
        Set<String> unknown = new LinkedHashSet<>();
        for (Source source : resolution.sources) {
            if (source.kind() == Source.Kind.TABLE) {
                (resolution.written.contains(source) ? written : read).add(source.table());
            } else if (source.kind() == Source.Kind.UNKNOWN) {
                unknown.add(((TableRef.Table) source.ref()).name().name().text());
            }
        }
        List<Expr.Call> calls = only(nodes, Expr.Call.class).toList();
        Set<Expr.UserVariable> assigned = Stream.concat(
                        only(nodes, Expr.Assign.class).map(Expr.Assign::variable),
                        only(nodes, Query.Into.class).flatMap(into -> into.variables().stream()))
                .collect(Collectors.toSet());
        Set<Expr.UserVariable> set = only(nodes, SetItem.UserVariable.class)
                .map(SetItem.UserVariable::variable)
                .collect(Collectors.toSet());
        boolean stored = only(nodes, Expr.StoredCall.class).findAny().isPresent();
        boolean locks = calls.stream().anyMatch(call -> Functions.usesNamedLocks(call.name()));
        return new Traits(
                read,
                written,
                unknown,
                resolution.sources.stream().anyMatch(source -> source.kind() == Source.Kind.SYSTEM),
                only(nodes, Query.Lock.class).findAny().isPresent(),
                stored || locks || calls.stream().anyMatch(call -> Functions.hasSideEffects(call.name())),
                stored || calls.stream().anyMatch(Traits::variesItself),
                names(only(nodes, Expr.UserVariable.class)
                        .filter(variable -> !assigned.contains(variable) && !set.contains(variable))),
                names(assigned.stream()),
                calls.stream().anyMatch(Traits::readsClock),
                stored,
                locks,
                calls.stream().anyMatch(Traits::setsLastInsertId),
                only(nodes, QueryBody.Select.class).anyMatch(select -> select.calcFoundRows() >= 0));
    }

    /** Whether evaluating this part once more, or once less, or elsewhere, can make a difference. */
    public static boolean varies(Node part) {
        boolean[] found = {false};
        Nodes.walk(part, node -> {
            found[0] |= node instanceof Expr.Assign
                    || node instanceof Expr.StoredCall
                    || (node instanceof Expr.Call call && variesItself(call));
            return !found[0];
        });
        return found[0];
    }

    private static boolean variesItself(Expr.Call call) {
        return Functions.isNondeterministic(call.name()) || setsLastInsertId(call);
    }

    private static boolean setsLastInsertId(Expr.Call call) {
        return call.name().equals("LAST_INSERT_ID") && !call.arguments().isEmpty();
    }

    private static boolean readsClock(Expr.Call call) {
        return Functions.readsClock(call.name())
                && !(call.name().equals("UNIX_TIMESTAMP") && !call.arguments().isEmpty());
    }

    private static Set<String> names(Stream<Expr.UserVariable> variables) {
        return variables
                .map(variable -> variable.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    static <T> Stream<T> only(List<Node> nodes, Class<T> type) {
        return nodes.stream().filter(type::isInstance).map(type::cast);
    }
}

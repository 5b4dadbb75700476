package io.shardrouter.execute.write;

import io.shardrouter.execute.Scope;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Warning;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Passes warnings on to the client. Every part of a write repeats those about its text, which the client gets once. */
final class ClientWarnings {

    private static final Warning DEPRECATED_VALUES = new Warning(
            "Warning",
            ErrorCode.WARN_DEPRECATED_SYNTAX.number(),
            "'VALUES function' is deprecated and will be removed in a future release. Please use an alias (INSERT INTO ... VALUES (...) AS alias)"
                    + " and replace VALUES(col) in the ON DUPLICATE KEY UPDATE clause with alias.col instead");

    private final Scope scope;
    private Consumer<Warning> client;
    private final Set<Warning> told = new HashSet<>();

    ClientWarnings(Scope scope) {
        this.scope = scope;
        this.client = scope.report()::warn;
    }

    /** For a caller that rewords them before it tells the client. */
    void redirect(Consumer<Warning> to) {
        client = to;
    }

    static boolean isAboutText(Warning warning) {
        return ErrorKind.ABOUT_TEXT.covers(warning);
    }

    /** Runs one statement, and gives its warnings; as many as it counted, although MySQL keeps only the first. */
    Outcome capture(List<Warning> into, NotLoaded.Work<Outcome> statement) throws SQLException {
        Outcome outcome = scope.report().capturing(into, statement);
        while (!into.isEmpty() && into.size() < outcome.warnings()) {
            into.add(into.get(into.size() - 1));
        }
        return outcome;
    }

    /** Runs one statement, and tells its warnings. */
    Outcome of(NotLoaded.Work<Outcome> statement) throws SQLException {
        List<Warning> warnings = new ArrayList<>();
        Outcome outcome = capture(warnings, statement);
        tellAll(warnings);
        return outcome;
    }

    /** Those of one statement. */
    void tellAll(List<Warning> warnings) {
        for (Warning warning : warnings) {
            if (!told.contains(warning)) {
                client.accept(warning);
            }
        }
        warnings.stream().filter(ClientWarnings::isAboutText).forEach(told::add);
    }

    /** Once the statement has run. MySQL warns of each {@code VALUES()}, but no part need have shown it an upsert's update. */
    void tellOfUnsentText(Write write) {
        if (write instanceof Write.Insert insert && told.stream().noneMatch(ErrorCode.WARN_DEPRECATED_SYNTAX::is)) {
            tellAll(insert.onDuplicate().stream()
                    .flatMap(assignment -> Nodes.all(assignment.value(), Expr.Call.class).stream())
                    .filter(call -> call.name().equals("VALUES"))
                    .map(call -> DEPRECATED_VALUES)
                    .toList());
        }
    }
}

package io.shardrouter.sql;

import io.shardrouter.sql.ProgramBody.Origin;
import io.shardrouter.sql.ProgramBody.Step;
import io.shardrouter.sql.ProgramBody.Variable;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Write;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Parses the compound statements of a stored program, and leaves the simple ones to the {@link Parser}. */
final class BodyParser {
    private static final Set<String> SIMPLE_VERBS = Keywords.words(
            "SELECT ( WITH TABLE VALUES INSERT REPLACE UPDATE DELETE DO CALL START COMMIT ROLLBACK SAVEPOINT RELEASE");

    private final Ddl ddl;
    private final Tokens tokens;
    private final BodyVariables variables;
    private final List<Variable> parameters = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private Cursor in;
    private int depth;

    BodyParser(Ddl ddl, Tokens tokens) {
        this.ddl = ddl;
        this.tokens = tokens;
        this.variables = new BodyVariables(tokens, ddl.kind() == Ddl.Kind.CREATE_TRIGGER);
        this.in = at(tokens, Objects.requireNonNull(ddl.name()).last() + 1);
    }

    private Cursor at(Tokens part, int index) {
        return new Cursor(part, index, variables::isDeclared);
    }

    ProgramBody parse() {
        Ddl.Body body = Objects.requireNonNull(ddl.body());
        int signatureEnd = body.first() - 1;
        try {
            if (ddl.kind() == Ddl.Kind.CREATE_FUNCTION || ddl.kind() == Ddl.Kind.CREATE_PROCEDURE) {
                signature();
                signatureEnd = in.previous();
            }
            in = at(tokens, body.first());
            statement();
            if (!in.atEnd()) {
                throw in.unexpected();
            }
        } catch (Refusal notUnderstood) {
            steps.clear();
            steps.add(variables.unparsed(body.first(), body.last()));
        }
        return new ProgramBody(
                tokens, ddl, List.copyOf(parameters), signatureEnd, List.copyOf(steps), variables.assigned());
    }

    private void signature() {
        in.expect("(");
        while (!in.accept(")")) {
            Origin origin = !in.accept("IN") && in.acceptAny("OUT", "INOUT") ? Origin.OUT : Origin.IN;
            parameters.add(variables.declare(origin, in.name()));
            DataTypes.skip(in);
            if (!in.at(")")) {
                in.expect(",");
            }
        }
        if (in.accept("RETURNS")) {
            DataTypes.skip(in);
        }
    }

    private void statement() {
        if (++depth > Parser.MAX_DEPTH) {
            throw Parser.tooDeep();
        }
        boolean labelled = in.atName() && in.at(1, ":");
        if (labelled) {
            in.take();
            in.take();
        }
        int first = in.index();
        if (in.accept("BEGIN")) {
            variables.enterBlock();
            statementsUpTo("END");
            variables.leaveBlock();
            in.take();
        } else if (in.accept("LOOP")) {
            statementsUpTo("END");
            in.expect("END", "LOOP");
        } else if (in.accept("WHILE")) {
            expression(first);
            in.expect("DO");
            statementsUpTo("END");
            in.expect("END", "WHILE");
        } else if (in.accept("REPEAT")) {
            statementsUpTo("UNTIL");
            expression(in.take());
            in.expect("END", "REPEAT");
        } else {
            unlabelled(first);
        }
        if (labelled && in.atName()) {
            in.take();
        }
        depth--;
    }

    private void statementsUpTo(String... words) {
        while (!Arrays.asList(words).contains(in.keyword()) || in.at(1, ":")) {
            statement();
            in.expect(";");
        }
    }

    private void unlabelled(int first) {
        if (in.at("IF")) {
            branches("IF", "ELSEIF");
        } else if (in.accept("CASE")) {
            if (!in.at("WHEN")) {
                expression(first);
            }
            branches("CASE", "WHEN");
        } else if (in.accept("DECLARE")) {
            declaration(first);
        } else if (in.acceptAny("LEAVE", "ITERATE", "OPEN", "CLOSE")) {
            in.name();
        } else if (in.accept("FETCH")) {
            var unused = in.accept("NEXT", "FROM") || in.accept("FROM");
            in.name();
            in.expect("INTO");
            in.list(this::target);
        } else if (in.accept("RETURN")) {
            expression(first);
        } else if (in.acceptAny("SIGNAL", "RESIGNAL")) {
            signal(first);
        } else if (in.accept("GET")) {
            diagnostics(first);
        } else if (in.at("SET")) {
            assignments(first);
        } else {
            simple(first);
        }
    }

    /** Starts at the word before the first condition. */
    private void branches(String kind, String next) {
        do {
            expression(in.take());
            in.expect("THEN");
            statementsUpTo(next, "ELSE", "END");
        } while (in.at(next));
        if (in.accept("ELSE")) {
            statementsUpTo("END");
        }
        in.expect("END", kind);
    }

    private void declaration(int first) {
        if (in.acceptAny("CONTINUE", "EXIT")) {
            in.expect("HANDLER", "FOR");
            in.list(this::condition);
            statement();
            return;
        }
        List<Name> names = in.list(in::name);
        if (in.accept("CONDITION", "FOR")) {
            condition();
        } else if (in.accept("CURSOR", "FOR")) {
            simple(first);
        } else {
            DataTypes.skip(in);
            if (in.accept("DEFAULT")) {
                expression(first);
            }
            names.forEach(name -> variables.declare(Origin.LOCAL, name));
        }
    }

    /** Gives its last token. */
    private int condition() {
        if (in.accept("SQLSTATE")) {
            in.accept("VALUE");
        } else {
            in.accept("NOT");
        }
        return in.take();
    }

    private void signal(int first) {
        if (!in.atEnd() && !in.at(";") && !in.at("SET")) {
            condition();
        }
        for (boolean more = in.accept("SET"); more; more = in.accept(",")) {
            in.take(TokenKind.WORD);
            in.expect("=");
            expression(first);
        }
    }

    private void diagnostics(int first) {
        in.acceptAny("CURRENT", "STACKED");
        in.expect("DIAGNOSTICS");
        if (in.accept("CONDITION")) {
            if (in.kind() == TokenKind.USER_VARIABLE) {
                steps.add(variables.step(
                        first,
                        in.index(),
                        new QueryParser(in).exprs().operands().userVariable()));
            } else {
                in.take();
            }
        }
        do {
            target();
            in.expect("=");
            in.take(TokenKind.WORD);
        } while (in.accept(","));
    }

    private Variable target() {
        Variable target = variables.assign(in);
        if (target == null) {
            throw in.unexpected();
        }
        return target;
    }

    /** One that sets a system variable stays unparsed. */
    private void assignments(int first) {
        int before = steps.size();
        in.take();
        do {
            if (variables.assign(in) == null) {
                steps.subList(before, steps.size()).clear();
                skipUnparsed(first);
                return;
            }
            in.expectAny("=", ":=");
            expression(first);
        } while (in.accept(","));
    }

    private void expression(int first) {
        Node expression = new QueryParser(in).exprs().expr();
        steps.add(variables.step(first, in.previous(), expression));
    }

    private void simple(int first) {
        int end = endOfSimple();
        if (!SIMPLE_VERBS.contains(in.keyword())) {
            skipUnparsed(first);
            return;
        }
        Node parsed;
        try {
            parsed = Parser.parse(at(tokens.upTo(end), in.index()));
        } catch (Refusal notUnderstood) {
            parsed = null;
        }
        boolean known = parsed instanceof Query
                || parsed instanceof Write
                || (parsed instanceof Command && !(parsed instanceof Command.Unsupported));
        steps.add(
                parsed != null && known ? variables.step(first, end - 1, parsed) : variables.unparsed(first, end - 1));
        in = at(tokens, end);
    }

    private void skipUnparsed(int first) {
        int end = endOfSimple();
        if (end == first) {
            throw in.unexpected();
        }
        steps.add(variables.unparsed(first, end - 1));
        in = at(tokens, end);
    }

    private int endOfSimple() {
        int end = in.index();
        while (end < tokens.count() && !tokens.is(end, ";")) {
            end++;
        }
        return end;
    }
}

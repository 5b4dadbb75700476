package io.shardrouter.sql;

import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Node;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a trigger, routine or event does, without the order and the conditions under which it does it.
 *
 * @param tokens those of the statement that defines it
 * @param signatureEnd the last token of a routine's parameters and result
 * @param assigned the variables that it sets itself; a procedure that it calls may set more
 */
public record ProgramBody(
        Tokens tokens, Ddl ddl, List<Variable> parameters, int signatureEnd, List<Step> steps, Set<Variable> assigned) {
    private static final int QUOTED_LENGTH = 120;

    /** Where a variable's value comes from. */
    public enum Origin {
        IN,
        /** Also INOUT. */
        OUT,
        LOCAL,
        NEW,
        OLD,
        USER
    }

    /**
     * A parameter, a declared or user variable, or a column of a trigger's row.
     *
     * @param name in lower case
     * @param declaredAt its token, which its type follows; -1 if it has no declaration
     */
    public record Variable(Origin origin, String name, int declaredAt) {}

    /** The tokens that read a variable. */
    public record Use(int first, int last, Variable variable) {}

    /**
     * A statement or an expression.
     *
     * @param first where the text begins that stands for it in a message
     * @param node null if the parser does not know it, so that only its words tell what it may do
     * @param uses in the order of the text
     * @param sql the same as a client's statement, with a marker for each of the uses
     */
    public record Step(int first, int last, @Nullable Node node, List<Use> uses, String sql) {}

    /** For a statement that has a body. What cannot be parsed becomes a step without a node. */
    public static ProgramBody of(Ddl ddl, Tokens tokens) {
        return new BodyParser(ddl, tokens).parse();
    }

    /** The first token of the body. */
    public int first() {
        return Objects.requireNonNull(ddl.body()).first();
    }

    /** Of a trigger: whether it runs before the change. */
    public boolean isBefore() {
        return tokens.is(nameEnd() + 1, "BEFORE");
    }

    /** Of a trigger: INSERT, UPDATE or DELETE. */
    public String event() {
        return tokens.keyword(nameEnd() + 2);
    }

    public int nameEnd() {
        return Objects.requireNonNull(ddl.name()).last();
    }

    /** On one line, and cut short. */
    public String quote(Step step) {
        String text = tokens.splicer().render(step.first(), step.last()).replaceAll("\\s+", " ");
        return text.length() > QUOTED_LENGTH ? text.substring(0, QUOTED_LENGTH) + " ..." : text;
    }
}

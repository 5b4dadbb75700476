package io.shardrouter.session.command;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.session.Describable;
import io.shardrouter.session.ExecuteArguments;
import io.shardrouter.session.NamedStatements;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.StoredStatement;
import io.shardrouter.session.UserVariables;
import io.shardrouter.session.statement.Describer;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.PlannerView;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** SQL's own {@code PREPARE}, {@code EXECUTE} and {@code DEALLOCATE}. The router keeps the text, and plans each run. */
final class PrepareStatement {
    private static final Pattern STORED_TEXT = Pattern.compile("(_(\\w+) X'(\\p{XDigit}*)').*");
    private static final Set<String> NEVER_PREPARED =
            Set.of("PREPARE", "EXECUTE", "DEALLOCATE", "LOAD", "LOCK", "UNLOCK", "USE");

    private final Execution execution;
    private final SessionState session;
    private final NamedStatements named;

    PrepareStatement(Execution execution) {
        this.execution = execution;
        this.session = execution.session;
        this.named = session.namedStatements;
    }

    /** Blocks. */
    Reply run() throws SQLException {
        Tokens tokens = execution.tokens;
        if (tokens.is(0, "PREPARE")) {
            require(tokens.count() == 4 && tokens.is(2, "FROM"), "PREPARE name FROM 'text', or FROM @variable");
            prepare(name(tokens, 1), tokens);
            return new Reply.Done(execution.succeeded(new Outcome(0, 0, 0, "Statement prepared", null), -1));
        }
        if (tokens.is(0, "EXECUTE")) {
            StoredStatement stored = named.find(name(tokens, 1), "EXECUTE");
            Tokens statement = stored.tokens(session.memory);
            ExecuteArguments arguments = arguments(tokens);
            if (arguments.count() != statement.parameterCount()) {
                throw ErrorCode.WRONG_ARGUMENTS.error("Incorrect arguments to EXECUTE");
            }
            if (!statement.mode().equals(tokens.mode())) {
                throw Refusal.of("sql_mode has changed how this prepared statement is read. Prepare it again.");
            }
            requireCounts(statement, arguments);
            return session.databases != null
                    ? session.databases.run(statement, arguments, stored.database())
                    : execution.runInstead(statement, arguments);
        }
        require(tokens.count() == 3 && tokens.is(1, "PREPARE"), "DEALLOCATE PREPARE name");
        var unused = named.find(name(tokens, 2), "DEALLOCATE PREPARE");
        named.remove(name(tokens, 2));
        return execution.done();
    }

    private void prepare(String name, Tokens tokens) throws SQLException {
        named.remove(name);
        Tokens statement = Lexer.lex(text(tokens), tokens.mode(), session.memory.work()::require);
        if (NEVER_PREPARED.contains(statement.keyword(0)) || statement.is(1, "PREPARE")) {
            throw ErrorCode.NOT_PREPARABLE.error(
                    "This command is not supported in the prepared statement protocol yet");
        }
        named.requireRoomFor(statement);
        Describer describer = execution.describer();
        Describable describable =
                session.databases != null ? session.databases.describable(statement) : describer.describable(statement);
        if (describable != null) {
            var unused = describer.describe(describable, true);
        }
        named.put(name, statement, session.database());
    }

    private String text(Tokens tokens) throws SQLException {
        if (tokens.kind(3) == TokenKind.STRING) {
            return tokens.name(3);
        }
        Matcher stored = STORED_TEXT.matcher(variable(tokens, 3));
        require(stored.matches(), "PREPARE with a variable that holds a statement");
        // MySQL reads binary text as the client's own.
        ClientCharset charset = stored.group(2).equals("binary")
                ? session.variables.settings().clientCharset()
                : ClientCharset.named(stored.group(2));
        if (charset == null) {
            throw Refusal.of(
                    "The router cannot read a statement in %s. Convert it to utf8mb4.".formatted(stored.group(2)));
        }
        return charset.decode(HexFormat.of().parseHex(stored.group(3)));
    }

    private ExecuteArguments arguments(Tokens tokens) throws SQLException {
        List<String> literals = new ArrayList<>();
        List<Value> values = new ArrayList<>();
        for (int i = 2; i < tokens.count(); i += 2) {
            require(tokens.is(i, i == 2 ? "USING" : ","), "EXECUTE name USING @a, @b");
            String literal = variable(tokens, i + 1);
            Value value =
                    literal.equals("NULL") ? Value.NULL : new PlannerView(session).userVariable(tokens.name(i + 1));
            // A parameter gives way to a column's collation, as a literal without one does.
            Matcher text = STORED_TEXT.matcher(literal);
            literals.add(
                    text.matches()
                            ? text.group(1)
                            : value instanceof Value.Int number ? Long.toString(number.value()) : literal);
            values.add(value);
        }
        return new ExecuteArguments(literals, values);
    }

    private static void requireCounts(Tokens statement, ExecuteArguments arguments) throws SQLException {
        int index = 0;
        for (int i = 0; i < statement.count(); i++) {
            if (statement.kind(i) != TokenKind.MARKER) {
                continue;
            }
            Value value = arguments.value(index++);
            if (statement.countsRows(i) && Value.asCount(value) < 0) {
                throw value instanceof Value.Int
                        ? ErrorCode.DATA_OUT_OF_RANGE.error("unsigned integer value is out of range in 'EXECUTE'")
                        : ErrorCode.WRONG_ARGUMENTS.error("Incorrect arguments to EXECUTE");
            }
        }
    }

    private String variable(Tokens tokens, int at) throws SQLException {
        require(tokens.kind(at) == TokenKind.USER_VARIABLE, "a @variable");
        return Objects.requireNonNullElse(session.variables.settings().get(UserVariables.key(tokens.name(at))), "NULL");
    }

    private static String name(Tokens tokens, int at) throws SQLException {
        boolean isName = tokens.kind(at) == TokenKind.WORD || tokens.kind(at) == TokenKind.NAME;
        require(isName && tokens.name(at).length() <= 255, "the name of a statement");
        return tokens.name(at).toLowerCase(Locale.ROOT);
    }

    private static void require(boolean wellFormed, String expected) throws SQLException {
        if (!wellFormed) {
            throw ErrorCode.PARSE_ERROR.error("You have an error in your SQL syntax: expected " + expected);
        }
    }
}

package io.shardrouter.sql;

import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.QueryBody;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.With;

/** A strict parser for MySQL's SQL. It never guesses: what it does not understand is a {@link Refusal}. */
public final class Parser {
    /** How deeply a tree may nest. Chains of AND, OR, UNION or arithmetic are flat, and count once. */
    static final int MAX_DEPTH = 200;

    /** A level of nesting may take several nodes, and chains such as {@code a = b = c} grow without nesting. */
    private static final int MAX_HEIGHT = 2 * MAX_DEPTH;

    private final Cursor in;
    private final QueryParser queries;

    private Parser(Cursor in) {
        this.in = in;
        queries = new QueryParser(in);
    }

    public static Statement parse(Tokens tokens) {
        CteExpansion.check(tokens);
        if (tokens.kind(tokens.count() - 1) == TokenKind.INVALID) {
            throw tokens.count() + tokens.allComments().size() > Lexer.MAX_TOKENS
                    ? Refusal.of("This statement has more than %d tokens. Split it up.".formatted(Lexer.MAX_TOKENS))
                    : new Cursor(tokens, tokens.count() - 1).unexpected();
        }
        return parse(new Cursor(tokens, 0));
    }

    /** Takes all tokens that are left. */
    static Statement parse(Cursor in) {
        Parser parser = new Parser(in);
        Statement statement = parser.statement();
        if (!parser.in.atEnd()) {
            throw parser.in.unexpected();
        }
        checkHeight(statement, MAX_HEIGHT);
        return statement;
    }

    private static void checkHeight(Node node, int allowed) {
        if (allowed == 0) {
            throw tooDeep();
        }
        // No token accounts for more than a few levels, so short nodes need no look.
        if ((node.last() - node.first() + 1L) * 4 >= allowed) {
            for (Node child : node.children()) {
                checkHeight(child, allowed - 1);
            }
        }
    }

    private Statement statement() {
        return switch (in.keyword()) {
            case "SELECT", "(", "WITH", "TABLE", "VALUES", "INSERT", "REPLACE", "UPDATE", "DELETE" -> queryOrWrite();
            case "EXPLAIN", "DESCRIBE", "DESC" -> explain();
            case "SHOW" -> new ShowParser(in, queries).parse();
            default -> other();
        };
    }

    private Statement other() {
        CommandParser commands = new CommandParser(in, queries);
        Command unsupported = commands.unsupported();
        if (unsupported != null) {
            return unsupported;
        }
        return switch (in.keyword()) {
            case "SET" -> new SetParser(in, queries.exprs()).parse();
            case "CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "ANALYZE", "OPTIMIZE", "CHECK" ->
                new DdlParser(in, queries).parse();
            default -> commands.parse();
        };
    }

    private Statement queryOrWrite() {
        WriteParser writes = new WriteParser(in, queries);
        if (in.at("INSERT") || in.at("REPLACE")) {
            return writes.insert();
        }
        With with = queries.with();
        return in.at("UPDATE") ? writes.update(with) : in.at("DELETE") ? writes.delete(with) : queries.statement(with);
    }

    private Statement explain() {
        int first = in.take();
        if (in.atName() && !in.at("FORMAT", "=")) {
            TableName table = in.tableName();
            if (!in.atEnd()) {
                in.nameOrString();
            }
            return new Command.Describe(first, in.previous(), table);
        }
        boolean analyze = in.accept("ANALYZE");
        int format = in.accept("FORMAT", "=") ? in.nameOrString() : -1;
        if (in.at("FOR") || in.at("INTO")) {
            String words = "EXPLAIN " + in.keyword();
            return new Command.Unsupported(first, in.takeRest(), Command.Unsupported.Kind.OTHER, words);
        }
        Statement explained = queryOrWrite();
        return new Command.Explain(first, in.previous(), analyze, format, explained);
    }

    /**
     * Whether the tree is right for every statement with the same fingerprint. It is not if it names a select item by a
     * string without AS, because the fingerprint leaves that string out.
     */
    public static boolean isCacheable(Statement statement, Tokens tokens) {
        for (QueryBody.SelectItem item : Nodes.all(statement, QueryBody.SelectItem.class)) {
            Name alias = item.alias();
            if (alias != null
                    && tokens.kind(alias.token()) == TokenKind.STRING
                    && !tokens.is(alias.token() - 1, "AS")) {
                return false;
            }
        }
        return true;
    }

    static Refusal tooDeep() {
        return Refusal.of(
                "This statement nests more than %d levels deep. Flatten it, or split it up.".formatted(MAX_DEPTH));
    }
}

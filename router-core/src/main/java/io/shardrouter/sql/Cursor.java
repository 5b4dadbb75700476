package io.shardrouter.sql;

import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parser's place in the tokens. Nothing ever moves it back, so parsing takes linear time. */
final class Cursor {
    private static final int QUOTED_LENGTH = 40;
    private static final Set<String> AFTER_QUERY = Keywords.words("UNION EXCEPT INTERSECT ORDER LIMIT FOR LOCK INTO )");

    final Tokens tokens;
    private final IntPredicate variables;
    private int index;
    private int depth;
    private int keywordIndex = -1;
    private String keyword = "";
    private int @Nullable [] closing;

    Cursor(Tokens tokens, int index) {
        this(tokens, index, token -> false);
    }

    /** Inside a stored program, {@code variables} says which tokens name one that is declared. */
    Cursor(Tokens tokens, int index, IntPredicate variables) {
        this.variables = variables;
        this.tokens = tokens;
        this.index = index;
    }

    int index() {
        return index;
    }

    /** The last token taken. */
    int previous() {
        return index - 1;
    }

    TokenKind kind() {
        return tokens.kind(index);
    }

    TokenKind kind(int ahead) {
        return tokens.kind(index + ahead);
    }

    boolean atEnd() {
        return index >= tokens.count();
    }

    /** See {@link Tokens#keyword}. */
    String keyword() {
        if (keywordIndex != index) {
            keyword = tokens.keyword(index);
            keywordIndex = index;
        }
        return keyword;
    }

    boolean at(String word) {
        return tokens.is(index, word);
    }

    boolean at(int ahead, String word) {
        return tokens.is(index + ahead, word);
    }

    boolean at(String word, String second) {
        return at(word) && at(1, second);
    }

    /** Takes any token, and gives its index. */
    int take() {
        if (atEnd()) {
            throw unexpected();
        }
        return index++;
    }

    int take(TokenKind kind) {
        if (kind() != kind) {
            throw unexpected();
        }
        return index++;
    }

    boolean accept(String word) {
        boolean found = at(word);
        index += found ? 1 : 0;
        return found;
    }

    /** Takes both words or neither. */
    boolean accept(String word, String second) {
        boolean found = at(word, second);
        index += found ? 2 : 0;
        return found;
    }

    boolean acceptAny(String... words) {
        for (String word : words) {
            if (accept(word)) {
                return true;
            }
        }
        return false;
    }

    /** Takes these words in turn, and gives the index of the last. */
    int expect(String... words) {
        for (String word : words) {
            if (!accept(word)) {
                throw unexpected();
            }
        }
        return previous();
    }

    void expectAny(String... words) {
        if (!acceptAny(words)) {
            throw unexpected();
        }
    }

    /** Takes all that is left, and gives the index of the last token. */
    int takeRest() {
        index = tokens.count();
        return previous();
    }

    boolean atVariable() {
        return variables.test(index);
    }

    boolean atName() {
        return kind() == TokenKind.NAME || (kind() == TokenKind.WORD && !Keywords.isReserved(keyword()));
    }

    Name name() {
        if (!atName()) {
            throw unexpected();
        }
        return new Name(index, tokens.name(index++));
    }

    /** The token of a character set, a collation or another name that may be written as a string. */
    int nameOrString() {
        return kind() == TokenKind.STRING || at("BINARY") ? take() : name().token();
    }

    TableName tableName() {
        Name first = name();
        if (!accept(".")) {
            return new TableName(first.token(), first.token(), null, first);
        }
        Name second = name();
        return new TableName(first.token(), second.token(), first, second);
    }

    /** {@code (a, b)}. */
    List<Name> names() {
        expect("(");
        List<Name> names = list(this::name);
        expect(")");
        return names;
    }

    List<Name> optionalNames() {
        return at("(") ? names() : List.of();
    }

    @Nullable
    Name tableAlias() {
        return accept("AS") || atName() ? name() : null;
    }

    /** One or more, between commas. */
    <T> List<T> list(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (accept(","));
        return List.copyOf(items);
    }

    /** Takes a parenthesis and all up to the one that closes it. */
    void skipParentheses() {
        expect("(");
        for (int open = 1; open > 0; take()) {
            open += at("(") ? 1 : at(")") ? -1 : 0;
        }
    }

    boolean atQuery(int ahead) {
        return at(ahead, "SELECT")
                || at(ahead, "WITH")
                || at(ahead, "TABLE")
                || (at(ahead, "VALUES") && at(ahead + 1, "ROW"));
    }

    /** Tells {@code ((SELECT 1) UNION SELECT 2)} from {@code ((SELECT 1) + 2)} and {@code ((SELECT 1) a JOIN b)}. */
    boolean atParenthesizedQuery() {
        int open = 0;
        while (at(open, "(")) {
            if (++open > Parser.MAX_DEPTH) {
                throw Parser.tooDeep();
            }
        }
        if (open == 0 || !atQuery(open)) {
            return false;
        }
        for (int inner = 1; inner < open; inner++) {
            if (!AFTER_QUERY.contains(tokens.keyword(closing(index + inner) + 1))) {
                return false;
            }
        }
        return true;
    }

    /** Whether a parenthesis stands there that holds expressions between commas. */
    boolean atParenthesizedList(int ahead) {
        if (!at(ahead, "(") || atQuery(ahead + 1)) {
            return false;
        }
        for (int i = index + ahead + 1; i < closing(index + ahead); i = tokens.is(i, "(") ? closing(i) + 1 : i + 1) {
            if (tokens.is(i, ",")) {
                return true;
            }
        }
        return false;
    }

    /** The parenthesis that closes this one, or the number of tokens. */
    private int closing(int parenthesis) {
        if (closing == null) {
            closing = new int[tokens.count()];
            // Going backwards, each entry of a closing parenthesis links to the one that encloses it.
            int unmatched = tokens.count();
            for (int i = tokens.count() - 1; i >= 0; i--) {
                closing[i] = unmatched;
                if (tokens.is(i, ")")) {
                    unmatched = i;
                } else if (tokens.is(i, "(") && unmatched < tokens.count()) {
                    unmatched = closing[unmatched];
                }
            }
        }
        return closing[parenthesis];
    }

    int depth() {
        return depth;
    }

    void ascendTo(int earlierDepth) {
        depth = earlierDepth;
    }

    void descend() {
        if (++depth > Parser.MAX_DEPTH) {
            throw Parser.tooDeep();
        }
    }

    void ascend() {
        depth--;
    }

    Refusal unexpected() {
        String place = "at its end";
        if (!atEnd()) {
            String sql = tokens.sql();
            int start = tokens.start(index);
            long line = sql.chars().limit(start).filter(c -> c == '\n').count() + 1;
            place = "near '%s' at line %d"
                    .formatted(sql.substring(start, Math.min(sql.length(), start + QUOTED_LENGTH)), line);
        }
        return Refusal.of(
                "shard-router does not understand this statement " + place + ". Write that part in another way.");
    }
}

package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A statement's text, cut into tokens. Semicolons at its end are no tokens. Immutable. */
public final class Tokens {
    /** Ints for each token: kind, start, end. */
    static final int STRIDE = 3;

    private static final TokenKind[] KINDS = TokenKind.values();

    private final String sql;
    private final SqlMode mode;
    private final int[] data;
    private final int count;
    private final int[] markers;
    private final List<Comment> comments;
    private @Nullable Fingerprint fingerprint;

    Tokens(String sql, SqlMode mode, int[] data, int count, int[] markers, List<Comment> comments) {
        this.sql = sql;
        this.mode = mode;
        this.data = data;
        this.count = count;
        this.markers = markers;
        this.comments = comments;
    }

    public String sql() {
        return sql;
    }

    public SqlMode mode() {
        return mode;
    }

    /** Without the tokens from this one on. */
    Tokens upTo(int end) {
        return new Tokens(sql, mode, data, end, markers, comments);
    }

    public int count() {
        return count;
    }

    /** {@link TokenKind#END} for an index out of range. */
    public TokenKind kind(int i) {
        return i >= 0 && i < count ? KINDS[data[i * STRIDE]] : TokenKind.END;
    }

    /** A quoted name, or any word. */
    public boolean isName(int i) {
        return kind(i) == TokenKind.WORD || kind(i) == TokenKind.NAME;
    }

    public boolean isCall(int i) {
        return isName(i) && is(i + 1, "(");
    }

    /** The parenthesis that closes the list which a token is in, or else an earlier comma of that list. */
    public int endOfList(int from, boolean orComma) {
        int depth = 0;
        int i = from;
        while (i < count && (depth > 0 || !(is(i, ")") || (orComma && is(i, ","))))) {
            depth += is(i, "(") ? 1 : is(i, ")") ? -1 : 0;
            i++;
        }
        return i;
    }

    public int start(int i) {
        return data[i * STRIDE + 1];
    }

    /** The position after the token. */
    public int end(int i) {
        return data[i * STRIDE + 2];
    }

    /** The token as written. */
    public String text(int i) {
        return sql.substring(start(i), end(i));
    }

    /** A node's text, fit to be put into another statement. */
    public String text(Node node) {
        return splicer().render(node);
    }

    /** Whether the token is this symbol, or this keyword (given in upper case) in any case. */
    public boolean is(int i, String keywordOrSymbol) {
        TokenKind kind = kind(i);
        return (kind == TokenKind.WORD || kind == TokenKind.SYMBOL) && matches(sql, start(i), end(i), keywordOrSymbol);
    }

    /** Folds only ASCII, as MySQL does for keywords. */
    static boolean matches(String sql, int start, int end, String upperCase) {
        if (end - start != upperCase.length()) {
            return false;
        }
        for (int i = start; i < end; i++) {
            char c = sql.charAt(i);
            if ((c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c) != upperCase.charAt(i - start)) {
                return false;
            }
        }
        return true;
    }

    /** A symbol, or a word that could be a keyword in upper case; "" for any other token. */
    public String keyword(int i) {
        TokenKind kind = kind(i);
        if (kind != TokenKind.WORD && kind != TokenKind.SYMBOL) {
            return "";
        }
        String text = text(i);
        return Literals.isAscii(text) ? text.toUpperCase(Locale.ROOT) : "";
    }

    /** An identifier, a user variable's name or a string, without quotes. */
    public String name(int i) {
        int start = kind(i) == TokenKind.USER_VARIABLE ? start(i) + 1 : start(i);
        char quote = sql.charAt(start);
        if (quote != '\'' && quote != '"' && quote != '`') {
            return sql.substring(start, end(i));
        }
        boolean string = quote == '\'' || (quote == '"' && !mode.ansiQuotes());
        return Literals.unquote(sql, start, end(i), string && mode.backslashEscapes());
    }

    /**
     * The value of one token on its own; unknown if it is no literal. Hexadecimal and bit literals are bytes, though
     * MySQL reads them as numbers where it needs one.
     */
    public Value value(int i) {
        return Literals.ofToken(this, i);
    }

    /** The value of a literal or a marker, perhaps signed or in parentheses; unknown for any other expression. */
    public Value value(Expr expr, Parameters parameters) {
        return Literals.of(this, expr, parameters);
    }

    /** Whether this value is the count or the offset of a LIMIT. */
    public boolean countsRows(int i) {
        return is(i - 1, "LIMIT") || is(i - 1, "OFFSET") || (is(i - 1, ",") && is(i - 3, "LIMIT"));
    }

    /** Whether the token is a literal or a marker: what may differ between statements with one fingerprint. */
    public boolean isValue(int i) {
        return kind(i) == TokenKind.MARKER || kind(i).isLiteral();
    }

    public int parameterCount() {
        return markers.length;
    }

    /** Which parameter the marker at this token stands for, counted from 0. */
    int parameterIndex(int i) {
        return Arrays.binarySearch(markers, i);
    }

    /** The ordinary comments, with their delimiters. */
    public List<String> comments() {
        return comments(Comment.Kind.ORDINARY);
    }

    /** The optimizer hints, with their delimiters. They are not part of the fingerprint. */
    public List<String> optimizerHints() {
        return comments(Comment.Kind.OPTIMIZER_HINT);
    }

    /** The comments and hints between its tokens, each with its place. */
    public String innerComments() {
        StringBuilder inner = new StringBuilder();
        int token = 0;
        for (Comment comment : comments) {
            while (token < count && start(token) < comment.start()) {
                token++;
            }
            if (token > 0 && token < count) {
                inner.append(token).append(sql, comment.start(), comment.end());
            }
        }
        return inner.toString();
    }

    private List<String> comments(Comment.Kind kind) {
        if (comments.isEmpty()) {
            return List.of();
        }
        return comments.stream()
                .filter(comment -> comment.kind() == kind)
                .map(comment -> sql.substring(comment.start(), comment.end()))
                .toList();
    }

    public int commentCount() {
        return comments.size();
    }

    /** About what this takes on the heap with its fingerprint, but without its text. */
    public long heapBytes() {
        return (long) Integer.BYTES * (data.length + markers.length)
                + (long) Lexer.COMMENT_BYTES * comments.size()
                + fingerprint().weight();
    }

    /** Java stores two bytes for each character of a text, unless all fit in one. */
    public static long heapBytes(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xFF) {
                return 2L * text.length();
            }
        }
        return text.length();
    }

    List<Comment> allComments() {
        return comments;
    }

    public Fingerprint fingerprint() {
        Fingerprint known = fingerprint;
        if (known == null) {
            known = new Fingerprint(this);
            fingerprint = known;
        }
        return known;
    }

    public Splicer splicer() {
        return new Splicer(this);
    }

    /** The column name that MySQL gives a select item without an alias. */
    public String label(Expr expr) {
        return Labels.of(this, expr);
    }
}

package io.shardrouter.sql;

import io.shardrouter.sql.ast.Expr;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;

/** Reads the values of literals. */
final class Literals {
    /** MySQL rounds or clips an exact number with more digits than a DECIMAL holds. */
    private static final int MAX_EXACT_LENGTH = 65;

    private Literals() {}

    static Value of(Tokens tokens, Expr wrapped, Parameters parameters) {
        Expr expr = wrapped.unwrapped();
        if (expr instanceof Expr.Literal literal) {
            return literal.first() == literal.last() ? ofToken(tokens, literal.first()) : compound(tokens, literal);
        }
        if (expr instanceof Expr.Marker marker) {
            return marker.index() < parameters.count() ? parameters.value(marker.index()) : Value.UNKNOWN;
        }
        if (expr instanceof Expr.Unary unary) {
            return switch (unary.operator()) {
                case PLUS -> of(tokens, unary.operand(), parameters);
                case MINUS -> negated(of(tokens, unary.operand(), parameters));
                default -> Value.UNKNOWN;
            };
        }
        return Value.UNKNOWN;
    }

    static Value ofToken(Tokens tokens, int i) {
        return switch (tokens.kind(i)) {
            case INTEGER ->
                tokens.end(i) - tokens.start(i) <= 18
                        ? new Value.Int(Long.parseLong(tokens.sql(), tokens.start(i), tokens.end(i), 10))
                        : exact(tokens.text(i));
            case DECIMAL -> exact(tokens.text(i));
            case FLOAT -> {
                double value = Double.parseDouble(tokens.text(i));
                yield Double.isFinite(value) ? new Value.Approximate(value) : Value.UNKNOWN;
            }
            case STRING -> new Value.Text(tokens.name(i));
            case HEX -> {
                String digits = digits(tokens.text(i));
                yield new Value.Bytes(HexFormat.of().parseHex(digits.length() % 2 == 0 ? digits : '0' + digits));
            }
            case BIT -> bits(digits(tokens.text(i)));
            case WORD ->
                switch (tokens.keyword(i)) {
                    case "NULL" -> Value.NULL;
                    case "TRUE" -> new Value.Int(1);
                    case "FALSE" -> new Value.Int(0);
                    default -> Value.UNKNOWN;
                };
            default -> Value.UNKNOWN;
        };
    }

    private static Value compound(Tokens tokens, Expr.Literal literal) {
        if (literal.kind() == Expr.Literal.Kind.TEMPORAL) {
            return Value.UNKNOWN;
        }
        boolean introduced = tokens.kind(literal.first()) == TokenKind.INTRODUCER;
        String introducer = introduced ? tokens.text(literal.first()).toLowerCase(Locale.ROOT) : "";
        if (literal.kind() != Expr.Literal.Kind.STRING) {
            return introducer.equals("_binary") ? ofToken(tokens, literal.last()) : Value.UNKNOWN;
        }
        StringBuilder joined = new StringBuilder();
        for (int i = literal.first() + (introduced ? 1 : 0); i <= literal.last(); i++) {
            joined.append(tokens.name(i));
        }
        String text = joined.toString();
        // An introducer reinterprets the client's bytes, which are known here only for ASCII.
        if (introduced && !isAscii(text)) {
            return Value.UNKNOWN;
        }
        return switch (introducer) {
            case "", "n", "_utf8mb4", "_utf8mb3", "_utf8", "_latin1", "_ascii" -> new Value.Text(text);
            case "_binary" -> new Value.Bytes(text.getBytes(StandardCharsets.US_ASCII));
            default -> Value.UNKNOWN;
        };
    }

    private static Value negated(Value value) {
        if (value instanceof Value.Int number) {
            return number.value() == Long.MIN_VALUE ? Value.UNKNOWN : new Value.Int(-number.value());
        }
        if (value instanceof Value.Decimal number) {
            return exact(number.value().negate());
        }
        if (value instanceof Value.Approximate number) {
            return new Value.Approximate(-number.value());
        }
        return value instanceof Value.Null ? value : Value.UNKNOWN;
    }

    private static Value exact(String text) {
        return text.length() > MAX_EXACT_LENGTH ? Value.UNKNOWN : exact(new BigDecimal(text));
    }

    private static Value exact(BigDecimal number) {
        BigInteger unscaled = number.unscaledValue();
        return number.scale() == 0 && unscaled.bitLength() < Long.SIZE
                ? new Value.Int(unscaled.longValue())
                : new Value.Decimal(number);
    }

    /** Of 0x1F or X'1F'. */
    private static String digits(String text) {
        return text.substring(2, text.length() - (text.charAt(0) == '0' ? 0 : 1));
    }

    private static Value bits(String digits) {
        byte[] bytes = new byte[(digits.length() + 7) / 8];
        for (int bit = 0; bit < digits.length(); bit++) {
            if (digits.charAt(digits.length() - 1 - bit) == '1') {
                bytes[bytes.length - 1 - bit / 8] |= (byte) (1 << (bit % 8));
            }
        }
        return new Value.Bytes(bytes);
    }

    static String unquote(String sql, int start, int end, boolean backslashEscapes) {
        char quote = sql.charAt(start);
        String inner = sql.substring(start + 1, end - 1);
        if (inner.indexOf(quote) < 0 && !(backslashEscapes && inner.indexOf('\\') >= 0)) {
            return inner;
        }
        StringBuilder text = new StringBuilder(inner.length());
        for (int i = 0; i < inner.length(); i++) {
            char c = inner.charAt(i);
            if (c == quote) {
                i++;
            } else if (c == '\\' && backslashEscapes) {
                c = inner.charAt(++i);
                if (c == '%' || c == '_') {
                    text.append('\\');
                }
                c = escaped(c);
            }
            text.append(c);
        }
        return text.toString();
    }

    private static char escaped(char c) {
        return switch (c) {
            case 'n' -> '\n';
            case 't' -> '\t';
            case 'r' -> '\r';
            case 'b' -> '\b';
            case '0' -> '\0';
            case 'Z' -> '\032';
            default -> c;
        };
    }

    static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0x7F) {
                return false;
            }
        }
        return true;
    }
}

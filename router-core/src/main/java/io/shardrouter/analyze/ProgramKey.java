package io.shardrouter.analyze;

import io.shardrouter.schema.KeyHasher;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.Value;
import io.shardrouter.sql.ast.Expr;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parameter that gives a routine its shard.
 *
 * @param table one of its sharded tables, which all hash alike
 * @param types the parameter's own, and those of the parameters and shard keys that take its value. One that cannot hold
 *     the value might make it another shard's.
 * @param lenient whether MySQL might store something else for a NULL that a key cannot take, instead of failing
 */
public record ProgramKey(int position, Table table, List<TableColumn> types, boolean lenient) {
    private static final Pattern TEXT_LITERAL = Pattern.compile("_(\\w+) [xX]'(\\p{XDigit}*)'");
    private static final Pattern WIDE_NAME = Pattern.compile("(TINY|MEDIUM|LONG)?(TEXT|BLOB)");

    /** The hash of the value that the routine will see; empty if only MySQL can tell. */
    OptionalLong hash(Expr argument, Bindings bindings) {
        Expr plain = argument.unwrapped();
        Value given = plain instanceof Expr.UserVariable variable
                ? valueOf(variable, bindings.facts())
                : bindings.keyValue(plain, table);
        Value value = given instanceof Value.Int number && table.shardKey().integerBits() == 0
                ? new Value.Text(Long.toString(number.value()))
                : given;
        if (value instanceof Value.Null) {
            return lenient && !types.stream().allMatch(TableColumn::nullable)
                    ? OptionalLong.empty()
                    : table.hasher().forLookup(value);
        }
        OptionalLong hash = OptionalLong.empty();
        for (TableColumn type : types) {
            hash = stored(value, type);
            if (hash.isEmpty()) {
                break;
            }
        }
        return hash;
    }

    /** Text takes the parameter's collation, so its own does not matter. */
    private static Value valueOf(Expr.UserVariable variable, SessionFacts facts) {
        String literal = facts.settings().get("@" + Quote.name(variable.name().toLowerCase(Locale.ROOT)));
        Matcher text = TEXT_LITERAL.matcher(String.valueOf(literal));
        if (literal == null || !text.lookingAt()) {
            return literal == null ? Value.NULL : facts.userVariable(variable.name());
        }
        byte[] bytes = HexFormat.of().parseHex(text.group(2));
        ClientCharset charset = ClientCharset.named(text.group(1));
        return text.group(1).equals("binary")
                ? new Value.Bytes(bytes)
                : charset == null ? Value.UNKNOWN : new Value.Text(charset.decode(bytes));
    }

    private OptionalLong stored(Value value, TableColumn type) {
        if (type.integerBits() > 0) {
            return KeyHasher.integer(type.integerBits(), type.unsigned(), false).forInsert(value);
        }
        if (type.isBinary()) {
            return KeyHasher.binary(type.maxLength(), false).forInsert(value);
        }
        boolean fits = value instanceof Value.Text text
                && text.value().codePointCount(0, text.value().length()) <= characters(type);
        return fits ? table.hasher().forLookup(value) : OptionalLong.empty();
    }

    /** Whether any row of a table can be given its shard key as the argument, on the row's own shard. */
    boolean takesKeyOf(Table other) {
        return table.hasher().colocatedWith(other.hasher())
                && types.stream().allMatch(type -> holds(type, other.shardKey()));
    }

    /** Whether values of the two compare equal only where their hashes are. */
    static boolean comparable(TableColumn one, TableColumn other) {
        return (one.integerBits() > 0 && other.integerBits() > 0)
                || (one.isBinary() && other.isBinary())
                || (one.isText() && other.isText() && Objects.equals(one.charset(), other.charset()));
    }

    /** Whether a type takes every value of another unchanged. */
    static boolean holds(TableColumn type, TableColumn given) {
        if (!comparable(type, given) || (given.nullable() && !type.nullable())) {
            return false;
        }
        if (type.integerBits() == 0) {
            return (type.dataType().equals(given.dataType()) ? type.maxLength() : characters(type))
                    >= given.maxLength();
        }
        return type.unsigned() == given.unsigned()
                ? type.integerBits() >= given.integerBits()
                : given.unsigned() && type.integerBits() > given.integerBits();
    }

    /** The TEXT types are limited in bytes. */
    private static long characters(TableColumn type) {
        return type.dataType().endsWith("text") ? type.maxLength() / 4 : type.maxLength();
    }

    /** The type that begins at a token, as far as it matters to a key. */
    static TableColumn declaredAt(Tokens tokens, int first, ServerDefaults defaults) {
        String word = tokens.keyword(first);
        String name = switch (word) {
            case "INTEGER" -> "int";
            case "BOOL", "BOOLEAN" -> "tinyint";
            case "CHARACTER" -> "char";
            case "NCHAR", "NVARCHAR" -> "national";
            default -> word.toLowerCase(Locale.ROOT);
        };
        long length = !WIDE_NAME.matcher(word).matches() ? 1 : word.startsWith("TINY") ? 255 : 65_535;
        if (tokens.is(first + 1, "(") && tokens.value(first + 2) instanceof Value.Int given) {
            length = given.value();
        }
        String charset = name.endsWith("char") || name.endsWith("text") ? defaults.charset() : null;
        String fullType = name;
        for (int i = first + 1, end = tokens.endOfList(first, true); i < end; i++) {
            switch (tokens.keyword(i)) {
                case "UNSIGNED", "ZEROFILL" -> fullType = name + " unsigned";
                case "SET", "CHARSET", "COLLATE" ->
                    charset = tokens.name(i + 1)
                            .toLowerCase(Locale.ROOT)
                            .replaceFirst("_.*", "")
                            .replaceFirst("^utf8$", "utf8mb3");
                case "ASCII", "UNICODE", "BYTE" -> charset = "";
                default -> {}
            }
        }
        return new TableColumn(
                "", 0, name, fullType, charset, null, length, true, null, false, false, false, false, false);
    }
}

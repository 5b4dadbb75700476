package io.shardrouter.workflow.importing;

import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import java.math.BigInteger;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Whether the values of a column, as it is here now, can go into the source's column of its name. Pure. */
final class ColumnFit {
    private ColumnFit() {}

    /** A condition for the rows whose value does not fit; empty if all do, and null if the types are of different kinds. */
    static @Nullable String misfits(TableColumn ours, TableColumn theirs) {
        String byType = ours.generated() == theirs.generated() ? byType(ours, theirs) : null;
        if (byType == null || !ours.nullable() || theirs.nullable()) {
            return byType;
        }
        return Quote.name(ours.name()) + " IS NULL" + (byType.isEmpty() ? "" : " OR " + byType);
    }

    private static @Nullable String byType(TableColumn ours, TableColumn theirs) {
        String name = Quote.name(ours.name());
        if (ours.typeSql().equals(theirs.typeSql())) {
            return "";
        }
        if (ours.integerBits() > 0 && theirs.integerBits() > 0) {
            BigInteger bound = BigInteger.TWO.pow(theirs.integerBits() - (theirs.unsigned() ? 0 : 1));
            return "%1$s < %2$s OR %1$s >= %3$s"
                    .formatted(name, theirs.unsigned() ? BigInteger.ZERO : bound.negate(), bound);
        }
        if (!Objects.equals(ours.collation(), theirs.collation())) {
            return null;
        }
        if (isString(ours) && isString(theirs) && ours.isText() == theirs.isText()) {
            String length = theirs.dataType().equals("varchar") ? "CHAR_LENGTH" : "LENGTH";
            return "%s(%s) > %s".formatted(length, name, theirs.maxLength());
        }
        if (!ours.dataType().equals(theirs.dataType())) {
            return null;
        }
        return switch (ours.dataType()) {
            case "char" -> "CHAR_LENGTH(%s) > %s".formatted(name, theirs.maxLength());
            case "enum" -> hasMoreMembers(ours, theirs) ? name + " + 0 > " + members(theirs) : null;
            case "set" -> hasMoreMembers(ours, theirs) ? "(" + name + " + 0) >> " + members(theirs) : null;
            case "decimal" ->
                scale(ours).equals(scale(theirs))
                        ? "%1$s <> CAST(%1$s AS %2$s)"
                                .formatted(name, theirs.fullType().replaceFirst("\\).*", ")"))
                        : null;
            default -> null;
        };
    }

    /** Of those that are stored without padding. */
    private static boolean isString(TableColumn column) {
        return column.dataType().matches("var.*|.*text|.*blob");
    }

    private static boolean hasMoreMembers(TableColumn ours, TableColumn theirs) {
        return ours.fullType().startsWith(theirs.fullType().replaceFirst("\\)$", ","));
    }

    private static long members(TableColumn column) {
        Tokens tokens = Lexer.lex(column.fullType(), SqlMode.DEFAULT);
        return IntStream.range(0, tokens.count()).filter(tokens::isValue).count();
    }

    /** With the sign, if it has none. */
    private static String scale(TableColumn column) {
        return column.fullType().replaceFirst(".*,", "");
    }
}

package io.shardrouter.plan.write;

import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * A temporary table in which MySQL evaluates and converts values as the real table would. It has the real columns'
 * names, so that errors and warnings read as they should, but none of the keys.
 *
 * @param inserting whether it stands in for the target of an INSERT
 */
public record StageTable(List<TableColumn> columns, boolean withDefaults, boolean inserting) {
    public static final String NAME = "`_router_stage`";

    /** Keeps the rows in the order in which they came. */
    public static final String ORDER = "`_router_row`";

    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)", Pattern.DOTALL);

    /** A name for a value that no table's column is likely to have. */
    public static String operand(int index) {
        return "_router_value" + index;
    }

    /** To be run with {@link StoredRows#settings(SessionSettings)}. */
    public String createSql() {
        StringJoiner sql = new StringJoiner(", ", "CREATE TEMPORARY TABLE " + NAME + " (", ") ENGINE=InnoDB");
        sql.add(ORDER + " BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY");
        for (TableColumn column : columns) {
            sql.add(Quote.name(column.name()) + " " + column.typeSql()
                    + (takesNull(column, inserting) ? " NULL" : " NOT NULL")
                    + (withDefaults ? defaultClause(column) : ""));
        }
        return sql.toString();
    }

    /** An id column as an INSERT fills it, where NULL asks for an id. */
    private static boolean takesNull(TableColumn column, boolean inserting) {
        return column.nullable() || column.generated() || (inserting && column.autoIncrement());
    }

    /** The other columns that a column's default reads. */
    static List<TableColumn> readByDefault(TableColumn column, Table table) {
        String expression = column.defaultValue();
        if (expression == null || !column.defaultIsExpression()) {
            return List.of();
        }
        return table.columns().stream()
                .filter(other -> expression.contains(Quote.name(other.name())))
                .toList();
    }

    private static String defaultClause(TableColumn column) {
        String value = column.defaultValue();
        if (column.autoIncrement()) {
            return " DEFAULT 0";
        }
        if (value == null) {
            return "";
        }
        if (column.defaultIsExpression()) {
            // information_schema escapes an expression as if it were inside a string.
            return " DEFAULT "
                    + (isClock(value) ? value : "(" + ESCAPE.matcher(value).replaceAll("$1") + ")");
        }
        boolean spelled = column.dataType().equals("bit") || (column.isBinary() && value.matches("0x\\p{XDigit}+"));
        return " DEFAULT " + (spelled ? value : Quote.text(column.isBinary() && value.equals("0x") ? "" : value, true));
    }

    private static boolean isClock(String expression) {
        return expression.startsWith("CURRENT_TIMESTAMP");
    }
}

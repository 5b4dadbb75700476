package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A temporary table in which MySQL converts some rows. It is made with the old columns, filled from a source, and given the new
 * columns by a real {@code ALTER TABLE}. So its values and its errors are those of the client's statement.
 */
final class Stage {
    /** Counts its rows from 1, in the order of the source's key. */
    static final String ROW = "`~row`";

    private static final String NAME = "~stage";

    private final ColumnMapping columns;
    private final String orderBy;
    private final @Nullable Restoration restoration;
    private final @Nullable TableColumn numbered;
    private final boolean hasEveryColumn;

    private final StringJoiner created = new StringJoiner("");
    private final StringJoiner filled = new StringJoiner(", ");
    private final StringJoiner selected = new StringJoiner(", ");

    // Some columns are changed, then given their values, and then changed again.
    private final List<String> firstChanges = new ArrayList<>();
    private final List<String> assignments = new ArrayList<>();
    private final List<String> lastChanges = new ArrayList<>();

    /**
     * Plans it.
     *
     * @param wanted the new columns that it is to have, beside the helpers
     * @param figures further numbers for each row: by their quoted names, expressions on the source's view
     */
    Stage(
            ColumnMapping columns,
            RowIdentity identity,
            List<TableColumn> wanted,
            Map<String, String> figures,
            @Nullable Restoration restoration) {
        this.columns = columns;
        this.restoration = restoration;
        KeyColumns order = identity.keys().order();
        this.orderBy = order.columns.isEmpty() ? "" : " ORDER BY " + order.orderBy();
        this.hasEveryColumn = wanted.size() == columns.after.columns().size();
        this.numbered = hasEveryColumn ? columns.numbered() : null;
        identity.helpers()
                .forEach((old, helper) -> fill(
                        Quote.name(helper.name()), columns.oldTexts.type(old) + " NULL", Quote.name(helper.name())));
        figures.forEach((name, expression) -> fill(name, "BIGINT", expression));
        for (TableColumn column : wanted) {
            TableColumn old = columns.carried.get(column);
            if (old == null) {
                add(column);
            } else {
                carry(old, column);
            }
        }
        if (filled.length() == 0) {
            fill("`~nothing`", "BOOL", "NULL");
        }
        if (numbered != null) {
            lastChanges.add("MODIFY %1$s BIGINT NOT NULL, ADD KEY (%2$s)".formatted(ROW, Quote.name(numbered.name())));
        }
    }

    private void fill(String name, String definition, String expression) {
        created.add(", " + name + " " + definition);
        filled.add(name);
        selected.add(expression);
    }

    private void carry(TableColumn old, TableColumn column) {
        String name = Quote.name(column.name());
        boolean restored = isRestored(column);
        String from = columns.oldTexts.type(old) + nullability(old.nullable() || restored);
        String to = columns.newTexts.type(column)
                + columns.newTexts.srid(column)
                + nullability(column.nullable())
                + (column.equals(numbered) ? " AUTO_INCREMENT" : "");
        fill(name, from, name);
        if (restored) {
            firstChanges.add("MODIFY %s %s NULL".formatted(name, columns.newTexts.type(column)));
        }
        if (restored || !from.equals(to)) {
            (restored || column.equals(numbered) ? lastChanges : firstChanges).add("MODIFY " + name + " " + to);
        }
    }

    private void add(TableColumn column) {
        String name = Quote.name(column.name());
        String type = columns.newTexts.type(column);
        String expression = columns.newTexts.defaultExpression(column);
        if (expression != null && !namesGeneratedColumn(expression)) {
            // With a binlog, MySQL adds no column whose default a replica could work out otherwise.
            firstChanges.add("ADD %s %s NULL".formatted(name, type));
            assignments.add(name + " = " + expression);
            lastChanges.add("MODIFY " + name + " " + type + nullability(column.nullable()));
        } else if (isRestored(column) && column.equals(numbered)) {
            firstChanges.add("ADD %s %s NULL".formatted(name, type));
            lastChanges.add("MODIFY " + name + " " + columns.newTexts.definition(column));
        } else {
            boolean computed = column.generated() || expression != null || column.equals(numbered);
            (computed ? lastChanges : firstChanges).add("ADD " + name + " " + columns.newTexts.definition(column));
        }
    }

    private boolean isRestored(TableColumn column) {
        return restoration != null && columns.restored().contains(column);
    }

    private boolean namesGeneratedColumn(String expression) {
        return columns.after.columns().stream()
                .anyMatch(column -> column.generated() && expression.contains(Quote.name(column.name())));
    }

    static String nullability(boolean nullable) {
        return nullable ? " NULL" : " NOT NULL";
    }

    /** Replaces a temporary table. */
    static String create(String table, String elements) {
        return "DROP TEMPORARY TABLE IF EXISTS %1$s; CREATE TEMPORARY TABLE %1$s (%2$s) ENGINE = InnoDB"
                .formatted(table, elements);
    }

    /**
     * Converts a source's rows that meet a condition, and returns the table's qualified name. It commits.
     *
     * @param firstNumber for a column that becomes {@code AUTO_INCREMENT}
     */
    String fill(Channel channel, TableCopy.FeedingTable origin, String condition, String firstNumber)
            throws SQLException {
        String stage = Quote.name(origin.schema(), NAME);
        channel.execute(columns.session.storing(create(stage, ROW + " BIGINT AUTO_INCREMENT PRIMARY KEY" + created))
                + "; INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s%s"
                        .formatted(stage, filled, selected, origin.sql(), condition, orderBy));
        List<String> last = new ArrayList<>(lastChanges);
        if (numbered != null) {
            last.add("AUTO_INCREMENT = " + firstNumber);
        }
        try {
            if (restoration != null || !assignments.isEmpty()) {
                alterInSteps(channel, origin, stage, last);
            } else {
                last.addAll(0, firstChanges);
                alter(channel, stage, last);
            }
        } catch (SQLException e) {
            throw Misfits.ofConversion(e, columns.session);
        }
        return stage;
    }

    private void alterInSteps(Channel channel, TableCopy.FeedingTable origin, String stage, List<String> last)
            throws SQLException {
        boolean restoring = restoration != null && restoration.setAside(channel, origin, stage);
        alter(channel, stage, firstChanges);
        if (!assignments.isEmpty()) {
            channel.execute(columns.session.altering("UPDATE " + stage + " SET " + String.join(", ", assignments)));
        }
        if (restoration != null && restoring) {
            restoration.putBack(channel, origin, stage);
        }
        alter(channel, stage, last);
    }

    private void alter(Channel channel, String stage, List<String> changes) throws SQLException {
        // Even with no change, a copy objects to zero dates.
        if (!changes.isEmpty() || (hasEveryColumn && columns.session.copies())) {
            String clauses = changes.stream().map(change -> change + ", ").collect(Collectors.joining());
            channel.execute(columns.session.altering("ALTER TABLE " + stage + " " + clauses + "FORCE"));
        }
    }
}

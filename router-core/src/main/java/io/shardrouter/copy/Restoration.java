package io.shardrouter.copy;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.plan.Transfer;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives rows in a {@link Stage} back what an undone change took from them. The retired table has the rows as they were. A row
 * that is found there gets its dropped columns, and each old value that the change turns into the row's present one.
 */
final class Restoration {
    private static final String KEYS = "~keys";
    private static final String RETIRED = "~retired";

    private final ColumnMapping columns;
    private final ConversionSession undone;
    private final Map<String, String> retiredSchemas;
    private final List<TableColumn> key;

    /** The restored columns that the change converted. */
    private final List<TableColumn> changed;

    private Restoration(
            ColumnMapping columns,
            ConversionSession undone,
            Map<String, String> retiredSchemas,
            List<TableColumn> key) {
        this.columns = columns;
        this.undone = undone;
        this.retiredSchemas = retiredSchemas;
        this.key = key;
        this.changed =
                columns.restored().stream().filter(columns.carried::containsKey).toList();
    }

    /** Null if nothing was lost, or no unique key is in both tables. */
    static @Nullable Restoration of(ColumnMapping columns, Map<String, String> retiredSchemas) {
        ConversionSession undone = columns.undone;
        // The retired table's own is best, since it has an index.
        KeyColumns retired =
                TableKeys.among(columns.after, columns.carried::containsKey).rows();
        KeyColumns present =
                TableKeys.among(columns.before, columns.carried::containsValue).rows();
        if (undone == null || columns.restored().isEmpty() || (retired.namesGroups && present.namesGroups)) {
            return null;
        }
        List<TableColumn> key = retired.namesGroups
                ? columns.carried.keySet().stream()
                        .filter(column -> present.columns.contains(columns.carried.get(column)))
                        .toList()
                : retired.columns;
        return new Restoration(columns, undone, retiredSchemas, key);
    }

    /** Whether a restored value is among those that comparisons check. */
    boolean changesComparedColumns() {
        return !changed.isEmpty();
    }

    /**
     * Call before the stage is altered. Finds the retired rows, and empties the values that they will replace, since
     * converting those might fail. False if the source has no retired table.
     */
    boolean setAside(Channel channel, TableCopy.FeedingTable origin, String stage) throws SQLException {
        String schema = retiredSchemas.get(origin.schema());
        if (schema == null) {
            return false;
        }
        String keys = Quote.name(origin.schema(), KEYS);
        String retired = Quote.name(origin.schema(), RETIRED);
        channel.execute(columns.session
                .lenient()
                .storing(oldKeys(stage, keys) + "; "
                        + retiredRows(keys, Quote.name(schema, columns.after.name()), retired)));
        if (!changed.isEmpty()) {
            channel.execute(undone.lenient()
                    .altering("ALTER TABLE %s %s"
                            .formatted(
                                    retired,
                                    each(
                                            changed,
                                            ", ",
                                            column -> "MODIFY %s %s"
                                                    .formatted(
                                                            again(column),
                                                            presentType(column)
                                                                    + Stage.nullability(present(column)
                                                                            .nullable()))))));
            // A column that was written since is no longer the retired table's to give.
            channel.execute(update(
                    stage,
                    retired,
                    each(
                            changed,
                            ", ",
                            column -> "r.%s = CAST(%s AS BINARY) <=> CAST(%s AS BINARY)"
                                    .formatted(
                                            same(column),
                                            value(column, "r." + again(column)),
                                            value(column, "s." + name(column))))));
            for (TableColumn column : changed) {
                channel.execute(update(stage, retired, "s.%s = NULL WHERE r.%s".formatted(name(column), same(column))));
            }
        }
        return true;
    }

    /** Call once the stage has the old types. */
    void putBack(Channel channel, TableCopy.FeedingTable origin, String stage) throws SQLException {
        String retired = Quote.name(origin.schema(), RETIRED);
        List<TableColumn> dropped = columns.restored().stream()
                .filter(column -> !changed.contains(column))
                .toList();
        for (TableColumn column : changed) {
            channel.execute(
                    update(stage, retired, "s.%1$s = r.%1$s WHERE r.%2$s".formatted(name(column), same(column))));
        }
        // Last, since the other updates set off ON UPDATE.
        if (!dropped.isEmpty()) {
            channel.execute(update(
                    stage, retired, each(dropped, ", ", column -> "s.%1$s = r.%1$s".formatted(name(column)))));
        }
    }

    /** The stage's keys in their old types. */
    private String oldKeys(String stage, String keys) {
        return Stage.create(
                        keys,
                        Stage.ROW + " BIGINT PRIMARY KEY, "
                                + each(key, ", ", column -> name(column) + " " + presentType(column) + " NULL"))
                + "; INSERT INTO %s SELECT %s, %s FROM %s; ALTER TABLE %s %s"
                        .formatted(
                                keys,
                                Stage.ROW,
                                each(key, ", ", Restoration::name),
                                stage,
                                keys,
                                each(key, ", ", column -> "MODIFY " + name(column) + " " + oldType(column)));
    }

    /** For each row that is found: its old values, and once more those that are to be changed again. */
    private String retiredRows(String keys, String table, String retired) {
        String elements = Stage.ROW + " BIGINT PRIMARY KEY"
                + each(columns.restored(), "", column -> ", " + name(column) + " " + oldType(column))
                + each(
                        changed,
                        "",
                        column -> ", %s %s, %s BOOL".formatted(again(column), oldType(column), same(column)));
        String values = "k." + Stage.ROW
                + each(columns.restored(), "", column -> ", t." + name(column))
                + each(changed, "", column -> ", t." + name(column) + ", FALSE");
        return Stage.create(retired, elements)
                + "; INSERT IGNORE INTO %s SELECT %s FROM %s AS k JOIN %s AS t USING (%s)"
                        .formatted(retired, values, keys, table, each(key, ", ", Restoration::name));
    }

    private static String update(String stage, String retired, String assignments) {
        return "UPDATE %s AS s JOIN %s AS r USING (%s) SET %s".formatted(stage, retired, Stage.ROW, assignments);
    }

    private TableColumn present(TableColumn column) {
        return Objects.requireNonNull(columns.carried.get(column));
    }

    private String presentType(TableColumn column) {
        return columns.oldTexts.type(present(column));
    }

    private String oldType(TableColumn column) {
        return columns.newTexts.type(column) + " NULL";
    }

    private String value(TableColumn column, String sql) {
        return Transfer.of(present(column)).select(sql);
    }

    private static String name(TableColumn column) {
        return Quote.name(column.name());
    }

    private static String again(TableColumn column) {
        return "`~again" + column.position() + "`";
    }

    private static String same(TableColumn column) {
        return "`~same" + column.position() + "`";
    }

    private static String each(List<TableColumn> columns, String separator, Function<TableColumn, String> text) {
        return columns.stream().map(text).collect(Collectors.joining(separator));
    }
}

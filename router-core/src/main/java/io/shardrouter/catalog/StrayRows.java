package io.shardrouter.catalog;

import io.shardrouter.config.Settings.TableRule;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.schema.Placement;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Finds rows in home's copies of sharded tables, where no statement would ever see them. */
record StrayRows(Connection home, PhysicalNames names) {
    private static final int TABLES_PER_QUERY = 50;

    /** The names of the rules are folded already. */
    List<String> problems(Map<String, TableRule> rules, ServerDefaults defaults) throws SQLException {

        List<String> tables = new ArrayList<>();
        for (String name : new TableReader(home, names.database()).names()) {
            String table = defaults.fold(name);
            if (Placement.of(rules.get(table)) == Placement.SHARDED) {
                tables.add(table);
            }
        }
        Collections.sort(tables);
        List<String> problems = new ArrayList<>();
        for (int from = 0; from < tables.size(); from += TABLES_PER_QUERY) {
            for (String table : withRows(tables.subList(from, Math.min(tables.size(), from + TABLES_PER_QUERY)))) {
                if (isChanging(table)) {
                    continue;
                }
                problems.add(
                        ("Table %s is sharded, but home holds rows of it. On home's primary, move them to a table of "
                                        + "another name; then start, and copy them back with INSERT ... SELECT.")
                                .formatted(table));
            }
        }
        return problems;
    }

    /** A table on its way to or from home has its rows there for a moment. */
    private boolean isChanging(String table) throws SQLException {
        String changes = "schema_change_tables";
        return new TableReader(home, names.catalog()).exists(changes)
                && Sql.string(home, "SELECT 1 FROM " + names.table(changes) + " WHERE table_name = ?", table) != null;
    }

    private List<String> withRows(List<String> tables) throws SQLException {
        StringJoiner sql = new StringJoiner(" UNION ALL ");
        for (int i = 0; i < tables.size(); i++) {
            sql.add("(SELECT " + i + " FROM " + Quote.name(names.database(), tables.get(i)) + " LIMIT 1)");
        }
        try {
            return Sql.list(home, sql.toString(), row -> tables.get(row.getInt(1)));
        } catch (SQLException e) {
            if (!ErrorCode.NO_SUCH_TABLE.is(e)) {
                throw e;
            }
        }
        // Another router has just dropped one of them.
        List<String> found = new ArrayList<>();
        for (int i = 0; i < tables.size() && tables.size() > 1; i++) {
            found.addAll(withRows(List.of(tables.get(i))));
        }
        return found;
    }
}

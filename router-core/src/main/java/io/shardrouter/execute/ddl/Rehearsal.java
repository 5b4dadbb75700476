package io.shardrouter.execute.ddl;

import io.shardrouter.backend.Errors;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.shard.Location;
import io.shardrouter.sql.Quote;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Runs an {@code ALTER TABLE} that cannot be undone on a temporary copy of a shard's rows, to learn whether they would
 * make it fail. The copy bears the table's own name, and so hides the table from this one connection.
 */
record Rehearsal(Servers servers, TableDefinition table, String newName, String statement, String settings) {
    private static final String COPY = "shard_router_rehearsal";

    void run(Location shard) throws SQLException {
        Connection connection = servers.at(shard, TableReader.PLAIN_SESSION);
        try {
            if (new TableReader(connection, shard.schema()).hasRow(table.name(), "TRUE")) {
                hideBehindCopy(connection);
                Sql.execute(connection, settings);
                servers.checkCancelled();
                Sql.execute(connection, statement);
            }
        } catch (SQLException e) {
            // Any other error is about what temporary tables cannot have, and tells nothing about the real one.
            if (Failures.isAboutRows(e) || Sql.isOutage(e) || e.getErrorCode() == Errors.INTERRUPTED) {
                throw e;
            }
        } finally {
            if (!connection.isClosed()) {
                for (String name : new String[] {COPY, table.name(), newName}) {
                    Sql.execute(connection, "DROP TEMPORARY TABLE IF EXISTS " + Quote.name(name));
                }
            }
        }
    }

    private void hideBehindCopy(Connection connection) throws SQLException {
        String original = Quote.name(table.name());
        String columns = DdlText.list(table.columns().stream()
                .filter(column -> !column.generated())
                .map(TableColumn::name)
                .toList());
        // The rows are copied as they are, whatever mode once let them in.
        Sql.execute(connection, "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'");
        Sql.execute(connection, "CREATE TEMPORARY TABLE " + COPY + " LIKE " + original);
        // At this level the copying locks no rows.
        Sql.execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        Sql.execute(connection, "INSERT INTO " + COPY + " (" + columns + ") SELECT " + columns + " FROM " + original);
        Sql.execute(connection, "ALTER TABLE " + COPY + " RENAME TO " + original);
    }
}

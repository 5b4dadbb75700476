package io.shardrouter.analyze;

import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import java.util.List;

/**
 * What a view's {@code CHECK OPTION} asks of the rows that one statement writes into one table.
 *
 * @param view the one that the client named
 * @param alias of the table, in the conditions and in an UPDATE
 * @param columns those that the conditions read, and those that these are generated from
 * @param conditions those that need only the row
 * @param searches those with subqueries or stored functions
 */
public record RowCheck(
        String view,
        Table table,
        String alias,
        List<TableColumn> columns,
        List<String> conditions,
        List<String> searches) {}

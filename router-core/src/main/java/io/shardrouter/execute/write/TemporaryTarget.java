package io.shardrouter.execute.write;

import io.shardrouter.plan.Leg;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableColumn;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Quote;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Describes a session's temporary table, which the schema does not have, as if it were a view in home. */
final class TemporaryTarget {
    private TemporaryTarget() {}

    static Table read(String name, Writing writing) throws SQLException {
        ClientCharset charset = writing.scope.settings().resultCharset();
        List<TableColumn> columns = new ArrayList<>();
        for (byte[][] row :
                writing.read(new Leg(writing.layout().home(), "SHOW FULL COLUMNS FROM " + Quote.name(name)))) {
            String type = charset.decode(row[1]);
            String collation = row[2] == null ? null : Writing.ascii(row[2]);
            String extra = row[6] == null ? "" : Writing.ascii(row[6]);
            boolean takesNull = Writing.ascii(row[3]).equals("YES") || extra.contains("auto_increment");
            columns.add(new TableColumn(
                    charset.decode(row[0]),
                    columns.size(),
                    type.split("\\W", 2)[0],
                    type,
                    collation == null ? null : collation.split("_", 2)[0],
                    collation,
                    0,
                    takesNull,
                    row[5] == null ? null : charset.decode(row[5]),
                    extra.contains("DEFAULT_GENERATED"),
                    false,
                    extra.contains(" GENERATED"),
                    extra.contains("INVISIBLE"),
                    false));
        }
        return new Table(new TableDefinition(name, null, columns, List.of(), List.of(), List.of()), null, null);
    }
}

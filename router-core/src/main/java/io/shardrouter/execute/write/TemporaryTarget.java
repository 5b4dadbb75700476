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
        for (byte[][] row : writing.read(new Leg(writing.layout().home(), "SHOW COLUMNS FROM " + Quote.name(name)))) {
            String type = charset.decode(row[1]);
            String extra = row[5] == null ? "" : Writing.ascii(row[5]);
            boolean takesNull = Writing.ascii(row[2]).equals("YES") || extra.contains("auto_increment");
            columns.add(new TableColumn(
                    charset.decode(row[0]),
                    columns.size(),
                    type.split("\\W", 2)[0],
                    type,
                    null,
                    null,
                    0,
                    takesNull,
                    row[4] == null ? null : charset.decode(row[4]),
                    extra.contains("DEFAULT_GENERATED"),
                    false,
                    extra.contains(" GENERATED"),
                    extra.contains("INVISIBLE"),
                    false));
        }
        return new Table(new TableDefinition(name, null, columns, List.of(), List.of(), List.of()), null, null);
    }
}

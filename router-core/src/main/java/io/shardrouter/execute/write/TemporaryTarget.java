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
            boolean invisible = row[5] != null && Writing.ascii(row[5]).contains("INVISIBLE");
            columns.add(new TableColumn(
                    charset.decode(row[0]),
                    columns.size(),
                    type.split("\\W", 2)[0],
                    type,
                    null,
                    null,
                    0,
                    true,
                    null,
                    false,
                    false,
                    false,
                    invisible,
                    false));
        }
        return new Table(new TableDefinition(name, null, columns, List.of(), List.of(), List.of()), null, null);
    }
}

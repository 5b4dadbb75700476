package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.Unsigned;
import io.shardrouter.copy.binlog.InsertedValues;
import io.shardrouter.copy.binlog.LogEvent;
import io.shardrouter.copy.wire.Channel;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the ids in rows that were inserted after the restore point. They count even if their table was emptied or dropped later. */
final class LaterIds implements LogReplay.Later {
    private static final Pattern SHARD = Pattern.compile("s\\d+");

    private final Channel server;
    private final OwnSchemas own;
    private final Map<String, Map<String, Long>> highest = new HashMap<>();

    /** By table name, since a shard that is made later has the same columns. */
    private @Nullable Map<LogEvent.TableName, Counter> counters;

    private record Counter(int position, boolean unsigned) {}

    LaterIds(Channel server, OwnSchemas own) {
        this.server = server;
        this.own = own;
    }

    /** By database and table. */
    Map<String, Map<String, Long>> highest() {
        return highest;
    }

    @Override
    public void inserted(LogEvent tableMap, LogEvent rows) throws SQLException {
        LogEvent.TableName name =
                logical(tableMap.table().schema(), tableMap.table().table());
        Counter counter = counters().get(name);
        if (counter != null) {
            highest.computeIfAbsent(name.schema(), database -> new HashMap<>())
                    .merge(
                            name.table(),
                            new InsertedValues(tableMap).highest(rows, counter.position, counter.unsigned),
                            Unsigned::max);
        }
    }

    /** Tables of the catalog, of commits and of jobs keep their schema: they may have a client's table's name, with other columns. */
    private LogEvent.TableName logical(String schema, String table) {
        String database = own.databaseOf(schema);
        boolean clients = database != null
                && (schema.equalsIgnoreCase(database)
                        || SHARD.matcher(schema.substring(
                                        new PhysicalNames(database).prefix().length()))
                                .matches());
        return new LogEvent.TableName(database != null && clients ? database : schema, table);
    }

    private Map<LogEvent.TableName, Counter> counters() throws SQLException {
        if (counters == null) {
            Map<LogEvent.TableName, Counter> found = new HashMap<>();
            server.query(
                    "SELECT table_schema, table_name, ordinal_position, column_type FROM information_schema.columns WHERE extra LIKE '%auto_increment%'",
                    row -> found.put(
                            logical(row.text(0), row.text(1)),
                            new Counter((int) row.number(2) - 1, row.text(3).contains("unsigned"))));
            counters = found;
        }
        return counters;
    }
}

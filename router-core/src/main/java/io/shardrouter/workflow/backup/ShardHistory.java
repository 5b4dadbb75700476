package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.copy.binlog.BinlogDump;
import io.shardrouter.copy.binlog.LogEvent;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.topology.GtidSet;
import io.shardrouter.topology.Term;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The DDL that one shard has run, from its primary's binlog. Every shard gets the same words for a change in place. */
record ShardHistory(Crew crew, PhysicalNames database, String set, String schema) {
    private static final int MOST_BYTES = 4 << 20;

    /**
     * Null unless it does the same in another shard: the log must reach back, and no statement may name a schema, as a job's
     * swap does, or a hidden table, whose rows come from elsewhere.
     */
    @Nullable
    List<StatementEvent> since(GtidSet position) throws SQLException, IOException {
        try (Channel primary = crew.connect(crew.topology().primary(set))) {
            GtidSet later = Term.without(GtidSet.parse(primary.string("SELECT @@GLOBAL.gtid_executed")))
                    .minus(position);
            if (!later.minus(GtidSet.parse(primary.string("SELECT @@GLOBAL.gtid_purged")))
                    .equals(later)) {
                return null;
            }
            BinlogDump log = new BinlogDump(
                    primary,
                    GtidSet.parse(primary.string("SELECT @@GLOBAL.gtid_executed"))
                            .minus(later));
            OwnSchemas shard = new OwnSchemas(Set.of(schema));
            String prefix = new String(database.prefix().getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
            List<StatementEvent> statements = new ArrayList<>();
            long bytes = 0;
            for (LogEvent event = log.next(); event != null; event = log.next()) {
                if (event.kind() != LogEvent.Kind.STATEMENT) {
                    continue;
                }
                StatementEvent statement = new StatementEvent(event);
                LoggedText text = new LoggedText(statement);
                if (text.isDdl() && text.changes(shard)) {
                    bytes += event.bytes().length;
                    if (bytes > MOST_BYTES
                            || !shard.has(statement.defaultSchema())
                            || statement.text().contains("~")
                            || statement.text().toLowerCase(Locale.ROOT).contains(prefix.toLowerCase(Locale.ROOT))) {
                        return null;
                    }
                    statements.add(statement);
                }
            }
            return statements;
        }
    }
}

package io.shardrouter.workflow.backup;

import io.shardrouter.catalog.PreparedBranches;
import io.shardrouter.config.Server;
import io.shardrouter.copy.binlog.BinlogDump;
import io.shardrouter.copy.binlog.LogEvent;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.topology.GtidSet;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/** Looks in a server's binlog for what a snapshot does not hide, and throws {@link Disturbed}. */
record LogCheck(Crew crew, Server server, OwnSchemas own, GtidSet start, GtidSet snapshot) {
    interface Judge {
        void of(GtidSet transaction, LoggedText ddl) throws Disturbed;
    }

    /** The judge sees all DDL since the snapshot. */
    void run(Judge judge) throws SQLException, IOException {
        try (Channel channel = crew.connect(server)) {
            BinlogDump log = new BinlogDump(channel, start);
            Set<String> prepared = new HashSet<>();
            GtidSet transaction = GtidSet.EMPTY;
            String branch = "";
            for (LogEvent event = log.next(); event != null; event = log.next()) {
                if (event.kind() == LogEvent.Kind.GTID) {
                    transaction = event.gtid();
                } else if (event.kind() == LogEvent.Kind.XA_PREPARE && !event.isOnePhase()) {
                    prepared.add(branch);
                } else if (event.kind() == LogEvent.Kind.STATEMENT) {
                    LoggedText text = new LoggedText(new StatementEvent(event));
                    branch = Objects.requireNonNullElse(text.xid("START"), branch);
                    prepared.remove(text.xid("ROLLBACK"));
                    String committed = text.xid("COMMIT");
                    boolean early = committed != null
                            && !prepared.remove(committed)
                            && committed.endsWith("," + PreparedBranches.FORMAT);
                    boolean later = !snapshot.containsAll(transaction);
                    if (later && early) {
                        throw new Disturbed("a transaction committed that was prepared before the copy began");
                    } else if (later && text.isDdl() && text.changes(own)) {
                        judge.of(transaction, text);
                    }
                }
            }
        }
    }
}

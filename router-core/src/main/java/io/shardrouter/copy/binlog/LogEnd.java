package io.shardrouter.copy.binlog;

import io.shardrouter.copy.wire.Channel;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.topology.GtidSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Where a server's binlog ended a moment ago. A reader that names only transactions makes MySQL scan its newest file, which
 * can take seconds.
 *
 * @param file empty if the transactions alone must say where to begin
 * @param transactions all that lie before the offset, and perhaps more
 */
record LogEnd(String file, long offset, GtidSet transactions) {
    private static final long START_OF_FILE = 4;

    static LogEnd after(GtidSet transactions) {
        return new LogEnd("", START_OF_FILE, transactions);
    }

    static LogEnd of(Channel server) throws SQLException {
        boolean hasNewWords = SqlMode.versionNumber(server.string("SELECT VERSION()")) >= 80200;
        List<String> status = new ArrayList<>();
        server.query(
                hasNewWords ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS",
                row -> status.addAll(List.of(row.text(0), row.text(1))));
        // A transaction is logged before it counts as executed. Until then a thread owns it.
        String committing = server.string("SELECT @@GLOBAL.gtid_owned").replaceAll("#\\d+", "");
        boolean committed = server.string(
                        "SELECT WAIT_FOR_EXECUTED_GTID_SET(%s, 0.1)".formatted(Quote.text(committing)))
                .equals("0");
        GtidSet executed = GtidSet.parse(server.string("SELECT @@GLOBAL.gtid_executed"));
        return committed && !status.isEmpty()
                ? new LogEnd(status.get(0), Long.parseLong(status.get(1)), executed)
                : after(executed);
    }
}

package io.shardrouter.replication;

import io.shardrouter.catalog.Sql;
import io.shardrouter.sql.Quote;
import io.shardrouter.topology.GtidSet;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * A replica's connection to its source.
 *
 * @param sourceUuid empty until it has connected
 * @param received whole transactions that it has put in its relay logs, applied or not
 * @param receiving whether that thread runs, though it may be trying to connect
 */
public record Channel(
        String name,
        String host,
        int port,
        String sourceUuid,
        boolean hasLogin,
        boolean byGtid,
        GtidSet received,
        boolean receiving,
        boolean applying,
        int delaySeconds,
        String receiveError,
        String applyError) {

    /** Without those of Group Replication. */
    static List<Channel> on(Connection server) throws SQLException {
        List<Channel> all = Sql.list(
                server,
                "SHOW REPLICA STATUS",
                row -> new Channel(
                        row.getString("Channel_Name"),
                        row.getString("Source_Host"),
                        row.getInt("Source_Port"),
                        row.getString("Source_UUID"),
                        !row.getString("Source_User").isEmpty(),
                        row.getBoolean("Auto_Position"),
                        GtidSet.parse(row.getString("Retrieved_Gtid_Set")),
                        !row.getString("Replica_IO_Running").equals("No"),
                        !row.getString("Replica_SQL_Running").equals("No"),
                        row.getInt("SQL_Delay"),
                        row.getString("Last_IO_Error"),
                        row.getString("Last_SQL_Error")));
        all.removeIf(channel -> channel.name.startsWith("group_replication_"));
        return all;
    }

    public boolean leadsTo(ServerState source) {
        return sourceUuid.equals(source.uuid())
                || (host.equalsIgnoreCase(source.server().host())
                        && port == source.server().port());
    }

    /** For the end of a statement. */
    String clause() {
        return " FOR CHANNEL " + Quote.text(name, false);
    }
}

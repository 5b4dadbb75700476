package io.shardrouter.workflow.backup;

import io.shardrouter.config.Server;
import io.shardrouter.copy.binlog.LogEvent;
import io.shardrouter.copy.binlog.StatementEvent;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.RequestBuffer;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.sql.Quote;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import java.util.Base64;

/** Runs logged changes on a server: rows in {@code BINLOG} statements, many transactions to one commit, and DDL as it was sent. */
final class LogApplier {
    private static final int STATEMENT_BYTES = 256 << 10;
    private static final int TRANSACTION_BYTES = 4 << 20;

    private final Channel rows;
    private final Channel ddl;
    private final OwnSchemas own;
    private final DeferredEvents events;
    private final long serverId;
    private final ByteArrayOutputStream batch = new ByteArrayOutputStream();
    private long uncommitted;

    LogApplier(Crew crew, Server target, OwnSchemas own, DeferredEvents events) throws SQLException {
        this.rows = crew.connect(target);
        this.ddl = crew.connect(target);
        this.own = own;
        this.events = events;
        this.serverId = Long.parseLong(rows.string("SET autocommit = 0; SELECT @@server_id"));
    }

    /** Before any rows. It changes nothing, but needs the privilege that they do. */
    void format(LogEvent event) throws SQLException {
        commit();
        event.comeFrom(serverId);
        batch.writeBytes(event.bytes());
        send();
        // MySQL would now wait for a logged transaction's own GTID.
        rows.execute("SET gtid_next = 'AUTOMATIC'");
    }

    void rows(LogEvent tableMap, LogEvent event) throws SQLException {
        if (batch.size() + event.bytes().length > STATEMENT_BYTES) {
            send();
        }
        tableMap.comeFrom(serverId);
        event.comeFrom(serverId);
        event.endStatement();
        batch.writeBytes(tableMap.bytes());
        batch.writeBytes(event.bytes());
    }

    /** Part of the running transaction. */
    void execute(byte[] sql) throws SQLException {
        send();
        rows.submit(new RequestBuffer().add(sql, 0, sql.length));
    }

    void betweenTransactions() throws SQLException {
        if (uncommitted > TRANSACTION_BYTES) {
            commit();
        }
    }

    void commit() throws SQLException {
        send();
        rows.execute("COMMIT");
        uncommitted = 0;
    }

    private void send() throws SQLException {
        if (batch.size() > 0) {
            byte[] encoded = Base64.getEncoder().encode(batch.toByteArray());
            uncommitted += batch.size();
            batch.reset();
            rows.submit(new RequestBuffer()
                    .add("BINLOG '")
                    .add(encoded, 0, encoded.length)
                    .add('\''));
        }
    }

    void ddl(StatementEvent statement, LoggedText text) throws SQLException {
        LoggedText.OfEvent event = text.event();
        if (event != null) {
            events.add(event, () -> run(statement, text));
            return;
        }
        commit();
        run(statement, text);
        String dropped = text.droppedSchema();
        if (dropped != null) {
            events.schemaDropped(dropped);
        }
    }

    private void run(StatementEvent statement, LoggedText text) throws SQLException {
        ddl.execute("SET character_set_client = utf8mb4");
        if (own.has(statement.defaultSchema())) {
            try {
                ddl.execute("USE " + Quote.name(statement.defaultSchema()));
            } catch (SQLException e) {
                // A statement that makes a schema is logged under its name.
                if (!ErrorCode.UNKNOWN_SCHEMA.is(e)) {
                    throw e;
                }
            }
        }
        ddl.execute(statement.settings());
        byte[] sql = text.toRun();
        ddl.submit(new RequestBuffer().add(sql, 0, sql.length));
        ddl.await();
    }
}

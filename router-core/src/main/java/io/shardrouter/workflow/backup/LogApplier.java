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
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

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
    private boolean hasTransactionalRows;

    /** The tables that cannot be rolled back, unless DDL has run since they were listed. */
    private @Nullable Set<LogEvent.TableName> untransactional;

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
        boolean transactional =
                untransactional().isEmpty() || !untransactional().contains(tableMap.table());
        if (!transactional && hasTransactionalRows) {
            // MySQL would refuse them. They were logged as a transaction of their own.
            commit();
        }
        hasTransactionalRows |= transactional;
        if (batch.size() + event.bytes().length > STATEMENT_BYTES) {
            send();
        }
        tableMap.comeFrom(serverId);
        event.comeFrom(serverId);
        event.endStatement();
        batch.writeBytes(tableMap.bytes());
        batch.writeBytes(event.bytes());
    }

    private Set<LogEvent.TableName> untransactional() throws SQLException {
        if (untransactional == null) {
            Set<LogEvent.TableName> tables = new HashSet<>();
            ddl.query(
                    "SELECT table_schema, table_name FROM information_schema.tables WHERE engine <> 'InnoDB'", row -> {
                        if (own.has(row.text(0))) {
                            tables.add(new LogEvent.TableName(row.text(0), row.text(1)));
                        }
                    });
            untransactional = tables;
        }
        return untransactional;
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
        hasTransactionalRows = false;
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
            events.add(event, () -> runIn(statement.defaultSchema(), statement, text));
            return;
        }
        commit();
        runIn(statement.defaultSchema(), statement, text);
        untransactional = null;
        String dropped = text.droppedSchema();
        if (dropped != null) {
            events.schemaDropped(dropped);
        }
    }

    /** With this default schema. */
    void runIn(String schema, StatementEvent statement, LoggedText text) throws SQLException {
        ddl.execute("SET character_set_client = utf8mb4");
        if (own.has(schema)) {
            try {
                ddl.execute("USE " + Quote.name(schema));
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

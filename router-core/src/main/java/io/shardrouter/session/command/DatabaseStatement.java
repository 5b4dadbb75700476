package io.shardrouter.session.command;

import io.shardrouter.catalog.Sql;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Warning;
import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.session.DatabaseAccess;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.sql.DatabaseDdl;
import io.shardrouter.sql.Refusal;
import java.sql.Connection;
import java.sql.SQLException;

/** {@code CREATE}, {@code ALTER} and {@code DROP DATABASE}, for a user who may create databases. Blocks. */
final class DatabaseStatement {
    private final Execution execution;
    private final SessionState session;
    private final DatabaseAccess databases;

    DatabaseStatement(Execution execution, DatabaseAccess databases) {
        this.execution = execution;
        this.session = execution.session;
        this.databases = databases;
    }

    Reply run() throws SQLException {
        DatabaseDdl ddl = parse();
        if (session.isReadOnly()) {
            throw session.readOnlyError();
        }
        if (session.tableLocks.isActive()) {
            throw ErrorCode.LOCK_OR_ACTIVE_TRANSACTION.error(
                    "Can't execute the given command because you have active locked tables or an active transaction");
        }
        session.holdings.commitFirst();
        String name = ddl.name() != null ? ddl.name() : databases.selected();
        if (ddl.name() == null && name.isEmpty()) {
            throw ErrorCode.NO_DATABASE.error("No database selected");
        }
        long affected = switch (ddl.verb()) {
            case CREATE -> create(ddl, name);
            case ALTER -> alter(ddl, name);
            case DROP -> drop(ddl, name);
        };
        return new Reply.Done(execution.succeeded(new Outcome(affected, 0, 0, "", null), -1));
    }

    private DatabaseDdl parse() throws SQLException {
        try {
            return DatabaseDdl.parse(execution.tokens);
        } catch (Refusal refusal) {
            throw execution.describer().errorOrRefusal(execution.tokens, refusal);
        }
    }

    private long create(DatabaseDdl ddl, String name) throws SQLException {
        try {
            if (databases.isConfigured(name) || !databases.create(name, ddl.optionsSql())) {
                noteOrFail(
                        ddl, ErrorCode.DATABASE_EXISTS, "Can't create database '%s'; database exists".formatted(name));
            }
            return 1;
        } catch (SQLException e) {
            // A client that allows for it to exist would go on to use it.
            throw ddl.conditional() && ErrorCode.DATABASE_EXISTS.is(e)
                    ? ErrorCode.SCHEMA_ACCESS_DENIED.error(String.valueOf(e.getMessage()))
                    : e;
        }
    }

    private long drop(DatabaseDdl ddl, String name) throws SQLException {
        if (databases.isConfigured(name)) {
            throw ErrorCode.SCHEMA_ACCESS_DENIED.error(
                    "Access denied to database '%s': it is the router's own. Only those that clients have created can be dropped."
                            .formatted(name));
        }
        long tables = databases.drop(name);
        if (tables < 0) {
            noteOrFail(
                    ddl,
                    ErrorCode.NO_DATABASE_TO_DROP,
                    "Can't drop database '%s'; database doesn't exist".formatted(name));
        }
        return Math.max(0, tables);
    }

    /** Migrations often state the defaults that a database has already. */
    private long alter(DatabaseDdl ddl, String name) throws SQLException {
        ServerDefaults present = databases.defaultsOf(name);
        String collation = ddl.collation();
        if (collation == null && ddl.charset() != null) {
            try (Connection home = session.cluster
                    .topology()
                    .control(session.cluster
                            .homeSet()
                            .awaitPrimary(session.links::cancelled)
                            .server())) {
                collation = Sql.string(
                        home,
                        "SELECT default_collate_name FROM information_schema.character_sets WHERE character_set_name = ?",
                        ddl.charset());
            }
        }
        if (!present.collation().equalsIgnoreCase(collation)
                || (ddl.charset() != null && !present.charset().equalsIgnoreCase(ddl.charset()))) {
            throw Refusal.of(
                    "ALTER DATABASE cannot change a database's defaults through the router. Give them in CREATE DATABASE, or for each table.");
        }
        return 1;
    }

    private void noteOrFail(DatabaseDdl ddl, ErrorCode code, String message) throws SQLException {
        if (!ddl.conditional()) {
            throw code.error(message);
        }
        execution.warnings.add(new Warning("Note", code.number(), message));
    }
}

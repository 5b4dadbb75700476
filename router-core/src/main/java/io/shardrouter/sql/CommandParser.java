package io.shardrouter.sql;

import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Command.Unsupported;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.FileFormat;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.TableName;
import io.shardrouter.sql.ast.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the short statements: transactions, locks, calls, and those that are only recognised. */
final class CommandParser {
    private final Cursor in;
    private final QueryParser queries;
    private final int first;

    CommandParser(Cursor in, QueryParser queries) {
        this.in = in;
        this.queries = queries;
        this.first = in.index();
    }

    /** Takes the whole statement if the router never runs its kind. */
    @Nullable
    Command unsupported() {
        String verb = in.keyword();
        String object = in.tokens.keyword(first + 1);
        Unsupported.Kind kind = unsupportedByVerb(verb);
        if (kind != null) {
            return new Unsupported(first, in.takeRest(), kind, verb);
        }
        kind = unsupportedByObject(verb, object);
        return kind == null ? null : new Unsupported(first, in.takeRest(), kind, verb + ' ' + object);
    }

    private static Unsupported.@Nullable Kind unsupportedByVerb(String verb) {
        return switch (verb) {
            case "GRANT", "REVOKE" -> Unsupported.Kind.ACCOUNT;
            case "CHANGE", "STOP", "PURGE", "BINLOG" -> Unsupported.Kind.REPLICATION;
            case "FLUSH" -> Unsupported.Kind.FLUSH;
            case "XA" -> Unsupported.Kind.XA;
            case "PREPARE", "EXECUTE", "DEALLOCATE" -> Unsupported.Kind.PREPARE;
            case "HANDLER" -> Unsupported.Kind.HANDLER;
            case "SHUTDOWN", "RESTART", "RESET", "INSTALL", "UNINSTALL", "CLONE", "CACHE", "IMPORT", "REPAIR" ->
                Unsupported.Kind.ADMINISTRATION;
            case "HELP", "SIGNAL", "RESIGNAL", "GET" -> Unsupported.Kind.OTHER;
            default -> null;
        };
    }

    private Unsupported.@Nullable Kind unsupportedByObject(String verb, String object) {
        return switch (verb) {
            case "CREATE", "ALTER", "DROP", "RENAME" ->
                switch (object) {
                    case "USER", "ROLE" -> Unsupported.Kind.ACCOUNT;
                    case "DATABASE", "SCHEMA" -> Unsupported.Kind.DATABASE;
                    case "PREPARE" -> Unsupported.Kind.PREPARE;
                    case "TABLESPACE", "UNDO", "LOGFILE", "SERVER", "RESOURCE", "INSTANCE", "AGGREGATE" ->
                        Unsupported.Kind.ADMINISTRATION;
                    case "SPATIAL" -> in.at(2, "REFERENCE") ? Unsupported.Kind.ADMINISTRATION : null;
                    case "FUNCTION" -> in.at(3, "RETURNS") ? Unsupported.Kind.ADMINISTRATION : null;
                    default -> null;
                };
            case "SET" ->
                switch (object) {
                    case "PASSWORD", "ROLE", "DEFAULT" -> Unsupported.Kind.ACCOUNT;
                    case "RESOURCE" -> Unsupported.Kind.ADMINISTRATION;
                    default -> null;
                };
            case "START" ->
                object.equals("REPLICA") || object.equals("SLAVE") || object.equals("GROUP_REPLICATION")
                        ? Unsupported.Kind.REPLICATION
                        : null;
            case "LOCK", "UNLOCK", "LOAD" ->
                object.equals("INSTANCE") || object.equals("INDEX") ? Unsupported.Kind.ADMINISTRATION : null;
            default -> null;
        };
    }

    Command parse() {
        String verb = in.keyword();
        in.expectAny(
                "BEGIN",
                "START",
                "COMMIT",
                "ROLLBACK",
                "SAVEPOINT",
                "RELEASE",
                "USE",
                "DO",
                "CALL",
                "KILL",
                "LOCK",
                "UNLOCK",
                "LOAD",
                "CHECKSUM");
        return switch (verb) {
            case "BEGIN" -> {
                in.accept("WORK");
                yield new Command.Begin(first, in.previous(), null, false);
            }
            case "START" -> startTransaction();
            case "COMMIT", "ROLLBACK" -> end(verb.equals("COMMIT"));
            case "SAVEPOINT" -> savepoint(Command.Savepoint.Action.SET);
            case "RELEASE" -> {
                in.expect("SAVEPOINT");
                yield savepoint(Command.Savepoint.Action.RELEASE);
            }
            case "USE" -> new Command.Use(first, in.index(), in.name());
            case "DO" -> {
                List<Expr> expressions = queries.exprs().list();
                yield new Command.Do(first, in.previous(), expressions);
            }
            case "CALL" -> call();
            case "KILL" -> {
                boolean queryOnly = !in.accept("CONNECTION") && in.accept("QUERY");
                Expr id = queries.exprs().expr();
                yield new Command.Kill(first, in.previous(), queryOnly, id);
            }
            case "LOCK" -> {
                in.expectAny("TABLE", "TABLES");
                List<Command.TableLock> locks = in.list(this::tableLock);
                yield new Command.LockTables(first, in.previous(), locks);
            }
            case "UNLOCK" -> {
                in.expectAny("TABLE", "TABLES");
                yield new Command.UnlockTables(first, in.previous());
            }
            case "CHECKSUM" -> {
                in.expectAny("TABLE", "TABLES");
                List<TableName> tables = in.list(in::tableName);
                boolean quick = !in.accept("EXTENDED") && in.accept("QUICK");
                yield new Command.Checksum(first, in.previous(), tables, quick);
            }
            default -> loadData();
        };
    }

    private Command startTransaction() {
        in.expect("TRANSACTION");
        Boolean readOnly = null;
        boolean snapshot = false;
        for (boolean more = !in.atEnd(); more; more = in.accept(",")) {
            if (in.accept("WITH")) {
                in.expect("CONSISTENT", "SNAPSHOT");
                snapshot = true;
            } else {
                in.expect("READ");
                readOnly = readOnly == null ? in.at("ONLY") : readOnly.booleanValue();
                in.expect(readOnly ? "ONLY" : "WRITE");
            }
        }
        return new Command.Begin(first, in.previous(), readOnly, snapshot);
    }

    private Command end(boolean commit) {
        in.accept("WORK");
        if (!commit && in.accept("TO")) {
            if (in.kind(1) != TokenKind.END) {
                in.accept("SAVEPOINT");
            }
            return savepoint(Command.Savepoint.Action.ROLLBACK_TO);
        }
        Boolean chain = null;
        if (in.accept("AND")) {
            chain = !in.accept("NO");
            in.expect("CHAIN");
        }
        Boolean release = null;
        if (in.accept("NO", "RELEASE")) {
            release = false;
        } else if (!Boolean.TRUE.equals(chain) && in.accept("RELEASE")) {
            release = true;
        }
        return new Command.End(first, in.previous(), commit, chain, release);
    }

    private Command savepoint(Command.Savepoint.Action action) {
        return new Command.Savepoint(first, in.index(), action, in.name());
    }

    private Command call() {
        TableName procedure = in.tableName();
        List<Expr> arguments = List.of();
        if (in.accept("(")) {
            arguments = in.at(")") ? List.of() : queries.exprs().list();
            in.expect(")");
        }
        return new Command.Call(first, in.previous(), procedure.schema(), procedure.name(), arguments);
    }

    private Command.TableLock tableLock() {
        TableName table = in.tableName();
        Name alias = in.tableAlias();
        boolean write = !in.accept("READ");
        if (write) {
            in.accept("LOW_PRIORITY");
            in.expect("WRITE");
        } else {
            in.accept("LOCAL");
        }
        return new Command.TableLock(table.first(), in.previous(), table, alias, write);
    }

    private Command loadData() {
        in.expectAny("DATA", "XML");
        in.acceptAny("LOW_PRIORITY", "CONCURRENT");
        boolean local = in.accept("LOCAL");
        in.expect("INFILE");
        int file = in.take(TokenKind.STRING);
        in.acceptAny("REPLACE", "IGNORE");
        in.expect("INTO", "TABLE");
        TableName table = in.tableName();
        List<Name> partitions = queries.tables().partitions();
        FileFormat format = queries.fileFormat();
        int ignoredLines = -1;
        if (in.accept("IGNORE")) {
            ignoredLines = in.take(TokenKind.INTEGER);
            in.expectAny("LINES", "ROWS");
        }
        List<Integer> fields = List.of();
        if (!in.accept("(", ")") && in.accept("(")) {
            fields = in.list(() -> in.kind() == TokenKind.USER_VARIABLE
                    ? in.take()
                    : queries.exprs().operands().column().last());
            in.expect(")");
        }
        List<Write.Assignment> set = in.accept("SET") ? new WriteParser(in, queries).assignments() : List.of();
        return new Command.LoadData(
                first, in.previous(), local, file, table, partitions, format, ignoredLines, fields, set);
    }
}

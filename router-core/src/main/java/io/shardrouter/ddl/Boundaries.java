package io.shardrouter.ddl;

import io.shardrouter.catalog.Sql;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.TokenKind;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Name;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;

/** Refuses DDL that reaches outside the database, or that would let something in home depend on rows that are not there. */
final class Boundaries {
    private static final Set<String> OWN_TABLESPACES = Set.of("innodb_file_per_table", "innodb_system");
    private static final Set<String> SESSION_FUNCTIONS =
            Set.of("LAST_INSERT_ID", "ROW_COUNT", "FOUND_ROWS", "CONNECTION_ID");

    private final DdlText text;
    private final Ddl ddl;
    private final Tokens tokens;

    Boundaries(DdlText text) {
        this.text = text;
        this.ddl = text.ddl();
        this.tokens = text.tokens();
    }

    void check(Connection home) throws SQLException {
        if (ClientCharset.hasEscapes(tokens.sql())) {
            throw Refusal.of("DDL cannot hold bytes that are no characters. Write binary values as X'...'.");
        }
        Nodes.all(ddl, TableName.class).forEach(this::requireOwn);
        TableName program = ddl.name();
        if (program != null) {
            requireOwn(program);
        }
        for (Ddl.Option option : ddl.options()) {
            checkOption(option, home);
        }
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.isCall(i) && tokens.name(i).equalsIgnoreCase("LOAD_FILE")) {
                throw Refusal.of("LOAD_FILE would read the server's files. Send the contents from the client.");
            }
        }
        Query query = ddl.query();
        if (query != null) {
            checkQuery(query);
        }
        switch (ddl.kind()) {
            case CREATE_VIEW, ALTER_VIEW -> {
                if (text.isSpread(text.target())) {
                    throw Refusal.of(
                            "%s is listed under tables in the settings, so it cannot be a view. Choose another name."
                                    .formatted(text.target()));
                }
            }
            case CREATE_TRIGGER, CREATE_PROCEDURE, CREATE_FUNCTION, CREATE_EVENT, ALTER_EVENT ->
                new ProgramScan(text).check();
            case CREATE_TABLE, ALTER_TABLE -> checkTable();
            default -> {}
        }
    }

    private void requireOwn(TableName name) {
        Name schema = name.schema();
        if (schema != null && !text.schema().isDatabase(schema.text())) {
            throw otherDatabase(schema.text(), text);
        }
    }

    static Refusal otherDatabase(String name, DdlText text) {
        return Refusal.of("DDL cannot name the database %s. Keep to %s."
                .formatted(name, text.schema().database()));
    }

    private void checkOption(Ddl.Option option, Connection home) throws SQLException {
        TokenKind kind = tokens.kind(option.value());
        String value = kind == TokenKind.END ? "" : tokens.name(option.value());
        boolean allowed = switch (option.kind()) {
            case ENGINE -> !value.equalsIgnoreCase("FEDERATED");
            case TABLESPACE -> OWN_TABLESPACES.contains(value);
            case DEFINER -> tokens.is(option.value(), "CURRENT_USER") || isOwnAccount(option.value(), home);
            case DATA_DIRECTORY, INDEX_DIRECTORY, CONNECTION, UNION -> false;
        };
        if (!allowed) {
            throw Refusal.of("This %s reaches outside the database. Leave the option out."
                    .formatted(option.kind().name().replace('_', ' ')));
        }
    }

    /** A dump taken through the router names the router's own account. */
    private boolean isOwnAccount(int user, Connection home) throws SQLException {
        String host = tokens.kind(user + 1) == TokenKind.USER_VARIABLE ? tokens.name(user + 1) : "%";
        return (tokens.name(user) + "@" + host).equals(Sql.string(home, "SELECT CURRENT_USER()"));
    }

    /** Of a view. A new table's query is the session's to run. */
    private void checkQuery(Query query) {
        for (int i = query.first(); i <= query.last(); i++) {
            if (tokens.isCall(i) && tokens.is(i - 1, ".") && !text.schema().isDatabase(tokens.name(i - 2))) {
                throw otherDatabase(tokens.name(i - 2), text);
            }

            String function = tokens.isCall(i) ? tokens.name(i).toUpperCase(Locale.ROOT) : "";
            if (SESSION_FUNCTIONS.contains(function)) {
                throw Refusal.of("%s() would not see this session here. Put its value into the statement."
                        .formatted(tokens.name(i)));
            }
        }
    }

    private void checkTable() {
        if (!text.tables(Ddl.Role.EXCHANGE).isEmpty()
                && text.allTables().stream().anyMatch(text::isSpread)) {
            throw Refusal.of("EXCHANGE PARTITION works on tables in home only. Use INSERT ... SELECT and DELETE.");
        }
        for (Ddl.Action action : ddl.actions()) {
            if (tokens.is(action.first(), "IMPORT") || tokens.is(action.first(), "DISCARD")) {
                throw Refusal.of(
                        "IMPORT and DISCARD TABLESPACE work on the server's files. Load the rows with INSERT.");
            }
        }
    }
}

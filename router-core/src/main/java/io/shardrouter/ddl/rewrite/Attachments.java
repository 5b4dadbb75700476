package io.shardrouter.ddl.rewrite;

import io.shardrouter.catalog.ProgramReader;
import io.shardrouter.catalog.Sql;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.schema.ForeignKey;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.SqlMode;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What would follow the old table when it is renamed, and so must be made anew for its successor: the foreign keys from
 * and to it, and home's triggers in the order in which they fire.
 */
public record Attachments(List<ForeignKey> keys, List<Program> triggers) {
    private static final String KEYS = "attached foreign keys";
    private static final String TRIGGERS = "attached triggers";

    /** As they are to be afterwards. The foreign keys that rows have yet to be checked against are left out. */
    public static Attachments read(Connection home, Schema schema, Rewrite rewrite) throws SQLException {
        String table = rewrite.before().name();
        List<ForeignKey> keys = new ArrayList<>(rewrite.after().keys());
        // Kept rows have obeyed theirs once, and writers must not stop keeping them.
        keys.removeIf(key -> !rewrite.has(Rewrite.Trait.RESTORES)
                && rewrite.checks().foreignKeys().contains(key.name()));
        new TableReader(home, schema.database())
                .foreignKeys(table).stream()
                        .filter(key -> !key.table().equals(table))
                        .map(rewrite::following)
                        .forEach(keys::add);
        return new Attachments(
                keys,
                !rewrite.before().exists()
                        ? rewrite.kept().triggers()
                        : new ProgramReader(home, schema.database())
                                .triggersOn(table).stream()
                                        .map(trigger -> on(rewrite.after().name(), trigger))
                                        .toList());
    }

    /** The trigger for a table of this name, in whichever schema is the connection's. */
    private static Program on(String table, Program trigger) {
        Tokens tokens = Lexer.lex(trigger.create(), SqlMode.of(trigger.sqlMode(), Integer.MAX_VALUE));
        Ddl ddl = (Ddl) Parser.parse(tokens);
        String create = tokens.splicer()
                .replace(Objects.requireNonNull(ddl.name()), Quote.name(trigger.name()))
                .replace(ddl.tables().get(0).table(), Quote.name(table))
                .render();
        return new Program(trigger.kind(), trigger.name(), create, trigger.sqlMode(), trigger.collation(), table);
    }

    /** Makes those that the schema lacks. It changes the connection's schema and settings. */
    public void createTriggers(Connection home, String schema) throws SQLException {
        for (Program trigger : triggers) {
            String present = "SELECT 1 FROM information_schema.triggers WHERE trigger_schema = ? AND trigger_name = ?";
            if (Sql.string(home, present, schema, trigger.name()) == null) {
                Sql.execute(home, "USE " + Quote.name(schema));
                Sql.update(home, "SET sql_mode = ?, collation_connection = ?", trigger.sqlMode(), trigger.collation());
                try {
                    Sql.execute(home, trigger.create());
                } finally {
                    Sql.execute(home, "SET sql_mode = '', collation_connection = utf8mb4_0900_ai_ci");
                }
            }
        }
    }

    /** MySQL moves no table with triggers to another schema. */
    public static void dropTriggers(Connection primary, String schema, String table) throws SQLException {
        String sql =
                "SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?";
        for (String trigger : Sql.strings(primary, sql, schema, table)) {
            Sql.execute(primary, "DROP TRIGGER " + Quote.name(schema, trigger));
        }
    }

    public Map<String, String> stored() {
        return Map.of(KEYS, StoredLists.ofKeys(keys), TRIGGERS, StoredLists.ofTriggers(triggers));
    }

    public static Attachments of(Map<String, String> values) {
        return new Attachments(
                StoredLists.keys(Objects.requireNonNull(values.get(KEYS))),
                StoredLists.triggers(Objects.requireNonNull(values.get(TRIGGERS))));
    }
}

package io.shardrouter.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change of the schema, or table maintenance. Only what routing needs is parsed: MySQL checks the rest.
 *
 * @param name the trigger, routine or event; null for all other kinds
 * @param tables every table and view that is named outside {@code query} and {@code body}, in the order of the text
 * @param query of CREATE TABLE … SELECT, or of a view
 * @param actions of ALTER TABLE
 * @param body of a trigger, routine or event; {@link io.shardrouter.sql.ProgramBody} parses it
 */
public record Ddl(
        int first,
        int last,
        Kind kind,
        boolean temporary,
        @Nullable TableName name,
        List<TableUse> tables,
        @Nullable Query query,
        List<Action> actions,
        List<Option> options,
        @Nullable Body body)
        implements Statement {

    @Override
    public List<Node> children() {
        return Nodes.of(tables, query);
    }

    public enum Kind {
        CREATE_TABLE,
        ALTER_TABLE,
        DROP_TABLE,
        RENAME_TABLE,
        TRUNCATE_TABLE,
        CREATE_INDEX,
        DROP_INDEX,
        ANALYZE_TABLE,
        OPTIMIZE_TABLE,
        CHECK_TABLE,
        CREATE_VIEW,
        ALTER_VIEW,
        DROP_VIEW,
        CREATE_TRIGGER,
        DROP_TRIGGER,
        CREATE_PROCEDURE,
        ALTER_PROCEDURE,
        DROP_PROCEDURE,
        CREATE_FUNCTION,
        ALTER_FUNCTION,
        DROP_FUNCTION,
        CREATE_EVENT,
        ALTER_EVENT,
        DROP_EVENT
    }

    /** Why a table is named. In RENAME TABLE, each TARGET is followed by its RENAME_TO. */
    public enum Role {
        TARGET,
        REFERENCES,
        LIKE,
        RENAME_TO,
        EXCHANGE
    }

    public record TableUse(int first, int last, Role role, TableName table) implements Node {
        @Override
        public List<Node> children() {
            return Nodes.of(table);
        }
    }

    /** What lies between two commas. {@code words} are its first unquoted words, at most four, in upper case. */
    public record Action(int first, int last, List<String> words) implements Node {}

    /** An option that may reach outside the database. Its value starts at the token {@code value}. */
    public record Option(int first, int last, OptionKind kind, int value) implements Node {}

    public enum OptionKind {
        DATA_DIRECTORY,
        INDEX_DIRECTORY,
        ENGINE,
        TABLESPACE,
        DEFINER,
        CONNECTION,
        UNION
    }

    public record Body(int first, int last) implements Node {}
}

package io.shardrouter.sql;

import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Ddl.Kind;
import io.shardrouter.sql.ast.Ddl.OptionKind;
import io.shardrouter.sql.ast.Ddl.Role;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Parses DDL as far as routing needs it. Definitions and options are scanned rather than parsed: they can name another
 * table only after one of a few reserved words, which the scan cannot miss.
 */
final class DdlParser {
    private static final int ACTION_WORDS = 4;

    /** What follows these is about columns and indexes, which may bear the name of an option. */
    private static final Set<String> ACTIONS_WITH_NAMES = Keywords.words("ADD ALTER CHANGE DROP MODIFY ORDER RENAME");

    private final Cursor in;
    private final QueryParser queries;
    private final int first;
    private final List<Ddl.TableUse> tables = new ArrayList<>();
    private final List<Ddl.Action> actions = new ArrayList<>();
    private final List<Ddl.Option> options = new ArrayList<>();
    private boolean temporary;
    private @Nullable TableName name;
    private @Nullable Query query;

    DdlParser(Cursor in, QueryParser queries) {
        this.in = in;
        this.queries = queries;
        this.first = in.index();
    }

    Ddl parse() {
        String verb = in.keyword();
        in.take();
        return switch (verb) {
            case "CREATE" -> create();
            case "ALTER" -> in.accept("TABLE") ? alterTable() : viewOrProgram(Kind.ALTER_VIEW);
            case "DROP" -> drop();
            case "RENAME" -> rename();
            case "TRUNCATE" -> {
                in.accept("TABLE");
                table(Role.TARGET);
                yield done(Kind.TRUNCATE_TABLE);
            }
            default -> maintenance(Kind.valueOf(verb + "_TABLE"));
        };
    }

    private Ddl create() {
        temporary = in.accept("TEMPORARY");
        if (temporary || in.at("TABLE")) {
            return createTable();
        }
        if (in.acceptAny("UNIQUE", "FULLTEXT", "SPATIAL") || in.at("INDEX")) {
            return index(Kind.CREATE_INDEX);
        }
        in.accept("OR", "REPLACE");
        return viewOrProgram(Kind.CREATE_VIEW);
    }

    private Ddl createTable() {
        in.expect("TABLE");
        ifNotExists();
        table(Role.TARGET);
        boolean parenthesized = in.accept("(", "LIKE");
        if (parenthesized || in.accept("LIKE")) {
            table(Role.LIKE);
            if (parenthesized) {
                in.expect(")");
            }
            return done(Kind.CREATE_TABLE);
        }
        if (in.at("(") && !in.atParenthesizedQuery()) {
            scan(false);
        }
        while (!in.atEnd() && query == null) {
            if (in.accept("AS") || in.atQuery(0) || in.atParenthesizedQuery()) {
                query = queries.query();
            } else {
                scan(true);
            }
        }
        return done(Kind.CREATE_TABLE);
    }

    private Ddl alterTable() {
        table(Role.TARGET);
        while (!in.atEnd()) {
            action();
            if (!in.atEnd()) {
                in.expect(",");
            }
        }
        return done(Kind.ALTER_TABLE);
    }

    private void action() {
        int start = in.index();
        List<String> words = new ArrayList<>();
        while (words.size() < ACTION_WORDS && in.kind(words.size()) == TokenKind.WORD) {
            words.add(in.tokens.keyword(start + words.size()));
        }
        boolean withOptions = !ACTIONS_WITH_NAMES.contains(in.keyword());
        boolean ownsCommas = in.at("ORDER");
        do {
            if (in.at("PARTITION")) {
                withOptions = true;
                ownsCommas = true;
            }
            if (in.accept("RENAME")) {
                if (!in.acceptAny("COLUMN", "INDEX", "KEY")) {
                    in.acceptAny("TO", "AS", "=");
                    table(Role.RENAME_TO);
                }
            } else if (in.accept("WITH", "TABLE")) {
                table(Role.EXCHANGE);
            } else if (in.accept("DISCARD", "TABLESPACE") || in.accept("IMPORT", "TABLESPACE")) {
                options.add(new Ddl.Option(in.previous(), in.previous(), OptionKind.TABLESPACE, in.previous()));
            } else {
                scan(withOptions);
            }
        } while (!in.atEnd() && (ownsCommas || !in.at(",")));
        actions.add(new Ddl.Action(start, in.previous(), List.copyOf(words)));
    }

    /** Takes one token, one option, or all that is between a pair of parentheses. */
    private void scan(boolean withOptions) {
        int open = 0;
        do {
            if (in.accept("REFERENCES")) {
                table(Role.REFERENCES);
            } else if (in.at("SELECT")
                    || in.at("TABLE")
                    || in.at(";")
                    || in.at("START", "TRANSACTION")
                    || (open == 0 && in.at(")"))) {
                throw in.unexpected();
            } else if (!withOptions || !option()) {
                open += in.at("(") ? 1 : in.at(")") ? -1 : 0;
                in.take();
            }
        } while (open > 0);
    }

    private boolean option() {
        int start = in.index();
        OptionKind kind = switch (in.keyword()) {
            case "DATA" -> in.at(1, "DIRECTORY") ? OptionKind.DATA_DIRECTORY : null;
            case "INDEX" -> in.at(1, "DIRECTORY") ? OptionKind.INDEX_DIRECTORY : null;
            case "ENGINE", "TABLESPACE", "CONNECTION", "UNION" -> OptionKind.valueOf(in.keyword());
            default -> null;
        };
        if (kind == null || in.tokens.is(start - 1, "PARTITION") || in.tokens.is(start - 1, "SUBPARTITION")) {
            return false;
        }
        in.take();
        if (kind == OptionKind.DATA_DIRECTORY || kind == OptionKind.INDEX_DIRECTORY) {
            in.take();
        }
        in.accept("=");
        int value = in.index();
        if (kind == OptionKind.UNION) {
            in.expect("(");
            if (!in.at(")")) {
                tables(Role.REFERENCES);
            }
            in.expect(")");
        } else if (in.atName() || in.kind() == TokenKind.STRING) {
            in.take();
        } else {
            // A column of that name, in a partitioning expression.
            return true;
        }
        options.add(new Ddl.Option(start, in.previous(), kind, value));
        return true;
    }

    private Ddl index(Kind kind) {
        in.expect("INDEX");
        in.name();
        if (in.acceptAny("USING", "TYPE")) {
            in.take();
        }
        in.expect("ON");
        table(Role.TARGET);
        return scanRest(kind);
    }

    private Ddl viewOrProgram(Kind viewKind) {
        if (in.accept("ALGORITHM", "=")) {
            in.expectAny("UNDEFINED", "MERGE", "TEMPTABLE");
        }
        options.addAll(ProgramHeader.definer(in));
        if (in.accept("SQL", "SECURITY")) {
            in.expectAny("DEFINER", "INVOKER");
        }
        if (!in.accept("VIEW")) {
            return program();
        }
        ifNotExists();
        table(Role.TARGET);
        in.optionalNames();
        in.expect("AS");
        query = queries.query();
        if (in.accept("WITH")) {
            in.acceptAny("CASCADED", "LOCAL");
            in.expect("CHECK", "OPTION");
        }
        return done(viewKind);
    }

    private Ddl program() {
        Ddl program = ProgramHeader.parse(in, first, List.copyOf(options));
        Ddl.Body body = program.body();
        int end = body == null ? in.index() : Splitter.endOfBody(in.tokens, body.first());
        if (end < in.tokens.count()) {
            throw new Cursor(in.tokens, end).unexpected();
        }
        return program;
    }

    private Ddl drop() {
        if (in.at("INDEX")) {
            return index(Kind.DROP_INDEX);
        }
        temporary = in.accept("TEMPORARY");
        String object = in.at("TABLES") ? "TABLE" : in.keyword();
        if (temporary && !object.equals("TABLE")) {
            throw in.unexpected();
        }
        in.expectAny("TABLE", "TABLES", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT");
        in.accept("IF", "EXISTS");
        if (object.equals("TABLE") || object.equals("VIEW")) {
            tables(Role.TARGET);
            in.acceptAny("RESTRICT", "CASCADE");
        } else {
            name = in.tableName();
        }
        return done(Kind.valueOf("DROP_" + object));
    }

    private Ddl rename() {
        in.expectAny("TABLE", "TABLES");
        do {
            table(Role.TARGET);
            in.expect("TO");
            table(Role.RENAME_TO);
        } while (in.accept(","));
        return done(Kind.RENAME_TABLE);
    }

    private Ddl maintenance(Kind kind) {
        in.acceptAny("NO_WRITE_TO_BINLOG", "LOCAL");
        in.expectAny("TABLE", "TABLES");
        tables(Role.TARGET);
        return scanRest(kind);
    }

    private Ddl scanRest(Kind kind) {
        while (!in.atEnd()) {
            scan(false);
        }
        return done(kind);
    }

    private void ifNotExists() {
        if (in.accept("IF")) {
            in.expect("NOT", "EXISTS");
        }
    }

    private void tables(Role role) {
        do {
            table(role);
        } while (in.accept(","));
    }

    private void table(Role role) {
        TableName table = in.tableName();
        tables.add(new Ddl.TableUse(table.first(), table.last(), role, table));
    }

    private Ddl done(Kind kind) {
        return new Ddl(
                first,
                in.previous(),
                kind,
                temporary,
                name,
                List.copyOf(tables),
                query,
                List.copyOf(actions),
                List.copyOf(options),
                null);
    }
}

package io.shardrouter.sql;

import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.TableName;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses CREATE and ALTER of a trigger, routine or event, up to its body. */
final class ProgramHeader {
    private final Cursor in;
    private final List<Ddl.TableUse> tables = new ArrayList<>();

    private ProgramHeader(Cursor in) {
        this.in = in;
    }

    /** The first token of the body of the program that is defined from {@code first} on, or -1 if it has none. */
    static int bodyStart(Tokens tokens, int first) {
        Cursor in = new Cursor(tokens, first + 1);
        Ddl.Body body = parse(in, first, definer(in)).body();
        return body == null ? -1 : body.first();
    }

    /** The DEFINER clause, if there is one. */
    static List<Ddl.Option> definer(Cursor in) {
        int first = in.index();
        if (!in.accept("DEFINER", "=")) {
            return List.of();
        }
        if (in.accept("CURRENT_USER")) {
            in.accept("(", ")");
        } else {
            in.nameOrString();
            if (in.kind() == TokenKind.USER_VARIABLE) {
                in.take();
            }
        }
        return List.of(new Ddl.Option(first, in.previous(), Ddl.OptionKind.DEFINER, first + 2));
    }

    /** Starts at the word that says what is defined, and takes all tokens. */
    static Ddl parse(Cursor in, int first, List<Ddl.Option> options) {
        return new ProgramHeader(in).program(first, options);
    }

    private Ddl program(int first, List<Ddl.Option> options) {
        boolean create = in.tokens.is(first, "CREATE");
        Ddl.Kind kind = switch (in.keyword()) {
            case "PROCEDURE" -> create ? Ddl.Kind.CREATE_PROCEDURE : Ddl.Kind.ALTER_PROCEDURE;
            case "FUNCTION" -> create ? Ddl.Kind.CREATE_FUNCTION : Ddl.Kind.ALTER_FUNCTION;
            case "EVENT" -> create ? Ddl.Kind.CREATE_EVENT : Ddl.Kind.ALTER_EVENT;
            case "TRIGGER" -> Ddl.Kind.CREATE_TRIGGER;
            default -> throw in.unexpected();
        };
        if (!create && kind == Ddl.Kind.CREATE_TRIGGER) {
            throw in.unexpected();
        }
        in.take();
        if (create && in.accept("IF", "NOT")) {
            in.expect("EXISTS");
        }
        TableName name = in.tableName();
        Ddl.Body body = switch (kind) {
            case CREATE_TRIGGER -> trigger();
            case CREATE_EVENT, ALTER_EVENT -> event();
            default -> routine(create);
        };
        return new Ddl(first, in.previous(), kind, false, name, List.copyOf(tables), null, List.of(), options, body);
    }

    private Ddl.Body trigger() {
        in.expectAny("BEFORE", "AFTER");
        in.expectAny("INSERT", "UPDATE", "DELETE");
        in.expect("ON");
        table(Ddl.Role.TARGET);
        in.expect("FOR", "EACH", "ROW");
        if (in.acceptAny("FOLLOWS", "PRECEDES")) {
            in.nameOrString();
        }
        return body();
    }

    private Ddl.@Nullable Body event() {
        while (!in.atEnd() && !in.at(";")) {
            if (in.accept("DO")) {
                return body();
            }
            if (in.accept("RENAME", "TO")) {
                table(Ddl.Role.RENAME_TO);
            } else if (in.at("SELECT") || in.at("TABLE") || in.at(".")) {
                // A schedule is evaluated at once, and nothing here would check what it reads.
                throw in.unexpected();
            } else {
                in.take();
            }
        }
        return null;
    }

    private Ddl.@Nullable Body routine(boolean create) {
        if (create) {
            in.skipParentheses();
            if (in.accept("RETURNS")) {
                DataTypes.skip(in);
            }
        }
        while (!in.at(1, ":")) {
            if (in.accept("COMMENT")) {
                in.take(TokenKind.STRING);
            } else if (in.accept("LANGUAGE") || in.accept("SQL", "SECURITY")) {
                in.take();
            } else if (in.accept("READS", "SQL") || in.accept("MODIFIES", "SQL")) {
                in.expect("DATA");
            } else if (!(in.accept("NOT", "DETERMINISTIC")
                    || in.accept("DETERMINISTIC")
                    || in.accept("CONTAINS", "SQL")
                    || in.accept("NO", "SQL"))) {
                break;
            }
        }
        return create ? body() : null;
    }

    private void table(Ddl.Role role) {
        TableName table = in.tableName();
        tables.add(new Ddl.TableUse(table.first(), table.last(), role, table));
    }

    private Ddl.Body body() {
        return new Ddl.Body(in.take(), in.takeRest());
    }
}

package io.shardrouter.ddl;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.schema.Program;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parser;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.ProgramText;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Expr;
import io.shardrouter.sql.ast.Node;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.TableName;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Set;

/**
 * Keeps a trigger, routine or event within the database where its statements cannot be analyzed. There, whatever looks
 * like a forbidden thing counts as one.
 */
final class ProgramScan {
    // No table's name stands after one of these words, or beside one of these symbols.
    private static final Set<String> BEFORE_A_VALUE = Set.of("SELECT", "WHERE", "AND", "OR", "BY", "HAVING", "WHEN");
    private static final Set<String> OPERATORS = Set.of("=", ":=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "/");

    private final DdlText text;
    private final Tokens tokens;
    private final Schema schema;
    /** The qualifiers that the parser has found to be a table's or an alias, and so no schema. */
    private final BitSet ofColumns = new BitSet();

    ProgramScan(DdlText text) {
        this.text = text;
        this.tokens = text.tokens();
        this.schema = text.schema();
    }

    void check() throws SQLException {
        TableName own = text.ddl().name();
        Ddl.Body body = text.ddl().body();
        BitSet unknown = unknownTokens();
        for (int i = own == null ? 1 : own.last() + 1; i < tokens.count(); i++) {
            if (body != null && i >= body.first() && !unknown.get(i)) {
                continue;
            }
            if (tokens.isName(i)) {
                checkName(i);
            }
            boolean inBody = body != null && i >= body.first();
            if (inBody ? ProgramText.isForbidden(tokens, i) : tokens.is(i, "SONAME") || tokens.is(i, "JAVASCRIPT")) {
                throw Refusal.of(("A trigger, routine or event cannot use %s, which the router could not check. "
                                + "Run that statement from the client; if the word is a name, put it in backquotes.")
                        .formatted(tokens.text(i)));
            }
        }
    }

    private BitSet unknownTokens() throws SQLException {
        BitSet unknown = new BitSet();
        if (text.ddl().body() != null) {
            ProgramBody body = ProgramBody.of(text.ddl(), tokens);
            for (ProgramBody.Step step : body.steps()) {
                if (NotLoaded.loading(() -> ProgramJudge.of(schema).analysis(body, step) == null)) {
                    unknown.set(step.first(), step.last() + 1);
                    findColumns(step);
                }
            }
        }
        return unknown;
    }

    private void findColumns(ProgramBody.Step step) {
        Node parsed = step.node();
        if (parsed != null) {
            findColumns(parsed, 0);
            return;
        }
        Tokens alone = Lexer.lex(tokens.splicer().render(step.first(), step.last()), tokens.mode());
        try {
            if (alone.count() == step.last() - step.first() + 1) {
                findColumns(Parser.parse(alone), step.first());
            }
        } catch (Refusal notUnderstood) {
            // Then only its neighbours can clear a qualifier.
        }
    }

    private void findColumns(Node root, int offset) {
        for (Expr.ColumnRef column : Nodes.all(root, Expr.ColumnRef.class)) {
            if (column.schema() == null) {
                ofColumns.set(offset + column.first());
            }
        }
    }

    /** Which schemas exist now does not count, since any name may be given to one later. */
    private void checkName(int i) throws SQLException {
        boolean qualified = tokens.is(i - 1, ".") && tokens.isName(i - 2);
        boolean qualifier = !qualified && tokens.is(i + 1, ".") && !tokens.is(i - 1, "@@");
        if (qualifier && !schema.isDatabase(tokens.name(i)) && !qualifiesColumn(i)) {
            throw Boundaries.otherDatabase(tokens.name(i), text);
        }
    }

    private boolean qualifiesColumn(int i) throws SQLException {
        if (ofColumns.get(i) || tokens.is(i + 2, "*")) {
            return true;
        }
        return !tokens.is(i + 3, "(")
                && !tokens.is(i + 3, ".")
                && (BEFORE_A_VALUE.contains(tokens.keyword(i - 1))
                        || OPERATORS.stream().anyMatch(symbol -> tokens.is(i - 1, symbol) || tokens.is(i + 3, symbol))
                        || isOfTriggersRow(i));
    }

    private boolean isOfTriggersRow(int i) throws SQLException {
        Program program = Program.definedBy(text.ddl(), tokens, "");
        String name = program == null ? null : program.table();
        Table table = name == null ? null : schema.loadTable(name);
        return table != null
                && (tokens.name(i).equalsIgnoreCase("NEW") || tokens.name(i).equalsIgnoreCase("OLD"))
                && tokens.isName(i + 2)
                && table.column(tokens.name(i + 2)) != null;
    }
}

package io.shardrouter.ddl;

import io.shardrouter.analyze.ProgramJudge;
import io.shardrouter.schema.Schema;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.ProgramBody;
import io.shardrouter.sql.ProgramText;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.TableName;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Keeps a trigger, routine or event within the database where its statements cannot be analyzed. There, whatever looks
 * like a forbidden thing counts as one.
 */
final class ProgramScan {
    private final DdlText text;
    private final Tokens tokens;
    private final Schema schema;
    private final Set<String> schemas = new HashSet<>();
    /** Names that stand alone somewhere, and so may be a table or an alias. */
    private final Set<String> declared = new HashSet<>(Set.of("NEW", "OLD"));

    ProgramScan(DdlText text, List<String> schemasOnServer) {
        this.text = text;
        this.tokens = text.tokens();
        this.schema = text.schema();
        schemasOnServer.forEach(name -> schemas.add(name.toUpperCase(Locale.ROOT)));
    }

    void check() throws SQLException {
        for (int i = 0; i < tokens.count(); i++) {
            if (tokens.isName(i) && !tokens.is(i + 1, ".")) {
                declared.add(upper(i));
            }
        }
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
                }
            }
        }
        return unknown;
    }

    private void checkName(int i) {
        boolean qualified = tokens.is(i - 1, ".") && tokens.isName(i - 2);
        boolean qualifier = !qualified && tokens.is(i + 1, ".") && !tokens.is(i - 1, "@@");
        if (qualifier && !schema.isDatabase(tokens.name(i)) && mayBeSchema(upper(i))) {
            throw Boundaries.otherDatabase(tokens.name(i), text);
        }
    }

    private boolean mayBeSchema(String name) {
        return schemas.contains(name)
                || !declared.contains(name)
                || name.startsWith(schema.database().toUpperCase(Locale.ROOT) + "__");
    }

    private String upper(int i) {
        return tokens.name(i).toUpperCase(Locale.ROOT);
    }
}

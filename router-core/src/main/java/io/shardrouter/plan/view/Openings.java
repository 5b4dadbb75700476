package io.shardrouter.plan.view;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Opens the views of one statement, and those within them. Gives out their aliases, and bounds what they grow to. */
final class Openings {
    private static final int MOST_TABLES = 1_000;
    private static final int MOST_CHARACTERS = 2_000_000;
    private static final int MOST_LEVELS = 60;

    private final Schema schema;
    private final Dialect dialect;
    private final Set<String> aliases = new HashSet<>();
    private final Map<Table, Parsed> parsed = new HashMap<>();
    private long characters;
    private int tables;
    private int level;

    private record Parsed(Analysis analysis, Tokens tokens) {}

    /**
     * @param query with its labels, which may not be the view's
     * @param parts null unless MySQL could merge it into the query that reads it
     */
    record Opened(
            String query, boolean needsColumnList, @Nullable ViewParts parts) {}

    /** How a view is used. */
    enum Use {
        READ,
        WRITTEN,
        /** Written through a view with a cascaded check. */
        CHECKED
    }

    Openings(Schema schema, Dialect dialect) {
        this.schema = schema;
        this.dialect = dialect;
    }

    void reserve(String alias) {
        aliases.add(alias.toLowerCase(Locale.ROOT));
    }

    /** The name itself if it is free, as {@code LOCK TABLES} knows a table by no other. */
    String alias(String name) {
        if (++tables > MOST_TABLES) {
            throw tooLarge();
        }
        String alias = name;
        for (int n = 2; !aliases.add(alias.toLowerCase(Locale.ROOT)); n++) {
            alias = Expansion.furtherAlias(name, n);
        }
        return alias;
    }

    /** {@code lock} is the locking clause that applies to the view, or empty. */
    Opened open(Table view, Use use, String lock) {
        if (++level > MOST_LEVELS) {
            throw Refusal.of(
                    "Views over sharded tables can nest %d levels deep. Flatten %s.".formatted(MOST_LEVELS, view));
        }
        Parsed text = parsed.computeIfAbsent(view, this::parse);
        characters += text.tokens.sql().length();
        requireSmall(characters);
        Opened opened = new ViewQuery(view, use, text.analysis, text.tokens, this).open(lock);
        level--;
        return opened;
    }

    private Parsed parse(Table view) {
        String unreadable = view.view().unreadable();
        if (unreadable != null) {
            throw Refusal.of("The router cannot read the view %s: %s. Grant it SHOW VIEW, or create the view again."
                    .formatted(view, unreadable));
        }
        Tokens tokens = dialect.queryOf(view.view());
        return new Parsed(AnalysisCache.analyzeOnce(tokens, schema), tokens);
    }

    static void requireSmall(long characters) {
        if (characters > MOST_CHARACTERS) {
            throw tooLarge();
        }
    }

    private static Refusal tooLarge() {
        return Refusal.ofHazard(
                ("This statement is too large once each view is written out wherever it is read: it grows by "
                                + "more than %d tables, or 2 MB of text. Read them fewer times, or store one in a table first.")
                        .formatted(MOST_TABLES));
    }
}

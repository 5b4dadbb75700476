package io.shardrouter.session.statement;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.catalog.Catalog;
import io.shardrouter.catalog.TableReader;
import io.shardrouter.execute.PlanCaches;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Planner;
import io.shardrouter.plan.cache.ExpansionCache;
import io.shardrouter.plan.view.Dialect;
import io.shardrouter.plan.view.Expansion;
import io.shardrouter.plan.view.LoadThrough;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.schema.Table;
import io.shardrouter.schema.TableDefinition;
import io.shardrouter.session.Describable;
import io.shardrouter.session.SessionState;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Expands the views of a session's statements, once home has found such a statement valid. */
public final class ViewExpander {
    private final SessionState session;
    private final PlanCaches caches;

    public ViewExpander(SessionState session, PlanCaches caches) {
        this.session = session;
        this.caches = caches;
    }

    /** Never blocks. */
    ExpansionCache.@Nullable Entry known(Analysis analysis, Tokens tokens) {
        return caches.expansions().find(analysis, tokens, dialect(tokens));
    }

    /** The tables of a statement that neither the schema nor the session is known to have. */
    List<String> unknownNames(Analysis analysis) {
        Set<String> names = analysis.traits().unknownTables();
        return names.isEmpty()
                ? List.of()
                : names.stream()
                        .filter(name -> !session.holdings
                                .temporaryTables()
                                .containsKey(analysis.schema().defaults().fold(name)))
                        .toList();
    }

    /** Home has a new view a moment before this router hears of it, and would answer from its empty tables. Blocks. */
    Describer.Analyzed withNewViews(Describer.Analyzed analyzed, Tokens tokens) throws SQLException {
        List<String> names = unknownNames(analyzed.analysis());
        Layout layout = analyzed.layout();
        Catalog catalog = session.cluster.catalog();
        if (names.isEmpty() || !catalog.reach().hasPrimary(layout.home().replicaSet())) {
            return analyzed;
        }
        Statement statement = analyzed.analysis().statement();
        if ((statement instanceof Query || statement instanceof Write)
                && analyzed.analysis().viewsToExpand().isEmpty()
                && !session.holdings.reserves()
                && !session.tableLocks.holdsAny()) {
            // It fails here unless they all exist, so none can appear after the look below.
            var unused = describe(analyzed, tokens);
        }
        Map<String, Table> views = catalog.reach().primary(layout.home().replicaSet(), home -> {
            Map<String, Table> found = new HashMap<>();
            for (String name : names) {
                TableDefinition table = new TableReader(home, layout.home().schema()).read(name);
                if (table != null && table.engine() == null) {
                    found.put(
                            layout.schema().defaults().fold(name),
                            catalog.describe(home, layout.home().schema(), table, List.of()));
                }
            }
            return found;
        });
        if (views.isEmpty()) {
            return analyzed;
        }
        Schema schema = layout.schema().with(views);
        return new Describer.Analyzed(
                NotLoaded.loading(() -> AnalysisCache.analyzeOnce(tokens, schema)),
                new Layout(schema, layout.shards(), layout.home()));
    }

    /** Blocks. */
    public ExpansionCache.Entry expand(Describer.Analyzed analyzed, Tokens tokens) throws SQLException {
        Analysis analysis = analyzed.analysis();
        ExpansionCache.Entry entry = known(analysis, tokens);
        if (entry != null) {
            return entry;
        }
        Expansion expansion;
        Analysis onTables;
        try {
            expansion = NotLoaded.loading(() -> new Expansion(analysis, tokens, dialect(tokens)));
            // Home expands them too, so the bounds on what a statement grows to come first.
            Tokens expanded = expansion.apply(tokens);
            session.cost.beforeParsing(expanded);
            onTables =
                    NotLoaded.loading(() -> AnalysisCache.analyzeOnce(expanded, analysis.schema(), expansion.checks()));
        } catch (Refusal refusal) {
            if (!refusal.isHazardous()) {
                var unused = describe(analyzed, tokens);
            }
            throw refusal;
        }
        entry = new ExpansionCache.Entry(analysis, expansion, onTables, describe(analyzed, tokens));
        caches.expansions().keep(entry, tokens, dialect(tokens));
        return entry;
    }

    private List<Column> describe(Describer.Analyzed analyzed, Tokens tokens) throws SQLException {
        if (analyzed.analysis().statement() instanceof Command.Show) {
            return List.of();
        }
        Describer describer = new Describer(session, caches.analyses());
        Bindings bindings = new Bindings(tokens, Parameters.NONE, new PlannerView(session), analyzed.layout());
        return describer.describe(
                new Describable(describer.server(), Planner.describable(analyzed.analysis(), bindings)), true);
    }

    /** Null unless the load names a view that home cannot be left to write. Blocks. */
    public @Nullable LoadThrough expand(Command.LoadData load, Tokens tokens, Layout layout) throws SQLException {
        Table view = layout.schema().loadTable(load.table().name().text());
        if (view == null || !view.isView()) {
            return null;
        }
        Access.requireOwn(load.table().schema(), layout.schema());
        Tokens outline = Lexer.lex(LoadThrough.outline(load, tokens, view), tokens.mode());
        Describer.Analyzed analyzed = new Describer(session, caches.analyses()).analyze(outline);
        if (analyzed.analysis().viewsToExpand().isEmpty()) {
            return null;
        }
        LoadThrough through = null;
        try {
            var unused = expand(analyzed, outline);
            through = NotLoaded.loading(() ->
                            Optional.ofNullable(LoadThrough.of(load, tokens, view, layout.schema(), dialect(tokens))))
                    .orElse(null);
        } catch (SQLException e) {
            if (!ErrorCode.NON_INSERTABLE_TABLE.is(e) && !ErrorCode.VIEW_MULTIUPDATE.is(e)) {
                throw e;
            }
        }
        if (through == null) {
            throw ErrorCode.NON_UPDATABLE_TABLE.error(
                    "The target table %s of the LOAD is not updatable".formatted(view));
        }
        return through;
    }

    private Dialect dialect(Tokens tokens) {
        SessionSettings settings = session.variables.settings();
        return new Dialect(
                tokens.mode(),
                String.valueOf(settings.get("sql_mode")),
                settings.clientCharset(),
                String.valueOf(session.variables.word("collation_connection")));
    }
}

package io.shardrouter.session.statement;

import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.AnalysisCache;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.config.Server;
import io.shardrouter.execute.legs.LegScope;
import io.shardrouter.execute.route.ClusterView;
import io.shardrouter.execute.route.Destinations;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.plan.Plan;
import io.shardrouter.plan.Planner;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Shard;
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
import io.shardrouter.topology.Loss;
import io.shardrouter.topology.Member;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Links;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds out what a statement is, from the parser and from home's tables, without running it. Blocks. */
public final class Describer implements LegScope.HomeDescriber {
    private static final int LONGEST_SECOND_OPINION = 1 << 20;

    private final SessionState session;
    private final AnalysisCache analyses;
    private final ClusterView cluster;

    public record Analyzed(Analysis analysis, Layout layout) {}

    public Describer(SessionState session, AnalysisCache analyses) {
        this.session = session;
        this.analyses = analyses;
        this.cluster = session.cluster;
    }

    public Analyzed analyze(Tokens tokens) throws SQLException {
        session.cost.beforeParsing(tokens);
        if (cluster.catalog().isStale()) {
            cluster.catalog().awaitCurrent();
        }
        SchemaGate.awaitNamed(session, tokens);
        Layout layout = cluster.catalog().layout();
        Analysis analysis = analyze(tokens, layout);
        for (String name : analysis.traits().unknownTables()) {
            if (layout.schema().rule(name) != null || SchemaGate.missingTarget(analysis, session) != null) {
                // If it has just been made, home's empty copy would answer for it.
                Layout newest = cluster.reload();
                return new Analyzed(analyze(tokens, newest), newest);
            }
        }
        return new Analyzed(analysis, layout);
    }

    private Analysis analyze(Tokens tokens, Layout layout) throws SQLException {
        try {
            return NotLoaded.loading(() -> analyses.analyze(tokens, layout.schema()));
        } catch (Refusal refusal) {
            throw errorOrRefusal(tokens, refusal);
        }
    }

    /** Invalid SQL gets MySQL's own error. */
    public SQLException errorOrRefusal(Tokens tokens, Refusal refusal) {
        if (!refusal.isHazardous() && tokens.sql().length() <= LONGEST_SECOND_OPINION) {
            try {
                var unused = describe(new Describable(server(), tokens.sql()), true);
            } catch (SQLException e) {
                if (ErrorKind.MALFORMED.covers(e)) {
                    return e;
                }
            }
        }
        return refusal.toSqlException();
    }

    public @Nullable Describable describable(Tokens tokens) throws SQLException {
        try {
            Analyzed analyzed = analyze(tokens);
            Statement statement = analyzed.analysis.statement();
            if (statement instanceof Query
                    || statement instanceof Write
                    || statement instanceof Command.Do
                    || statement instanceof Command.Call) {
                Bindings bindings = new Bindings(tokens, Parameters.NONE, new PlannerView(session), analyzed.layout);
                Describable onShard = isHomeDown() ? onShard(analyzed.analysis, bindings) : null;
                return onShard != null
                        ? onShard
                        : new Describable(server(), Planner.describable(analyzed.analysis, bindings));
            }
            return null;
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        }
    }

    private boolean isHomeDown() {
        return cluster.homeSet().primary() == null;
    }

    /** Any shard's tables are as good as home's empty ones. Null if the statement needs more, or no shard is up. */
    private @Nullable Describable onShard(Analysis analysis, Bindings bindings) {
        for (Shard shard : analysis.needsHome()
                ? List.<Shard>of()
                : bindings.layout().shards().shards()) {
            Member primary = cluster.topology().set(shard.replicaSet()).primary();
            if (primary != null) {
                return new Describable(
                        primary.server(), new Plan.Route(analysis, bindings, shard, OptionalLong.empty()).sql(shard));
            }
        }
        return null;
    }

    /** Where to prepare SQL that is written for home. */
    private Describable place(String sql) throws SQLException {
        Describable onShard = null;
        if (isHomeDown()) {
            Tokens tokens = Lexer.lex(sql, session.variables.lexing());
            Layout layout = cluster.catalog().layout();
            Bindings bindings = new Bindings(tokens, Parameters.NONE, new PlannerView(session), layout);
            onShard = onShard(NotLoaded.loading(() -> AnalysisCache.analyzeOnce(tokens, layout.schema())), bindings);
        }
        return onShard != null ? onShard : new Describable(server(), sql);
    }

    public Server server() throws SQLException {
        ReplicaSetState home = cluster.homeSet();
        Member primary = home.primary();
        if (primary != null) {
            return primary.server();
        }
        Loss loss = home.loss();
        if (loss != null) {
            // It lacks rows, and can still describe tables.
            return loss.server().server();
        }
        return new Destinations(session.holdings, RequirementRules.plainRead(session, null))
                .member(home, cluster.catalog().layout().home(), OptionalLong.empty())
                .server();
    }

    /** {@code ownLinksIdle}: a link that the session holds to that server may be used. */
    public List<Column> describe(Describable what, boolean ownLinksIdle) throws SQLException {
        Transaction open = session.transaction();
        SessionSettings settings = session.variables.settings();
        for (Branch branch : open == null || !ownLinksIdle ? List.<Branch>of() : open.branches()) {
            if (open != null && branch.member().server().equals(what.server())) {
                try {
                    branch.link().apply(open.settingsOn(branch.set().name(), settings));
                    return branch.link().describe(what.sql());
                } catch (SQLException e) {
                    throw open.failed(branch, e);
                }
            }
        }
        Links links = session.links;
        Link link =
                ownLinksIdle ? links.reservedOrBorrow(what.server(), settings) : links.borrow(what.server(), settings);
        try {
            List<Column> columns = link.describe(what.sql());
            links.release(link);
            return columns;
        } catch (SQLException e) {
            links.releaseAfter(e, link);
            throw e;
        }
    }

    @Override
    public List<Column> describeOnHome(String sql, boolean ownLinksIdle, Consumer<Server> chosen) throws SQLException {
        Describable what = place(sql);
        chosen.accept(what.server());
        return cluster.names().columns(describe(what, ownLinksIdle));
    }
}

package io.shardrouter.session;

import io.shardrouter.backend.Column;
import io.shardrouter.backend.Link;
import io.shardrouter.backend.SessionSettings;
import io.shardrouter.config.Server;
import io.shardrouter.execute.transaction.Branch;
import io.shardrouter.execute.transaction.Links;
import io.shardrouter.execute.transaction.Transaction;
import io.shardrouter.plan.Analysis;
import io.shardrouter.plan.Bindings;
import io.shardrouter.plan.Planner;
import io.shardrouter.replica.Member;
import io.shardrouter.replica.ReplicaSetState;
import io.shardrouter.schema.Layout;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Command;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.Statement;
import io.shardrouter.sql.ast.Write;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out what a statement is, from the parser and from home's tables, without running it. Blocks. */
final class Descriptions {
    private static final Logger LOG = LoggerFactory.getLogger(Descriptions.class);
    private static final int LONGEST_SECOND_OPINION = 1 << 20;

    /** Errors of MySQL's parser. Others could tell of schemas that are not the client's. */
    private static final Set<Integer> MALFORMED =
            Set.of(1059, 1064, 1065, 1102, 1103, 1149, 1166, 1221, 1248, 1300, 1367, 1525, 1582, 1583, 1584, 1630);

    private final SessionState session;
    private final Router router;

    record Analyzed(Analysis analysis, Layout layout) {}

    Descriptions(SessionState session) {
        this.session = session;
        this.router = session.router;
    }

    /** The newest layout that can be had without waiting for a catalog that is down. */
    static Layout reload(Router router) {
        if (router.homeSet().primary() != null) {
            try {
                return router.catalog().reload();
            } catch (SQLException e) {
                LOG.debug("Routing goes on as last known: {}", e.getMessage());
            }
        }
        return router.catalog().layout();
    }

    Analyzed analyze(Tokens tokens) throws SQLException {
        if (router.catalog().isStale()) {
            router.catalog().awaitCurrent();
        }
        Layout layout = router.catalog().layout();
        Analysis analysis = analyze(tokens, layout);
        for (String name : analysis.traits().unknownTables()) {
            if (layout.schema().rule(name) != null) {
                // If it has just been made, home's empty copy would answer for it.
                Layout newest = reload(router);
                return new Analyzed(analyze(tokens, newest), newest);
            }
        }
        return new Analyzed(analysis, layout);
    }

    private Analysis analyze(Tokens tokens, Layout layout) throws SQLException {
        try {
            return NotLoaded.loading(() -> router.plans.analyze(tokens, layout.schema()));
        } catch (Refusal refusal) {
            throw errorOrRefusal(tokens, refusal);
        }
    }

    /** Invalid SQL gets MySQL's own error. */
    private SQLException errorOrRefusal(Tokens tokens, Refusal refusal) {
        if (tokens.sql().length() <= LONGEST_SECOND_OPINION) {
            try {
                var unused = describe(tokens.sql());
            } catch (SQLException e) {
                if (MALFORMED.contains(e.getErrorCode())) {
                    return e;
                }
            }
        }
        return refusal.toSqlException();
    }

    String describable(Tokens tokens) throws SQLException {
        try {
            Analyzed analyzed = analyze(tokens);
            Statement statement = analyzed.analysis.statement();
            if (statement instanceof Query
                    || statement instanceof Write
                    || statement instanceof Command.Do
                    || statement instanceof Command.Call) {
                return Planner.describable(
                        analyzed.analysis,
                        new Bindings(tokens, Parameters.NONE, new Facts(session, true), analyzed.layout));
            }
            return "";
        } catch (Refusal refusal) {
            throw refusal.toSqlException();
        }
    }

    Server server() throws SQLException {
        ReplicaSetState home = router.homeSet();
        Member primary = home.primary();
        if (primary != null) {
            return primary.server();
        }
        return new Destinations(session, Demand.plainRead(session, null), true)
                .member(home, router.catalog().layout().home(), OptionalLong.empty())
                .server();
    }

    /** On a link of the session's own, if it has an idle one to that server. */
    List<Column> describe(String sql) throws SQLException {
        Transaction open = session.transaction();
        Branch branch = open == null ? null : open.branch(router.homeSet().name());
        if (open == null || branch == null) {
            return describeOnAnotherLink(sql, true);
        }
        try {
            branch.link().apply(open.settingsOn(branch.set().name(), session.variables.settings()));
            return branch.link().describe(sql);
        } catch (SQLException e) {
            throw open.failed(branch, e);
        }
    }

    List<Column> describeOnAnotherLink(String sql, boolean orReserved) throws SQLException {
        Links links = session.links;
        SessionSettings settings = session.variables.settings();
        Link link = orReserved ? links.reservedOrBorrow(server(), settings) : links.borrow(server(), settings);
        try {
            List<Column> columns = link.describe(sql);
            links.release(link);
            return columns;
        } catch (SQLException e) {
            links.releaseAfter(e, link);
            throw e;
        }
    }
}

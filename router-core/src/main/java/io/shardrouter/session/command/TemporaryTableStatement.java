package io.shardrouter.session.command;

import io.shardrouter.analyze.Access;
import io.shardrouter.analyze.Analysis;
import io.shardrouter.analyze.Bindings;
import io.shardrouter.execute.route.TemporaryBranches;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.mysql.Warnings;
import io.shardrouter.plan.Planner;
import io.shardrouter.schema.Layout;
import io.shardrouter.schema.Schema;
import io.shardrouter.session.Reply;
import io.shardrouter.session.SessionState;
import io.shardrouter.session.statement.Execution;
import io.shardrouter.session.statement.PlannerView;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.NotLoaded;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Refusal;
import io.shardrouter.sql.Tokens;
import io.shardrouter.sql.ast.Ddl;
import io.shardrouter.sql.ast.Nodes;
import io.shardrouter.sql.ast.Query;
import io.shardrouter.sql.ast.TableRef;
import io.shardrouter.topology.ReplicaSetState;
import io.shardrouter.transaction.Branch;
import io.shardrouter.transaction.Transaction;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** DDL on a session's temporary tables, which live on a connection to home's primary that the session then keeps. */
final class TemporaryTableStatement {
    private static final int MOST = 1000;
    private static final Set<String> LOCAL_ENGINES = Set.of("INNODB", "MEMORY", "HEAP", "MYISAM");

    private final Execution execution;
    private final SessionState session;
    private final Ddl ddl;
    private final Layout layout;
    private final List<String> targets;

    TemporaryTableStatement(Execution execution, Ddl ddl, Layout layout) {
        this.execution = execution;
        this.session = execution.session;
        this.ddl = ddl;
        this.layout = layout;
        this.targets = ddl.tables().stream()
                .filter(use -> use.role() == Ddl.Role.TARGET)
                .map(use -> layout.schema().defaults().fold(use.table().name().text()))
                .toList();
    }

    boolean concerned() {
        return ddl.temporary() || targets.stream().anyMatch(session.holdings.temporaryTables()::containsKey);
    }

    Reply run() throws SQLException {
        check();
        String sql = sql();
        if (!ddl.temporary()) {
            session.holdings.commitFirst();
        }
        ReplicaSetState home = session.cluster.homeSet();
        Transaction open = session.transaction();
        Branch branch = open == null
                ? null
                : TemporaryBranches.forDdl(session.holdings, open, readsTables(), session.variables.settings());
        SessionSettings settings = session.variables.settings();
        Link link = branch != null
                ? branch.link()
                : session.links.reservedOrBorrow(
                        session.holdings.admittedToPrimary(home).server(), settings);
        session.holdings.reserve(link);
        try {
            link.apply(settings);
            Outcome outcome = link.execute(sql);
            if (branch != null && ddl.query() != null) {
                // Taking its snapshot anew would roll the table's rows back.
                branch.locked();
            }
            execution.warnings.addAll(Warnings.fetch(link, outcome));
            if (ddl.kind() == Ddl.Kind.DROP_TABLE) {
                targets.forEach(session.holdings.temporaryTables()::remove);
            } else {
                link.apply(SessionSettings.DEFAULT.withFoundRows(settings.foundRows()));
                session.holdings.temporaryTables().put(targets.get(0), TemporaryDefinition.read(link, targets.get(0)));
            }
            session.unreserveIfUnused();
            if (branch == null) {
                session.links.release(link);
            }
            return new Reply.Done(execution.succeeded(outcome, -1));
        } catch (SQLException e) {
            // It may have a table that was not recorded.
            session.links.taint(link);
            session.unreserveIfUnused();
            if (open != null && branch != null) {
                throw open.failed(branch, e);
            }
            session.links.releaseAfter(e, link);
            throw e;
        }
    }

    private boolean readsTables() {
        Query query = ddl.query();
        return query != null && !Nodes.all(query, TableRef.Table.class).isEmpty();
    }

    private void check() throws SQLException {
        Schema schema = layout.schema();
        ddl.tables().forEach(use -> Access.requireOwn(use.table().schema(), schema));
        for (Ddl.Option option : ddl.options()) {
            if (option.kind() != Ddl.OptionKind.ENGINE
                    || !LOCAL_ENGINES.contains(
                            execution.tokens.name(option.value()).toUpperCase(Locale.ROOT))) {
                throw Refusal.of("A temporary table cannot say where it is stored. Leave that option out.");
            }
        }
        if (ddl.temporary() && ddl.kind() == Ddl.Kind.CREATE_TABLE) {
            String name = targets.get(0);
            if (schema.rule(name) != null
                    || NotLoaded.loading(() -> Optional.ofNullable(schema.table(name)))
                            .isPresent()) {
                throw Refusal.of("A temporary table cannot hide the table %s. Give it another name.".formatted(name));
            }
            if (session.holdings.temporaryTables().size() >= MOST) {
                throw Refusal.of("A session can have " + MOST + " temporary tables. Drop some.");
            }
        } else if (!ddl.temporary() && !changesOnlyTemporaryTables()) {
            throw Refusal.of("Temporary tables can be altered, emptied and dropped, but not renamed, and not in one"
                    + " statement with other tables. Use separate statements.");
        }
    }

    private boolean changesOnlyTemporaryTables() {
        return switch (ddl.kind()) {
            case ALTER_TABLE, DROP_TABLE, TRUNCATE_TABLE, CREATE_INDEX, DROP_INDEX ->
                targets.size() == ddl.tables().size()
                        && session.holdings.temporaryTables().keySet().containsAll(targets);
            default -> false;
        };
    }

    private String sql() throws SQLException {
        Tokens tokens = execution.tokens;
        Query query = ddl.query();
        if (query == null) {
            return tokens.sql();
        }
        Tokens inner = Lexer.lex(tokens.text(query), tokens.mode());
        Analysis analysis =
                NotLoaded.loading(() -> execution.services.caches().analyses().analyze(inner, layout.schema()));

        Bindings bindings = new Bindings(inner, Parameters.NONE, new PlannerView(session), layout);
        return tokens.splicer()
                .replace(query, Planner.describable(analysis, bindings))
                .render();
    }
}

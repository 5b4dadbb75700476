package io.shardrouter.benchmarks.calls;

import io.shardrouter.benchmarks.calls.StatementCalls.Routing;
import io.shardrouter.benchmarks.calls.StatementToShard.Form;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import javax.sql.DataSource;
import org.apache.shardingsphere.driver.jdbc.core.connection.ShardingSphereConnection;
import org.apache.shardingsphere.infra.binder.context.aware.ParameterAware;
import org.apache.shardingsphere.infra.binder.context.statement.SQLStatementContext;
import org.apache.shardingsphere.infra.binder.engine.SQLBindEngine;
import org.apache.shardingsphere.infra.hint.HintValueContext;
import org.apache.shardingsphere.infra.metadata.ShardingSphereMetaData;
import org.apache.shardingsphere.infra.metadata.database.ShardingSphereDatabase;
import org.apache.shardingsphere.infra.parser.SQLParserEngine;
import org.apache.shardingsphere.infra.route.context.RouteUnit;
import org.apache.shardingsphere.infra.route.engine.SQLRouteEngine;
import org.apache.shardingsphere.infra.session.connection.ConnectionContext;
import org.apache.shardingsphere.infra.session.query.QueryContext;
import org.apache.shardingsphere.parser.rule.SQLParserRule;
import org.jspecify.annotations.Nullable;

/** The engines that ShardingSphere's driver calls to get from a statement to its data source. */
final class PeerRouting {
    private final HintValueContext noHints = new HintValueContext();
    private final ShardingSphereMetaData metadata;
    private final ShardingSphereDatabase database;
    private final ConnectionContext context;
    private final SQLParserEngine parser;

    PeerRouting(DataSource source) throws SQLException {
        try (Connection connection = source.getConnection()) {
            ShardingSphereConnection peer = connection.unwrap(ShardingSphereConnection.class);
            metadata = peer.getContextManager().getMetaDataContexts().getMetaData();
            database = metadata.getDatabase(peer.getCurrentDatabaseName());
        }
        context = new ConnectionContext(List::of);
        context.setCurrentDatabaseName(database.getName());
        parser = metadata.getGlobalRuleMetaData()
                .getSingleRule(SQLParserRule.class)
                .getSQLParserEngine(database.getProtocolType());
    }

    static String owner(int id) {
        return "ds" + id % Shop.SHARDS;
    }

    Routing of(String sql, Form form) {
        SQLStatementContext kept = parseAndBind(sql);
        return switch (form) {
            case PREPARED -> (id, text) -> route(kept, sql, List.of((long) id));
            case LITERALS -> (id, text) -> route(parseAndBind(text), text, List.of());
            case UNCACHED -> (id, text) -> route(parseAndBind(sql), sql, List.of((long) id));
        };
    }

    private SQLStatementContext parseAndBind(String sql) {
        return new SQLBindEngine(metadata, database.getName(), noHints).bind(parser.parse(sql, false), List.of());
    }

    private @Nullable String route(SQLStatementContext statement, String sql, List<Object> parameters) {
        if (!parameters.isEmpty() && statement instanceof ParameterAware aware) {
            aware.setUpParameters(parameters);
        }
        QueryContext query = new QueryContext(statement, sql, parameters, noHints, context, metadata);
        Collection<RouteUnit> units = new SQLRouteEngine(
                        database.getRuleMetaData().getRules(), metadata.getProps())
                .route(query, metadata.getGlobalRuleMetaData(), database)
                .getRouteUnits();
        return units.size() == 1 ? units.iterator().next().getDataSourceMapper().getActualName() : null;
    }
}

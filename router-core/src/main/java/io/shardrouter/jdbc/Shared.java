package io.shardrouter.jdbc;

import io.shardrouter.session.Router;
import java.sql.DatabaseMetaData;

/**
 * What the connections of one data source have in common.
 *
 * @param constants Connector/J's metadata, only for the answers that were fixed at login
 */
record Shared(
        ShardRouterDataSource dataSource,
        Router router,
        JdbcBackend backend,
        PoolOptions options,
        Conversions conversions,
        DatabaseMetaData constants,
        String url) {}

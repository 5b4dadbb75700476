package io.shardrouter.proxy.backend;

import io.shardrouter.mysql.ErrorCode;
import java.sql.SQLException;

/** What a connection is opened for: one database's router. It then serves only that router's statements. */
final class DatabaseLogin {
    /** The connection's default schema. */
    final String database;

    final String routerTag;

    /** Its router has closed, and so do its connections. */
    volatile boolean retired;

    DatabaseLogin(String database, String routerTag) {
        this.database = database;
        this.routerTag = routerTag;
    }

    SQLException gone() {
        return ErrorCode.UNKNOWN_SCHEMA.error("Unknown database '%s'".formatted(database));
    }
}

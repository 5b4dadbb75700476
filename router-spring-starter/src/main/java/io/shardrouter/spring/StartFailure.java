package io.shardrouter.spring;

import java.sql.SQLException;

/** Tells the router's failure to start from any other {@link SQLException} of the application. */
final class StartFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    StartFailure(SQLException cause) {
        super(cause.getMessage(), cause);
    }
}

package io.shardrouter.session;

import io.shardrouter.schema.ServerDefaults;
import io.shardrouter.sql.Parameters;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a session has whose user may create databases. Names are as the client wrote them. All but the first three block. */
public interface DatabaseAccess {
    /** The session's default database, which another may have dropped; empty once it has dropped that itself. */
    String selected();

    boolean isConfigured(String name);

    /** All that it may use, if the running statement asks. */
    List<String> names();

    void use(String name) throws SQLException;

    /** False if it is there already. {@code options} are the end of a {@code CREATE SCHEMA}. */
    boolean create(String name, String options) throws SQLException;

    /** The number of its tables, or -1 if there is no such database. */
    long drop(String name) throws SQLException;

    ServerDefaults defaultsOf(String name) throws SQLException;

    /** Runs a statement, as the session's running one, in the database that it is for. */
    Reply run(Tokens tokens, Parameters parameters, String defaultDatabase) throws SQLException;

    /** Null if only running the statement tells its columns. */
    @Nullable
    Describable describable(Tokens tokens) throws SQLException;
}

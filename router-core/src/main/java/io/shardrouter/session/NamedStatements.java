package io.shardrouter.session;

import io.shardrouter.memory.Kept;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.sql.Tokens;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** The statements that a session has prepared by name, with SQL's own {@code PREPARE}. */
public final class NamedStatements {
    private static final int MOST = 1000;
    private static final int MOST_CHARACTERS = 4 << 20;

    private final Map<String, StoredStatement> prepared = new HashMap<>(0);
    private final Kept memory;

    NamedStatements(Kept memory) {
        this.memory = memory;
    }

    public void requireRoomFor(Tokens statement) throws SQLException {
        long characters =
                prepared.values().stream().mapToLong(it -> it.sql().length()).sum();
        if (prepared.size() >= MOST || characters + statement.sql().length() > MOST_CHARACTERS) {
            throw ErrorCode.TOO_MANY_PREPARED.error(
                    "A session can PREPARE " + MOST + " statements of 4 MB together. Deallocate some.");
        }
    }

    public void put(String name, Tokens statement, String database) throws SQLException {
        StoredStatement stored = new StoredStatement(statement, database);
        memory.add(stored.bytes());
        prepared.put(name, stored);
    }

    public StoredStatement find(String name, String verb) throws SQLException {
        StoredStatement statement = prepared.get(name);
        if (statement == null) {
            throw ErrorCode.UNKNOWN_STATEMENT.error(
                    "Unknown prepared statement handler (%s) given to %s".formatted(name, verb));
        }
        return statement;
    }

    public void remove(String name) {
        StoredStatement statement = prepared.remove(name);
        if (statement != null) {
            memory.subtract(statement.bytes());
        }
    }

    public void clear() {
        prepared.clear();
        memory.release();
    }
}

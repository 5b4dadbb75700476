package io.shardrouter.benchmarks.system;

import io.shardrouter.catalog.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Random;
import java.util.SplittableRandom;

/** A growing table with an ascending primary key, and a unique token of 64 characters that ascends or is random. */
final class TokenTable {
    static final String TABLES = "tables: {tokens: {shard-key: id, unique-per-shard: true}}\n";

    private static final int NEWEST = 100;

    private final Connection connection;
    private final boolean randomTokens;
    private final Random choices = new Random(1);
    private int rows;

    TokenTable(Connection connection, boolean randomTokens) throws SQLException {
        this.connection = connection;
        this.randomTokens = randomTokens;
        Sql.execute(connection, "CREATE TABLE tokens (id INT PRIMARY KEY, token CHAR(64) UNIQUE, body CHAR(100))");
    }

    int rows() {
        return rows;
    }

    void insert(int count) throws SQLException {
        Data.insert(connection, "tokens", rows, count, id -> id + ", '" + token(id) + "', 'row " + id + "'");
        rows += count;
    }

    void findNew() throws SQLException {
        find(rows - 1 - choices.nextInt(NEWEST));
    }

    void findAny() throws SQLException {
        find(choices.nextInt(rows));
    }

    private void find(int id) throws SQLException {
        String token = token(id);
        Data.requireEqual(token, Sql.string(connection, "SELECT body FROM tokens WHERE token = ?", token), "row " + id);
    }

    private String token(int id) {
        if (!randomTokens) {
            return "0".repeat(56) + HexFormat.of().toHexDigits(id);
        }
        byte[] bytes = new byte[32];
        new SplittableRandom(id).nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    void requireAllRows() throws SQLException {
        Data.requireEqual("the number of rows", Data.number(connection, "SELECT COUNT(*) FROM tokens"), (long) rows);
    }
}

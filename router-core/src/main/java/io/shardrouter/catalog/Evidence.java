package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorKind;
import io.shardrouter.schema.GlobalIndex;
import io.shardrouter.sql.Quote;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;

/**
 * What one replica set knows of the catalog's records that were acted on. It lies beside the set's own shards, so it
 * outlives a promotion of home's replica that lacks them. A {@link Rewind} reads it.
 */
final class Evidence {
    /** How many cut-overs, and how many changes of tables, a set remembers. */
    static final int KEPT = 1000;

    private static final String TABLE = "acted_on";
    private static final String COLUMNS = """
             (
              kind VARCHAR(16) NOT NULL,
              name VARCHAR(128) NOT NULL,
              number BIGINT UNSIGNED NOT NULL,
              detail LONGTEXT NOT NULL,
              PRIMARY KEY (kind, name))""";

    private final Connection server;
    private final PhysicalNames names;
    private final String table;

    /** Stored by name. */
    enum Kind {
        /** A {@link Swap}, under its map version. */
        MAP,
        /** The highest schema version, with the table rules. */
        SCHEMA,
        /** The highest id of a table that was reserved. */
        IDS,
        /** The id of a table up to which no router may generate any, for one that cannot read the catalog. */
        FLOOR,
        /** A global index that writers no longer keep, by its hidden table and under the schema version of that time. */
        RETIRED,
        /** These three are {@link ChangeCopies}, under the change's id. */
        CHANGE,
        STEP,
        OUTCOME
    }

    /** {@code number} is unsigned. */
    record Fact(Kind kind, String name, long number, Map<String, String> detail) {
        String text(String key) {
            return Objects.requireNonNull(detail.get(key), key);
        }
    }

    Evidence(Connection server, PhysicalNames names) {
        this.server = server;
        this.names = names;
        this.table = tableOf(names);
    }

    static String tableOf(PhysicalNames names) {
        return Quote.name(names.commits(), TABLE);
    }

    /** All facts, except those of the changes of tables before this one. */
    List<Fact> read(long firstChange) throws SQLException {
        return where("kind IN ('MAP', 'SCHEMA', 'IDS', 'RETIRED') OR kind <> 'FLOOR' AND number >= " + firstChange);
    }

    /** What a router that cannot read the catalog must know before it writes. */
    List<Fact> notices() throws SQLException {
        return where("kind IN ('SCHEMA', 'FLOOR')");
    }

    private List<Fact> where(String condition) throws SQLException {
        String sql = "SELECT kind, name, number, detail FROM " + table + " WHERE " + condition;
        return unlessEmpty(() -> Sql.list(
                server,
                sql,
                row -> new Fact(
                        Kind.valueOf(row.getString(1)),
                        row.getString(2),
                        Long.parseUnsignedLong(row.getString(3)),
                        decode(row.getString(4)))));
    }

    boolean has(Kind kind, String name) throws SQLException {
        String sql = "SELECT 1 FROM " + table + " WHERE kind = ? AND name = ?";
        return !unlessEmpty(() -> Sql.strings(server, sql, kind.name(), name)).isEmpty();
    }

    /** Replaces the fact of that name, unless its number is higher. */
    void put(Fact fact) throws SQLException {
        write("""
                INSERT INTO %1$s VALUES (?, ?, ?, ?) AS offered (k, n, v, d) ON DUPLICATE KEY UPDATE
                  detail = IF(v >= number, d, detail), number = GREATEST(number, v)""", fact.kind().name(), fact.name(), Unsigned.sql(fact.number()), encode(fact.detail()));
    }

    /** Raises a table's highest id, and gives what it was just before, or 0. */
    long raiseIds(String name, long last) throws SQLException {
        write("""
                INSERT INTO %1$s VALUES ('IDS', ?, ? + LAST_INSERT_ID(0), '') AS offered (k, n, v, d)
                ON DUPLICATE KEY UPDATE number = GREATEST(LAST_INSERT_ID(number), v)""", name, Unsigned.sql(last));
        return Long.parseUnsignedLong(Objects.requireNonNull(Sql.string(server, "SELECT LAST_INSERT_ID()")));
    }

    /** Does nothing if later ids have been reserved. */
    void lowerIds(String name, long from, long to) throws SQLException {
        write(
                "UPDATE %s SET number = ? WHERE kind = 'IDS' AND name = ? AND number = ?",
                Unsigned.sql(to), name, Unsigned.sql(from));
    }

    void remove(Kind kind, String name) throws SQLException {
        write("DELETE FROM %s WHERE kind = ? AND name = ?", kind.name(), name);
    }

    /** Forgets the steps of a change that has ended, and the changes that are too old to keep. */
    void removeSteps(long change) throws SQLException {
        write(
                "DELETE FROM %s WHERE kind = 'STEP' AND number = ? OR kind IN ('CHANGE', 'STEP', 'OUTCOME') AND number <= ?",
                change, change - KEPT);
    }

    void putRetired(List<GlobalIndex> indexes, long schemaVersion) throws SQLException {
        for (GlobalIndex index : indexes) {
            put(new Fact(Kind.RETIRED, index.name(), schemaVersion, Map.of()));
        }
        write("DELETE FROM %s WHERE kind = 'RETIRED' AND number <= ?", schemaVersion - KEPT);
    }

    void removeOldSwaps(long mapVersion) throws SQLException {
        write("DELETE FROM %s WHERE kind = 'MAP' AND number <= ?", mapVersion - KEPT);
    }

    /** For a new catalog, of which the facts of an earlier one say nothing. */
    void clear() throws SQLException {
        Sql.execute(server, "DROP TABLE IF EXISTS " + table);
    }

    /** On first use, so that no start has to wait for a replica set that is down. */
    void create() throws SQLException {
        CatalogFormat.createTable(server, names.commits(), TABLE + COLUMNS);
    }

    private void write(String template, Object... arguments) throws SQLException {
        try {
            Sql.update(server, template.formatted(table), arguments);
        } catch (SQLException e) {
            if (!ErrorKind.MISSING_TABLE.covers(e)) {
                throw e;
            }
            create();
            Sql.update(server, template.formatted(table), arguments);
        }
    }

    private static <T> List<T> unlessEmpty(Sql.Work<List<T>> read) throws SQLException {
        try {
            return read.run();
        } catch (SQLException e) {
            if (ErrorKind.MISSING_TABLE.covers(e)) {
                return List.of();
            }
            throw e;
        }
    }

    private static String encode(Map<String, String> detail) {
        Properties properties = new Properties();
        properties.putAll(detail);
        StringWriter text = new StringWriter();
        try {
            properties.store(text, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static Map<String, String> decode(String text) {
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Map<String, String> detail = new HashMap<>();
        properties.forEach((key, value) -> detail.put(key.toString(), value.toString()));
        return detail;
    }
}

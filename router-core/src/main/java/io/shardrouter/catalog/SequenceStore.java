package io.shardrouter.catalog;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's id sequences. All ids here are unsigned. A sequence's epoch is random and changes whenever the blocks
 * that routers hold become void.
 */
final class SequenceStore {
    private final PhysicalNames names;
    private final String sequences;

    /** The ids after {@code after}, up to and including {@code last}. */
    record Block(long epoch, long after, long last) {}

    record Row(long epoch, long reserved, long highestExplicit) {}

    SequenceStore(PhysicalNames names) {
        this.names = names;
        this.sequences = names.table("sequences");
    }

    /**
     * Reserves {@code count} ids above {@code above}, or as many as there are up to {@code max}.
     *
     * @param known the caller's last block, which a promoted replica may not have heard of
     */
    Block reserve(Connection home, String table, @Nullable Block known, long above, long count, long max)
            throws SQLException {
        while (true) {
            List<Block> blocks = Sql.transaction(home, () -> reserveIfPresent(home, table, known, above, count, max));
            if (!blocks.isEmpty()) {
                return blocks.get(0);
            }
            create(home, table);
        }
    }

    private List<Block> reserveIfPresent(
            Connection connection, String table, @Nullable Block known, long above, long count, long max)
            throws SQLException {
        Row row = select(connection, " WHERE table_name = ? FOR UPDATE", table).values().stream()
                .findFirst()
                .orElse(null);
        if (row == null) {
            return List.of();
        }
        long after = Unsigned.max(above, Unsigned.max(row.reserved(), row.highestExplicit()));
        if (known != null && known.epoch() == row.epoch()) {
            after = Unsigned.max(after, known.last());
        }
        long last = after + (Unsigned.less(after, max) ? Unsigned.min(count, max - after) : 0);
        Sql.update(
                connection,
                "UPDATE " + sequences + " SET reserved = ?, used_in_epoch = TRUE WHERE table_name = ?",
                Unsigned.sql(last),
                table);
        return List.of(new Block(row.epoch(), after, last));
    }

    /** A new sequence starts where home's empty table would. */
    private void create(Connection connection, String table) throws SQLException {
        String mode = Sql.string(connection, "SELECT @@sql_mode");
        String definition;
        // Some modes hide the table's options.
        Sql.execute(connection, "SET sql_mode = ''");
        try {
            definition = new TableReader(connection, names.database()).createStatement(table);
        } finally {
            Sql.update(connection, "SET sql_mode = ?", mode);
        }
        Sql.update(
                connection,
                "INSERT IGNORE INTO " + sequences + " (table_name, epoch, reserved) VALUES (?, ?, ?)",
                table,
                newEpoch(),
                Unsigned.sql(definition == null ? 0 : TableReader.counterOf(definition) - 1));
    }

    /** The tables for which some router has taken ids. */
    List<String> inUse(Connection connection) throws SQLException {
        return Sql.strings(connection, "SELECT table_name FROM " + sequences + " WHERE used_in_epoch");
    }

    Map<String, Row> all(Connection connection) throws SQLException {
        return select(connection, "");
    }

    private Map<String, Row> select(Connection connection, String tail, @Nullable Object... arguments)
            throws SQLException {
        return Sql.list(
                        connection,
                        "SELECT table_name, epoch, reserved, highest_explicit FROM " + sequences + tail,
                        row -> Map.entry(
                                row.getString(1),
                                new Row(
                                        row.getLong(2),
                                        Long.parseUnsignedLong(row.getString(3)),
                                        Long.parseUnsignedLong(row.getString(4)))),
                        arguments)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Has the other routers skip what their blocks hold up to this id. */
    void announce(Connection home, String table, long epoch, long explicitId) throws SQLException {
        Sql.update(
                home,
                "UPDATE %s q, %s s SET q.highest_explicit = ?, s.sequences_version = s.sequences_version + 1"
                                .formatted(sequences, names.table("state"))
                        + " WHERE q.table_name = ? AND q.epoch = ? AND q.highest_explicit < ?",
                Unsigned.sql(explicitId),
                table,
                epoch,
                Unsigned.sql(explicitId));
    }

    /** Returns unused ids, unless later ones have been reserved since. */
    void giveBack(Connection home, String table, Block unused) throws SQLException {
        Sql.update(
                home,
                "UPDATE " + sequences + " SET reserved = ? WHERE table_name = ? AND epoch = ? AND reserved = ?",
                Unsigned.sql(unused.after()),
                table,
                unused.epoch(),
                Unsigned.sql(unused.last()));
    }

    boolean revoke(Connection connection, String table) throws SQLException {
        String sql = "UPDATE " + sequences + " SET epoch = ?, used_in_epoch = FALSE WHERE table_name = ?";
        return Sql.update(connection, sql, newEpoch(), table) > 0;
    }

    void restart(Connection connection, String table, long after) throws SQLException {
        Sql.update(connection, """
                INSERT INTO %s (table_name, epoch, reserved) VALUES (?, ?, ?) AS wanted ON DUPLICATE KEY UPDATE
                  reserved = IF(sequences.used_in_epoch, GREATEST(sequences.reserved, wanted.reserved), wanted.reserved),
                  highest_explicit = IF(sequences.used_in_epoch, sequences.highest_explicit, 0),
                  epoch = wanted.epoch""".formatted(sequences), table, newEpoch(), Unsigned.sql(after));
    }

    void remove(Connection connection, String table) throws SQLException {
        Sql.update(connection, "DELETE FROM " + sequences + " WHERE table_name = ?", table);
    }

    private static long newEpoch() {
        return ThreadLocalRandom.current().nextLong();
    }
}

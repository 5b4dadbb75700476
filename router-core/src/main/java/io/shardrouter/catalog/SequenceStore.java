package io.shardrouter.catalog;

import io.shardrouter.mysql.ErrorCode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's id sequences. All ids here are unsigned. A sequence's epoch is random and changes whenever the blocks
 * that routers hold become void.
 */
public final class SequenceStore {
    private static final Duration REPLICA_WAIT = Duration.ofMillis(500);

    private final PhysicalNames names;
    private final String sequences;
    private final Witnesses witnesses;
    private final HomeReplicas replicas;

    /** The ids after {@code after}, up to and including {@code last}. */
    public record Block(long epoch, long after, long last) {}

    /**
     * A new block.
     *
     * @param witnessed whether another replica set than home's knows of the block
     * @param earlier the highest id that anybody may have reserved before
     */
    public record Reservation(Block block, boolean witnessed, long earlier) {}

    /** The sequence's highest explicit id, as of a version of all sequences. */
    public record Floor(long id, long version) {}

    public record Row(long epoch, long reserved, long highestExplicit) {}

    SequenceStore(PhysicalNames names, Witnesses witnesses, HomeReplicas replicas) {
        this.replicas = replicas;
        this.witnesses = witnesses;
        this.names = names;
        this.sequences = names.table("sequences");
    }

    /**
     * Reserves {@code count} ids above {@code above}, or as many as there are up to {@code max}.
     *
     * @param known the caller's last block, which a promoted replica may not have heard of
     */
    public Reservation reserve(Connection home, String table, @Nullable Block known, long above, long count, long max)
            throws SQLException {
        while (true) {
            List<Reservation> blocks =
                    Sql.transaction(home, () -> reserveIfPresent(home, table, known, above, count, max));
            if (!blocks.isEmpty()) {
                return blocks.get(0);
            }
            create(home, table);
        }
    }

    private List<Reservation> reserveIfPresent(
            Connection connection, String table, @Nullable Block known, long above, long count, long max)
            throws SQLException {
        Row row = select(connection, names, " WHERE table_name = ? FOR UPDATE", table).values().stream()
                .findFirst()
                .orElse(null);
        if (row == null) {
            return List.of();
        }
        long earlier = known != null && known.epoch() == row.epoch()
                ? Unsigned.max(row.reserved(), known.last())
                : row.reserved();
        long after = Unsigned.max(above, Unsigned.max(earlier, row.highestExplicit()));
        Reservation reserved = claim(connection, table, new Block(row.epoch(), earlier, after), count, max);
        Sql.update(
                connection,
                "UPDATE " + sequences + " SET reserved = ?, used_in_epoch = TRUE WHERE table_name = ?",
                Unsigned.sql(reserved.block().last()),
                table);
        return List.of(reserved);
    }

    /**
     * Enters the next block on the other replica sets, passing over the ids that they know and the catalog does not. It
     * runs under the sequence's row lock, so they see the blocks in order.
     *
     * @param skipped the ids between the last block and the next
     */
    private Reservation claim(Connection home, String table, Block skipped, long count, long max) throws SQLException {
        boolean needsAll = count > 0
                && !witnesses.sets().isEmpty()
                && !new CatalogStore(home, names).state().compared();
        if (needsAll) {
            requireAll(witnesses.writable());
        }
        long after = skipped.last();
        long claimed = after;
        while (true) {
            long last = after + (Unsigned.less(after, max) ? Unsigned.min(count, max - after) : 0);
            Map<String, Long> before = witnesses.askPrimaries(evidence -> evidence.raiseIds(table, last));
            if (needsAll) {
                requireAll(before.keySet());
            }
            long taken = after;
            for (long highest : before.values()) {
                taken = highest == claimed ? taken : Unsigned.max(taken, highest);
            }
            if (taken == after) {
                long earlier = after != skipped.last()
                        ? after
                        : before.values().stream().reduce(skipped.after(), Unsigned::max);
                return new Reservation(new Block(skipped.epoch(), after, last), !before.isEmpty(), earlier);
            }
            after = taken;
            claimed = last;
        }
    }

    /** Until a new primary of home has been compared with every set, any of them may be alone in knowing of a block. */
    private void requireAll(Collection<String> heard) throws SQLException {
        for (String set : witnesses.sets()) {
            if (!heard.contains(set)) {
                String message = "Home has a new primary, and replica set %s cannot say which ids are taken."
                        + " shard-router status says how to repair that.";
                throw ErrorCode.UNREACHABLE.error(message.formatted(set));
            }
        }
    }

    /** For a block without a witness. It gives up soon, since a replica that is behind must not stop inserts. */
    public void awaitReplica(Connection home) throws SQLException {
        if (replicas.anyRunning()) {
            var unused = replicas.await(home, REPLICA_WAIT, () -> {});
        }
    }

    public boolean hasWitness() {
        return !witnesses.writable().isEmpty();
    }

    /** False if no other replica set can take note of these ids now. */
    public boolean witness(String table, long last) throws SQLException {
        return !witnesses
                .askPrimaries(evidence -> evidence.raiseIds(table, last))
                .isEmpty();
    }

    /**
     * Without home: keeps every later block above this id. Gives the highest id that was reserved before, or null unless all
     * other replica sets say so.
     */
    public @Nullable Long passOnWitnesses(String table, long id) throws SQLException {
        Map<String, Long> before = witnesses.askPrimaries(evidence -> evidence.raiseIds(table, id));
        return before.isEmpty() || !before.keySet().containsAll(witnesses.sets())
                ? null
                : before.values().stream().reduce(0L, Unsigned::max);
    }

    /** Makes a sequence go on above ids that the catalog has lost. */
    public static void raise(Connection home, PhysicalNames names, String table, long highest) throws SQLException {
        Sql.update(home, """
                INSERT INTO %s (table_name, epoch, reserved, used_in_epoch) VALUES (?, ?, ?, TRUE) AS lost
                ON DUPLICATE KEY UPDATE reserved = GREATEST(sequences.reserved, lost.reserved), used_in_epoch = TRUE""".formatted(names.table("sequences")), table, newEpoch(), Unsigned.sql(highest));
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
    public List<String> inUse(Connection connection) throws SQLException {
        return Sql.strings(connection, "SELECT table_name FROM " + sequences + " WHERE used_in_epoch");
    }

    public static Map<String, Row> all(Connection connection, PhysicalNames names) throws SQLException {
        return select(connection, names, "");
    }

    private static Map<String, Row> select(
            Connection connection, PhysicalNames names, String tail, @Nullable Object... arguments)
            throws SQLException {
        return Sql.list(
                        connection,
                        "SELECT table_name, epoch, reserved, highest_explicit FROM " + names.table("sequences") + tail,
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
    public void announce(Connection home, String table, long epoch, long explicitId) throws SQLException {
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

    /** Like {@link #announce}, also for routers that cannot read the catalog. Null if the epoch is over. */
    public @Nullable Floor announceToAll(Connection home, String table, long epoch, long id) throws SQLException {
        announce(home, table, epoch, id);
        List<Floor> floors = Sql.list(
                home,
                "SELECT highest_explicit, sequences_version FROM %s, %s WHERE table_name = ? AND epoch = ?"
                        .formatted(sequences, names.table("state")),
                row -> new Floor(Long.parseUnsignedLong(row.getString(1)), row.getLong(2)),
                table,
                epoch);
        if (floors.isEmpty()) {
            return null;
        }
        Floor floor = floors.get(0);
        witnesses.tell(evidence -> evidence.put(new Evidence.Fact(Evidence.Kind.FLOOR, table, floor.id(), Map.of())));
        return floor;
    }

    long version(Connection home) throws SQLException {
        return Long.parseLong(
                Objects.requireNonNull(Sql.string(home, "SELECT sequences_version FROM " + names.table("state"))));
    }

    /** Returns unused ids, unless later ones have been reserved since. */
    public void giveBack(Connection home, String table, Block unused) throws SQLException {
        witnesses.tell(evidence -> evidence.lowerIds(table, unused.last(), unused.after()));
        Sql.update(
                home,
                "UPDATE " + sequences + " SET reserved = ? WHERE table_name = ? AND epoch = ? AND reserved = ?",
                Unsigned.sql(unused.after()),
                table,
                unused.epoch(),
                Unsigned.sql(unused.last()));
    }

    /** Keeps the sequence from going back at its next {@link #restart}. */
    public void markUsed(Connection connection, String table) throws SQLException {
        Sql.update(connection, "UPDATE " + sequences + " SET used_in_epoch = TRUE WHERE table_name = ?", table);
    }

    /**
     * Voids the blocks that routers hold, as of the next schema version. It precedes {@link #restart}.
     *
     * @return false if no router can hold any
     */
    public boolean revoke(CatalogLock lock, String table) throws SQLException {
        String sql = "UPDATE " + sequences + " SET epoch = ?, used_in_epoch = FALSE WHERE table_name = ?";
        return Sql.update(lock.connection(), sql, newEpoch(), table) > 0;
    }

    /**
     * Continues the sequence after this id, as of the next schema version. It goes back only if no router took ids since
     * {@link #revoke}, for those may be in rows by now.
     */
    public void restart(CatalogLock lock, String table, long after) throws SQLException {
        Connection connection = lock.connection();
        forgetOnWitnesses(table);
        Sql.update(connection, """
                INSERT INTO %s (table_name, epoch, reserved) VALUES (?, ?, ?) AS wanted ON DUPLICATE KEY UPDATE
                  reserved = IF(sequences.used_in_epoch, GREATEST(sequences.reserved, wanted.reserved), wanted.reserved),
                  highest_explicit = IF(sequences.used_in_epoch, sequences.highest_explicit, 0),
                  epoch = wanted.epoch""".formatted(sequences), table, newEpoch(), Unsigned.sql(after));
        for (Row row : select(connection, names, " WHERE table_name = ?", table).values()) {
            witness(table, row.reserved());
        }
    }

    /** For a table that is dropped, or about to be created. */
    public void remove(CatalogLock lock, String table) throws SQLException {
        forgetOnWitnesses(table);
        Sql.update(lock.connection(), "DELETE FROM " + sequences + " WHERE table_name = ?", table);
    }

    private void forgetOnWitnesses(String table) throws SQLException {
        witnesses.tell(evidence -> {
            evidence.remove(Evidence.Kind.IDS, table);
            evidence.remove(Evidence.Kind.FLOOR, table);
        });
    }

    private static long newEpoch() {
        return ThreadLocalRandom.current().nextLong();
    }
}

package io.shardrouter.transaction.marks;

import io.shardrouter.catalog.PhysicalNames;
import io.shardrouter.catalog.SnapshotTables;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.sql.Quote;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The SQL for the marks. A transaction that writes to several locations draws a random word. In each branch it XORs that
 * into the field of every other replica set that takes part, and into the set's own if it wrote two locations there. So
 * two snapshots hold the same such transactions if each one's field for the other is equal.
 *
 * <p>The words are spread over many rows, so that commits do not wait for each other, and readers add them up.
 */
public final class MarksTable {
    /** {@code BIT_XOR} takes at most 511 bytes. */
    private static final int WORDS_PER_SUM = 63;

    /** A client's {@code max_join_size} is not meant for these rows. */
    private static final String UNLIMITED = "SET_VAR(sql_big_selects = ON)";

    private final String table;
    private final Map<String, Integer> setNumbers;

    public MarksTable(PhysicalNames names, Map<String, Integer> setNumbers) {
        this.table = SnapshotTables.marks(names);
        this.setNumbers = setNumbers;
    }

    /** One transaction's marks. */
    public final class Stamp {
        private final long word;
        private final Collection<String> sets;
        private final TableGroups groups;

        private Stamp(long word, Collection<String> sets, TableGroups groups) {
            this.word = word;
            this.sets = sets;
            this.groups = groups;
        }

        public long word() {
            return word;
        }

        public TableGroups groups() {
            return groups;
        }

        /**
         * For the branch whose commit decides, in the same packet as that. It waits while the {@link Door} is shut, and
         * since nothing follows that could wait, it cannot be part of a deadlock.
         */
        public String decidingSql(String set, boolean severalLocations) {
            return update(set, severalLocations) + ThreadLocalRandom.current().nextInt(SnapshotTables.DOOR_SLOTS);
        }

        /** For a branch that keeps its row while it is prepared, and so must not wait for one unless none is free.
         * It looks from the end, so that no plan of MySQL's takes it past the door's rows.
         */
        public String preparingSql(String set, boolean severalLocations) {
            int any = SnapshotTables.DOOR_SLOTS + ThreadLocalRandom.current().nextInt(SnapshotTables.BRANCH_SLOTS);
            return update(set, severalLocations) + "IFNULL((SELECT * FROM (SELECT slot FROM " + table
                    + " WHERE slot >= " + SnapshotTables.DOOR_SLOTS
                    + " ORDER BY slot DESC LIMIT 1 FOR UPDATE SKIP LOCKED) free), " + any
                    + ")";
        }

        private String update(String set, boolean severalLocations) {
            ByteBuffer fields = ByteBuffer.allocate(Long.BYTES * setNumbers.size());
            for (String peer : sets) {
                if (severalLocations || !peer.equals(set)) {
                    fields.putLong(Long.BYTES * numberOf(peer), word);
                }
            }
            String words = Quote.bytes(fields.array());
            StringJoiner sql =
                    new StringJoiner(", ", "UPDATE /*+ " + UNLIMITED + " */ " + table + " SET ", " WHERE slot = ");
            for (int group = 0; group < TableGroups.COUNT; group++) {
                if (groups.has(group)) {
                    // Another router may know of more sets than this one.
                    String column = SnapshotTables.column(group);
                    int length = fields.capacity();
                    sql.add(column + " = CONCAT(RPAD(" + column + ", " + length + ", 0x00) ^ " + words + ", SUBSTR("
                            + column + ", " + (length + 1) + "))");
                }
            }
            return sql.toString();
        }
    }

    public Stamp stamp(Collection<String> sets, TableGroups groups) {
        // Such as a procedure that has left a transaction open.
        return new Stamp(
                ThreadLocalRandom.current().nextLong() | 1,
                sets,
                groups.equals(TableGroups.NONE) ? TableGroups.ALL : groups);
    }

    /** Leaves in a set the marks of the transactions that it has lost. */
    String mendingSql(String set, Tears.Tear tear) {
        return new Stamp(tear.difference(), List.of(tear.peer()), new TableGroups(1 << tear.group()))
                .decidingSql(set, false);
    }

    /** A query of the marks, which can be run on any replica set. */
    public final class Query {
        private final TableGroups groups;
        private final int sets = setNumbers.size();
        private final String sums;

        private Query(TableGroups groups) {
            this.groups = groups;
            StringJoiner all = new StringJoiner(", ");
            for (int group = 0; group < TableGroups.COUNT; group++) {
                for (int first = 0; groups.has(group) && first < sets; first += WORDS_PER_SUM) {
                    String column = SnapshotTables.column(group);
                    String part = first == 0 ? column : "SUBSTR(" + column + ", " + (Long.BYTES * first + 1) + ")";
                    all.add("BIT_XOR(RPAD(" + part + ", " + Long.BYTES * Math.min(WORDS_PER_SUM, sets - first)
                            + ", 0x00)) m");
                }
            }
            this.sums = all.toString();
        }

        public String sql() {
            return sql(List.of(), "");
        }

        /**
         * If it is a transaction's first read, it takes the snapshot.
         *
         * @param tables it first waits for their metadata locks, as a statement does before MySQL takes its snapshot
         * @param hints further optimizer hints
         */
        public String sql(Collection<String> tables, String hints) {
            return "SELECT /*+ " + UNLIMITED + " " + hints + " */ " + sums + " FROM " + table + opening(tables);
        }

        public Marks read(String set, byte[][] row) {
            long[][] words = new long[TableGroups.COUNT][];
            int column = 0;
            for (int group = 0; group < TableGroups.COUNT; group++) {
                words[group] = new long[groups.has(group) ? sets : 0];
                for (int first = 0; first < words[group].length; first += WORDS_PER_SUM) {
                    ByteBuffer.wrap(row[column++])
                            .asLongBuffer()
                            .get(words[group], first, Math.min(WORDS_PER_SUM, sets - first));
                }
            }
            return new Marks(numberOf(set), words);
        }
    }

    /** Ends a query of one row, and has it wait for the metadata locks of these tables before it reads anything. */
    public static String opening(Collection<String> tables) {
        StringJoiner sql = new StringJoiner(") OR EXISTS (SELECT 1 FROM ", " WHERE TRUE OR EXISTS (SELECT 1 FROM ", ")")
                .setEmptyValue("");
        tables.forEach(sql::add);
        // Whatever sql_select_limit says.
        return sql + " LIMIT 1";
    }

    /** A statement of its own that waits at the door of a set, and changes nothing. */
    public String knockSql() {
        return "DO (SELECT slot FROM " + table + " WHERE slot = 0 FOR UPDATE)";
    }

    public Query query(TableGroups groups) {
        return new Query(groups.equals(TableGroups.NONE) ? TableGroups.ALL : groups);
    }

    /** Waits for the commits that are passing the door of its set, and keeps others out until its transaction ends. */
    String shutSql(Duration longestWait) {
        // With a condition, MySQL may choose to scan all rows, and would wait for those of prepared branches.
        return "SELECT /*+ MAX_EXECUTION_TIME(%s) */ slot FROM %s ORDER BY slot LIMIT %s FOR SHARE"
                .formatted(longestWait.toMillis(), table, SnapshotTables.DOOR_SLOTS);
    }

    int numberOf(String set) {
        return Objects.requireNonNull(setNumbers.get(set), "The catalog lacks the replica set.");
    }
}

package io.shardrouter.transaction;

import io.shardrouter.mysql.SessionSettings;
import io.shardrouter.schema.ShardMap;
import io.shardrouter.schema.TableGroups;
import io.shardrouter.transaction.marks.Marks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a transaction under REPEATABLE READ has read from its snapshots, and what is known about these. */
public final class TransactionReads {
    private static final int MOST_QUERIES = 100;
    private static final int MOST_CHARACTERS = 32 * 1024;

    private final List<Query> queries = new ArrayList<>(0);
    private final Map<Branch, Marks> marks = new HashMap<>(0);
    private int characters;
    private boolean repeatable = true;
    private boolean outdated;
    private boolean promised;
    private int firstShape;
    private TableGroups groups = TableGroups.NONE;
    private TableGroups agreedGroups = TableGroups.NONE;
    private @Nullable ShardMap wholeMap;

    /** A query that has run on a replica set. */
    public record Query(String set, String sql, SessionSettings settings) {}

    /** Before each statement that reads a snapshot. {@code shape} stands for its fingerprint. */
    public void expect(int shape, TableGroups read) {
        firstShape = groups.equals(TableGroups.NONE) ? shape : firstShape;
        groups = groups.and(read);
    }

    public int firstShape() {
        return firstShape;
    }

    public TableGroups groups() {
        return groups;
    }

    /** Whether {@link #queries} has all that was read, and so still wants to hear of more. */
    public boolean isRepeatable() {
        return repeatable;
    }

    public List<Query> queries() {
        return queries;
    }

    public boolean hasRoomFor(List<Query> more) {
        long total = characters;
        for (Query query : more) {
            total += query.sql.length();
        }
        return repeatable && queries.size() + more.size() <= MOST_QUERIES && total <= MOST_CHARACTERS;
    }

    /** Those of a statement that the client has had rows of. */
    public void add(List<Query> more) {
        if (hasRoomFor(more)) {
            queries.addAll(more);
            more.forEach(query -> characters += query.sql.length());
        } else {
            cannotRepeat();
        }
    }

    /** After a read that has effects, or that is not worth keeping. */
    public void cannotRepeat() {
        repeatable = false;
        characters = 0;
        queries.clear();
    }

    /** Null unless they have been read in the branch's present snapshot. */
    public @Nullable Marks marksOf(Branch branch) {
        return marks.get(branch);
    }

    /** The groups on which all snapshots are known to agree. */
    public TableGroups agreedGroups() {
        return agreedGroups;
    }

    public void agree(Map<Branch, Marks> all, TableGroups on) {
        marks.clear();
        marks.putAll(all);
        agreedGroups = on;
    }

    public void agreeOn(TableGroups more) {
        agreedGroups = agreedGroups.and(more);
    }

    /** Whether MySQL has found a table or an index to be younger than the snapshots. */
    public boolean areOutdated() {
        return outdated;
    }

    public void outdated(boolean are) {
        outdated = are;
    }

    /** The client has chosen the moment of its snapshots, so no later ones will do. */
    public void promise() {
        promised = true;
    }

    public boolean arePromised() {
        return promised;
    }

    /** Every replica set has a snapshot, and they were taken while this map held. */
    public void coverWhole(@Nullable ShardMap map) {
        wholeMap = map;
    }

    /** The map by which the snapshots can be read even after a cut-over; null if they do not cover all of it. */
    public @Nullable ShardMap wholeMap() {
        return wholeMap;
    }
}

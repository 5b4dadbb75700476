package io.shardrouter.schema;

import java.util.Collections;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tables that DDL keeps statements off. Each value leads to the next, so a statement can find out whether that has
 * happened to its tables since it was planned. All names are folded.
 */
public final class HeldTables {
    public static final HeldTables NONE = new HeldTables(Set.of(), Drain.NONE);

    /** Among the names that a statement uses: it may use any table. */
    public static final String ANY_TABLE = "~any";

    /** Among the names that a statement uses: it calls a routine. */
    public static final String ROUTINES = "~routines";

    private final Set<String> closed;
    private final Drain drain;
    private volatile @Nullable HeldTables next;

    /**
     * One attempt to get some tables out of use. Whoever uses them already goes on, and is waited for.
     *
     * @param allTransactions whether the transactions on other tables are to end too, while new ones wait
     * @param since when this router learnt of it, as {@link System#nanoTime}
     */
    public record Drain(long attempt, Set<String> tables, boolean allTransactions, long since) {
        public static final Drain NONE = new Drain(0, Set.of(), false, 0);

        public boolean concerns(Set<String> used) {
            return overlap(tables, used);
        }
    }

    /** Nobody may use the {@code closed} ones. */
    public HeldTables(Set<String> closed, Drain drain) {
        this.closed = Set.copyOf(closed);
        this.drain = drain;
    }

    /** For the next version of the schema. Call it from one thread at a time. */
    public HeldTables followedBy(HeldTables others) {
        boolean sameDrain = others.drain.attempt == drain.attempt;
        if (sameDrain && others.closed.equals(closed)) {
            return this;
        }
        HeldTables following = new HeldTables(others.closed, sameDrain ? drain : others.drain);
        next = following;
        return following;
    }

    public Drain drain() {
        return drain;
    }

    public boolean drains() {
        return !drain.tables.isEmpty();
    }

    public boolean any() {
        return !closed.isEmpty() || drains();
    }

    public boolean has(String name) {
        return closed.contains(name) || drain.tables.contains(name);
    }

    public boolean closes(Set<String> used) {
        return overlap(closed, used);
    }

    public boolean isLatest() {
        return next == null;
    }

    public boolean hasLater(Set<String> used) {
        for (HeldTables later = next; later != null; later = later.next) {
            if (later.closes(used) || later.drain.concerns(used)) {
                return true;
            }
        }
        return false;
    }

    private static boolean overlap(Set<String> held, Set<String> used) {
        return !held.isEmpty() && (used.contains(ANY_TABLE) || !Collections.disjoint(held, used));
    }
}

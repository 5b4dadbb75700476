package io.shardrouter.execute.legs;

import io.shardrouter.execute.snapshot.RowDigest;
import io.shardrouter.execute.spool.Spool;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.Rows;
import io.shardrouter.mysql.Warnings;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reads that share one link. They run in turn; to reach a later one, the earlier ones are spooled. */
final class SharedLink {
    /** Reading this many unwanted rows is cheaper than cancelling their statement. */
    private static final int ROWS_WORTH_DRAINING = 2000;

    private static final byte[][] SKIPPED = {};

    private final Link link;
    private final Owner owner;
    private final Spool.Budget budget;

    /** Whether all its reads go in one packet, which spares round trips but cannot drop the later ones. */
    private final boolean together;
    /** The first is running. */
    private final ArrayDeque<Read> unfinished = new ArrayDeque<>();

    /** Whoever lent the link. */
    interface Owner {
        /** The reads have no more use for the link. */
        void idle(SharedLink shared);

        /** Likewise, after an error; gives the one to report. */
        SQLException failed(SharedLink shared, SQLException error);

        void checkCancelled() throws SQLException;

        /** After each row that is spooled only because a later read is wanted first. */
        default void overtook(long bytesSoFar) throws SQLException {}
    }

    SharedLink(Link link, Owner owner, Spool.Budget budget, boolean together) {
        this.together = together;
        this.link = link;
        this.owner = owner;
        this.budget = budget;
    }

    Link link() {
        return link;
    }

    /** The link's own cursors for all that it has sent; null if a read has yet to be sent. */
    @Nullable
    List<Rows> answers() {
        List<Rows> answers = new ArrayList<>();
        for (Read read : unfinished) {
            if (read.source == null) {
                return null;
            }
            answers.add(read.source);
            if (read.warnings != null) {
                answers.add(read.warnings);
            }
        }
        return answers;
    }

    /** How many round trips its reads have yet to take. */
    int trips() {
        return together
                ? 1
                : (int) unfinished.stream()
                        .filter(read -> read.whenDone != null)
                        .count();
    }

    /** It starts with the next {@link #send}, or when those before it have ended. */
    Read add(String sql, Consumer<Warnings> whenDone) {
        return add(new Read(sql, whenDone));
    }

    /** For a short query of the router's own, which travels with the next read. */
    Read addLeading(String sql) {
        return add(new Read(sql, null));
    }

    private Read add(Read read) {
        unfinished.add(read);
        return read;
    }

    /** Does nothing while a read is running. */
    void send() {
        if (unfinished.element().source != null) {
            return;
        }
        List<String> statements = new ArrayList<>();
        Read last = null;
        for (Read read : unfinished) {
            if (last != null && last.whenDone != null) {
                if (!together) {
                    break;
                }
                // The next read would clear them.
                statements.add(Warnings.QUERY);
            }
            statements.add(read.sql);
            last = read;
        }
        Iterator<Rows> answers = link.sendTogether(statements).iterator();
        for (Iterator<Read> reads = unfinished.iterator(); answers.hasNext(); ) {
            Read read = reads.next();
            read.source = answers.next();
            read.warnings = read.whenDone != null && answers.hasNext() ? answers.next() : null;
        }
    }

    /** Runs every read to its end, which frees the link. */
    void spoolAll() throws SQLException {
        while (!unfinished.isEmpty()) {
            unfinished.element().spoolRest(false);
        }
    }

    /** Ends the reads that were sent, whose rows nobody wants any more, and drops the waiting ones. */
    void abandon(boolean atOnce) throws SQLException {
        unfinished.forEach(read -> read.dropped = true);
        unfinished.removeIf(read -> read.source == null);
        if (unfinished.isEmpty()) {
            owner.idle(this);
        }
        // A cancel that falls between two statements of a packet costs seconds, and these are expected to be quick.
        int worthDraining = atOnce && !together ? 0 : ROWS_WORTH_DRAINING;
        for (int rows = 0; !unfinished.isEmpty(); rows++) {
            if (rows == worthDraining) {
                link.cancel();
            }
            var unused = unfinished.element().pull();
        }
    }

    /** For several links at once, before each is {@linkplain #abandon abandoned}. */
    void cancel() {
        if (!together) {
            link.cancel();
        }
    }

    private SQLException fail(SQLException error) {
        List<Read> failed = List.copyOf(unfinished);
        unfinished.clear();
        failed.stream()
                .flatMap(read -> Stream.of(read.source, read.warnings))
                .filter(Objects::nonNull)
                .forEach(Rows::close);
        SQLException reported = owner.failed(this, error);
        failed.forEach(read -> read.failure = reported);
        return reported;
    }

    /** One leg's cursor. */
    final class Read implements Rows {
        private final String sql;
        /** Null for a leading one, whose warnings are dropped. */
        private final @Nullable Consumer<Warnings> whenDone;

        private @Nullable Rows source;
        private @Nullable Rows warnings;
        private @Nullable RowDigest digest;
        private @Nullable List<Column> columns;
        private @Nullable Outcome outcome;
        private @Nullable Spool spool;
        private @Nullable SQLException failure;
        private boolean closed;
        private boolean dropped;

        private Read(String sql, @Nullable Consumer<Warnings> whenDone) {
            this.sql = sql;
            this.whenDone = whenDone;
        }

        /** Shows it every row, even those that are not wanted. */
        void watchWith(RowDigest watcher) {
            digest = watcher;
        }

        @Override
        public List<Column> columns() throws SQLException {
            if (columns == null) {
                reach();
                try {
                    columns = Objects.requireNonNull(source).columns();
                } catch (SQLException e) {
                    source.close();
                    throw fail(e);
                }
            }
            return columns;
        }

        @Override
        public byte @Nullable [][] next() throws SQLException {
            if (dropped && !closed) {
                throw Errors.interrupted();
            }
            if (failure == null && (outcome != null || closed)) {
                return spool == null ? null : spool.next();
            }
            reach();
            return pull();
        }

        private void reach() throws SQLException {
            if (dropped) {
                throw Errors.interrupted();
            }
            while (failure == null && unfinished.element() != this) {
                unfinished.element().spoolRest(true);
            }
            if (failure != null) {
                throw failure;
            }
        }

        private byte @Nullable [][] pull() throws SQLException {
            Rows rows = Objects.requireNonNull(source);
            try {
                byte[][] row = dropped || (closed && digest == null) ? (rows.skip() ? SKIPPED : null) : rows.next();
                if (row != null) {
                    if (digest != null) {
                        digest.add(row);
                    }
                    return row;
                }
                columns = rows.columns();
                Outcome ended = rows.outcome();
                rows.close();
                if (whenDone != null) {
                    whenDone.accept(
                            warnings != null ? Warnings.read(warnings, link, ended) : Warnings.fetch(link, ended));
                }
                outcome = ended;
            } catch (SQLException e) {
                rows.close();
                throw fail(e);
            }
            unfinished.remove();
            if (unfinished.isEmpty()) {
                owner.idle(SharedLink.this);
            } else {
                send();
            }
            return null;
        }

        private void spoolRest(boolean overtaken) throws SQLException {
            Spool parked = new Spool(budget);
            spool = parked;
            long bytes = 0;
            for (byte[][] row = pull(); closed ? row != null : parked.addUnlessEnd(row); row = pull()) {
                owner.checkCancelled();
                bytes += Rows.weight(Objects.requireNonNull(row));
                if (overtaken) {
                    owner.overtook(bytes);
                }
            }
        }

        @Override
        public void rowDropped() {
            if (spool != null) {
                spool.rowDropped();
            } else if (source != null) {
                source.rowDropped();
            }
        }

        /** Whether closing it would free nothing. */
        boolean isSpent() {
            return closed || (outcome != null && (spool == null || spool.isEmpty()));
        }

        @Override
        public Outcome outcome() {
            return Objects.requireNonNullElse(outcome, Outcome.NONE);
        }

        /** A read that is still running is ended with its statement. */
        @Override
        public void close() {
            closed = true;
            if (spool != null) {
                spool.close();
            }
        }
    }
}

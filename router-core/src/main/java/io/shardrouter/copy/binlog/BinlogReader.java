package io.shardrouter.copy.binlog;

import io.shardrouter.catalog.Background;
import io.shardrouter.copy.wire.Channel;
import io.shardrouter.copy.wire.ChannelOpener;
import io.shardrouter.copy.wire.ServerIncarnation;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.topology.GtidSet;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * One thread and one connection that read the binlog of a replica set's primary for any number of watches. After a broken
 * connection it goes on where it was. Where it cannot, it goes on from the present and puts every watch in doubt.
 */
public final class BinlogReader {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(60);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(200);

    private final ChannelOpener servers;
    private final String replicaSet;
    private final ReaderPosition position = new ReaderPosition();
    private final Set<Awaited> awaited = new CopyOnWriteArraySet<>();
    private volatile SchemaWatches watches = SchemaWatches.NONE;
    private volatile @Nullable Channel channel;
    private volatile @Nullable SQLException outage;
    private volatile boolean stopped;

    // The reading thread's own.
    private EventDecoder events = new EventDecoder(position, () -> watches);
    private @Nullable ServerIncarnation incarnation;
    /** Why the next connection begins at the present. */
    private @Nullable String gap = "the reader has only begun";

    private record Awaited(GtidSet transactions, Backlog backlog) {}

    BinlogReader(ChannelOpener servers, String replicaSet) {
        this.servers = servers;
        this.replicaSet = replicaSet;
    }

    /** Connects first, so that the caller hears of a missing privilege. */
    void start() throws SQLException {
        Channel first = connect();
        Background.start("binlog-" + replicaSet, () -> run(first));
    }

    void add(SchemaWatch watch) {
        watches = watches.with(watch);
    }

    /** Whether that was the last watch, and the reader has stopped. */
    boolean remove(SchemaWatch watch) {
        watches = watches.without(watch);
        if (watches.all().isEmpty()) {
            stopped = true;
            disconnect();
        }
        return stopped;
    }

    /** Holds every transaction of which a change has been handed over. */
    public GtidSet begun() {
        return position.begun;
    }

    /** Whether all the changes of these transactions have been handed over; those of prepared branches are held. */
    public boolean hasRead(GtidSet transactions) {
        return position.finished.containsAll(transactions);
    }

    /** Waits until it {@link #hasRead} the transactions, or the backlog is full. */
    public void await(GtidSet transactions, Backlog backlog, Duration most) throws InterruptedException {
        Awaited entry = new Awaited(transactions, backlog);
        awaited.add(entry);
        try {
            backlog.awaitFullOr(() -> hasRead(transactions), most);
        } finally {
            awaited.remove(entry);
        }
    }

    /** Throws, as an outage, whatever keeps it from reading just now. */
    public void requireConnected() throws SQLException {
        SQLException cause = outage;
        if (cause != null) {
            String message = "Cannot read the binlog of replica set %s: %s".formatted(replicaSet, cause.getMessage());
            throw new SQLTransientConnectionException(message, "HY000", ErrorCode.UNREACHABLE.number(), cause);
        }
    }

    private void run(Channel first) {
        Channel open = first;
        try {
            while (!stopped) {
                try {
                    read(open == null ? connect() : open);
                } catch (SQLException e) {
                    outage = e;
                    if (ErrorCode.CANNOT_READ_BINLOG.is(e)) {
                        gap = "a part of the binlog is gone: " + e.getMessage();
                    }
                } catch (IOException | RuntimeException | OutOfMemoryError e) {
                    gap = "the binlog of replica set %s cannot be understood: %s".formatted(replicaSet, e.getMessage());
                }
                open = null;
                disconnect();
                Thread.sleep(RETRY_PAUSE.toMillis());
            }
        } catch (InterruptedException e) {
            outage = Errors.interrupted();
        } finally {
            disconnect();
        }
    }

    private void read(Channel from) throws SQLException, IOException, InterruptedException {
        while (!stopped) {
            Payload packet = from.read(EventDecoder.LARGEST);
            // A primary that was demoted may not replicate from its successor.
            if (packet.int1() != 0
                    || (position.isBetweenTransactions() && !from.server().equals(servers.primary(replicaSet)))) {
                throw Errors.connectionLost(from.server(), null);
            }
            events.accept(packet, from.wasTruncated());
            if (position.isBetweenTransactions()) {
                wakeThoseServed();
            }
        }
    }

    private void wakeThoseServed() {
        for (Awaited entry : awaited) {
            if (hasRead(entry.transactions())) {
                entry.backlog().wake();
            }
        }
    }

    private Channel connect() throws SQLException {
        Channel opened = servers.connect(servers.primary(replicaSet), LONGEST_SILENCE);
        channel = opened;
        try {
            ServerIncarnation now = ServerIncarnation.of(opened);
            if (incarnation != null && !now.equals(incarnation)) {
                gap = "the primary of replica set %s restarted or was replaced".formatted(replicaSet);
            }
            LogEnd start = LogEnd.after(position.finished);
            if (gap != null) {
                start = LogEnd.of(opened);
                skipTo(start.transactions(), gap);
            }
            incarnation = now;
            gap = null;
            BinlogDump.request(opened, start, true);
            opened.read(EventDecoder.LARGEST); // The name of the first file, or a refusal.
        } catch (SQLException e) {
            opened.close();
            throw e;
        }
        outage = null;
        return opened;
    }

    /** Nobody may see the new position without the doubt. */
    private void skipTo(GtidSet present, String reason) {
        position.finished = GtidSet.EMPTY;
        position.begun = present;
        watches.doubt(reason);
        position.finished = present;
        events = new EventDecoder(position, () -> watches);
    }

    private void disconnect() {
        Channel open = channel;
        if (open != null) {
            open.close();
        }
    }
}

package io.shardrouter.proxy.frontend;

import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Errors;
import io.shardrouter.session.ProcessList;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The open client connections, by the ids that {@code KILL} takes. */
final class Clients {

    private final int limit;
    private final long startedAt = System.nanoTime();
    private final Map<Long, ClientConnection> open = new HashMap<>();
    /** Behind a load balancer a KILL may reach the wrong proxy, where its id should be nobody's. */
    private long lastId = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);

    private boolean stopping;

    Clients(int limit) {
        this.limit = limit;
    }

    /** Gives the connection its id. */
    synchronized long add(ClientConnection connection) throws SQLException {
        if (stopping) {
            throw ErrorCode.SERVER_SHUTDOWN.error("Server shutdown in progress");
        }
        if (open.size() >= limit) {
            String message = "Too many connections: proxy.max-connections is %d. Close some, or raise it.";
            throw ErrorCode.TOO_MANY_CONNECTIONS.error(message.formatted(limit));
        }
        do {
            // Some drivers read the id as a signed 32-bit number.
            lastId = lastId % Integer.MAX_VALUE + 1;
        } while (open.putIfAbsent(lastId, connection) != null);
        return lastId;
    }

    synchronized void remove(long id) {
        open.remove(id);
        if (open.isEmpty()) {
            notifyAll();
        }
    }

    synchronized int count() {
        return open.size();
    }

    synchronized List<ProcessList.Entry> processesOf(String user) {
        List<ProcessList.Entry> entries = new ArrayList<>();
        for (ClientConnection connection : open.values()) {
            ClientSession client = connection.client();
            if (client != null && client.user.equals(user)) {
                entries.add(client.process());
            }
        }
        return entries;
    }

    String statistics() {
        return "Uptime: " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedAt) + "  Threads: " + count();
    }

    /** Acts before it returns, so that it cannot hit a statement that the target sends afterwards. */
    void kill(ClientSession killer, long id, boolean queryOnly) throws SQLException {
        ClientConnection connection = find(id);
        ClientSession target = connection == null ? null : connection.client();
        if (connection == null || target == null) {
            throw ErrorCode.NO_SUCH_THREAD.error("Unknown thread id: " + id);
        }
        if (!target.user.equals(killer.user)) {
            throw ErrorCode.KILL_DENIED.error("You are not owner of thread " + id);
        }
        if (target == killer) {
            if (!queryOnly) {
                connection.closeAfterCommand();
            }
            throw Errors.interrupted();
        }
        if (!queryOnly) {
            // First, or it would look as if the client had only gone away.
            target.session.cancel();
            connection.close();
        }
        target.interrupt();
    }

    void stop(Duration grace, Duration cleanUp) {
        beginStopping().forEach(ClientConnection::closeWhenIdle);
        awaitNone(grace).forEach(ClientConnection::close);
        awaitNone(cleanUp);
    }

    private synchronized @Nullable ClientConnection find(long id) {
        return open.get(id);
    }

    private synchronized List<ClientConnection> beginStopping() {
        stopping = true;
        return List.copyOf(open.values());
    }

    /** Gives those that remain. */
    private synchronized List<ClientConnection> awaitNone(Duration wait) {
        long deadline = System.nanoTime() + wait.toNanos();
        try {
            while (!open.isEmpty() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return List.copyOf(open.values());
    }
}

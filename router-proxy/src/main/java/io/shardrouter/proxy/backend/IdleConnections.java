package io.shardrouter.proxy.backend;

import io.netty.channel.EventLoop;
import io.shardrouter.mysql.SessionSettings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The connections of a pool that nobody has borrowed, and the choice among them. Guarded by the pool. */
final class IdleConnections {
    /** With fewer idle ones, a borrower with other settings gets a new connection rather than change one back and forth. */
    private static final int SPARE = 4;

    /** The longest idle first. Pools are small, so a scan from the end beats any index. */
    private final List<ServerConnection> idle = new ArrayList<>();

    void add(ServerConnection connection) {
        connection.idleSweeps = 0;
        idle.add(connection);
    }

    int size() {
        return idle.size();
    }

    void remove(ServerConnection connection) {
        idle.remove(connection);
    }

    /**
     * The best connection for a borrower, or null where a new one would serve it better. Having the settings saves a
     * round trip, and being on its loop saves two changes of thread.
     */
    @Nullable
    ServerConnection take(EventLoop loop, DatabaseLogin login, SessionSettings settings, boolean mayGrow) {
        int onLoop = -1;
        int onLoopCount = 0;
        int elsewhere = -1;
        int elsewhereAlike = -1;
        for (int i = idle.size() - 1; i >= 0; i--) {
            ServerConnection candidate = idle.get(i);
            if (!candidate.suits(login, settings) || !candidate.isOpen()) {
                continue;
            }
            if (candidate.loop == loop) {
                if (candidate.settings().equals(settings)) {
                    return idle.remove(i);
                }
                onLoop = i;
                onLoopCount++;
            } else if (!mayGrow) {
                elsewhere = i;
                elsewhereAlike = elsewhereAlike < 0 && candidate.settings().equals(settings) ? i : elsewhereAlike;
            }
        }
        if (mayGrow && onLoopCount < SPARE) {
            return null;
        }
        int choice = onLoop >= 0 ? onLoop : elsewhereAlike >= 0 ? elsewhereAlike : elsewhere;
        return choice < 0 ? null : idle.remove(choice);
    }

    @Nullable
    ServerConnection takeOldest() {
        return idle.isEmpty() ? null : idle.remove(0);
    }

    /** Takes those that have now been idle through more than {@code limit} calls. */
    List<ServerConnection> sweep(int limit) {
        List<ServerConnection> stale = new ArrayList<>();
        for (ServerConnection connection : idle) {
            if (++connection.idleSweeps > limit) {
                stale.add(connection);
            }
        }
        idle.removeAll(stale);
        return stale;
    }
}

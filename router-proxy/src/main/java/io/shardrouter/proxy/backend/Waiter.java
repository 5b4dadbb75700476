package io.shardrouter.proxy.backend;

import io.netty.channel.EventLoop;
import io.shardrouter.mysql.SessionSettings;
import java.sql.SQLException;

/** Someone who wants a connection. Exactly one of its methods is called, on any thread, outside the pool's lock. */
abstract class Waiter {
    final EventLoop loop;
    final DatabaseLogin login;
    final SessionSettings settings;

    // Guarded by the pool.
    long since;
    boolean mayQueue;
    int passedOver;

    Waiter(EventLoop loop, DatabaseLogin login, SessionSettings settings) {
        this.login = login;
        this.loop = loop;
        this.settings = settings;
    }

    abstract void lent(ServerConnection connection);

    abstract void failed(SQLException error);
}

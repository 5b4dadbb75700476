package io.shardrouter.session;

import org.jspecify.annotations.Nullable;

/**
 * Who is behind a session.
 *
 * @param user as {@code name@host}; null where the router's own MySQL account is the client's
 * @param foundRows whether an update counts the rows it matched rather than those it changed
 * @param utf8Only whether the front end can only send and read utf8mb4
 */
public record Client(long connectionId, @Nullable String user, boolean readOnly, boolean foundRows, boolean utf8Only) {}

package io.shardrouter.session;

import io.shardrouter.config.Server;
import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.Link;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.SessionSettings;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement for one server, which the front end sends and relays in its own way, without decoding rows.
 *
 * <p>A front end that may block calls {@link #connect}. One that may not takes {@link #heldLink}, or borrows a link and
 * calls {@link #attach}; and calls {@link #ready}. Then it
 * sends {@link #sql}, and ends with either {@link #finish} or {@link #recover}. Those give the link back: a front end
 * never releases it.
 */
public non-sealed interface Forward extends Reply {

    Server server();

    SessionSettings settings();

    String sql();

    /** Whether {@link #sql} still has the client's markers, and is to be sent with the client's own values. */
    boolean keepsParameters();

    /** For {@link Column#withOrigins}: empty, unless the client has named views where {@link #sql} has their tables. */
    default List<Column> origins() {
        return List.of();
    }

    Link connect() throws SQLException;

    /** The link of the session's transaction on this server, if it has one. */
    @Nullable
    Link heldLink();

    void attach(Link link);

    /** Defers what the link must run first: its settings, and such as the {@code BEGIN} that the client sent earlier. */
    void ready() throws SQLException;

    /** Whether {@link #finish} has to talk to MySQL, so that it must not run on an event loop. */
    boolean finishBlocks(Outcome outcome);

    /**
     * Call it when the server's answer has ended, but before the client gets that end.
     *
     * @param rowsSent -1 if there was no result set
     * @return what to tell the client
     */
    Outcome finish(Outcome outcome, long rowsSent) throws SQLException;

    /**
     * Call it after any failure from borrowing on. Blocks.
     *
     * @param answerBegun whether the client has been sent anything
     * @return another attempt
     * @throws SQLException what to tell the client
     */
    Reply recover(SQLException error, boolean answerBegun) throws SQLException;
}

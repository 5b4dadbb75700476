package io.shardrouter.proxy.frontend;

import io.shardrouter.proxy.wire.Payload;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Lexer;
import io.shardrouter.sql.SqlMode;
import java.sql.SQLException;
import java.util.List;

/** The statements of one text query, which run in turn until one fails. */
final class Script {
    private final ClientSession client;
    private final String text;
    private final ClientCharset charset;
    private final SqlMode mode;
    private final List<String> statements;
    private int next;
    private int position;

    private Script(ClientSession client, String text) {
        this.client = client;
        this.text = text;
        this.charset = client.session.settings().clientCharset();
        this.mode = client.session.sqlMode();
        this.statements = Lexer.split(text, mode);
    }

    static void run(ClientSession client, Payload in, boolean multiStatements) throws SQLException {
        if (in.remaining() > ClientSession.LARGE) {
            client.onWorker(() -> start(client, in, multiStatements, true));
        } else {
            start(client, in, multiStatements, false);
        }
    }

    private static void start(ClientSession client, Payload in, boolean multiStatements, boolean mayBlock)
            throws SQLException {
        String text = in.text(in.remaining(), client.session.settings().clientCharset());
        if (multiStatements && text.indexOf(';') >= 0) {
            new Script(client, text).runNext(mayBlock);
        } else {
            Execution.ofText(client, client.session.lex(text), null).start(mayBlock);
        }
    }

    private void runNext(boolean mayBlock) throws SQLException {
        String sql = statements.get(next++);
        Runnable following = null;
        if (next < statements.size()) {
            position = text.indexOf(';', text.indexOf(sql, position) + sql.length()) + 1;
            following = () -> client.attempt(this::resume);
        }
        Execution.ofText(client, client.session.lex(sql), following).start(mayBlock);
    }

    private void resume() throws SQLException {
        client.checkInterrupted();
        ClientCharset charsetNow = client.session.settings().clientCharset();
        if (charsetNow != charset || !client.session.sqlMode().equals(mode)) {
            // A SET has changed how the rest is read, and so where its statements end.
            client.onWorker(() ->
                    new Script(client, charsetNow.decode(charset.encode(text.substring(position)))).runNext(true));
        } else if (statements.get(next).length() > ClientSession.LARGE) {
            client.onWorker(() -> runNext(true));
        } else {
            runNext(false);
        }
    }
}

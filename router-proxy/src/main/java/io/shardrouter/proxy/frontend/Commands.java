package io.shardrouter.proxy.frontend;

import io.shardrouter.mysql.Column;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.ColumnDefinition;
import io.shardrouter.proxy.wire.CommandCode;
import io.shardrouter.proxy.wire.LoginRequest;
import io.shardrouter.proxy.wire.Text;
import io.shardrouter.sql.ClientCharset;
import io.shardrouter.sql.Quote;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;

/** Starts each command of a logged-in client, on its event loop. */
final class Commands {
    private static final int MAX_NAME_BYTES = 256;

    private final ClientSession client;
    private final PreparedCommands prepared;
    private boolean multiStatements;

    Commands(ClientSession client) {
        this.client = client;
        this.prepared = new PreparedCommands(client);
        this.multiStatements = (client.capabilities & Capability.MULTI_STATEMENTS) != 0;
    }

    void run(byte[] packet) {
        client.beginCommand();
        try {
            dispatch(new Payload(packet));
        } catch (SQLException | RuntimeException | Error e) {
            client.fail(e);
        }
    }

    private void dispatch(Payload in) throws SQLException {
        switch (in.int1()) {
            case CommandCode.QUERY -> Script.run(client, in, multiStatements);
            case CommandCode.EXECUTE -> prepared.execute(in);
            case CommandCode.PREPARE -> prepared.prepare(in);
            case CommandCode.FETCH -> prepared.fetch(in);
            case CommandCode.SEND_LONG_DATA -> prepared.appendLongData(in);
            case CommandCode.RESET_STATEMENT -> prepared.reset(in);
            case CommandCode.CLOSE_STATEMENT -> prepared.close(in);
            case CommandCode.PING -> ok();
            case CommandCode.INIT_DB -> client.use(name(in.rest()), () -> {});
            case CommandCode.RESET_CONNECTION -> {
                client.statements.closeAll();
                client.session.reset();
                ok();
            }
            case CommandCode.CHANGE_USER ->
                client.connection.changeUser(LoginRequest.decodeChangeUser(in, client.capabilities));
            case CommandCode.PROCESS_KILL -> {
                client.services.clients().kill(client, in.fixed(4), false);
                ok();
            }
            case CommandCode.SET_OPTION -> setOption(in.int2());
            case CommandCode.FIELD_LIST -> listFields(name(in.terminated()), name(in.terminated()));
            case CommandCode.STATISTICS -> {
                client.out
                        .packets()
                        .begin()
                        .bytes(Text.utf8(client.services.clients().statistics()))
                        .end();
                client.end();
            }
            case CommandCode.QUIT -> {
                client.connection.close();
                client.connection.closeAfterCommand();
                client.end();
            }
            default -> throw unknownCommand();
        }
    }

    private void ok() {
        client.out.ok(Outcome.NONE, 0);
        client.end();
    }

    private void setOption(int option) throws SQLException {
        if (option > 1) {
            throw unknownCommand();
        }
        multiStatements = option == 0;
        client.out.endRows(0, 0);
        client.end();
    }

    /** The {@code mysql} client asks this to complete names. */
    private void listFields(String table, String pattern) {
        if (!pattern.isEmpty() && !pattern.equals("%")) {
            throw Refusal.of("COM_FIELD_LIST with a pattern is not supported. Use SHOW COLUMNS with LIKE.");
        }
        client.onWorker(() -> {
            for (Column column : prepared.describe(client.session.lex("SELECT * FROM " + Quote.name(table)))
                    .columns()) {
                ColumnDefinition.writeListed(client.out.packets(), column, client.out.charset());
            }
            client.out.endRows(0, 0);
            client.end();
        });
    }

    private String name(byte[] bytes) throws SQLException {
        if (bytes.length > MAX_NAME_BYTES) {
            throw ErrorCode.WRONG_TABLE_NAME.error("The name is too long.");
        }
        ClientCharset charset = client.session.settings().clientCharset();
        return charset.decode(bytes);
    }

    private static SQLException unknownCommand() {
        return ErrorCode.UNKNOWN_COMMAND.error("Unknown command");
    }
}

package io.shardrouter.proxy.frontend;

import io.netty.handler.ssl.SslContext;
import io.shardrouter.config.Settings.User;
import io.shardrouter.mysql.ClientDefaults;
import io.shardrouter.mysql.ErrorCode;
import io.shardrouter.mysql.Outcome;
import io.shardrouter.proxy.wire.AuthPlugin;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.Collation;
import io.shardrouter.proxy.wire.Greeting;
import io.shardrouter.proxy.wire.LoginRequest;
import io.shardrouter.proxy.wire.ServerStatus;
import io.shardrouter.proxy.wire.Text;
import io.shardrouter.sql.Refusal;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One login or change of user. The proxy knows its users' passwords, so a scrambled proof always decides: no password
 * crosses the wire, with or without TLS.
 */
final class Login {
    private static final Logger LOG = LoggerFactory.getLogger(Login.class);
    private static final int OFFERED = Capability.COMMON
            | Capability.FOUND_ROWS
            | Capability.LOCAL_FILES
            | Capability.IGNORE_SPACE
            | Capability.MULTI_STATEMENTS;

    private final Services services;
    private final ClientConnection connection;
    private final Responder out;
    private byte[] nonce;
    private AuthPlugin plugin = AuthPlugin.CACHING_SHA2;
    private @Nullable LoginRequest awaitingProof;
    private boolean changesUser;
    private String database = "";

    /** {@code nonce} is that of the connection's greeting. */
    Login(Services services, ClientConnection connection, Responder out, byte[] nonce) {
        this.services = services;
        this.connection = connection;
        this.out = out;
        this.nonce = nonce;
    }

    void greet() {
        int capabilities = OFFERED | (services.tls() != null ? Capability.SSL : 0);
        String version = services.router().serverVersion();
        // Some drivers escape text by these flags until their first statement has been answered.
        ClientDefaults home = services.router().clientDefaults();
        int status = (home.isOn("autocommit") ? ServerStatus.AUTOCOMMIT : 0)
                | (home.word("sql_mode").contains("NO_BACKSLASH_ESCAPES") ? ServerStatus.NO_BACKSLASH_ESCAPES : 0);
        new Greeting(version, connection.id(), nonce, capabilities, status, plugin.wireName()).write(out.packets());
    }

    /** Gives the new session once the client has proved itself, and null until then. Any error ends the connection. */
    @Nullable
    ClientSession accept(byte[] packet) throws SQLException {
        if (awaitingProof != null) {
            return admit(awaitingProof, packet);
        }
        SslContext tls = services.tls();
        if (tls != null && !connection.hasTls() && LoginRequest.asksForTls(packet)) {
            connection.startTls(tls);
            return null;
        }
        LoginRequest request = LoginRequest.decode(packet, OFFERED);
        if (services.limits().requireTls() && !connection.hasTls()) {
            throw ErrorCode.SECURE_TRANSPORT_REQUIRED.error("This proxy requires TLS. Connect with ssl-mode=REQUIRED.");
        }
        // A client that prefers another plugin than the greeting's may send no proof until it is asked for one.
        boolean proved = request.plugin().equals(plugin.wireName())
                || (AuthPlugin.named(request.plugin()) != null && !Accounts.isEmpty(request.proof()));
        return check(request, proved);
    }

    /** It always asks for a new proof, because clients disagree on which nonce the first is made with. */
    @Nullable
    ClientSession changeUser(LoginRequest request) throws SQLException {
        changesUser = true;
        return check(request, false);
    }

    private @Nullable ClientSession check(LoginRequest request, boolean proved) throws SQLException {
        AuthPlugin preferred = AuthPlugin.named(request.plugin());
        plugin = preferred != null ? preferred : plugin;
        if (proved || !request.has(Capability.PLUGIN_AUTH)) {
            return admit(request, request.proof());
        }
        awaitingProof = request;
        nonce = services.accounts().nonce();
        out.packets().begin().int1(AuthPlugin.SWITCH).terminated(Text.utf8(plugin.wireName()));
        out.packets().terminated(nonce).end();
        return null;
    }

    private ClientSession admit(LoginRequest request, byte[] proof) throws SQLException {
        User user = services.accounts().verify(request.user(), plugin, nonce, proof);
        if (user == null) {
            // Without the name, which is often a password typed in the wrong place.
            LOG.debug("Denied a login from {}", connection.host());
            String message = "Access denied for user '%s'@'%s' (using password: %s)"
                    .formatted(request.user(), connection.host(), Accounts.isEmpty(proof) ? "NO" : "YES");
            throw ErrorCode.ACCESS_DENIED.error(message);
        }
        if (plugin == AuthPlugin.CACHING_SHA2 && !Accounts.isEmpty(proof)) {
            out.packets()
                    .begin()
                    .int1(AuthPlugin.MORE_DATA)
                    .int1(AuthPlugin.PROOF_ACCEPTED)
                    .end();
        }
        Collation collation = Collation.byId(request.collation());
        if (collation == null) {
            String message = "The character set of collation %d is not supported. Connect with utf8mb4 or latin1.";
            throw Refusal.of(message.formatted(request.collation()));
        }
        ClientSession client = new ClientSession(services, connection, out, user, request.capabilities());
        try {
            client.session.setCharset(collation.charset(), collation.name());
            if (request.has(Capability.IGNORE_SPACE) && !changesUser) {
                client.session.ignoreSpace();
            }

        } catch (SQLException | RuntimeException e) {
            client.close();
            throw e;
        }
        out.serve(client.session, request.has(Capability.DEPRECATE_EOF));
        database = request.database();
        return client;
    }

    /** The client's first command, since opening a database may take a while. */
    void finish(ClientSession admitted) {
        if (database.isEmpty()) {
            out.ok(Outcome.NONE, 0);
            admitted.end();
        } else {
            admitted.use(database, connection::closeAfterCommand);
        }
    }
}

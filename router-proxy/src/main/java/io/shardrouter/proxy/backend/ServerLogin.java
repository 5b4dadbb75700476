package io.shardrouter.proxy.backend;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Promise;
import io.shardrouter.catalog.RouterConnections;
import io.shardrouter.config.Server;
import io.shardrouter.config.Settings;
import io.shardrouter.mysql.protocol.MalformedPacket;
import io.shardrouter.mysql.protocol.Payload;
import io.shardrouter.mysql.protocol.ServerPackets;
import io.shardrouter.proxy.wire.AuthPlugin;
import io.shardrouter.proxy.wire.Capability;
import io.shardrouter.proxy.wire.Collation;
import io.shardrouter.proxy.wire.ErrorPacket;
import io.shardrouter.proxy.wire.Greeting;
import io.shardrouter.proxy.wire.Input;
import io.shardrouter.proxy.wire.LoginRequest;
import io.shardrouter.proxy.wire.PacketReader;
import io.shardrouter.proxy.wire.PacketWriter;
import io.shardrouter.proxy.wire.Text;
import io.shardrouter.sql.ClientCharset;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.spec.X509EncodedKeySpec;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import javax.crypto.Cipher;
import org.jspecify.annotations.Nullable;

/** Logs in to MySQL, and then gives its place in the pipeline to a {@link ServerConnection}. */
final class ServerLogin extends ChannelInboundHandlerAdapter {
    private static final int REQUIRED = Capability.COMMON | Capability.SESSION_TRACK;
    private static final int PACKET_LIMIT = 64 * 1024;

    private final Settings settings;
    private final DatabaseLogin login;
    private final Server server;
    private final boolean foundRows;
    private final @Nullable SslHandler tls;
    private final Promise<ServerConnection> result;
    private final Input input = new Input();
    private final PacketReader packets = new PacketReader(PACKET_LIMIT);
    private @Nullable Greeting greeting;
    private byte[] nonce = {};
    private boolean awaitingKey;

    ServerLogin(
            Settings settings,
            DatabaseLogin login,
            Server server,
            boolean foundRows,
            @Nullable SslHandler tls,
            Promise<ServerConnection> result) {
        this.settings = settings;
        this.login = login;
        this.server = server;
        this.foundRows = foundRows;
        this.tls = tls;
        this.result = result;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message)
            throws SQLException, IOException, GeneralSecurityException {
        input.append((ByteBuf) message);
        while (!result.isDone()) {
            byte[] packet = packets.read(input.bytes());
            if (packet == null) {
                return;
            }
            if (ErrorPacket.is(packet)) {
                throw ErrorPacket.decode(packet, ClientCharset.UTF8);
            }
            if (greeting == null) {
                greeting = Greeting.decode(packet);
                greet(context, greeting);
            } else {
                authenticate(context, greeting, new Payload(packet));
            }
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        result.tryFailure(new IOException("the server closed the connection during login"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        result.tryFailure(cause);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        input.clear();
    }

    private void greet(ChannelHandlerContext context, Greeting hello) throws IOException {
        if ((hello.capabilities() & REQUIRED) != REQUIRED) {
            throw new IOException("it is not MySQL 8.0.30 or later");
        }
        int capabilities = REQUIRED | (foundRows ? Capability.FOUND_ROWS : 0) | (tls != null ? Capability.SSL : 0);
        if (tls != null) {
            if ((hello.capabilities() & Capability.SSL) == 0) {
                throw new IOException("it does not offer TLS. Give it a certificate, or set tls.mode to disabled");
            }
            if (input.bytes().isReadable()) {
                throw new MalformedPacket("unencrypted bytes follow the greeting");
            }
            PacketWriter out = writer(context);
            LoginRequest.writeTlsRequest(out, capabilities, Collation.DEFAULT_ID);
            send(context, out);
            // It holds the login back until the certificate has been checked.
            context.pipeline().addFirst(tls);
        }
        AuthPlugin plugin = Objects.requireNonNullElse(AuthPlugin.named(hello.plugin()), AuthPlugin.CACHING_SHA2);
        nonce = hello.nonce();
        byte[] proof = plugin.proof(password(), nonce);
        PacketWriter out = writer(context);
        new LoginRequest(
                        capabilities,
                        Collation.DEFAULT_ID,
                        settings.username(),
                        proof,
                        login.database,
                        plugin.wireName())
                .write(out, Map.of("program_name", "shard-router", RouterConnections.ATTRIBUTE, login.routerTag));
        send(context, out);
    }

    private void authenticate(ChannelHandlerContext context, Greeting hello, Payload packet)
            throws IOException, GeneralSecurityException {
        switch (packet.int1()) {
            case ServerPackets.OK -> {
                ServerConnection connection =
                        new ServerConnection(server, context.channel(), hello.connectionId(), login, foundRows);
                context.pipeline().replace(this, "connection", connection);
                result.trySuccess(connection);
            }
            case AuthPlugin.SWITCH -> {
                String name = ClientCharset.UTF8.decode(packet.terminated());
                AuthPlugin plugin = AuthPlugin.named(name);
                if (plugin == null) {
                    throw new IOException("the account uses " + name + ". Give it caching_sha2_password");
                }
                nonce = packet.bytes(AuthPlugin.NONCE_LENGTH);
                send(context, plugin.proof(password(), nonce));
            }
            case AuthPlugin.MORE_DATA -> continueCachingSha2(context, packet);
            default -> throw new MalformedPacket("the answer to a login is of no known kind");
        }
    }

    /** A server that has not seen the password since it started needs it whole, over TLS or under its RSA key. */
    private void continueCachingSha2(ChannelHandlerContext context, Payload packet) throws GeneralSecurityException {
        if (awaitingKey) {
            awaitingKey = false;
            send(context, encryptedPassword(packet.text(packet.remaining(), ClientCharset.UTF8)));
        } else if (packet.int1() == AuthPlugin.SEND_PASSWORD) {
            awaitingKey = tls == null;
            send(context, awaitingKey ? new byte[] {AuthPlugin.SEND_PUBLIC_KEY} : terminatedPassword());
        }
    }

    private byte[] encryptedPassword(String pem) throws GeneralSecurityException {
        byte[] masked = terminatedPassword();
        for (int i = 0; i < masked.length; i++) {
            masked[i] ^= nonce[i % nonce.length];
        }
        byte[] key = Base64.getMimeDecoder().decode(pem.replaceAll("-----[A-Z ]+-----", ""));
        Cipher cipher = Cipher.getInstance("RSA/ECB/OAEPWithSHA-1AndMGF1Padding");
        cipher.init(Cipher.ENCRYPT_MODE, KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(key)));
        return cipher.doFinal(masked);
    }

    private byte[] password() {
        return Text.utf8(settings.password().reveal());
    }

    private byte[] terminatedPassword() {
        byte[] password = password();
        return Arrays.copyOf(password, password.length + 1);
    }

    private PacketWriter writer(ChannelHandlerContext context) {
        return new PacketWriter(context.alloc()).sequence(packets.sequence());
    }

    private void send(ChannelHandlerContext context, byte[] payload) {
        PacketWriter out = writer(context);
        out.begin().bytes(payload).end();
        send(context, out);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Failures reach exceptionCaught.
    private void send(ChannelHandlerContext context, PacketWriter out) {
        packets.expect(out.sequence());
        context.writeAndFlush(out.take(), context.voidPromise());
    }
}

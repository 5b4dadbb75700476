package io.shardrouter.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardrouter.config.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** Stands between a router and one test server on loopback, and delays, freezes and cuts the links through it. */
public final class TcpRelay implements AutoCloseable {
    private static final int BUFFER_BYTES = 16 * 1024;

    private final Server target;
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Trap> trap = new AtomicReference<>();
    private volatile long delayNanos;
    private volatile boolean cut;
    private boolean frozen;

    private record Trap(String text, boolean deliver) {}

    public TcpRelay(Server target) throws IOException {
        this.target = target;
        this.listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        start(this::accept);
    }

    public String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** Adds this much to every round trip. */
    public void delay(Duration roundTrip) {
        delayNanos = roundTrip.toNanos();
    }

    /** Links stay open, and new ones are accepted, but no byte passes. */
    public synchronized void freeze() {
        frozen = true;
    }

    /** Closes every link, and each new one. */
    public void cut() {
        cut = true;
        sockets.forEach(this::close);
    }

    /** Closes the link on which a request with this text next comes, before the server has it. */
    public void loseRequest(String text) {
        trap.set(new Trap(text, false));
    }

    /** Closes the link on which a request with this text next comes, after the server has answered. */
    public void loseAnswer(String text) {
        trap.set(new Trap(text, true));
    }

    /** Whether the request that was to be lost has yet to come. */
    public boolean isWaitingForRequest() {
        return trap.get() != null;
    }

    /** Ends every fault. */
    public synchronized void heal() {
        cut = false;
        frozen = false;
        delayNanos = 0;
        trap.set(null);
        notifyAll();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                connect(listener.accept());
            } catch (IOException e) {
                // The relay was closed.
            }
        }
    }

    private void connect(Socket client) {
        Socket server = new Socket();
        sockets.addAll(List.of(client, server));
        try {
            if (cut) {
                throw new IOException("cut");
            }
            server.connect(new InetSocketAddress(target.host(), target.port()), 2000);
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            AtomicBoolean deaf = new AtomicBoolean();
            start(() -> pump(client, server, true, deaf));
            start(() -> pump(server, client, false, deaf));
        } catch (IOException e) {
            close(client);
            close(server);
        }
    }

    private void pump(Socket from, Socket to, boolean requests, AtomicBoolean deaf) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try {
            for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                awaitThaw();
                if (requests ? !pass(buffer, length, deaf) : deaf.get()) {
                    return;
                }
                to.getOutputStream().write(buffer, 0, length);
            }
            awaitThaw();
        } catch (IOException | InterruptedException e) {
            // Either end has gone.
        } finally {
            close(from);
            close(to);
        }
    }

    private boolean pass(byte[] request, int length, AtomicBoolean deaf) {
        if (delayNanos > 0) {
            LockSupport.parkNanos(delayNanos);
        }
        Trap set = trap.get();
        if (set == null
                || !new String(request, 0, length, ISO_8859_1).contains(set.text)
                || !trap.compareAndSet(set, null)) {
            return true;
        }
        deaf.set(true);
        return set.deliver;
    }

    private synchronized void awaitThaw() throws InterruptedException {
        while (frozen) {
            wait();
        }
    }

    private void close(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            // It is closed either way.
        }
    }

    private static void start(Runnable work) {
        Thread thread = new Thread(work, "test-relay");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut();
        heal();
    }
}

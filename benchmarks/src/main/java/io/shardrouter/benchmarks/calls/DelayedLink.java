package io.shardrouter.benchmarks.calls;

import io.shardrouter.config.Server;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A relay on loopback that adds a delay to each round trip to a server there. A link lasts until either end closes it. */
final class DelayedLink implements AutoCloseable {
    private static final int BUFFER_BYTES = 256 * 1024;
    private static final int BACKLOG = 100;

    private final Server target;
    private final long delayNanos;
    private final ServerSocket listener = new ServerSocket(0, BACKLOG, InetAddress.getLoopbackAddress());

    DelayedLink(Server target, Duration delay) throws IOException {
        this.target = target;
        this.delayNanos = delay.toNanos();
        start(this::accept);
    }

    Server server(String zone) {
        return new Server(listener.getInetAddress().getHostAddress(), listener.getLocalPort(), zone);
    }

    private void accept() {
        try {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                start(() -> relay(client));
            }
        } catch (IOException e) {
            // The relay was closed.
        }
    }

    private void relay(Socket client) {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target.port())) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            start(() -> pump(server, client, 0));
            pump(client, server, delayNanos);
        } catch (IOException e) {
            // The client finds its connection closed.
        }
    }

    private static void pump(Socket from, Socket to, long delayNanos) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try (from;
                to) {
            InputStream input = from.getInputStream();
            for (int length = input.read(buffer); length > 0; length = input.read(buffer)) {
                if (delayNanos > 0) {
                    pause(delayNanos);
                    // A long request is delayed once, as on a real link, and not once for each piece.
                    length += input.readNBytes(buffer, length, Math.min(input.available(), buffer.length - length));
                }
                to.getOutputStream().write(buffer, 0, length);
            }
        } catch (IOException e) {
            // Either end has gone.
        }
    }

    private static void pause(long nanos) {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private static void start(Runnable work) {
        Thread thread = new Thread(work, "delayed-link");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}

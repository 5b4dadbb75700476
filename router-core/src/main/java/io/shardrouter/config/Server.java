package io.shardrouter.config;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One {@code mysqld}. Its role is discovered, not configured. */
public record Server(String host, int port, @Nullable String zone) {

    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "::1");

    /** Throws {@link IllegalArgumentException}, with the remedy, unless the address is one that the settings take. */
    public static Server at(String address, @Nullable String zone) {
        Settings.Endpoint endpoint = Values.serverAddress(address);
        return new Server(endpoint.host(), endpoint.port(), zone);
    }

    /** Equal for addresses that are known, without a lookup, to be the same. */
    public String place() {
        return LOOPBACK.contains(host) ? "localhost:" + port : address();
    }

    /** The address as the settings spell it. */
    public String address() {
        return (host.indexOf(':') >= 0 ? "[" + host + "]" : host) + ":" + port;
    }

    @Override
    public String toString() {
        return address();
    }
}

package io.shardrouter.config;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One {@code mysqld}. Its role is discovered, not configured. */
public record Server(String host, int port, @Nullable String zone) {

    /** The address as the settings spell it. */
    public String address() {
        return (host.indexOf(':') >= 0 ? "[" + host + "]" : host) + ":" + port;
    }

    // Written out, because the JVM takes long to generate these for a record, and every start needs them.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Server that
                && host.equals(that.host)
                && port == that.port
                && Objects.equals(zone, that.zone);
    }

    @Override
    public int hashCode() {
        return 31 * host.hashCode() + port;
    }

    @Override
    public String toString() {
        return address();
    }
}
